"""The statistics, the placebo test and the headline."""

from collections.abc import Iterable
from typing import Annotated

from ambang_pipelines.audit.ranks.labels import (
    ESTIMANDS,
    INTERVAL_ENDS,
    LABELS,
    MIXED,
    UNDEFINED,
    VERDICTS,
)
from ambang_pipelines.rows import TableRow
from ambang_pipelines.store.table import ColumnSpec, Table, flag, integer, number, text

# What `sample.estimate_row` fills, for any table of estimates.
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
    "The rank correlation of confidence and adjusted_bps, or the gated calls' mean of it.",
    among=ESTIMANDS,
)

STATISTICS = Table(
    "statistics",
    "One row per horizon and estimand, with two 95% intervals. Uncorrected: see `headline`.",
    {
        "horizon": _HORIZON,
        "estimand": _ESTIMAND,
        "n": ESTIMATE["n"],
        "coverage": number("The priced share of the audited signals.", low=0, high=1, null=True),
        "estimate": ESTIMATE["estimate"],
        "win_rate": number("The gated calls' share above zero.", low=0, high=1, null=True),
    }
    | ESTIMATE
    | {
        "n_signals": integer("The audited signals, priced or not."),
        "n_clusters": integer("The clusters among the n rows."),
        "n_sessions": integer("The T0 sessions among the n rows."),
        "n_terminal_prints": integer("The n rows that were priced at a symbol's last bar."),
        "block_sessions": integer("Sessions in a block. A label takes ten blocks' worth."),
        "cluster_undefined": integer("Resamples of clusters left out as undefined."),
        "block_undefined": integer("Resamples of session blocks left out as undefined."),
    },
    key=("horizon", "estimand"),
    checks={
        "the label is undefined exactly where the estimate is": lambda f: (
            (f.label == UNDEFINED) == f.estimate.isna()
        )
    },
    by_horizon=True,
)
StatisticRow = Annotated[TableRow, STATISTICS]


RESAMPLES = Table(
    "resamples",
    "One row per horizon, estimand and resample: the bootstrap behind `statistics`.",
    {
        "horizon": _HORIZON,
        "estimand": _ESTIMAND,
        "by_cluster": number("The estimate in a draw of clusters; null if undefined.", null=True),
        "by_block": number("The estimate in a draw of session blocks.", null=True),
    },
    by_horizon=True,
)


def _p_value(description: str) -> ColumnSpec:
    return number(f"{description} Two-sided and uncorrected.", low=0, high=1, null=True)


PLACEBO = Table(
    "placebo",
    "One row per horizon and estimand: the real book among the same book moved in time.",
    {
        "horizon": _HORIZON,
        "estimand": _ESTIMAND,
        "estimate": number("The real book's value.", null=True),
        "placebo_mean": number("The mean over the moved books.", null=True),
        "placebo_sd": number("Their standard deviation.", low=0, null=True),
        "placebo_low": number("Their 2.5th percentile.", null=True),
        "placebo_high": number("Their 97.5th percentile.", null=True),
        "p_value": _p_value("The real book's rank among them: at least 1 / (n_shifts + 1)."),
        "overlap_p_value": _p_value("Student's t of the same lead, on independent_shifts books."),
        "n_shifts": integer("The moved books compared."),
        "independent_shifts": number("How many of them share no window.", low=0),
        "n_left_out": integer("Moved books left out: undefined, or under half their rows priced."),
        "span_sessions": integer("The sessions of bars that the book wraps around in."),
        "shift_step": integer(
            "Above 1, the books are an even sample: see approximate_above.", low=1
        ),
    },
    key=("horizon", "estimand"),
    by_horizon=True,
    method=3,
)
PlaceboRow = Annotated[TableRow, PLACEBO]

PLACEBO_SHIFTS = Table(
    "placebo_shifts",
    "One row per horizon, estimand and moved book: the placebo distribution.",
    {
        "horizon": _HORIZON,
        "estimand": _ESTIMAND,
        "shift_sessions": integer("How many sessions later the book was moved, wrapping.", low=1),
        "n": integer("The moved rows that could be priced."),
        "estimate": number("The moved book's value."),
    },
    key=("horizon", "estimand", "shift_sessions"),
    by_horizon=True,
    method=3,
)

_JUDGED = {
    "n": ESTIMATE["n"],
    "coverage": STATISTICS.columns["coverage"],
    "estimate": ESTIMATE["estimate"],
    "level": number("The intervals' level: 1 − 0.05 / the number of horizons.", low=0, high=1),
    **{end: ESTIMATE[end] for end in INTERVAL_ENDS},
    "p_value": _p_value("The larger of the placebo's two p-values."),
    "detectable": number(
        "The size of effect that these data would reveal four times in five; null if too short.",
        low=0,
        null=True,
    ),
    "n_sessions": STATISTICS.columns["n_sessions"],
    "sessions_needed": integer("The T0 sessions that a claim takes at this horizon."),
    "n_shifts": PLACEBO.columns["n_shifts"],
    "shifts_needed": integer(
        "The moved books that a claim takes: enough for p to reach 1 − level."
    ),
    "withheld": text("Why a verdict of skill is withheld, and what would settle it.", null=True),
}

HEADLINE_TESTS = Table(
    "headline_tests",
    "One row per horizon and estimand, judged with the correction for the number of horizons.",
    {
        "horizon": _HORIZON,
        "estimand": _ESTIMAND,
        "verdict": text(
            "A claim only where both intervals and the placebo agree. For the gate, skill is a "
            "mean above zero.",
            among=VERDICTS,
        ),
    }
    | _JUDGED,
    key=("horizon", "estimand"),
    method=4,
)
HeadlineRow = Annotated[TableRow, HEADLINE_TESTS]

HEADLINE = Table(
    "headline",
    "One row per study: whether confidence ranks the outcomes at any horizon.",
    {
        "verdict": text(
            "The verdict on ρ; mixed if one horizon shows skill and another its reverse.",
            among=[*VERDICTS, MIXED],
        ),
        "n_horizons": integer("The horizons that it is corrected for.", low=1),
        "horizon": text("The horizon shown: the clearest claim, or else the most telling test."),
    }
    | _JUDGED,
    key=("horizon",),
    checks={"a study has one headline": lambda f: len(f) == 1},
    method=4,
)


def estimate_columns(
    estimands: Iterable[str], *, any_horizon: bool = False
) -> dict[str, ColumnSpec]:
    """Returns the columns of any table of estimates.

    With `any_horizon`, a row may belong to no horizon.
    """
    return {
        "horizon": text("How long after T0 the rows are marked.", null=any_horizon),
        "estimand": text("What is estimated.", among=estimands),
        **ESTIMATE,
        "n_sessions": integer("The T0 sessions among the n rows."),
        "approximate": flag("Its intervals are approximate: see approximate_above under [audit]."),
    }
