"""Books of signals, and what they would have returned on other sessions.

Signals on one symbol at one time of day share a *slot*. Each slot is priced once on every session,
by the rules that price the markouts, and a moved book is then only a look-up.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ambang_pipelines.audit.markouts.marking import MapSymbols
from ambang_pipelines.audit.markouts.pricing import enter, leave
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.stamps import Indices, Stamps, to_stamps
from ambang_pipelines.market.t0 import calendar_t0
from ambang_pipelines.progress import counted
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.stats.ranks import levels_of
from ambang_pipelines.study.horizons import Horizon, fixed

MARGIN_SESSIONS = 10
# Few enough at a time for their temporaries to stay in the processor's cache.
_ENTRIES_AT_ONCE = 16_384
_SHIFTS_AT_ONCE = 32
_RETURNS_AT_ONCE = 4_000_000
# With more slots and sessions than this, a moved book is sorted sooner than they are counted.
_MOST_CELLS_A_ROW = 4
# With this many, p can reach the level of each of ten horizons.
FEWEST_SAMPLED = 200

# Single precision halves the memory, and keeps seven digits.
Returns = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class SlotReturns:
    """One symbol's `bps[i, slot]`: a long position's adjusted return on `sessions[i]`."""

    sessions: range
    bps: Returns


@dataclass(frozen=True, eq=False)
class Moved:
    """Moved books, as `adjusted_bps[shift, row]` with NaN where a row has no price.

    A book that fills most of its slots on most sessions, as a factor does, draws every move from
    the same few returns. Those are ranked once, and `levels` has each row's place among them.
    """

    adjusted_bps: Returns
    levels: NDArray[np.uint32] | None


@dataclass(frozen=True, eq=False)
class Book:
    """A horizon's priced rows. Their symbol indexes `prices`, and slots count on through them."""

    horizon: Horizon
    rows: pd.DataFrame
    prices: Sequence[SlotReturns]
    step: int = 1

    def sampled(self) -> "Book":
        """With an even sample of its shifts: still twice what a claim takes of whole windows."""
        wanted = max(FEWEST_SAMPLED, 20 * (self.horizon.window + 1))
        return replace(self, step=max(len(self.shifts) // wanted, 1))

    @cached_property
    def span(self) -> range:
        """Returns the sessions that the book wraps around in.

        By the median row, so that one long history can't lead the book where no other goes.
        """
        if self.rows.empty:
            return range(0)
        ends = np.array([(priced.sessions.start, priced.sessions.stop) for priced in self.prices])
        starts, stops = np.sort(ends[self.rows["symbol"]], axis=0).T
        start, stop = starts[(len(starts) - 1) // 2], stops[len(stops) // 2]
        traded = self.rows["session"]
        return range(min(start, traded.min()), max(stop, traded.max() + 1))

    @property
    def shifts(self) -> range:
        return shifts_within(len(self.span), self.horizon.window)[:: self.step]

    def moved(self) -> Iterator[Moved]:
        """Yields the moved books, a few shifts at a time."""
        if not self.shifts:
            return
        slot, side = self.rows["slot"].to_numpy(), self.rows["side"].to_numpy(np.float32)
        position = self.rows["session"].to_numpy() - self.span.start
        at_once = int(np.clip(_RETURNS_AT_ONCE // len(slot), 1, _SHIFTS_AT_ONCE))
        reach, starts = at_once * self.step, range(0, len(self.shifts), at_once)
        bps = self._wrapped(reach)
        is_dense = len(bps) * len(self.span) <= _MOST_CELLS_A_ROW * len(slot)
        levels = _levels(np.vstack([bps, -bps])) if is_dense else None
        slot_by_side = np.where(side < 0, slot + len(bps), slot)

        def look_up(values: np.ndarray, rows: Indices, start: int) -> np.ndarray:
            windows = sliding_window_view(values, reach, axis=1)[..., :: self.step]
            found = windows[rows, (position + self.shifts[start]) % len(self.span)]
            return found.T[: len(self.shifts) - start]

        for start in counted(starts, len(starts)):
            ranked = None if levels is None else look_up(levels, slot_by_side, start)
            yield Moved(look_up(bps, slot, start) * side, ranked)

    def _wrapped(self, reach: int) -> Returns:
        """Returns `bps[slot, i]` over the span, and then over its first `reach` sessions again."""
        sessions = np.resize(np.array(self.span), len(self.span) + reach)
        slots = np.cumsum([0, *(priced.bps.shape[1] for priced in self.prices)])
        bps = np.full((slots[-1], len(sessions)), np.nan, dtype=np.float32)
        for priced, first, end in zip(self.prices, slots, slots[1:], strict=False):
            at = sessions - priced.sessions.start
            held = (at >= 0) & (at < len(priced.sessions))
            bps[first:end, held] = priced.bps[at[held]].T
        return bps


def _levels(bps: Returns) -> NDArray[np.uint32]:
    """Returns each return's place among the distinct ones, from 1. A NaN has 0."""
    return np.where(np.isnan(bps), 0, levels_of(bps) + 1).astype(np.uint32)


def shifts_within(span: int, window: int) -> range:
    """Returns the shifts of a book that is held for `window` sessions, within `span` sessions.

    The largest wrap round to just before the real book, and need more room: there a call is
    marked on the very moves that prompted it, and any trend follower shines.
    """
    before = max(MARGIN_SESSIONS, span // 10)
    return range(window + MARGIN_SESSIONS + 1, span - window - before)


def span_needed(shifts: int, window: int) -> int:
    """Returns the fewest sessions within which a book has this many shifts."""
    return next(span for span in count(shifts) if len(shifts_within(span, window)) >= shifts)


def find_books(
    markouts: pd.DataFrame,
    horizons: Sequence[Horizon],
    conventions: Conventions,
    map_symbols: MapSymbols,
) -> list[Book]:
    """Returns each horizon's book, from one reading of the bars.

    The book of `own` is empty, since a trade's levels and its close belong to its own day.
    """
    wanted = markouts["horizon"].isin(fixed(horizons))
    used = ["horizon", "symbol", "posted_at", "direction", "confidence", "adjusted_bps"]
    priced = markouts.loc[wanted & markouts["adjusted_bps"].notna(), used]
    time, session = _times_of_day(to_stamps(priced["posted_at"]), conventions)
    symbol, symbols = pd.factorize(priced["symbol"], sort=True)
    times, time = np.unique(time, return_inverse=True)
    slots, slot = np.unique(symbol * len(times) + time, return_inverse=True)
    slot_symbol, slot_time = np.divmod(slots, max(len(times), 1))

    work = {name: times[slot_time[slot_symbol == code]] for code, name in enumerate(symbols)}
    prices = map_symbols(partial(_price_slots, horizons=horizons), work)

    side = signs_of(priced["direction"]).astype(int)
    rows = priced.assign(symbol=symbol, slot=slot, session=session, side=side)
    # One order for the sums to be taken in, whatever the order of the markouts.
    rows = rows.take(np.lexsort((rows["confidence"], side, session, slot)))
    return [
        Book(horizon, rows[rows["horizon"] == horizon], [priced[index] for priced in prices])
        for index, horizon in enumerate(horizons)
    ]


def _times_of_day(posted_at: Stamps, conventions: Conventions) -> tuple[Stamps, Indices]:
    """Returns how long after its session's open each calendar T0 comes, and that session."""
    calendar = conventions.calendar
    t0, session = calendar_t0(posted_at, calendar, conventions.resolution)
    # Daily bars have one entry a session, however early it closes.
    return t0 - calendar.opens[session] if conventions.is_intraday else np.zeros_like(t0), session


def _price_slots(
    slots: Stamps, stock: History, benchmark: History, horizons: Sequence[Horizon]
) -> list[SlotReturns]:
    """Price these times of day on every session from the symbol's first bar to its last.

    A time that comes after a half day's close enters at the next open, as a signal would.
    """
    conventions = stock.conventions
    calendar = conventions.calendar
    ends = [max(stock.bars.at[0], benchmark.bars.at[0]), stock.bars.at[-1]]
    first, last = calendar.session_at(ends).tolist()
    # The calendar takes no signal from before its first day, however far back the bars go.
    sessions = range(max(first, 1), last + 1)

    # In time order, each binary search finds the last one's bars still in the cache.
    moments = (calendar.opens[sessions.start : sessions.stop, None] + slots).ravel()
    bps = np.full((len(horizons), len(moments)), np.nan, dtype=np.float32)
    for start in range(0, len(moments), _ENTRIES_AT_ONCE):
        piece = slice(start, start + _ENTRIES_AT_ONCE)
        t0, session = calendar_t0(moments[piece] - 1, calendar, conventions.resolution)
        entry = enter(t0, session, stock, benchmark)
        for returns, horizon in zip(bps, horizons, strict=True):
            if not horizon.is_own:
                marked = leave(entry, horizon, stock, benchmark)
                returns[piece] = marked.stock_bps - marked.benchmark_bps
    return [SlotReturns(sessions, priced.reshape(len(sessions), len(slots))) for priced in bps]
