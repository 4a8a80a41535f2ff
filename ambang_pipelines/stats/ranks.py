"""Average ranks, and their correlation."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def centred_ranks(values: ArrayLike) -> NDArray[np.float64]:
    """Twice the average ranks, less their mean: whole numbers, so that their sums are exact."""
    _, level, tied = np.unique(values, return_inverse=True, return_counts=True)
    return (2.0 * np.cumsum(tied) - tied - len(level))[level]


def spearman(x: ArrayLike, y: ArrayLike) -> float:
    """The Pearson correlation of the average ranks; NaN where either side is constant."""
    a, b = centred_ranks(x), centred_ranks(y)
    return float(correlation((a * b).sum(), (a * a).sum(), (b * b).sum()))


def correlation(ab: ArrayLike, aa: ArrayLike, bb: ArrayLike) -> NDArray[np.float64]:
    """Σab / √(Σa² Σb²), or NaN where that is 0 / 0."""
    with np.errstate(invalid="ignore"):
        return np.clip(np.divide(ab, np.sqrt(np.multiply(aa, bb))), -1.0, 1.0)
