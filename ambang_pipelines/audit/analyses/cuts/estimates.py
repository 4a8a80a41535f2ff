"""Cuts: ρ, the gate mean and the mean within each cell.

Every cell gets its estimates. Intervals go to a cut's 25 largest cells, and beyond them to cells
that are not small, up to 100: a column with thousands of values then costs no more than that.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.cells import Cut, largest
from ambang_pipelines.audit.ranks.labels import (
    GATE_MEAN,
    INCONCLUSIVE,
    MEAN,
    RHO,
    TOO_FEW_SESSIONS,
    UNDEFINED,
)
from ambang_pipelines.audit.ranks.resampling import MIN_OWN_SESSIONS, Estimate
from ambang_pipelines.audit.ranks.sample import Sample, bare_row
from ambang_pipelines.market.stamps import Flags, Floats, Indices
from ambang_pipelines.stats.ranks import correlation, ranks_within
from ambang_pipelines.wording import count

SMALL = 30
ALWAYS_RESAMPLED = 25
MOST_RESAMPLED = 100


@dataclass(frozen=True, eq=False)
class CellEstimates:
    """A cut of one sample: each priced row's cell, and the estimates of the resampled cells."""

    cut: Cut
    codes: Indices
    estimates: dict[int, dict[str, Estimate]]


def estimate_cells(sample: Sample, cuts: Sequence[Cut]) -> list[CellEstimates]:
    """Returns every cut from one set of draws. Each is in the order of the sample's markouts."""
    codes = {cut: cut.codes[sample.is_priced] for cut in cuts}
    cells = {cut: _resampled(np.bincount(codes[cut])) for cut in cuts}
    found = sample.for_exploring().estimate(
        {
            (cut, cell): sample.estimands(where=codes[cut] == cell)
            for cut in cuts
            for cell in cells[cut]
        }
    )
    return [
        CellEstimates(cut, codes[cut], {cell: found[cut, cell] for cell in cells[cut]})
        for cut in cuts
    ]


def cut_table(
    sample: Sample, cells: CellEstimates, claims: Iterable[tuple[str, Flags]] = ()
) -> pd.DataFrame:
    """Returns the cut's rows of `cuts`.

    `claims` are the preregistered estimands, each with its signals.
    """
    cut, priced, index = cells.cut, sample.priced, pd.RangeIndex(len(cells.cut.cells))
    about = pd.DataFrame(
        {
            "kind": cut.kind,
            "cut": cut.name,
            "cell": pd.Series(cut.cells, dtype="str"),
            "position": index + 1,
            "n_signals": np.bincount(cut.codes),
            "mean_confidence": priced["confidence"].groupby(cells.codes).mean(),
            "gate_share": pd.Series(sample.gated).groupby(cells.codes).mean(),
        },
        index,
    )
    rows = [sample.table(cells.estimates).set_index("variant")] if cells.estimates else []
    if len(cells.estimates) < len(index):
        rows += _without_intervals(sample, cells.codes, index.difference(list(cells.estimates)))
    table = about.join(pd.concat(rows).sort_index(kind="stable"))
    table = table.assign(small=table["n"] < SMALL, exploratory=True)
    for estimand, claimed in claims:
        cell = cut.codes[claimed.argmax()]
        if np.array_equal(claimed, cut.codes == cell):
            table["exploratory"] &= (table.index != cell) | (table["estimand"] != estimand)
    return table.reset_index(drop=True)


def ranks_in_cells(sample: Sample, codes: Indices) -> tuple[pd.Series, pd.Series]:
    """Returns the ranks of the confidence and of the markout within each cell."""
    return ranks_within(sample.priced[["confidence", "adjusted_bps"]], codes)


def crowded_warnings(cuts: Iterable[Cut]) -> list[str]:
    """Returns a warning for each cut that has more cells than can be given intervals."""
    return [
        f'The cut by "{cut.name}" has {count(len(cut.cells), "cell")}. Each gets its estimates, '
        f"but no more than the largest {MOST_RESAMPLED} get intervals."
        for cut in cuts
        if len(cut.cells) > MOST_RESAMPLED
    ]


def _resampled(sizes: Indices) -> list[int]:
    return largest(sizes, int(np.clip((sizes >= SMALL).sum(), ALWAYS_RESAMPLED, MOST_RESAMPLED)))


def _without_intervals(sample: Sample, codes: Indices, cells: pd.Index) -> Iterator[pd.DataFrame]:
    """Yields each estimand's rows for `cells`, all of them at once."""
    bps, session = sample.priced["adjusted_bps"].to_numpy(), sample.resampler.sessions
    n_days = session.max(initial=0) + 1

    def sums(cell: Indices, values: Any = None) -> Floats:
        return np.bincount(cell, values, cells.max() + 1)[cells]

    x, y = ranks_in_cells(sample, codes)
    rho = correlation(sums(codes, x * y), sums(codes, x * x), sums(codes, y * y))
    for estimand, rows in ((RHO, slice(None)), (GATE_MEAN, sample.gated), (MEAN, slice(None))):
        cell = codes[rows]
        n, n_sessions = sums(cell), sums(pd.unique(cell * n_days + session[rows]) // n_days)
        mean = sums(cell, bps[rows]) / np.where(n > 0, n, np.nan)
        estimate = rho if estimand == RHO else mean
        cases = [np.isnan(estimate), n_sessions < MIN_OWN_SESSIONS]
        label = np.select(cases, [UNDEFINED, TOO_FEW_SESSIONS], INCONCLUSIVE)
        figures = {"n": n, "n_sessions": n_sessions, "estimate": estimate, "label": label}
        yield pd.DataFrame(bare_row(sample.horizon, estimand) | figures, cells)
