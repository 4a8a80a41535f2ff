"""What the stamps of bars longer than a minute say about their size, their zone and their end."""

import numpy as np

from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.clock import SHIFTS, Activity, Clock, Shift, wrong_spacing
from ambang_pipelines.market.stamps import MINUTE, Indices, Stamps

_SESSIONS_AT_ONCE = 20
_FEWEST_SESSIONS = 3
# The share of all trading that another zone must bring into regular hours.
_GAIN = 0.1


def long_bar_clock(bars: Bars, calendar: Calendar, length: int) -> Clock:
    wrong = wrong_spacing(bars.at, calendar, length)
    if wrong or calendar.is_continuous:
        return wrong or Clock()
    sessions = np.unique(calendar.session_at(bars.at).clip(0))
    opens, closes, activity = calendar.opens[sessions], calendar.closes[sessions], Activity.of(bars)

    def has_bar(starts: Stamps) -> np.ndarray:
        return activity.count(starts, starts + 1) > 0

    late = has_bar(opens + length) & has_bar(closes) & ~has_bar(opens)
    early = has_bar(opens - length) & ~has_bar(opens - 2 * length)
    early &= activity.count(closes - length, closes + 1) == 0
    return Clock(
        _shift(activity, calendar, sessions, length),
        n_busy=int(np.count_nonzero(activity.count(opens - length, closes + 1))),
        n_late=int(late.sum()),
        n_early=int(early.sum()),
    )


def starts_of(ends: Stamps, length: int, calendar: Calendar) -> Stamps:
    """The starts of bars that are stamped with their ends. A session's last bar may be short."""
    session = calendar.session_at(ends - 1)
    since_open = ends - calendar.opens[session]
    is_last = (ends == calendar.closes[session]) & (since_open == length).any()
    return ends - np.where(is_last, (since_open - 1) % length + 1, length)


def _shift(
    activity: Activity, calendar: Calendar, sessions: Indices, length: int
) -> tuple[Shift, ...]:
    """The first month in which the exchange's hours, moved, hold clearly more of the trading."""
    # Of shifts that hold the same bars, whole hours come first, and then the smallest.
    minutes = np.array(sorted([0, *SHIFTS], key=lambda m: (m % 60 != 0, abs(m))))
    moved = minutes[:, None] * MINUTE
    for month in np.array_split(sessions, -(-len(sessions) // _SESSIONS_AT_ONCE)):
        opens, closes = calendar.opens[month] + moved, calendar.closes[month] + moved
        overlapping = activity.total(opens[0] - length + 1, closes[0] + 1).sum()
        inside = activity.total(opens, closes).sum(axis=1)
        best = int(np.argmax(inside >= 0.999 * inside.max()))
        if len(month) >= _FEWEST_SESSIONS and overlapping < (1 - _GAIN) * inside[best]:
            middle = int(month[len(month) // 2])
            return (Shift(int(minutes[best]), middle, middle, len(month)),)
    return ()
