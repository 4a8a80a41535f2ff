"""The prices at which a call's pieces end, and what becomes of a call that could not leave.

1. A piece ends at the price that a markout at that session's close would use, or failing that at
   the session's last bar. A horizon of minutes ends at its markout's exit.
2. A call with no fresh price at its horizon is *stuck*. It is held to the next bar of that
   session, or else to the close of the first later session that has a price.
3. Until then it has *no exit*. Quotes are never waited for: the symbol went on trading, and
   whether anyone asked for its price again may depend on how the call turned out.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ambang_pipelines.audit.markouts.pricing import Entry, benchmark_at, exit_bar, leave
from ambang_pipelines.audit.markouts.statuses import STATUSES
from ambang_pipelines.audit.markouts.targets import Targets, find_targets
from ambang_pipelines.market.history import History
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.stamps import Flags, Indices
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
        """Return the prices at a numpy index."""
        return Prices(*(Prints(each.at[index], each.price[index]) for each in self))

    def where(self, condition: Flags, other: "Prices") -> "Prices":
        """Return these prices where `condition` holds, and `other`'s elsewhere."""
        return Prices(*(own.where(condition, its) for own, its in zip(self, other, strict=True)))

    def only(self, condition: Flags) -> "Prices":
        """Return these prices where `condition` holds, and nothing elsewhere."""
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
    """Return the stock's price at the end of each session that is over, and the benchmark's."""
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
    """Return where each piece ends. `closes` has a column for each session of a window."""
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
    """Return the first prices after each target, if there are any yet, and their sessions."""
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
