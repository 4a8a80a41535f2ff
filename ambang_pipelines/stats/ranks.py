"""Average ranks, and their correlation."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
# Each value's place among the distinct ones, from 0.
Levels = NDArray[np.intp]


def centred_ranks(values: ArrayLike) -> Floats:
    """Returns twice the centred average ranks: whole numbers, so that their sums are exact."""
    return _centred(levels_of(values))


def _centred(levels: Levels) -> Floats:
    tied = np.bincount(levels)
    return (2.0 * np.cumsum(tied) - tied - len(levels))[levels]


def spearman(x: ArrayLike, y: ArrayLike) -> float:
    """Returns the Pearson correlation of the average ranks; NaN where either side is constant."""
    return spearman_of_levels(levels_of(x), levels_of(y))


def spearman_of_levels(x_levels: Levels, y_levels: Levels) -> float:
    a, b = _centred(x_levels), _centred(y_levels)
    return float(correlation((a * b).sum(), (a * a).sum(), (b * b).sum()))


def spearman_pseudovalues(x_levels: Levels, y_levels: Levels) -> Floats:
    """Returns ρ plus each row's influence on it.

    To first order, a resample's ρ is its mean of these.

    A row counts through its own two ranks, and through lifting the ranks of the rows above it.
    That is the influence function of Croux and Dehon (2010), with half a step for ties.
    """
    u, v = (_centred(side) / (2 * len(side)) for side in (x_levels, y_levels))

    def above(weights: Floats, levels: Levels) -> Floats:
        sums = np.bincount(levels, weights) / len(levels)
        return (sums.sum() - np.cumsum(sums) + sums / 2)[levels]

    uu, vv = np.mean(u * u), np.mean(v * v)
    rho = correlation(np.mean(u * v), uu, vv)
    with np.errstate(invalid="ignore", divide="ignore"):
        joint = (u * v + above(v, x_levels) + above(u, y_levels)) / np.sqrt(uu * vv)
        spreads = (u * u + 2 * above(u, x_levels)) / uu + (v * v + 2 * above(v, y_levels)) / vv
    influence = joint - rho * spreads / 2
    return rho + influence - influence.mean()


def levels_of(values: ArrayLike) -> Levels:
    """Returns each value's place among the distinct ones."""
    return np.unique(values, return_inverse=True)[1]


def spearman_of_each(x_levels: Levels, samples: NDArray[np.float32]) -> Floats:
    """Returns ρ of some `levels_of` with each row of `samples`, leaving out that row's NaNs.

    Each value carries its level of x in its spare low bits, so that a plain sort, several times
    faster than an argsort, brings the two into order together.
    """
    from ambang_pipelines.stats import kernels

    # Adding zero turns −0.0 into 0.0, which it must tie with.
    values = np.add(samples, 0.0, dtype=np.float64, order="C")
    keys = values.view(np.int64)
    keys |= x_levels
    values.sort()
    sizes = samples.shape[1] - np.count_nonzero(np.isnan(values), axis=1).astype(np.int64)
    by_level = np.zeros((x_levels.max(initial=-1) + 1, 2), dtype=np.int64)
    moments = np.zeros((len(samples), 3))
    kernels.sorted_rank_moments(keys, sizes, by_level, moments)
    return correlation(*moments.T)


def spearman_by_counting(x_levels: Levels, y_levels: NDArray[np.uint32]) -> Floats:
    """Returns `spearman_of_each` for samples that are given as levels, where 0 is a missing value.

    It sorts nothing, and is ten times as fast where there are few more levels than rows.
    """
    from ambang_pipelines.stats import kernels

    by_y = np.zeros(y_levels.max(initial=0) + 1, dtype=np.int32)
    by_level = np.zeros((x_levels.max(initial=-1) + 1, 2), dtype=np.int64)
    moments = np.zeros((len(y_levels), 3))
    rows = x_levels.astype(np.uint32), np.ascontiguousarray(y_levels)
    kernels.counted_rank_moments(*rows, by_y, by_level, moments)
    return correlation(*moments.T)


def correlation(ab: ArrayLike, aa: ArrayLike, bb: ArrayLike) -> Floats:
    """Returns Σab / √(Σa² Σb²), or NaN where that is 0 / 0."""
    with np.errstate(invalid="ignore"):
        return np.clip(np.divide(ab, np.sqrt(np.multiply(aa, bb))), -1.0, 1.0)


def ranks_in(cells: ArrayLike, values: ArrayLike) -> tuple[Floats, Floats]:
    """Returns each value's lowest and average rank in its cell, from 1. A NaN has neither.

    In one cell, 5, 7 and 7 have the lowest ranks 1, 2 and 2, and the average ranks 1, 2.5 and 2.5.
    """
    cell, level = pd.factorize(np.asarray(cells))[0], levels_of(values)
    place = levels_of(cell * (level.max(initial=0) + 1) + level)
    tied, sizes = np.bincount(place), np.bincount(cell)
    lowest = 1.0 + (np.cumsum(tied) - tied)[place] - (np.cumsum(sizes) - sizes)[cell]
    # NaNs sort last, so they have moved no other rank.
    lowest[np.isnan(np.asarray(values, float))] = np.nan
    return lowest, lowest + (tied[place] - 1) / 2


def ranks_within(pairs: pd.DataFrame, cells: ArrayLike) -> tuple[pd.Series, pd.Series]:
    """Returns the average ranks of two columns within each cell, from −½ to ½.

    `cells` numbers each row's cell, from 0. As shares of their cell, ranks give each row the same
    say, however large its cell is.
    """
    size = np.bincount(cells)[np.asarray(cells)]

    def centred(values: pd.Series) -> pd.Series:
        _, rank = ranks_in(cells, values)
        return pd.Series((rank - (size + 1) / 2) / size, values.index)

    x, y = (centred(values) for _, values in pairs.items())
    return x, y


def rank_products(x: pd.Series, y: pd.Series) -> pd.DataFrame:
    """Returns the terms `xy`, `xx` and `yy`, whose sums `correlation` takes."""
    return pd.DataFrame({"xy": x * y, "xx": x * x, "yy": y * y})
