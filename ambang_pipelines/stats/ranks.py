"""Average ranks, and their correlation."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ambang_pipelines.stats import kernels


def centred_ranks(values: ArrayLike) -> NDArray[np.float64]:
    """Twice the average ranks, less their mean: whole numbers, so that their sums are exact."""
    _, level, tied = np.unique(values, return_inverse=True, return_counts=True)
    return (2.0 * np.cumsum(tied) - tied - len(level))[level]


def spearman(x: ArrayLike, y: ArrayLike) -> float:
    """The Pearson correlation of the average ranks; NaN where either side is constant."""
    a, b = centred_ranks(x), centred_ranks(y)
    return float(correlation((a * b).sum(), (a * a).sum(), (b * b).sum()))


def spearman_of_each(x: ArrayLike, samples: NDArray[np.float32]) -> NDArray[np.float64]:
    """ρ of `x` with each row of `samples`, over that row's values that are not NaN.

    Each value carries its level of x in its spare low bits, so that a plain sort, several times
    faster than an argsort, brings the two into order together.
    """
    levels, x_levels = np.unique(x, return_inverse=True)
    # Adding zero turns −0.0 into 0.0, which it must tie with.
    values = np.add(samples, 0.0, dtype=np.float64, order="C")
    keys = values.view(np.int64)
    keys |= x_levels
    values.sort()
    sizes = samples.shape[1] - np.count_nonzero(np.isnan(values), axis=1).astype(np.int64)
    by_level, moments = np.zeros((len(levels), 2), dtype=np.int64), np.zeros((len(samples), 3))
    kernels.sorted_rank_moments(keys, sizes, by_level, moments)
    return correlation(*moments.T)


def correlation(ab: ArrayLike, aa: ArrayLike, bb: ArrayLike) -> NDArray[np.float64]:
    """Σab / √(Σa² Σb²), or NaN where that is 0 / 0."""
    with np.errstate(invalid="ignore"):
        return np.clip(np.divide(ab, np.sqrt(np.multiply(aa, bb))), -1.0, 1.0)
