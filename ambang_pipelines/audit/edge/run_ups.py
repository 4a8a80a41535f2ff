"""A long position's moves around each call's entry, less the benchmark's."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.exits import Prices, session_closes
from ambang_pipelines.audit.markouts.by_symbol import BySymbol, Columns
from ambang_pipelines.audit.markouts.pricing import enter, return_bps
from ambang_pipelines.market.history import History
from ambang_pipelines.market.market import PRICES, Market
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.risk import PairedReturns
from ambang_pipelines.market.stamps import Floats, Indices, Stamps, to_stamps


class RunUpFinder:
    """Finds the run-ups of `edge_calls` that take part and have a `posted_at`.

    Loading a symbol's bars costs more than its run-ups do. So other work on the same symbols may
    go through `map_symbols`, which finds them on the way.
    """

    def __init__(self, calls: pd.DataFrame, market: Market) -> None:
        sessions = market.conventions.calendar.session_from(calls["session"])
        arrays = to_stamps(calls["posted_at"]), to_stamps(calls["t0"]), sessions
        self._market, self._ids = market, calls[["signal_id"]]
        self._by_symbol = BySymbol.of(calls, market.conventions)
        self._waiting = self._by_symbol.split(arrays)
        self._found: dict[str, Columns] = {}

    def map_symbols(
        self,
        function: Callable[[Any, History, History], Any],
        work: Mapping[str, Any],
        *,
        fields: Sequence[str] = PRICES,
    ) -> list[Any]:
        """Returns what the market's own `map_symbols` does."""
        waiting = self._waiting if fields == PRICES else {}
        both = {symbol: (its, waiting.pop(symbol, None)) for symbol, its in work.items()}
        found = self._market.map_symbols(partial(_with_run_ups, function), both, fields=fields)
        for symbol, (_, run_ups) in zip(work, found, strict=True):
            if run_ups is not None:
                self._found[symbol] = run_ups
        return [result for result, _ in found]

    def finish(self) -> pd.DataFrame:
        """Returns the rows of `run_ups`. It loads the symbols that no other work has."""
        rest = self._market.map_symbols(_around_entries, self._waiting)
        found = self._found | dict(zip(self._waiting, rest, strict=True))
        columns = self._by_symbol.join([found[symbol] for symbol in self._by_symbol.places])
        dates = self._market.conventions.calendar.dates
        for name in ("last_close", "first_close"):
            columns[name] = dates.take(columns[name], mode="clip").astype("datetime64[us]")
        return self._ids.assign(**columns)


def _with_run_ups(
    function: Callable[[Any, History, History], Any],
    both: tuple[Any, tuple[Stamps, Stamps, Indices] | None],
    stock: History,
    benchmark: History,
) -> tuple[Any, Columns | None]:
    work, calls = both
    run_ups = None if calls is None else _around_entries(calls, stock, benchmark)
    return function(work, stock, benchmark), run_ups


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
