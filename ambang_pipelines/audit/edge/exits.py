"""The prices at which a call's pieces end, and what becomes of a call that could not leave.

1. A piece ends at the price that a markout at that session's close would use, or failing that at
   the session's last bar. A horizon of minutes ends at its markout's exit.
2. A call with no fresh price at its horizon is *stuck*. It is held to the next bar of that
   session, or else to the close of the first later session that has a price.
3. Until then it has *no exit*. Quotes are never waited for: the symbol went on trading, and
   whether anyone asked for its price again may depend on how the call turned out.
4. At `own`, a trade has a piece for each session up to its exit, and the last ends at its markout's
   prices. One whose markout has no return is held to the close of the bar that `exit_at` names.
5. An open trade counts up to its latest price. So closing the winners and holding the losers gains
   nothing. If the last session that is over has no price of it, it has no exit.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ambang_pipelines.audit.edge.trade_calls import Legs
from ambang_pipelines.audit.markouts.fills import benchmark_beside
from ambang_pipelines.audit.markouts.pricing import Entry, benchmark_at, exit_bar, leave
from ambang_pipelines.audit.markouts.series import terminal_print
from ambang_pipelines.audit.markouts.statuses import STATUSES
from ambang_pipelines.audit.markouts.targets import Targets, find_targets
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.stamps import NO_STAMP, Flags, Floats, Indices, Stamps
from ambang_pipelines.study.horizons import Horizon

_CLOSE = Horizon("close")


class Prices(NamedTuple):
    """The stock's prints, and the benchmark's beside them."""

    stock: Prints
    benchmark: Prints

    @property
    def found(self) -> Flags:
        return self.stock.found & self.benchmark.found

    def take(self, index: Any) -> "Prices":
        """Returns the prices at a numpy index."""
        return Prices(*(Prints(prints.at[index], prints.price[index]) for prints in self))

    def flat(self, cells: Indices) -> "Prices":
        """Returns the prices in these cells, counted along the rows. It is quicker than `take`."""
        return Prices(*(Prints(prints.at.take(cells), prints.price.take(cells)) for prints in self))

    def where(self, condition: Flags, other: "Prices") -> "Prices":
        """Returns these prices where `condition` holds, and `other`'s elsewhere."""
        return Prices(*(own.where(condition, its) for own, its in zip(self, other, strict=True)))

    def only(self, condition: Flags) -> "Prices":
        """Returns these prices where `condition` holds, and nothing elsewhere."""
        return Prices(self.stock.only(condition), self.benchmark.only(condition))


@dataclass(frozen=True, eq=False)
class Window:
    """One symbol's calls at one horizon. `ends` has a row for each, and a column for each piece.

    `last` is the column of each call's last piece, and `exit_session` the session that it ends in.
    """

    ends: Prices
    last: Indices
    exit_session: Indices
    no_exit: Flags


def session_closes(sessions: Indices, stock: History, benchmark: History) -> Prices:
    """Returns the stock's price at the end of each session that is over, and the benchmark's."""
    conventions = stock.conventions
    known = np.minimum(sessions, len(conventions.calendar.opens) - 1)
    opens = conventions.calendar.opens[known]
    targets = find_targets(opens, known, _CLOSE, conventions)
    last, official = exit_bar(targets, stock)
    official &= last.found
    if conventions.bar_length:
        since = opens + conventions.has_long_bars
        last = last.where(last.found, stock.closes.last_between(since, targets.latest))
    last = last.only((sessions == known) & (targets.due <= conventions.cutoff))
    return Prices(last, benchmark_at(last, targets, official, benchmark))


def window_of(
    entry: Entry, horizon: Horizon, closes: Prices, stock: History, benchmark: History
) -> Window:
    """Returns where each piece ends. `closes` has a column for each session of a window."""
    conventions = stock.conventions
    targets = find_targets(entry.t0, entry.session, horizon, conventions)
    is_due = entry.stock.found & (targets.due <= conventions.cutoff)
    piece = np.arange(closes.found.shape[1])
    if horizon.minutes:
        session = conventions.calendar.session_at(targets.stamp - 1)
        last = session - entry.session
        marked = leave(entry, horizon, stock, benchmark)
        has_left = marked.status == STATUSES.index("ok")
        final = Prices(marked.stock, marked.benchmark).only(has_left | is_due)
    else:
        session = entry.session + horizon.sessions
        last = np.full(len(session), piece[-1])
        final = closes.take(np.s_[:, -1])
        has_left = final.found & (final.stock.at >= targets.stamp - conventions.exit_slack)

    is_stuck = is_due & ~has_left
    if is_stuck.any() and conventions.resolution != "quotes":
        resumed, its_session = _resumption(targets, session, stock, benchmark)
        is_held = is_stuck & resumed.found
        final, session = resumed.where(is_held, final), np.where(is_held, its_session, session)
        is_stuck &= ~is_held
    at_exit = final.take(np.s_[:, None]).only(piece == last[:, None])
    return Window(closes.where(piece < last[:, None], at_exit), last, session, is_stuck)


def _resumption(
    targets: Targets, session: Indices, stock: History, benchmark: History
) -> tuple[Prices, Indices]:
    """Returns the first prices after each target, if there are any yet, and their sessions."""
    conventions, calendar = stock.conventions, stock.conventions.calendar
    close = calendar.closes.take(session, mode="clip")
    bar = stock.closes.first_between(targets.latest + 1, np.minimum(close, conventions.cutoff))
    same_day = Prices(bar, benchmark.closes.last_between(bar.at - conventions.exit_slack, bar.at))

    today = int(calendar.session_at(conventions.cutoff))
    later = np.arange(min(session.min(), today), today + 1)
    closes = session_closes(later, stock, benchmark)
    priced = np.flatnonzero(closes.found)
    rank = np.searchsorted(later[priced], session, side="right")
    # A call that no priced session follows is sent to any column, and then blanked.
    first = np.append(priced, 0)[rank]
    next_close = closes.take(first).only(rank < len(priced))
    exit_session = np.where(same_day.found, session, later[first])
    return same_day.where(same_day.found, next_close), exit_session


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
    close = find_targets(conventions.calendar.opens[today], today, _CLOSE, conventions)
    return int(today[0] - (close.due[0] > conventions.cutoff))
