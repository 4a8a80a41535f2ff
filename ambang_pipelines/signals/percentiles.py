"""A confidence for a number that is no probability: its place among its source's others.

A percentile is the share of the numbers that are smaller, with half of those that are equal, the
number itself among them. So a source's first call is at a half, and none is at 0 or 1.
"""

import numpy as np
import pandas as pd

from ambang_pipelines.market.stamps import Floats, Indices, Stamps


def percentiles_so_far(sizes: Floats, source: Indices, posted_at: Stamps) -> Floats:
    """Among the source's sizes that were posted by then. Those that share a stamp all count."""
    below, above = (_smaller_so_far(sign * sizes, source, posted_at) for sign in (1, -1))
    n = pd.Series(posted_at).groupby(source).rank(method="max").to_numpy()
    return (n + below - above) / (2 * n)


def _smaller_so_far(values: Floats, source: Indices, posted_at: Stamps) -> Floats:
    # In this order, the smaller values that share a row's stamp come before it.
    order = np.lexsort((values, posted_at, source))
    ranks = pd.Series(values[order]).groupby(source[order]).expanding().rank(method="min")
    smaller = np.empty(len(values))
    smaller[order] = ranks.to_numpy() - 1
    return smaller


def cross_section(values: Floats, source: Indices, entry: Stamps) -> tuple[Floats, Floats]:
    """Among those that share a source and an entry: each value less their median, and twice its
    percentile's distance from a half."""
    groups = pd.Series(values).groupby([source, entry])
    n = groups.transform("size")
    distance = (2 * groups.rank() - 1 - n).abs() / n
    return values - groups.transform("median").to_numpy(), distance.to_numpy()
