"""The daily returns that the guards against rare losses look back on.

They are those of `market.risk`, for the symbols that were called. A price that has yet to move
has no history: padding the bars with one price would otherwise pass for calm.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CONFIDENCE
from ambang_pipelines.audit.markouts.marking import MapSymbols
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.risk import daily_returns_of
from ambang_pipelines.market.stamps import Floats, Indices

EARLIER_SESSIONS = 250


def called_returns(calls: pd.DataFrame, map_symbols: MapSymbols) -> pd.DataFrame:
    """Returns the rows of `daily_returns` for these calls' symbols, from each one's first move."""
    returns = daily_returns_of(sorted(calls["symbol"].unique()), map_symbols)
    has_moved = (returns["return"] != 0).groupby(returns["symbol"]).cummax()
    return returns[has_moved.to_numpy(bool)]


@dataclass(frozen=True, eq=False)
class EarlierReturns:
    """Daily returns, `[symbol, session]`, from the calendar's session `first`. NaN is no return.

    `n_held` has, for each of `symbols`, the sessions that its bars hold in all.
    """

    calendar: Calendar
    symbols: pd.Index
    first: int
    stock: Floats
    benchmark: Floats
    beta: Floats
    n_held: Indices

    @classmethod
    def of(cls, calls: pd.DataFrame, returns: pd.DataFrame, calendar: Calendar) -> "EarlierReturns":
        """Returns the rows of `returns` that bear on these calls, as arrays."""
        symbols = pd.Index(calls["symbol"].unique()).sort_values()
        returns = returns[returns["symbol"].isin(symbols)]
        row = symbols.get_indexer(returns["symbol"])
        n_returns = np.bincount(row, minlength=len(symbols))
        session = calendar.session_from(returns["session"])
        entered = calendar.session_from(calls["session"])
        first = int(entered.min()) - EARLIER_SESSIONS if len(calls) else 0
        kept = session >= first

        def spread(name: str) -> Floats:
            grid = np.full((len(symbols), session.max(initial=first) - first + 1), np.nan)
            grid[row[kept], session[kept] - first] = returns[name].to_numpy(float)[kept]
            return grid

        stock, benchmark, beta = map(spread, ("return", "benchmark_return", "beta"))
        n_held = np.where(n_returns > 0, n_returns + 1, 0)
        return cls(calendar, symbols, first, stock, benchmark, beta, n_held)

    @property
    def last(self) -> int:
        """The last session with a return."""
        return self.first + self.stock.shape[1] - 1

    def excess(self, question: str) -> Floats:
        """Returns x as the question has it: less the benchmark, or less β times the benchmark."""
        return self.stock - (1.0 if question == CONFIDENCE else self.beta) * self.benchmark

    def window(self, sessions: Indices) -> tuple[Indices, Indices]:
        """Returns the first column of the 250 before each session, and the one after the last."""
        until, width = sessions - self.first, self.stock.shape[1]
        return np.clip(until - EARLIER_SESSIONS, 0, width), np.clip(until, 0, width)

    def sums_before(self, values: np.ndarray, rows: Indices, sessions: Indices) -> Floats:
        """Returns the sum of a row of `values` over the 250 sessions before each of `sessions`."""
        running = np.pad(np.cumsum(values, axis=1, dtype=float), ((0, 0), (1, 0)))
        since, until = self.window(sessions)
        return running[rows, until] - running[rows, since]


def earlier_returns(
    calls: pd.DataFrame, calendar: Calendar, map_symbols: MapSymbols
) -> EarlierReturns:
    """Returns what today's bars hold for these calls' symbols."""
    return EarlierReturns.of(calls, called_returns(calls, map_symbols), calendar)
