"""A lower bound on the Sharpe ratio that may be looked at every day.

It inverts the one-sided normal mixture martingale (Howard, Ramdas, McAuliffe and Sekhon, 2021).
With n returns and a prior weight of ρ, their standardized sum stays below z·√(n + ρ) for all n at
once with chance 1 − α, where z solves 2 Φ(z) exp(z² / 2) = √(1 + n / ρ) / α.

That is exact for independent normal returns of known variance. Here the variance is estimated,
and multiplied by (1 + φ) / (1 − φ) for a lag-1 autocorrelation φ, kept within 0…0.9. So the bound
is approximate: it waits for 126 returns, and it is too high while a rare large loss is yet to come.
"""

import numpy as np
from scipy.special import log_ndtr

from ambang_pipelines.stats.bootstrap import Floats

ALPHA = 0.025
PRIOR_WEIGHT = 126
FIRST_LOOK = 126


def sequential_lows(excess: Floats, periods: float) -> Floats:
    """The annual bound after each return. NaN before the first look, and with no variance."""
    n = np.arange(1, len(excess) + 1)
    total = np.cumsum(excess)
    mean = total / n
    spread = np.cumsum(excess**2) - total * mean
    products = np.cumsum(excess * np.r_[0, excess[:-1]][: len(excess)])
    lagged = products - mean * (2 * total - excess - excess[:1]) + (n - 1) * mean**2

    defined = (n >= FIRST_LOOK) & (spread > 1e-6 * total * mean + 1e-24 * n)
    spread = np.where(defined, spread, np.nan)
    phi = np.clip(lagged / spread, 0, 0.9)
    margin = _boundary(n) / n * np.sqrt((1 + phi) / (1 - phi))
    return (mean * np.sqrt((n - 1) / spread) - margin) * np.sqrt(periods)


def _boundary(n: np.ndarray) -> Floats:
    """The standardized sum at which the martingale reaches 1 / α."""
    target = np.log(np.sqrt(1 + n / PRIOR_WEIGHT) / (2 * ALPHA))
    z = np.sqrt(2 * target)
    # Φ(z) is above 0.99 here, so each round gains two digits.
    for _ in range(6):
        z = np.sqrt(2 * (target - log_ndtr(z)))
    return z * np.sqrt(n + PRIOR_WEIGHT)
