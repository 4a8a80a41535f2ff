"""What a signal would have returned on any other session, at its own time of day.

Signals on one symbol at one time of day share a *slot*. Each slot is priced once on every session,
by the rules that price the markouts, and a moved book is then only a look-up.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ambang_pipelines.audit.entries import calendar_t0
from ambang_pipelines.audit.pricing import enter, leave
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.stamps import Indices, Stamps
from ambang_pipelines.study.horizons import Horizon

# Single precision halves the memory, and is good to a ten-thousandth of a basis point.
Returns = NDArray[np.float32]

# Entries priced at a time: few enough for their temporaries to stay in the processor's cache.
_PIECE = 16_384


@dataclass(frozen=True, eq=False)
class SlotReturns:
    """`bps[horizon, slot, i]`: a long position's adjusted return on session `sessions[i]`."""

    sessions: range
    bps: Returns


def times_of_day(posted_at: Stamps, conventions: Conventions) -> tuple[Stamps, Indices]:
    """How long after its session's open each calendar T0 comes, and that session."""
    calendar = conventions.calendar
    t0, session = calendar_t0(posted_at, calendar, conventions.resolution)
    # Daily bars have one entry a session, however early it closes.
    return (t0 - calendar.opens[session]) * (conventions.resolution == "minute"), session


def price_slots(
    slots: Stamps, stock: History, benchmark: History, horizons: Sequence[Horizon]
) -> SlotReturns:
    """Price these times of day on every session from the symbol's first bar to its last.

    A time that comes after a half day's close enters at the next open, as a signal would.
    """
    conventions = stock.conventions
    calendar = conventions.calendar
    ends = [max(stock.bars.at[0], benchmark.bars.at[0]), stock.bars.at[-1]]
    first, last = calendar.session_at(ends).tolist()
    sessions = range(max(first, 0), last + 1)

    # In time order, each binary search starts where the last one left the cache.
    moments = (calendar.opens[sessions.start : sessions.stop, None] + slots).ravel()
    bps = np.empty((len(horizons), len(moments)), dtype=np.float32)
    for start in range(0, len(moments), _PIECE):
        piece = slice(start, start + _PIECE)
        t0, session = calendar_t0(moments[piece] - 1, calendar, conventions.resolution)
        entry = enter(t0, session, stock, benchmark)
        for returns, horizon in zip(bps, horizons, strict=True):
            marked = leave(entry, horizon, stock, benchmark)
            returns[piece] = marked.stock_bps - marked.benchmark_bps
    by_session = bps.reshape(len(horizons), len(sessions), len(slots))
    return SlotReturns(sessions, by_session.transpose(0, 2, 1))
