"""What one symbol's stamps say about their zone, their end of the minute and their spacing.

Trading steps up at the open and down at the close, in any liquid stock and with or without
extended hours. Where those steps are somewhere else, the stamps are being misread. Sessions with
few bars give no evidence either way, so thin stocks and small files raise no alarm.
"""

from dataclasses import dataclass

import numpy as np

from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.session_facts import (
    PRICES_AND_CLOCK,
    SHIFTS,
    SessionFacts,
    sessions_around,
)
from ambang_pipelines.market.stamps import DAY, MINUTE, Dates, Flags, Floats, Indices, Stamps

_EDGE = 30 * MINUTE
_EDGE_BARS = 10
_STEP = 3
_OPENING_STEP = 5
_RUN = 5
# For bars longer than a minute.
_SESSIONS_AT_ONCE = 20
_FEWEST_SESSIONS = 3
# The share of all trading that another zone must bring into regular hours.
_GAIN = 0.1

USE_FINER_BARS = "Use daily or finer bars. `ambang fetch` can get them."


@dataclass(frozen=True)
class Shift:
    """Sessions that open and close `minutes` later in the bars than on the calendar."""

    minutes: int
    first: int
    last: int
    n_sessions: int


@dataclass(frozen=True)
class Clock:
    """`n_late` and `n_early` count the `n_busy` sessions that open one minute off.

    `step` is the minutes between bars, where that is regular and not the resolution declared.
    """

    shifts: tuple[Shift, ...] = ()
    n_on_time: int = 0
    n_busy: int = 0
    n_late: int = 0
    n_early: int = 0
    step: int | None = None
    step_from: int | None = None


@dataclass(frozen=True, eq=False)
class Activity:
    at: Stamps
    running: Floats

    @classmethod
    def of(cls, bars: Bars) -> "Activity":
        """Volume; or else each bar's range; or else the bars themselves."""
        weights = np.fmax(bars.volume, 0) if bars.volume is not None else np.zeros(0)
        if not weights.any() and bars.high is not None and bars.low is not None:
            weights = np.fmax(bars.high - bars.low, 0)
        weights = weights if weights.any() else np.ones(len(bars))
        running = np.zeros(len(bars) + 1)
        np.cumsum(weights, out=running[1:])
        return cls(bars.at, running)

    def count(self, since: Stamps, until: Stamps) -> Indices:
        return self.at.searchsorted(until) - self.at.searchsorted(since)

    def total(self, since: Stamps, until: Stamps) -> Floats:
        return self.running[self.at.searchsorted(until)] - self.running[self.at.searchsorted(since)]

    def trades_between(self, opens: Stamps, closes: Stamps) -> Flags:
        """Returns whether activity steps up at each open, and down after each auction."""
        fits = self.count(opens, opens + _EDGE) >= _EDGE_BARS
        start, end = opens[fits], closes[fits] + MINUTE
        fits[fits] = (
            (self.count(end - _EDGE, end) >= _EDGE_BARS)
            & (self.total(start, start + _EDGE) > _STEP * self.total(start - _EDGE, start))
            & (self.total(end - _EDGE, end) > _STEP * self.total(end, end + _EDGE))
        )
        return fits

    def opens_at(self, minutes: Stamps) -> Flags:
        before = self.total(minutes - 3 * MINUTE, minutes) / 3
        return self.total(minutes, minutes + MINUTE) > _OPENING_STEP * before


def with_clock(
    prices: SessionFacts, activity: Activity, calendar: Calendar, length: int
) -> SessionFacts:
    """Returns the sessions' prices, with how trading starts and stops in bars of this length."""
    facts = np.zeros(len(prices), PRICES_AND_CLOCK)
    facts[list(prices.dtype.names or ())] = prices
    opens, closes = calendar.opens[facts["session"]], calendar.closes[facts["session"]]
    before, first, second = (
        activity.total(opens + 1 + (n - 1) * length, opens + 1 + n * length) for n in (-1, 0, 1)
    )
    facts["has_opening"] = before + first + second != 0
    facts["steps_up"] = (first > 2 * before) & (second < _STEP * first)
    if length != MINUTE or np.median(closes - opens) > DAY - 3 * _EDGE:
        return facts

    facts["is_on_time"] = activity.trades_between(opens, closes)
    facts["is_busy"] = activity.count(opens, opens + _EDGE) >= 25
    not_open = facts["is_busy"] & ~activity.opens_at(opens)
    trades_after = activity.count(closes, closes + MINUTE) > 0
    facts["is_late"] = not_open & activity.opens_at(opens + MINUTE) & trades_after
    facts["is_early"] = not_open & activity.opens_at(opens - MINUTE)
    doubtful = ~facts["is_on_time"]
    shifted = [ends[doubtful] + SHIFTS[:, None] * MINUTE for ends in (opens, closes)]
    facts["fits_shifted"][doubtful] = activity.trades_between(*shifted).T
    facts["trades_shifted"][doubtful] = activity.count(*shifted).T > 0
    return facts


def minute_clock(facts: SessionFacts) -> Clock:
    return Clock(
        shifts=_shifts(facts),
        n_on_time=int(facts["is_on_time"].sum()),
        n_busy=int(facts["is_busy"].sum()),
        n_late=int(facts["is_late"].sum()),
        n_early=int(facts["is_early"].sum()),
    )


def opens_with_a_bar(facts: SessionFacts) -> bool:
    """Returns whether trading mostly steps up in the bar that holds the open, and not after.

    That confirms the zone and the stamp of intraday bars.
    """
    traded = facts["n_bars"] > 0
    return bool(2 * facts["steps_up"][traded].sum() > facts["has_opening"][traded].sum())


def daily_clock(at: Stamps, calendar: Calendar) -> Clock:
    sessions = calendar.session_at(at)
    step = days_apart(calendar.dates[sessions])
    return Clock(step=step * DAY // MINUTE, step_from=int(sessions[0])) if step else Clock()


def days_apart(days: Dates) -> int | None:
    """Returns 7 for days that come once a week, 30 for once a month, and otherwise None."""
    gaps = np.diff(days).astype(int)
    for step, slack in ((7, 1), (30, 4)):
        if len(gaps) >= 8 and gaps.min() > 3 and np.mean(abs(gaps - step) <= slack) >= 0.7:
            return step
    return None


def wrong_spacing(at: Stamps, calendar: Calendar, length: int) -> Clock | None:
    """Returns where bars that should be `length` apart keep to another step."""
    found = _once_a_day(at, calendar) or _grid(at, calendar, sessions_around(at, calendar), length)
    # Minute bars can't overlap, so two that are close together settle it.
    if found or (length == MINUTE and (np.diff(at[:100]) < _EDGE).any()):
        return found
    at = at[calendar.is_regular(at)]
    session = calendar.session_at(at)
    within = at[1:] < calendar.next_pause(at[:-1], session[:-1])
    starts = np.flatnonzero(within | calendar.is_continuous)
    gaps = at[starts + 1] - at[starts]
    if not len(gaps):
        return None
    least = gaps.min()
    keeps_to_it = len(gaps) >= 2 * _RUN and np.mean(gaps == least) >= 0.75
    if least < length or (least > length and least >= _EDGE and keeps_to_it):
        return Clock(step=int(least // MINUTE), step_from=int(session[starts[gaps.argmin()]]))
    return None


def _shifts(facts: SessionFacts) -> tuple[Shift, ...]:
    """Returns the shift that best fits most sessions or five in a row, and the other season's."""
    fits, n_on_time, shifts = facts["fits_shifted"].T, facts["is_on_time"].sum(), []
    for n in np.flatnonzero(fits.any(axis=1)):
        off = facts["session"][fits[n]]
        most = len(off) > n_on_time and 2 * len(off) >= facts["trades_shifted"][:, n].sum()
        if most or (off[_RUN - 1 :] - off[: 1 - _RUN] == _RUN - 1).any():
            shifts.append(Shift(int(SHIFTS[n]), int(off[0]), int(off[-1]), len(off)))
    # Nine hours late is also fifteen early for the next session, except before a weekend.
    shifts.sort(key=lambda shift: (-shift.n_sessions, abs(shift.minutes)))
    return tuple(shift for shift in shifts if abs(shift.minutes - shifts[0].minutes) <= 120)


def _once_a_day(at: Stamps, calendar: Calendar) -> Clock | None:
    """Daily bars stamped with a time: any midnight, or the open or the close day after day."""
    if len(at) > len(calendar.opens) or np.any(np.diff(at) < DAY * 2 // 3):
        return None
    sessions = calendar.session_at(at)
    midnight = (at % DAY == 0) | (at == calendar.day_starts(calendar.local_dates(at)))
    at_an_end = (at == calendar.opens[sessions]).all() or (at == calendar.closes[sessions]).all()
    if midnight.all() or (at_an_end and len(at) >= _RUN and np.median(np.diff(sessions)) == 1):
        return Clock(step=DAY // MINUTE, step_from=int(calendar.session_at(at[0] + DAY * 2 // 3)))
    return None


def _grid(at: Stamps, calendar: Calendar, sessions: Indices, length: int) -> Clock | None:
    """Returns the first session whose bars fill a grid that is wider than `length`."""
    opens, closes = calendar.opens[sessions], calendar.closes[sessions]
    lunch = calendar.break_ends[sessions] - calendar.break_starts[sessions]
    starts, ends = np.searchsorted(at, opens), np.searchsorted(at, closes)
    held, minutes = ends - starts, (closes - opens - lunch) // MINUTE
    sparse = np.flatnonzero((held >= 6) & (held <= minutes // 2 + 1))
    if not len(sparse):
        return None
    # With the ends as well as the starts, every second result covers just one session's gaps.
    bounds = np.stack([starts[sparse], ends[sparse] - 1], axis=1).ravel()
    steps = np.gcd.reduceat(np.append(np.diff(at) // MINUTE, 0), bounds)[::2]
    filled = np.flatnonzero(
        (steps * MINUTE > length) & (held[sparse] * steps >= 0.75 * minutes[sparse])
    )
    if not len(filled):
        return None
    return Clock(step=int(steps[filled[0]]), step_from=int(sessions[sparse[filled[0]]]))


def long_bar_clock(activity: Activity, calendar: Calendar, length: int) -> Clock:
    wrong = wrong_spacing(activity.at, calendar, length)
    if wrong or calendar.is_continuous:
        return wrong or Clock()
    sessions = np.unique(calendar.session_at(activity.at).clip(0))
    opens, closes = calendar.opens[sessions], calendar.closes[sessions]

    def has_bar(starts: Stamps) -> np.ndarray:
        return activity.count(starts, starts + 1) > 0

    late = has_bar(opens + length) & has_bar(closes) & ~has_bar(opens)
    early = has_bar(opens - length) & ~has_bar(opens - 2 * length)
    early &= activity.count(closes - length, closes + 1) == 0
    return Clock(
        _shift_of_long_bars(activity, calendar, sessions, length),
        n_busy=int(np.count_nonzero(activity.count(opens - length, closes + 1))),
        n_late=int(late.sum()),
        n_early=int(early.sum()),
    )


def starts_of(ends: Stamps, length: int, calendar: Calendar) -> Stamps:
    """Returns the starts of bars that are stamped with their ends.

    A session's last bar may be short.
    """
    session = calendar.session_at(ends - 1)
    since_open = ends - calendar.opens[session]
    is_last = (ends == calendar.closes[session]) & (since_open == length).any()
    return ends - np.where(is_last, (since_open - 1) % length + 1, length)


def _shift_of_long_bars(
    activity: Activity, calendar: Calendar, sessions: Indices, length: int
) -> tuple[Shift, ...]:
    """Returns the first month in which shifted hours hold clearly more of the trading."""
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
