"""Indicators over one symbol's sessions. Each value depends on that session and earlier ones only.

What can't be computed yet is NaN. ATR and RSI follow Wilder, New Concepts in Technical Trading
Systems (1978), seeded as TA-Lib seeds them. The one difference from TA-Lib: a price that has never
moved has no RSI here, where TA-Lib gives 0, which would read as oversold.
"""

import numpy as np
import pandas as pd

from ambang_pipelines.market.stamps import Floats, Indices


def wilder(values: Floats, period: int) -> Floats:
    """Returns the first `period` values' mean, then (last × (period − 1) + value) / period."""
    smooth = np.full(len(values), np.nan)
    known = np.flatnonzero(~np.isnan(values))
    if len(known) >= period:
        seeded = np.append(values[known[:period]].mean(), values[known[period:]])
        smooth[known[period - 1 :]] = pd.Series(seeded).ewm(alpha=1 / period, adjust=False).mean()
    return smooth


def atr(high: Floats, low: Floats, close: Floats, period: int = 14) -> Floats:
    """Returns the average true range.

    The first session has no previous close, and so no true range.
    """
    previous = lagged(close)
    return wilder(np.maximum(high, previous) - np.minimum(low, previous), period)


def rsi(close: Floats, period: int = 14) -> Floats:
    """Returns 100 × average gain / (average gain + average loss)."""
    change = close - lagged(close)
    gain, loss = wilder(np.maximum(change, 0), period), wilder(np.maximum(-change, 0), period)
    return 100 * ratio(gain, gain + loss)


def moving_average(values: Floats, period: int) -> Floats:
    return pd.Series(values).rolling(period).mean().to_numpy()


def return_over(
    close: Floats, sessions: Indices, length: int, minutes: Indices | int = 0
) -> Floats:
    """Returns the return since the session `length` earlier, if that one has a close.

    For intraday closes, `minutes` after their sessions' opens, it is since that time of day.
    """
    longer_than_a_session = 2 * 24 * 60
    order = sessions * longer_than_a_session + minutes
    earlier = np.searchsorted(order, order - length * longer_than_a_session, side="right") - 1
    return np.where(sessions[earlier] == sessions - length, close / close[earlier] - 1, np.nan)


def volatility(returns: Floats, period: int) -> Floats:
    """Returns the sample deviation of the last `period` returns that exist."""
    return pd.Series(returns).dropna().rolling(period).std().reindex(range(len(returns))).to_numpy()


def relative_volume(volume: Floats, period: int = 20) -> Floats:
    """Returns the session's volume over the mean of the `period` sessions before it."""
    return ratio(volume, lagged(moving_average(volume, period)))


def lagged(values: Floats) -> Floats:
    return np.append(np.nan, values)[:-1]


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Returns NaN unless `bottom` is positive."""
    return top / np.where(bottom > 0, bottom, np.nan)
