"""Snapshots from one symbol's bars, one at the end of each period: a session, or else a bar.

1. The regular hours of each finished session become one bar, unless every bar is a period.
2. Splits are carried forward: earlier sessions are never restated, so no later action can move a
   digit of a snapshot.
3. The indicators start afresh after a long silence, which may hide another company.
4. Price and ATR go back into the shares of their own session.
"""

from dataclasses import dataclass, fields, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from ambang_pipelines.market import indicators
from ambang_pipelines.market.history import History
from ambang_pipelines.market.stamps import MINUTE, Floats, Indices, Stamps, to_times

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
    "benchmark_regime": "The benchmark's regime",
    "benchmark_phase": "The benchmark's phase",
}
BAR_LABELS = {
    f"sma{n}_distance_pct": f"Distance from the {n}-bar average (%)" for n in (20, 50, 200)
}
BAR_LABELS["volatility20_pct"] = "20-bar volatility (% a bar)"
WORDS = {"regime": ("calm", "volatile"), "phase": ("downtrend", "range", "uptrend")}
BENCHMARK_FIELDS = {f"benchmark_{name}": words for name, words in WORDS.items()}

SILENT_SESSIONS = 5
BREAKING_JUMP = 2.0

Columns = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Periods:
    """Bars of regular hours, which end `minute` minutes into a session or, at 0, with it.

    What the source lacks is NaN.
    """

    session: Indices
    minute: Indices
    high: Floats
    low: Floats
    close: Floats
    volume: Floats

    def __getitem__(self, rows: slice | np.ndarray) -> "Periods":
        return Periods(*(getattr(self, part.name)[rows] for part in fields(self)))


def snapshot_symbol(
    now: int, stock: History, _benchmark: History | None = None, *, each_bar: bool = False
) -> Columns:
    """Returns the columns of one symbol's snapshots. The words of `WORDS` go by their position."""
    calendar, periods = stock.conventions.calendar, (_bars if each_bar else _sessions)(stock)
    ends = calendar.opens if each_bar else calendar.closes
    taken_at = ends[periods.session] + periods.minute * MINUTE
    periods, taken_at = periods[taken_at <= now], taken_at[taken_at <= now]

    since = np.append(taken_at[:1], taken_at)[:-1]
    split_ratio = 1 / stock.factors.splits_only().between(since, taken_at)
    shares = np.cumprod(split_ratio)
    whole = Periods(
        periods.session,
        periods.minute,
        periods.high * shares,
        periods.low * shares,
        periods.close * shares,
        periods.volume / shares,
    )

    resumes = np.flatnonzero(np.diff(periods.session) > SILENT_SESSIONS) + 1
    jump = whole.close[resumes] / whole.close[resumes - 1]
    split_ratio[resumes[(jump >= BREAKING_JUMP) | (jump <= 1 / BREAKING_JUMP)]] = np.nan
    edges = pairwise([0, *resumes, len(taken_at)])
    stretches = [_indicators(whole[a:b], each_bar=each_bar) for a, b in edges]
    found = {name: np.concatenate([part[name] for part in stretches]) for name in stretches[0]}
    own = {"taken_at": taken_at, "split_ratio": split_ratio, "price": periods.close}
    return own | found | {"atr14": found["atr14"] / shares}


def _as_given(stock: History) -> Periods:
    bars, session = stock.bars, stock.conventions.calendar.session_at(stock.bars.at)
    high, low, volume = (
        np.full(len(bars), np.nan) if values is None else values
        for values in (bars.high, bars.low, bars.volume)
    )
    return Periods(session, np.zeros_like(session), high, low, bars.close, volume)


def _bars(stock: History) -> Periods:
    calendar, at, bars = stock.conventions.calendar, stock.bars.at, _as_given(stock)
    ends = calendar.bar_ends(at, stock.conventions.bar_length)
    minute = (ends - calendar.opens[bars.session]) // MINUTE
    return replace(bars, minute=minute)[calendar.is_regular(at)]


def _sessions(stock: History) -> Periods:
    """Returns one bar for each session.

    A session of intraday bars needs a price near its close, and data that reach the close.
    """
    bars, calendar, given = stock.bars, stock.conventions.calendar, _as_given(stock)
    if not stock.conventions.is_intraday or not len(bars):
        return given

    session, last = stock.session_closes
    last_minute = calendar.closes[session] - MINUTE
    fresh = last.at >= last_minute - stock.conventions.exit_slack
    starts = np.searchsorted(bars.at, calendar.opens[session])
    edges = np.column_stack([starts, np.searchsorted(bars.at, calendar.closes[session])]).ravel()

    def each_session(combine: np.ufunc, values: Floats) -> Floats:
        # Every second stretch lies between two sessions. The last runs to the end by itself.
        return combine.reduceat(values, edges[edges < len(bars)])[::2]

    periods = Periods(
        session,
        np.zeros_like(session),
        each_session(np.maximum, given.high),
        each_session(np.minimum, given.low),
        last.price,
        each_session(np.add, given.volume),
    )
    return periods[fresh & (last_minute <= stock.closes.last_at)]


def _indicators(periods: Periods, *, each_bar: bool) -> Columns:
    """Returns the indicators after each period.

    The returns go by sessions, as they are named. All else counts periods, as a chart does.
    """
    close, period = periods.close, np.arange(len(periods.close)) if each_bar else periods.session
    returns = {
        n: indicators.return_over(close, periods.session, n, periods.minute) for n in (1, 5, 20)
    }
    step, trend = (indicators.return_over(close, period, n) for n in (1, 20))
    distances = {n: close / indicators.moving_average(close, n) - 1 for n in (20, 50, 200)}
    volatility = indicators.volatility(step, 20)
    usual = pd.Series(volatility).rolling(60, min_periods=10).median().to_numpy()
    # How far a walk with this volatility typically gets in 20 periods.
    reach = volatility * np.sqrt(20)
    return {
        "atr14": indicators.atr(periods.high, periods.low, close),
        "regime": np.select([volatility <= usual, volatility > usual], [0, 1], -1),
        "phase": np.select([trend < -reach, abs(trend) <= reach, trend > reach], [0, 1, 2], -1),
        "rsi14": indicators.rsi(close),
        **{f"sma{n}_distance_pct": 100 * values for n, values in distances.items()},
        **{f"return_{n}d_pct": 100 * values for n, values in returns.items()},
        "volatility20_pct": 100 * volatility,
        "relative_volume": indicators.relative_volume(periods.volume),
    }


def snapshots_of(by_symbol: dict[str, Columns]) -> pd.DataFrame:
    """Returns the `snapshots` table, from the columns of one symbol or more."""
    parts = list(by_symbol.values())
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    symbol = np.repeat(np.arange(len(parts)), [len(part["taken_at"]) for part in parts])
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


def benchmark_states(benchmark: History, times: Stamps) -> dict[str, ExtensionArray]:
    """Returns the benchmark's regime and phase at the last close by each of `times`.

    Null where it has no bars for that session.
    """
    closes = benchmark.conventions.calendar.closes
    states = snapshot_symbol(int(times.max(initial=0)), benchmark)
    last_close = closes[np.searchsorted(closes, times, side="right") - 1]
    row = pd.Index(states["taken_at"]).get_indexer(last_close)
    return {
        f"benchmark_{name}": pd.array(words, dtype="str").take(
            np.append(states[name], -1)[row], allow_fill=True
        )
        for name, words in WORDS.items()
    }
