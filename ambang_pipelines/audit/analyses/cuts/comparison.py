"""Comparison: which cell is better, and whether the data can tell.

Two models that called the same days share those days' luck. So a difference is taken inside each
resample, which draws the same sessions for both.
"""

from dataclasses import replace
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.cuts.estimates import SMALL, CellEstimates, ranks_in_cells
from ambang_pipelines.audit.ranks.labels import ESTIMANDS_AND_MEAN, POSITIVE
from ambang_pipelines.audit.ranks.resampling import Average, Estimate
from ambang_pipelines.audit.ranks.sample import Row, Sample
from ambang_pipelines.stats.ranks import correlation, rank_products, spearman

MOST_COMPARED = 10


def leaderboard(cut_table: pd.DataFrame) -> pd.DataFrame:
    """Returns one cut's cells that are not small, ranked within each estimand."""
    ranked = cut_table[~cut_table["small"] & cut_table["estimate"].notna()]
    rank = ranked.groupby("estimand")["estimate"].rank(method="min", ascending=False)
    return ranked.assign(rank=rank).sort_values(["estimand", "rank"], ascending=[False, True])


def differences(sample: Sample, cells: CellEstimates) -> pd.DataFrame:
    """Returns every pair of the largest cells that are not small, the higher estimate first."""
    rows: list[Row] = []
    for estimand in ESTIMANDS_AND_MEAN:
        every = [(cells.cut.cells[cell], of[estimand]) for cell, of in cells.estimates.items()]
        usable = [(cell, own) for cell, own in every if own.n >= SMALL and pd.notna(own.value)]
        best_first = sorted(usable[:MOST_COMPARED], key=lambda term: -term[1].value)
        pairs = list(combinations(best_first, 2))
        for (cell, better), (other, worse) in pairs:
            gap = better - worse
            distinct = _is_distinct(gap, len(pairs))
            named = {"cut": cells.cut.name, "cell": cell, "other": other, "distinct": distinct}
            rows.append(named | sample.row(estimand, gap))
    return pd.DataFrame(rows)


def _is_distinct(gap: Estimate, pairs: int) -> bool:
    """Returns whether the gap is significant among so many pairs.

    Bonferroni's test, by the larger standard error: so far out, resamples are too sparse.
    """
    if gap.label() != POSITIVE:
        return False
    error = max(np.nanstd(gap.by_cluster), np.nanstd(gap.by_block))
    return bool(gap.value > NormalDist().inv_cdf(1 - 0.025 / pairs) * error)


def within_cells(sample: Sample, cells: CellEstimates) -> pd.DataFrame:
    """Returns ρ on ranks taken within each cell, so that how a model uses the scale is no matter.

    The ranks are those of the whole sample, and are not taken again in each resample.
    """
    x, y = ranks_in_cells(sample, cells.codes)
    terms = [Average(values) for _, values in rank_products(x, y).items()]
    *moments, telling = sample.for_exploring().resampler.estimate(
        [*terms, Average(x, where=x != 0)]
    )
    rho = replace(
        moments[0],
        value=float(correlation(*(term.value for term in moments))),
        by_cluster=correlation(*(term.by_cluster for term in moments)),
        by_block=correlation(*(term.by_block for term in moments)),
        enough_sessions=telling.enough_sessions,
    )
    about = {
        "cut": cells.cut.name,
        "n_cells": len(set(cells.codes)),
        "pooled": spearman(sample.priced["confidence"], sample.priced["adjusted_bps"]),
    }
    return pd.DataFrame([about | sample.row("within_spearman", rho)])
