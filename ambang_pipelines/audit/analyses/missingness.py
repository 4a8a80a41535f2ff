"""Missingness: whether the signals that could not be priced are of a kind."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis, added_to, fold
from ambang_pipelines.audit.cells import by_value, largest
from ambang_pipelines.audit.ids import joined
from ambang_pipelines.audit.markouts.statuses import PRICED, STATUSES
from ambang_pipelines.audit.ranks import columns as e
from ambang_pipelines.audit.ranks.resampling import Average
from ambang_pipelines.audit.ranks.sample import Sample, bare_row, estimate_all, samples_of
from ambang_pipelines.audit.ranks.tables import estimate_columns
from ambang_pipelines.display import grids as g
from ambang_pipelines.market.stamps import Indices
from ambang_pipelines.signals.calls import at_horizon
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.table import Table, integer, number, text
from ambang_pipelines.study.audit import AuditSettings

MOST_RESAMPLED = 25
_ESTIMAND = "unpriced_share_minus_rest"


MISSINGNESS = Table(
    "missingness",
    "One row per horizon and group of signals, with how many of them have no price.",
    {
        "grouping": text("What groups them.", among=["direction", "source", "gate", "screen"]),
        "cell": text("The group; null for signals with no source, or no flag.", null=True),
        **estimate_columns([_ESTIMAND]),
        "n_unpriced": integer("How many of its n signals have no price."),
        "unpriced_share": number("Their share.", low=0, high=1),
        **{
            f"n_{status}": integer(f"How many are {status}.")
            for status in STATUSES
            if status not in PRICED
        },
    },
    by_horizon=True,
    method=4,
)


def missingness(
    markouts: pd.DataFrame,
    entries: pd.DataFrame,
    sources: pd.DataFrame,
    audit: AuditSettings,
    pool: Pool,
) -> pd.DataFrame:
    calls = joined(entries, sources, "source")
    return MISSINGNESS.stack(
        unpriced_by_group(sample, at_horizon(calls, sample.horizon))
        for sample in samples_of(markouts, audit, pool)
    )


def unpriced_by_group(sample: Sample, calls: pd.DataFrame) -> pd.DataFrame:
    """Returns each group's unpriced share, less that of all other signals.

    `calls` has `source` and `screen`, in the order of the sample's markouts.
    """
    markouts, unpriced = sample.markouts, (~sample.is_priced).astype(float)
    gated = markouts["confidence"] >= sample.audit.gate
    groupings = {
        "direction": by_value(markouts["direction"]),
        "source": by_value(calls["source"]),
        "gate": by_value(gated.map({True: "gated", False: "rejected"})),
        "screen": by_value(calls["screen"]),
    }
    wanted = {
        (grouping, cell, inside): Average(unpriced, (codes == cell) == inside)
        for grouping, (_, codes) in groupings.items()
        for cell in largest(np.bincount(codes), MOST_RESAMPLED)
        for inside in (True, False)
    }
    found = estimate_all(sample.for_exploring().resampler_over(markouts), wanted)

    rows = []
    for grouping, (cells, codes) in groupings.items():
        for cell, counts in enumerate(_counts(markouts, codes).to_dict("records")):
            row = bare_row(sample.horizon, _ESTIMAND, counts["estimate"])
            inside = found.get((grouping, cell, True))
            if inside is not None:
                row = sample.row(_ESTIMAND, inside - found[grouping, cell, False])
            rows.append({"grouping": grouping, "cell": cells[cell]} | row | counts)
    return pd.DataFrame(rows)


def _counts(markouts: pd.DataFrame, codes: Indices) -> pd.DataFrame:
    statuses = {f"n_{name}": markouts["status"] == name for name in STATUSES if name not in PRICED}
    counts = pd.DataFrame(statuses).groupby(codes).sum()
    n, n_unpriced = pd.Series(np.bincount(codes)), counts.sum(axis="columns")
    rest = (n_unpriced.sum() - n_unpriced) / (n.sum() - n)
    return counts.assign(
        n=n,
        n_sessions=markouts["session"].groupby(codes).nunique(),
        n_unpriced=n_unpriced,
        unpriced_share=n_unpriced / n,
        estimate=n_unpriced / n - rest,
    )


_MISSING = fold(
    "Which calls are unpriced",
    MISSINGNESS,
    g.HORIZON,
    g.word("By", "grouping"),
    g.cell("Group", "cell"),
    g.whole("Calls", "n"),
    g.whole("Unpriced", "n_unpriced"),
    g.percent("Share", "unpriced_share"),
    replace(e.LABEL, head="Its share minus the rest's"),
    about="Where one group lacks prices more often than the rest, the sample leans.",
)


ANALYSIS = Analysis(missingness, [MISSINGNESS], added_to("funnel", _MISSING))
