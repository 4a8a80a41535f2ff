"""The statistics, the placebo test and the headline."""

import pandera.pandas as pa

from ambang_pipelines.schemas.labels import ESTIMANDS, LABELS, UNDEFINED
from ambang_pipelines.schemas.table import Table, integer, number, text

# What `audit.resampling.Estimate.columns` fills, for any table of estimates.
ESTIMATE = {
    "n": integer("The priced rows that the estimate is taken over."),
    "estimate": number("The estimate; null where it is undefined.", null=True),
    "cluster_low": number("The lower end of the interval from drawing clusters.", null=True),
    "cluster_high": number("Its upper end.", null=True),
    "block_low": number("The lower end of the interval from drawing session blocks.", null=True),
    "block_high": number("Its upper end.", null=True),
    "label": text("Significant only where both intervals exclude zero.", among=LABELS),
}
_HORIZON = text("How long after T0 the signals are marked.")
_ESTIMAND = text(
    "The rank correlation of confidence and adjusted_bps, or the gate's mean adjusted_bps.",
    among=ESTIMANDS,
)

STATISTICS = Table(
    "statistics",
    "One row per horizon and estimand, with two 95% intervals. Uncorrected: see `headline`.",
    {
        "horizon": _HORIZON,
        "estimand": _ESTIMAND,
        "n": ESTIMATE["n"],
        "coverage": number("The priced share of the equity signals.", low=0, high=1, null=True),
        "estimate": ESTIMATE["estimate"],
        "win_rate": number("The gate's share of rows above zero.", low=0, high=1, null=True),
    }
    | ESTIMATE
    | {
        "n_signals": integer("The equity signals, priced or not."),
        "n_clusters": integer("The clusters among the n rows."),
        "n_sessions": integer("The T0 sessions among the n rows."),
        "n_terminal_prints": integer("The n rows that were priced at a symbol's last bar."),
        "block_sessions": integer("Sessions in a block. A label takes ten blocks' worth."),
        "cluster_undefined": integer("Resamples of clusters left out as undefined."),
        "block_undefined": integer("Resamples of session blocks left out as undefined."),
    },
    key=("horizon", "estimand"),
    checks=(
        pa.Check(
            lambda f: (f.label == UNDEFINED) == f.estimate.isna(),
            name="the label is undefined exactly where the estimate is",
        ),
    ),
    by_horizon=True,
)
