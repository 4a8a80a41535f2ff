"""The prices at which one symbol's trades end their pieces, at `own`.

1. A trade has a piece for each session up to its exit, and the last ends at its markout's prices.
2. One whose markout has no return is held to the close of the bar that its `exit_at` names.
3. An open one counts up to its latest price. So closing the winners and holding the losers gains
   nothing. If the last session that is over has no price of it, it has *no exit*.
"""

import numpy as np

from ambang_pipelines.audit.edge.exits import Prices, Window, session_closes
from ambang_pipelines.audit.edge.trade_calls import Legs
from ambang_pipelines.audit.markouts.fills import benchmark_beside
from ambang_pipelines.audit.markouts.pricing import Entry
from ambang_pipelines.audit.markouts.series import terminal_print
from ambang_pipelines.audit.markouts.targets import find_targets
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.stamps import NO_STAMP, Floats, Indices, Stamps
from ambang_pipelines.study.horizons import Horizon


def trade_window(legs: Legs, entry: Entry, stock: History, benchmark: History) -> Window:
    """Returns where each piece ends. An open trade's last piece is the one that is not over."""
    conventions = stock.conventions
    first = legs.session + (conventions.resolution == "closes")
    is_open = legs.exit_at == NO_STAMP
    latest = terminal_print(stock)
    final = _final_prices(legs, entry, latest, stock, benchmark)

    traded, over = _session_of(latest.at, conventions), _last_session_over(conventions)
    is_stale = is_open & (traded < over)
    is_marked = session_closes(np.maximum(traded, 0), stock, benchmark).found
    open_to = traded + is_marked
    waited_to = np.minimum(over, first + conventions.max_hold.window)
    open_to = np.where(is_stale, np.maximum(open_to, waited_to), open_to)
    ends_in = np.maximum(np.where(is_open, open_to, _session_of(legs.exit_at, conventions)), first)
    final = final.only(~is_open | ((ends_in == traded) & (latest.at >= legs.t0)))

    last = ends_in - first
    piece = np.arange(last.max(initial=0) + 1)
    sessions, place = np.unique(first[:, None] + piece, return_inverse=True)
    closes = session_closes(sessions, stock, benchmark).take(place.reshape(-1, len(piece)))
    at_exit = final.take(np.s_[:, None]).only(piece == last[:, None])
    no_exit = np.where(is_open, is_stale, ~final.found)
    return Window(closes.where(piece < last[:, None], at_exit), last, ends_in, no_exit)


def _final_prices(
    legs: Legs, entry: Entry, latest: Prints, stock: History, benchmark: History
) -> Prices:
    """Returns the prices that each leg left at, or the latest while it is open."""
    held_to = latest.where(
        legs.exit_at == NO_STAMP, stock.closes.first_between(legs.exit_at, legs.exit_at)
    )
    beside = benchmark_beside(held_to.at, np.zeros(len(legs.t0), dtype=bool), benchmark)
    marked = Prices(
        _after(entry.stock, legs.exit_at, legs.stock_bps, stock),
        _after(entry.benchmark, legs.exit_at, legs.benchmark_bps, benchmark),
    )
    return marked.where(~np.isnan(legs.stock_bps), Prices(held_to, beside.only(held_to.found)))


def _after(start: Prints, at: Stamps, bps: Floats, history: History) -> Prints:
    """Returns the prints at these stamps that lie `bps` from `start`."""
    at = np.maximum(at, start.at)
    factor = history.factors.between(np.where(start.found, start.at, at), at)
    return Prints(at, start.price * factor * (1 + bps / 1e4)).only(start.found)


def _session_of(stamps: Stamps, conventions: Conventions) -> Indices:
    """Returns the session of each exit. A close that is also the next open belongs to the first."""
    if conventions.resolution in ("minute", "quotes"):
        return conventions.calendar.session_at(stamps)
    return np.searchsorted(conventions.calendar.closes, stamps)


def _last_session_over(conventions: Conventions) -> int:
    today = np.maximum(conventions.calendar.session_at([conventions.cutoff]), 0)
    close = find_targets(conventions.calendar.opens[today], today, Horizon("close"), conventions)
    return int(today[0] - (close.due[0] > conventions.cutoff))
