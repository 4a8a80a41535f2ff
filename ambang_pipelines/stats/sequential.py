"""A lower bound on the Sharpe ratio that may be looked at every day.

It is the Sharpe ratio less Wald's line. After Y years, with a lag-1 autocorrelation φ (kept within
0…0.9) and a skewness g, the line is

    0.625 + 2.4 · κ / Y + 0.05 · max(−g, 0),    where κ = (1 + φ) / (1 − φ).

The first two terms are those of the sequential probability ratio test of no edge against a Sharpe
ratio of 1.25, at 5%: 1.25 / 2, and ln(20) / 1.25. So independent, symmetric returns need a ratio
above 3.03 after one year, and above 1.43 after three.

That test is exact for normal returns of known variance. Here the variance is estimated, so the
bound waits for 126 returns. It is too high while a rare large loss is yet to come. A curve that
sells insurance gains on most days until then, so one that does waits for three years.
"""

import math
from dataclasses import dataclass

import numpy as np

from ambang_pipelines.stats.bootstrap import Floats

FIRST_LOOK = 126
MOST_GAINS = 0.6
_LEVEL, _PER_YEAR, _PER_SKEW = 0.625, 2.4, 0.05
_LONGEST_WAIT, _YEARS_OF_WAIT = 756, 3


@dataclass(frozen=True)
class SequentialBound:
    """The bound after a curve's last return.

    low: the annual bound. It is None before `first_look` returns, and with no variance.
    line: the Sharpe ratio above which `low` is above zero.
    gain_share: the share of gains among the returns that are not flat.
    """

    low: float | None = None
    line: float | None = None
    gain_share: float = 0.0
    first_look: int = FIRST_LOOK


def sequential_bound(returns: Floats, periods: float, cash: float = 0.0) -> SequentialBound:
    """Returns the bound on all of `returns`. The arguments are those of `sequential_lows`."""
    if not len(returns):
        return SequentialBound()
    gain_share = _gain_shares(returns)[-1]
    first_look = int(_first_looks(gain_share, periods))
    sharpe, line = (values[-1] for values in _sharpes_and_lines(returns - cash, periods))
    if len(returns) < first_look or math.isnan(sharpe):
        return SequentialBound(None, None, float(gain_share), first_look)
    return SequentialBound(float(sharpe - line), float(line), float(gain_share), first_look)


def sequential_lows(returns: Floats, periods: float, cash: float = 0.0) -> Floats:
    """Returns the annual bound after each return: NaN while it waits, and with no variance.

    `periods` returns make a year, and `cash` is the risk-free return of one of them.
    """
    sharpes, lines = _sharpes_and_lines(returns - cash, periods)
    n = np.arange(1, len(returns) + 1)
    return np.where(n >= _first_looks(_gain_shares(returns), periods), sharpes - lines, np.nan)


def _gain_shares(returns: Floats) -> Floats:
    """Returns the share of gains so far.

    Flat days are left out, or insurance that is sold every other day would not show.
    """
    return np.cumsum(returns > 0) / np.maximum(np.cumsum(returns != 0), 1)


def _first_looks(gain_shares: Floats, periods: float) -> np.ndarray:
    """Returns how many returns the bound waits for. Weekly marks wait no longer than daily ones."""
    long_wait = np.clip(round(_YEARS_OF_WAIT * periods), FIRST_LOOK, _LONGEST_WAIT)
    return np.where(gain_shares > MOST_GAINS, long_wait, FIRST_LOOK)


def _sharpes_and_lines(excess: Floats, periods: float) -> tuple[Floats, Floats]:
    """Returns the annual Sharpe ratio and Wald's line after each return. NaN with no variance."""
    n = np.arange(1, len(excess) + 1)
    total, squares = np.cumsum(excess), np.cumsum(excess**2)
    mean = total / n
    spread = squares - total * mean
    spread = np.where(spread > 1e-6 * total * mean + 1e-24 * n, spread, np.nan)

    products = np.cumsum(excess * np.r_[0, excess[:-1]][: len(excess)])
    lagged = products - mean * (2 * total - excess - excess[:1]) + (n - 1) * mean**2
    phi = np.clip(lagged / spread, 0, 0.9)
    cubes = np.cumsum(excess**3) - 3 * mean * squares + 2 * n * mean**3
    skewness = np.sqrt(n) * cubes / spread**1.5

    kappa, years = (1 + phi) / (1 - phi), n / periods
    lines = _LEVEL + _PER_YEAR * kappa / years + _PER_SKEW * np.maximum(-skewness, 0)
    return mean * np.sqrt(periods * (n - 1) / spread), lines
