"""Statistics under resampling, and percentile intervals.

A statistic is prepared once, by sorting or adding up its rows. After that each resample costs one
pass over counts, with no sort and no copy. Several statistics share one set of draws.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ambang_pipelines.stats.draws import CHUNK, Counts, Draws, aligned_zeros
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.stats.ranks import Floats, correlation

_NARROW = 2**31
# Two years of days are resampled in a fifth of the time that numba takes to load.
_FEW_DRAWS = 7_400_000


# Its value in each resample of these chunks; NaN where it is undefined.
Statistic = Callable[[Counts], Floats]


@dataclass(frozen=True, eq=False)
class Sums:
    """The sum of each column of `values`, whose rows belong to `units`."""

    units: NDArray[np.uint32]
    values: Floats

    def __call__(self, counts: Counts) -> Floats:
        from ambang_pipelines.stats import kernels

        columns = self.values.shape[1]
        sums = np.zeros((len(counts), columns, CHUNK))
        kernels.add_up(counts, self.units, self.values, sums)
        return sums.transpose(0, 2, 1).reshape(-1, columns)


@dataclass(frozen=True, eq=False)
class Mean:
    """The mean over the rows of the units drawn."""

    sums: Sums

    @classmethod
    def of(cls, values: Floats, units: NDArray[np.integer]) -> "Mean":
        # Adding in the order of the values keeps the order of the rows out of the last digit.
        order = np.argsort(values)
        sums, rows = np.bincount(units[order], values[order]), np.bincount(units)
        held = np.flatnonzero(rows)
        totals = np.column_stack([sums[held], rows[held]]).astype(float)
        return cls(Sums(held.astype(np.uint32), totals))

    def __call__(self, counts: Counts) -> Floats:
        total, rows = self.sums(counts).T
        with np.errstate(invalid="ignore"):
            return total / rows


@dataclass(frozen=True, eq=False)
class Spearman:
    """The correlation of average ranks, taken afresh in each resample."""

    units: NDArray[np.uint32]
    x_levels: NDArray[np.uint32]
    y_ends: NDArray[np.int64]
    levels: int
    largest_unit: int
    largest_level: int

    @classmethod
    def of(cls, x: Floats, y: Floats, units: NDArray[np.integer]) -> "Spearman":
        """Returns the statistic of these rows.

        `x` should be the side with fewer distinct values: the kernel keeps a sum for each.
        """
        levels, x_levels = np.unique(x, return_inverse=True)
        order, n_alike = np.argsort(y), np.unique(y, return_counts=True)[1]
        # Ties get an order too, so that the order of the rows can't move a last digit.
        is_tied = np.repeat(n_alike > 1, n_alike)
        tied = order[is_tied]
        order[is_tied] = tied[np.lexsort((units[tied], x_levels[tied], y[tied]))]
        y_ends = np.cumsum(n_alike, dtype=np.int64)
        unit, level = (part[order].astype(np.uint32) for part in (units, x_levels))
        largest = (int(np.bincount(part).max(initial=0)) for part in (unit, level))
        return cls(unit, level, y_ends, len(levels), *largest)

    def __call__(self, counts: Counts) -> Floats:
        units, most_copies = self.units, counts.shape[1] * self.largest_unit
        # The first is a guess, which the kernel checks. The second is a bound on Σt³.
        is_narrow = 3 * len(units) * self.largest_level < _NARROW and (
            most_copies * 255**2 < _NARROW or most_copies * int(counts.max()) ** 2 < _NARROW
        )
        moments = self._moments(counts, units, np.int32 if is_narrow else np.float64)
        if is_narrow and moments[3].max() >= _NARROW:
            moments = self._moments(counts, units, np.float64)
        return correlation(*moments[:3]).ravel()

    def _moments(self, counts: Counts, units: NDArray[np.uint32], kind: type) -> Floats:
        from ambang_pipelines.stats import kernels

        by_level = aligned_zeros((self.levels, 2, CHUNK), kind)
        moments = np.zeros((len(counts), 4, CHUNK))
        kernels.rank_moments(counts, units, self.x_levels, self.y_ends, by_level, moments)
        return moments.transpose(1, 0, 2)


def resample(draws: Draws, statistics: Sequence[Statistic], pool: Pool = map) -> list[Floats]:
    """Returns each statistic's value in every resample. All of them see the same draws."""
    batches = pool(partial(_resample_batch, draws, statistics), draws.batches)
    return [np.concatenate(values)[: draws.resamples] for values in zip(*batches, strict=True)]


def resampled_sums(draws: Draws, values: ArrayLike, pool: Pool = map) -> Floats:
    """From `values[unit, column]`, each resample's sums over its draws: `[resample, column]`."""
    columns = np.array(values, dtype=float, order="C")
    if columns.ndim != 2 or len(columns) != draws.units:
        raise ValueError(f"Expected a row for each of {draws.units} units, not {columns.shape}.")
    if 0 < draws.units * draws.resamples <= _FEW_DRAWS:
        return _plain_sums(draws, columns)
    return resample(draws, [Sums(np.arange(draws.units, dtype=np.uint32), columns)], pool)[0]


def _plain_sums(draws: Draws, columns: Floats) -> Floats:
    """Returns the very bits of `Sums`, without numba: it adds in the kernel's order."""
    sums = np.zeros((columns.shape[1], draws.resamples))
    for times, row in zip(draws.plain_counts(), columns, strict=True):
        sums += row[:, None] * times.astype(float)
    return sums.T


def sums_by_run(draws: Draws, values: Floats) -> Floats:
    """Returns `resampled_sums` from running totals, which is quicker where blocks are long.

    Whole numbers come out the same, and others may differ in their last digits.
    """
    sums = np.zeros((draws.resamples, values.shape[1]))
    # A run may end in a second lap.
    running = np.vstack([sums[:1], values, values]).cumsum(axis=0)
    for start, length in draws.runs():
        sums += (running[length:] - running[:-length]).take(start, axis=0)
    return sums


def exact_mean(values: Floats) -> float:
    """Returns the mean, or NaN of none. It is exact, so the values' order can't move it."""
    numbers = np.ascontiguousarray(values, float).data
    return math.fsum(numbers) / len(values) if len(values) else math.nan


def percentile_interval(values: Floats, level: float = 0.95) -> tuple[float, float]:
    """Returns the central share of the values that are defined, or NaN at both ends if none is."""
    defined = np.sort(values[~np.isnan(values)])
    if not len(defined):
        return np.nan, np.nan
    # numpy's default quantile, written out so that no release of it can move a last digit.
    at = (len(defined) - 1) * np.array([1 - level, 1 + level]) / 2
    below, above = defined[np.floor(at).astype(int)], defined[np.ceil(at).astype(int)]
    low, high = below + (above - below) * (at % 1)
    return float(low), float(high)


def _resample_batch(draws: Draws, statistics: Sequence[Statistic], chunks: range) -> list[Floats]:
    values = [[statistic(counts) for statistic in statistics] for counts in draws.counts(chunks)]
    return [np.concatenate(part) for part in zip(*values, strict=True)]
