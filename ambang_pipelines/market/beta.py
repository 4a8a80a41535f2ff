"""A symbol's beta to the benchmark, as it could be known before a session.

1. A daily return runs between the adjusted regular-hours closes of two consecutive sessions. A
   missing close takes away both returns that touch it.
2. Beta is cov(stock, benchmark) / var(benchmark) over the last 60 returns that both have before
   the session. They must lie within 120 sessions of it, or there is no beta.
"""

import numpy as np

from ambang_pipelines.market.history import History
from ambang_pipelines.market.stamps import Floats, Indices

RETURNS = 60
REACH_SESSIONS = 120


def daily_returns(history: History) -> tuple[Indices, Floats]:
    """The sessions that have a close and follow one that has, and their adjusted returns."""
    sessions, closes = history.session_closes()
    if len(sessions) < 2:
        return sessions[:0], np.empty(0)
    before = closes.price[:-1] * history.factors.between(closes.at[:-1], closes.at[1:])
    consecutive = np.diff(sessions) == 1
    return sessions[1:][consecutive], (closes.price[1:] / before - 1)[consecutive]


def beta_before(sessions: Indices, stock: History, benchmark: History) -> Floats:
    """The beta before each of `sessions`. NaN with too few returns, or a flat benchmark."""
    (its_days, its), (market_days, market) = daily_returns(stock), daily_returns(benchmark)
    days, in_stock, in_market = np.intersect1d(its_days, market_days, return_indices=True)
    beta = np.full(len(sessions), np.nan)
    if len(days) < RETURNS:
        return beta

    first = np.searchsorted(days, sessions, side="left") - RETURNS
    known = (first >= 0) & (days[np.maximum(first, 0)] >= sessions - REACH_SESSIONS)
    starts, window = np.unique(first[known], return_inverse=True)
    rows = starts[:, None] + np.arange(RETURNS)
    x, y = market[in_market][rows], its[in_stock][rows]
    x, y = x - x.mean(axis=1, keepdims=True), y - y.mean(axis=1, keepdims=True)
    # Returns that are equal but for rounding have no variance to divide by.
    variance = np.where(np.ptp(x, axis=1) > 1e-12, (x * x).sum(axis=1), np.nan)
    beta[known] = ((x * y).sum(axis=1) / variance)[window]
    return beta
