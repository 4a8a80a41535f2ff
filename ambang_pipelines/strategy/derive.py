"""Snapshots from one symbol's bars, one at each session's close.

1. The regular hours of each finished session become one daily bar.
2. Splits are carried forward: earlier sessions are never restated, so no later action can move a
   digit of a snapshot.
3. The indicators start afresh after a long silence, which may hide another company.
4. Price and ATR go back into the shares of their own session.
"""

from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np
import pandas as pd

from ambang_pipelines.market import indicators
from ambang_pipelines.market.history import History
from ambang_pipelines.market.stamps import MINUTE, Floats, Indices, to_times

SOURCE = "bars"
LABELS = {
    "price": "Price",
    "atr14": "ATR (14)",
    "regime": "Regime",
    "phase": "Phase",
    "rsi14": "RSI (14)",
    "sma20_distance_pct": "Distance from the 20-day average (%)",
    "sma50_distance_pct": "Distance from the 50-day average (%)",
    "sma200_distance_pct": "Distance from the 200-day average (%)",
    "return_1d_pct": "1-day return (%)",
    "return_5d_pct": "5-day return (%)",
    "return_20d_pct": "20-day return (%)",
    "volatility20_pct": "20-day volatility (% a day)",
    "relative_volume": "Relative volume",
}
WORDS = {"regime": ("calm", "volatile"), "phase": ("downtrend", "range", "uptrend")}

SILENT_SESSIONS = 5
BREAKING_JUMP = 2.0

Columns = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Days:
    """Daily bars of regular hours. What the source lacks is NaN."""

    session: Indices
    high: Floats
    low: Floats
    close: Floats
    volume: Floats

    def __getitem__(self, rows: slice | np.ndarray) -> "Days":
        return Days(*(getattr(self, each.name)[rows] for each in fields(self)))


def snapshot_symbol(now: int, stock: History, _benchmark: History) -> Columns:
    """The columns of one symbol's snapshots. The words of `WORDS` go by their position."""
    closes = stock.conventions.calendar.closes
    days = finished_days(stock)
    days = days[closes[days.session] <= now]
    taken_at = closes[days.session]

    since = np.append(taken_at[:1], taken_at)[:-1]
    split_ratio = 1 / stock.factors.splits_only().between(since, taken_at)
    shares = np.cumprod(split_ratio)
    whole = Days(
        days.session,
        days.high * shares,
        days.low * shares,
        days.close * shares,
        days.volume / shares,
    )

    resumes = np.flatnonzero(np.diff(days.session) > SILENT_SESSIONS) + 1
    jump = whole.close[resumes] / whole.close[resumes - 1]
    split_ratio[resumes[(jump >= BREAKING_JUMP) | (jump <= 1 / BREAKING_JUMP)]] = np.nan
    stretches = [_indicators(whole[a:b]) for a, b in pairwise([0, *resumes, len(taken_at)])]
    found = {name: np.concatenate([each[name] for each in stretches]) for name in stretches[0]}
    own = {"taken_at": taken_at, "split_ratio": split_ratio, "price": days.close}
    return own | found | {"atr14": found["atr14"] / shares}


def finished_days(stock: History) -> Days:
    """A session of intraday bars needs a price near its close, and data that reach the close."""
    bars, calendar = stock.bars, stock.conventions.calendar
    high, low, volume = (
        np.full(len(bars), np.nan) if values is None else values
        for values in (bars.high, bars.low, bars.volume)
    )
    if not stock.conventions.is_intraday or not len(bars):
        return Days(calendar.session_at(bars.at), high, low, bars.close, volume)

    session, last = stock.session_closes()
    last_minute = calendar.closes[session] - MINUTE
    fresh = last.at >= last_minute - stock.conventions.exit_slack
    starts = np.searchsorted(bars.at, calendar.opens[session])
    edges = np.column_stack([starts, np.searchsorted(bars.at, calendar.closes[session])]).ravel()

    def each_session(combine: np.ufunc, values: Floats) -> Floats:
        # Every second stretch lies between two sessions. The last runs to the end by itself.
        return combine.reduceat(values, edges[edges < len(bars)])[::2]

    days = Days(
        session,
        each_session(np.maximum, high),
        each_session(np.minimum, low),
        last.price,
        each_session(np.add, volume),
    )
    return days[fresh & (last_minute <= stock.closes.last_at)]


def _indicators(days: Days) -> Columns:
    close = days.close
    returns = {n: indicators.return_over(close, days.session, n) for n in (1, 5, 20)}
    distances = {n: close / indicators.moving_average(close, n) - 1 for n in (20, 50, 200)}
    volatility = indicators.volatility(returns[1], 20)
    usual = pd.Series(volatility).rolling(60, min_periods=10).median().to_numpy()
    # How far a walk with this volatility typically gets in 20 sessions.
    reach = volatility * np.sqrt(20)
    return {
        "atr14": indicators.atr(days.high, days.low, close),
        "regime": np.select([volatility <= usual, volatility > usual], [0, 1], -1),
        "phase": np.select(
            [returns[20] < -reach, abs(returns[20]) <= reach, returns[20] > reach], [0, 1, 2], -1
        ),
        "rsi14": indicators.rsi(close),
        **{f"sma{n}_distance_pct": 100 * values for n, values in distances.items()},
        **{f"return_{n}d_pct": 100 * values for n, values in returns.items()},
        "volatility20_pct": 100 * volatility,
        "relative_volume": indicators.relative_volume(days.volume),
    }


def snapshots_of(by_symbol: dict[str, Columns]) -> pd.DataFrame:
    """The `snapshots` table, from the columns of one symbol or more."""
    parts = list(by_symbol.values())
    columns = {name: np.concatenate([each[name] for each in parts]) for name in parts[0]}
    symbol = np.repeat(np.arange(len(parts)), [len(each["taken_at"]) for each in parts])
    worded = {
        name: pd.array(words, dtype="str").take(columns[name], allow_fill=True)
        for name, words in WORDS.items()
    }
    source = pd.array([SOURCE], dtype="str").take(np.zeros_like(symbol))
    described = {
        "symbol": pd.array(list(by_symbol), dtype="str").take(symbol),
        "taken_at": to_times(columns["taken_at"]),
        "source": source,
        "price_source": source,
    }
    unused = dict.fromkeys(["field_sources", "extras", "source_file", "source_line"], np.nan)
    return pd.DataFrame(columns | worded | described | unused, copy=False)
