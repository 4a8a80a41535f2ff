"""The Sharpe ratio, and its circular block bootstrap interval.

Sharpe = mean / sample standard deviation × √periods, of returns less the risk-free rate. The
interval is the central 95% of the ratios of resampled blocks of about n^⅓ returns (Politis and
Romano, 1992). It is not studentized.
"""

import math
from dataclasses import dataclass

import numpy as np

from ambang_pipelines.stats.bootstrap import Floats, percentile_interval, resampled_sums
from ambang_pipelines.stats.draws import Draws

# The seed is no setting: a bound near zero could otherwise be redrawn until it passed.
SEED = 20260824
FEWEST_FOR_INTERVAL = 10


@dataclass(frozen=True)
class Sharpe:
    """An annual ratio of `n` returns, `periods` to a year. What is undefined is NaN."""

    n: int
    periods: float
    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    bootstrap_error: float = math.nan


def sharpe_ratio(excess: Floats, periods: float) -> float:
    """Returns the annual Sharpe ratio.

    NaN with no variance. Rounding gives steady returns a little, which counts as none.
    """
    if len(excess) < 2:
        return math.nan
    mean = math.fsum(excess.tolist()) / len(excess)
    deviation = math.sqrt(math.fsum(((excess - mean) ** 2).tolist()) / (len(excess) - 1))
    if deviation <= max(1e-3 * abs(mean), 1e-12):
        return math.nan
    return mean / deviation * math.sqrt(periods)


def estimate_sharpe(excess: Floats, periods: float) -> Sharpe:
    """Returns the ratio of returns in time order, with its interval once there are ten."""
    n, estimate = len(excess), sharpe_ratio(excess, periods)
    if n < FEWEST_FOR_INTERVAL or math.isnan(estimate):
        return Sharpe(n, periods, estimate)
    sums = resampled_sums(draws_for(n), np.column_stack([excess, excess**2]))
    return sharpe_from_sums(excess, periods, sums[:, 0], sums[:, 1])


def draws_for(n: int) -> Draws:
    return Draws(n, SEED, block=max(1, round(n ** (1 / 3))))


def sharpe_from_sums(excess: Floats, periods: float, totals: Floats, squares: Floats) -> Sharpe:
    """Returns the same, from each resample's sum and sum of squares."""
    n = len(excess)
    means = totals / n
    spread = squares - totals * means
    # A resample with no variance shows no edge, so it counts as 0. Left out, it would let one
    # gain among flat days put the whole interval above zero.
    varies = spread > 1e-9 * squares
    ratios = np.where(varies, means * np.sqrt(periods * (n - 1) / np.where(varies, spread, 1)), 0)
    low, high = percentile_interval(ratios)
    return Sharpe(n, periods, sharpe_ratio(excess, periods), low, high, float(ratios.std(ddof=1)))
