"""Markets for simulated calls: synthetic prices, or a stretch of a user's panel.

A long call on every stock at every moment is priced once, by the product. A book of calls then
takes its markouts and pieces from those, so that many books cost little more than one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.guards import earlier_returns
from ambang_pipelines.audit.edge.pieces import Pieces, find_pieces
from ambang_pipelines.audit.markouts.marking import find_markouts
from ambang_pipelines.market.bars import Bars, BarsInMemory, Resolution
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.risk import ReturnGrid, find_daily_returns
from ambang_pipelines.market.stamps import MINUTE, Floats, Indices, Stamps, to_times
from ambang_pipelines.study.audit import DAILY_HORIZONS, DEFAULT_HORIZONS, AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.benchmarks.validity.rank_studies import wander

AUDIT = AuditSettings(gate=0.9, cost_bps=0)
DAY, WEEK = DAILY_HORIZONS
HOUR = Horizon("1h")
THREE_YEARS = 756
# The bars start before the first call, as a download would.
SESSIONS_BEFORE = 21
STOCKS, INTRADAY_STOCKS, SECTORS = 60, 20, 4
# Minutes after the open. The last is the session's last minute, and no call enters at it.
INTRADAY_BARS = np.array([0, 60, 120, 180, 240, 300, 360, 389])


@dataclass(frozen=True, eq=False)
class PricedMarket:
    """A cell is a moment and a stock: row `moment × stocks + stock` of markouts and pieces.

    `known` has the last price before each moment's entry, `[moment, stock]`, the benchmark last.
    """

    known: Floats
    moments_a_session: int
    markouts: dict[Horizon, pd.DataFrame]
    pieces: dict[Horizon, Pieces]
    earlier: ReturnGrid
    market: Market

    @property
    def stocks(self) -> int:
        return self.known.shape[1] - 1

    @property
    def sessions(self) -> int:
        """How many can have calls."""
        return len(self.known) // self.moments_a_session - SESSIONS_BEFORE

    @cached_property
    def correlations(self) -> Floats:
        """Between the stocks' returns less the benchmark's."""
        returns = np.nan_to_num(np.diff(np.log(self.known), axis=0))
        return np.corrcoef(returns[:, :-1] - returns[:, -1:], rowvar=False)


def read_panel(path: Path, benchmark: str | None = None) -> pd.DataFrame:
    """Adjusted closes by date, with the benchmark last: that column, or SPY, or the stocks' mean.

    The rows are taken as consecutive sessions, so a panel of any exchange needs no calendar. A
    row in which no price moves is a holiday, and is dropped.
    """
    panel = pd.read_csv(path, index_col=0, parse_dates=True, date_format="ISO8601").sort_index()
    if not isinstance(panel.index, pd.DatetimeIndex) or panel.index.has_duplicates:
        raise ValueError("the first column must hold dates like 2024-08-22, each once")
    if wrong := [n for n, closes in panel.items() if not _are_prices(closes)]:
        raise ValueError(f'"{wrong[0]}" must hold positive prices or nothing')
    if benchmark and benchmark not in panel:
        raise ValueError(f'there is no column "{benchmark}" for the benchmark')
    panel = panel[panel.ffill().diff().abs().sum(axis=1, min_count=1) != 0]
    if len(panel) < 100 or panel.shape[1] < 10:
        raise ValueError("a panel needs at least 100 sessions and 10 columns of prices")
    name = benchmark or AUDIT.benchmark
    mean = (1 + panel.pct_change().mean(axis=1).fillna(0)).cumprod()
    return pd.concat([panel.drop(columns=name, errors="ignore"), panel.get(name, mean)], axis=1)


def _are_prices(closes: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(closes) and not (closes <= 0).any()


def daily_closes(panel: pd.DataFrame | None, sessions: int, rng: np.random.Generator) -> Floats:
    """`[session, stock]`, the benchmark last: any stocks and dates of `panel`, or synthetic."""
    length = SESSIONS_BEFORE + sessions
    if panel is None:
        return _synthetic_prices(np.ones(length), STOCKS, rng)
    start = rng.integers(max(len(panel) - length, 0) + 1)
    closes = panel.to_numpy(float)[start : start + length]
    listed = np.flatnonzero(np.isfinite(closes[:, :-1]).mean(axis=0) > 0.5)
    return closes[:, [*rng.permutation(listed)[:STOCKS], -1]]


def daily_market(closes: Floats, horizons: Sequence[Horizon] = DAILY_HORIZONS) -> PricedMarket:
    """A call is entered at a close, and knows the close before."""
    calendar, span = audit_calendar(AUDIT), _span(len(closes))
    bars = _bars(calendar.opens[span], closes, closes, "closes")
    known = np.vstack([closes[:1], closes[:-1]])
    return _price(bars, calendar.closes[span, None], span, known, horizons)


def intraday_market(
    sessions: int, rng: np.random.Generator, horizons: Sequence[Horizon] = DEFAULT_HORIZONS
) -> PricedMarket:
    """Synthetic minute bars, one an hour. A call is entered at one's open, knowing the last."""
    calendar, span = audit_calendar(AUDIT), _span(SESSIONS_BEFORE + sessions)
    minutes = (calendar.closes[span] - calendar.opens[span]) // MINUTE
    at = calendar.opens[span, None] + INTRADAY_BARS * minutes[:, None] // 390 * MINUTE
    # A session's variance: a quarter overnight, and more at both ends of the day than at noon.
    before_bar = np.array([0.25, 0.24, 0.11, 0.08, 0.06, 0.07, 0.08, 0.07])
    shares = np.column_stack([before_bar, np.full(len(before_bar), 0.005)]).ravel()
    prices = _synthetic_prices(np.tile(shares, len(span)), INTRADAY_STOCKS, rng)
    opens, closes = prices[0::2], prices[1::2]
    known = np.vstack([opens[:1], closes[:-1]]).reshape(*at.shape, -1)[:, :-1]
    bars = _bars(at.ravel(), opens, closes, "minute")
    return _price(bars, at[:, :-1], span, known.reshape(-1, prices.shape[1]), horizons)


def _synthetic_prices(lengths: Floats, stocks: int, rng: np.random.Generator) -> Floats:
    """Prices after steps of these `lengths`, in sessions. No stock has an alpha.

    The market makes 25% a year. Its moves, a sector's and a stock's own have fat tails, and come
    in spells of volatility.
    """

    def moves(daily_sd: Floats | float, columns: int) -> Floats:
        shape = (len(lengths), columns)
        spells = np.exp(0.4 * wander(0.98 ** lengths.mean(), shape, rng) - 0.16)
        return daily_sd * np.sqrt(lengths[:, None] / 3) * spells * rng.standard_t(3, shape)

    market = moves(0.01, 1) + 0.25 / 252 * lengths[:, None]
    sector = moves(0.01, SECTORS)[:, np.arange(stocks) % SECTORS]
    own = moves(rng.uniform(0.008, 0.025, stocks), stocks)
    steps = np.hstack([market * rng.uniform(0.4, 2.0, stocks) + sector + own, market])
    return 100 * np.cumprod(1 + steps.clip(-0.6, 0.6), axis=0)


def _span(sessions: int) -> Indices:
    return audit_calendar(AUDIT).session_from("2022-01-03") + np.arange(sessions)


def _bars(at: Stamps, opens: Floats, closes: Floats, resolution: Resolution) -> BarsInMemory:
    names = [*(f"S{n:02}" for n in range(closes.shape[1] - 1)), AUDIT.benchmark]
    held = {}
    for name, its_opens, its_closes in zip(names, opens.T, closes.T, strict=True):
        traded = ~np.isnan(its_closes)
        held[name] = Bars(name, at[traded], its_closes[traded], its_opens[traded])
    return BarsInMemory(held, resolution)


def _price(
    bars: BarsInMemory, moments: Stamps, span: Indices, known: Floats, horizons: Sequence[Horizon]
) -> PricedMarket:
    """`moments` are the entries, `[session, moment]`."""
    market, names = Market(bars, Conventions.of(AUDIT, bars)), list(bars.held)[:-1]
    moment, stock = np.divmod(np.arange(moments.size * len(names)), len(names))
    t0, days = to_times(moments.ravel()[moment]), market.conventions.calendar.dates[span]
    entries = pd.DataFrame(
        {
            "signal_id": np.arange(len(stock)),
            "symbol": pd.array(names, dtype="str").take(stock),
            "posted_at": t0 - pd.Timedelta(seconds=30),
            "direction": "BULLISH",
            "confidence": 0.5,
            "calendar_t0": t0,
            "session": days.astype("datetime64[us]")[moment // moments.shape[1]],
        }
    )
    markouts = find_markouts(entries, horizons, market.conventions, market.map_symbols)
    kept = [
        "symbol",
        "horizon",
        "status",
        "session",
        "t0",
        "t0_price_raw",
        "exit_at",
        "adjusted_bps",
    ]
    by_horizon = {h: markouts.loc[markouts["horizon"] == h, kept] for h in horizons}
    long_calls = by_horizon[horizons[0]].assign(direction="BULLISH")
    pieces = find_pieces(long_calls, horizons, market.conventions, market.map_symbols)
    earlier = earlier_returns(long_calls, find_daily_returns(market), market.conventions.calendar)
    return PricedMarket(known, moments.shape[1], by_horizon, pieces, earlier, market)
