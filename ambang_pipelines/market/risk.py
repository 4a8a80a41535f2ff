"""A symbol's daily returns, and its σ and β as they could be known before a session.

1. A daily return runs between the adjusted regular-hours closes of two consecutive sessions. A
   missing close takes away both returns that touch it. `[daily_bars]` supplies those from before
   intraday bars begin.
2. β is cov(stock, benchmark) / var(benchmark), and σ is the deviation of the stock's return less
   the benchmark's, over the returns that both have.
3. The edge test takes those of the 60 sessions before, and has defaults for under 20. The rank
   test's β takes the last 60 returns, which must lie within 120 sessions, and has no default.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.history import History
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import Floats, Indices
from ambang_pipelines.market.tables import DAILY_RETURNS

RETURNS = 60
REACH_SESSIONS = 120
FEWEST_RETURNS = 20
DEFAULT_SIGMA = 0.02
LEAST_SIGMA = 0.002


@dataclass(frozen=True, eq=False)
class PairedReturns:
    """The `sessions` on which both the stock and the benchmark have a return, and those returns."""

    sessions: Indices
    stock: Floats
    benchmark: Floats

    @classmethod
    def of(cls, stock: History, benchmark: History) -> "PairedReturns":
        (its_days, its), (market_days, market) = stock.daily_returns, benchmark.daily_returns
        days, in_stock, in_market = np.intersect1d(
            its_days, market_days, assume_unique=True, return_indices=True
        )
        return cls(days, its[in_stock], market[in_market])

    def risk(self, since: Indices, until: Indices) -> tuple[Floats, Floats]:
        """Returns σ and β over each range of returns. β is NaN if the benchmark never moved."""
        x, y = self.benchmark, self.stock
        sums = np.zeros((6, len(x) + 1))
        np.cumsum([np.ones(len(x)), x, y, x * x, x * y, y * y], axis=1, out=sums[:, 1:])
        n, sx, sy, sxx, sxy, syy = sums[:, until] - sums[:, since]
        n = np.maximum(n, 2)
        xx, xy, yy = sxx - sx * sx / n, sxy - sx * sy / n, syy - sy * sy / n
        sigma = np.sqrt(np.maximum((yy - 2 * xy + xx) / (n - 1), LEAST_SIGMA**2))
        return sigma, np.divide(xy, xx, out=np.full(len(n), np.nan), where=xx > 1e-14)

    def risk_before(self, sessions: Indices) -> tuple[Floats, Floats]:
        """Returns the edge test's σ and β before each session. Neither is ever NaN."""
        until, since = (np.searchsorted(self.sessions, sessions - back) for back in (0, RETURNS))
        sigma, beta = self.risk(since, until)
        enough = until - since >= FEWEST_RETURNS
        return np.where(enough, sigma, DEFAULT_SIGMA), np.where(enough & ~np.isnan(beta), beta, 1.0)


@dataclass(frozen=True, eq=False)
class ReturnGrid:
    """`daily_returns` with a row for each session from `first`, and a column for each symbol.

    Where a symbol has no return, the arrays are NaN. So are their last row and their last column,
    which stand for every session and symbol that is not here.
    """

    first: int
    symbols: pd.Index
    stock: Floats
    benchmark: Floats
    sigma: Floats
    beta: Floats
    calendar: Calendar

    @classmethod
    def of(cls, daily_returns: pd.DataFrame, calendar: Calendar) -> "ReturnGrid":
        """Returns the grid of these rows. Those of `forward_returns` have no σ."""
        column, symbols = pd.factorize(daily_returns["symbol"], sort=True)
        session = calendar.session_from(daily_returns["session"])
        first, last = (int(session.min()), int(session.max())) if len(session) else (0, 0)

        def spread(name: str) -> Floats:
            values = np.full((last - first + 2, len(symbols) + 1), np.nan)
            values[session - first, column] = daily_returns.get(name, np.nan)
            return values

        stock, benchmark, sigma, beta = map(spread, ["return", "benchmark_return", "sigma", "beta"])
        return cls(first, symbols, stock, benchmark, sigma, beta, calendar)

    @property
    def last(self) -> int:
        """The last session with a return."""
        return self.first + len(self.stock) - 2

    @cached_property
    def excess(self) -> Floats:
        return self.stock - self.benchmark

    @cached_property
    def n_held(self) -> Indices:
        """The sessions that each column's returns rest on: one more than their number, or none."""
        n_returns = (~np.isnan(self.stock)).sum(axis=0)
        return np.where(n_returns > 0, n_returns + 1, 0)

    def rows(self, sessions: Indices) -> Indices:
        row = sessions - self.first
        return np.where((row >= 0) & (row < len(self.stock)), row, -1)

    def columns(self, symbols: pd.Series) -> Indices:
        codes, distinct = pd.factorize(symbols)
        found = self.symbols.get_indexer(distinct)
        return np.where(found < 0, len(self.symbols), found)[codes]


def beta_before(sessions: Indices, stock: History, benchmark: History) -> Floats:
    """Returns the rank test's β before each session: NaN with too few returns."""
    paired = PairedReturns.of(stock, benchmark)
    if len(paired.sessions) < RETURNS:
        return np.full(len(sessions), np.nan)
    until = np.searchsorted(paired.sessions, sessions)
    since = np.maximum(until - RETURNS, 0)
    is_known = (until >= RETURNS) & (paired.sessions[since] >= sessions - REACH_SESSIONS)
    return np.where(is_known, paired.risk(since, until)[1], np.nan)


def find_daily_returns(market: Market) -> pd.DataFrame:
    """Returns the `daily_returns` table of every symbol that has bars."""
    return daily_returns_of(sorted(market.bars.last_at), market.map_symbols)


def daily_returns_of(symbols: Sequence[str], map_symbols: Callable[..., list[Any]]) -> pd.DataFrame:
    """Returns these symbols' rows of `daily_returns`. `map_symbols` is a market's."""
    if not symbols:
        return DAILY_RETURNS.empty()
    found = map_symbols(_returns_of, dict.fromkeys(symbols), fields=["close"])
    columns = {name: np.concatenate([its[name] for its in found]) for name in found[0]}
    row = np.repeat(np.arange(len(symbols)), [len(its["session"]) for its in found])
    return pd.DataFrame({"symbol": pd.array(list(symbols), dtype="str").take(row), **columns})


def _returns_of(_: None, stock: History, benchmark: History) -> dict[str, np.ndarray]:
    paired = PairedReturns.of(stock, benchmark)
    sigma, beta = paired.risk_before(paired.sessions)
    days = stock.conventions.calendar.dates[paired.sessions].astype("datetime64[us]")
    returns = {"return": paired.stock, "benchmark_return": paired.benchmark}
    return {"session": days, **returns, "sigma": sigma, "beta": beta}
