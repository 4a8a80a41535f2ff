"""A symbol's moves around each call, less the benchmark's, and their sums by source."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from ambang_pipelines.audit.edge.exits import Prices, session_closes
from ambang_pipelines.audit.markouts.by_symbol import columns_by_symbol
from ambang_pipelines.audit.markouts.pricing import enter, return_bps
from ambang_pipelines.audit.why.tables import RUN_UPS
from ambang_pipelines.market.history import History
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.risk import PairedReturns, ReturnGrid
from ambang_pipelines.market.stamps import Floats, Indices, Stamps, to_stamps
from ambang_pipelines.signals.sides import signs_of


@dataclass(frozen=True, eq=False)
class BySource:
    """`names` has each row's source, and null in the first. `codes` has each call's own row."""

    names: ExtensionArray
    codes: Indices

    @classmethod
    def of(cls, calls: pd.DataFrame) -> "BySource":
        codes, names = pd.factorize(calls["source"], sort=True)
        return cls(pd.array([None, *names], dtype="str"), codes + 1)

    @property
    def n_sharing(self) -> Indices:
        """For each row, the number of tests that share its α."""
        return np.array([1] + [len(self.names) - 1] * (len(self.names) - 1))

    def sums(self, values: np.ndarray, column: Indices | int = 0, width: int = 1) -> Floats:
        """Returns the sums of a value for each call, which falls in one of `width` columns."""
        places = self.codes * width + column if width > 1 else self.codes
        cells = np.bincount(places, values, len(self.names) * width)
        sums = cells.reshape(-1, width).astype(float)
        sums[0] = sums.sum(axis=0)
        return sums

    def counts(self, flags: np.ndarray) -> Indices:
        """Returns how many of each row's calls have their flag set."""
        return self.sums(flags)[:, 0].astype(int)

    def means(self, values: Floats) -> Floats:
        """Returns each row's mean of the values that are not NaN, or NaN where it has none."""
        is_known = ~np.isnan(values)
        counts, sums = self.counts(is_known), self.sums(np.where(is_known, values, 0))[:, 0]
        return sums / np.where(counts > 0, counts, np.nan)


@dataclass(frozen=True, eq=False)
class Moves:
    """The calls that take part, in `calls` with their `run_ups`, and the returns around them."""

    calls: pd.DataFrame
    grid: ReturnGrid

    @cached_property
    def side(self) -> Floats:
        return signs_of(self.calls["direction"])

    @cached_property
    def sources(self) -> BySource:
        return BySource.of(self.calls)

    @cached_property
    def column(self) -> Indices:
        return self.grid.columns(self.calls["symbol"])

    def sessions(self, name: str) -> Indices:
        return self.grid.calendar.session_from(self.calls[name])

    def share(self, name: str) -> Floats:
        """Returns a column of bps as fractions."""
        return self.calls[name].to_numpy(float) / 1e4

    def days(self, name: str, lags: range) -> Iterator[tuple[Indices, Floats, Floats]]:
        """Yields, for each lag from the column of sessions `name`: the session, its move and σ."""
        start = self.sessions(name)
        for lag in lags:
            cell = self.grid.rows(start + lag) * self.grid.stock.shape[1] + self.column
            yield start + lag, self.grid.excess.take(cell), self.grid.sigma.take(cell)


def find_run_ups(calls: pd.DataFrame, market: Market) -> pd.DataFrame:
    """Returns the `run_ups` table of `edge_calls` that take part and have a `posted_at`."""
    if calls.empty:
        return RUN_UPS.empty()
    calendar = market.conventions.calendar
    arrays = (
        to_stamps(calls["posted_at"]),
        to_stamps(calls["t0"]),
        calendar.session_from(calls["session"]),
    )
    run = partial(market.map_symbols, _around_entries)
    columns = columns_by_symbol(calls, arrays, run, market.conventions)
    for name in ("last_close", "first_close"):
        columns[name] = calendar.dates.take(columns[name], mode="clip").astype("datetime64[us]")
    return RUN_UPS.typed(calls[["signal_id"]].assign(**columns))


def _around_entries(
    calls: tuple[Stamps, Stamps, Indices], stock: History, benchmark: History
) -> dict[str, np.ndarray]:
    posted_at, t0, session = calls
    conventions = stock.conventions
    entry = enter(t0, session, stock, benchmark)
    entered = Prices(entry.stock, entry.benchmark)
    last_close = np.searchsorted(conventions.calendar.closes, posted_at, side="right") - 1
    first_close = session + (conventions.resolution == "closes")
    wanted = np.maximum([last_close, session - 1, first_close], 0)
    sessions, place = np.unique(wanted, return_inverse=True)
    closes = session_closes(sessions, stock, benchmark)
    before_call, before_entry, after_entry = map(closes.take, place.reshape(wanted.shape))

    def move(start: Prices, end: Prices) -> Floats:
        own = return_bps(start.stock, end.stock, stock)
        return own - return_bps(start.benchmark, end.benchmark, benchmark)

    known = np.full(len(t0), np.nan)
    if conventions.is_intraday:
        last_known = (
            _last_known(history, close, posted_at)
            for history, close in zip((stock, benchmark), before_call, strict=True)
        )
        known = move(before_call, Prices(*last_known))
    return {
        "last_close": last_close,
        "run_up_bps": move(before_call, entered),
        "before_call_bps": known,
        "into_entry_bps": move(before_entry, entered),
        "to_close_bps": move(entered, after_entry),
        "first_close": first_close,
        "sigma": PairedReturns.of(stock, benchmark).risk_before(session)[0],
    }


def _last_known(history: History, close: Prints, posted_at: Stamps) -> Prints:
    """Returns the last price that was known before each call."""
    until = posted_at - history.conventions.close_delay
    later = history.closes.last_between(close.at, until)
    return later.where(later.found, close)
