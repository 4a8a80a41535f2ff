"""The one exchange calendar: sessions as arrays, with bounds that never move with today's date.

Some exchanges publish their holidays only a year ahead. Past that end, each day of the exchange's
week is a session, until the bars show that it was a holiday: see `market/holidays`.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.market.stamps import (
    NO_STAMP,
    Dates,
    Flags,
    Indices,
    Stamps,
    to_dates,
    to_stamps,
    to_times,
)
from ambang_pipelines.study.audit import CONTINUOUS, AuditSettings

FIRST_DAY = pd.Timestamp("1990-01-01")
LAST_DAY = pd.Timestamp("2050-12-31")
# The longest holiday, in sessions. China's Spring Festival has taken six.
LONGEST_HOLIDAY = 8
# Exchanges that have no calendar of their own, and keep the hours of another.
_SAME_HOURS = {"XNSE": "XBOM", "NSE": "XBOM", "XSHE": "XSHG", "XKOS": "XKRX", "CRYPTO": CONTINUOUS}
_SESSIONS_PER_YEAR = {CONTINUOUS: 365, "24/5": 260}
_HOURS = ("opens", "break_starts", "break_ends", "closes")


class AuditWithHolidays(AuditSettings):
    """`[audit]`, and the holidays that the bars show. No record is bound to those."""

    holidays: tuple[date, ...] = Field(default=(), exclude=True)


@dataclass(frozen=True, eq=False)
class Calendar:
    """Sessions are known by their index into these arrays.

    A session with no lunch break has both ends of the break at its close. The exchange's
    holidays are known up to `published_until`.
    """

    name: str
    zone: str
    dates: Dates
    opens: Stamps
    break_starts: Stamps
    break_ends: Stamps
    closes: Stamps
    published_until: np.datetime64

    @property
    def is_continuous(self) -> bool:
        """Whether trading never stops, so that a session's close is the next one's open."""
        return self.name == CONTINUOUS

    @property
    def sessions_per_year(self) -> int:
        return sessions_per_year(self.name)

    def session_at(self, stamps: Any) -> Indices:
        """Returns the latest session to have opened by each stamp; −1 before the first."""
        return np.searchsorted(self.opens, stamps, side="right") - 1

    def session_from(self, days: Any) -> Indices:
        """Returns the first session on or after each date."""
        return np.searchsorted(self.dates, to_dates(days), side="left")

    def session_until(self, days: Any) -> Indices:
        """Returns the last session on or before each date; −1 before the first."""
        return np.searchsorted(self.dates, to_dates(days), side="right") - 1

    def is_session(self, days: Any) -> Flags:
        return self.session_from(days) == self.session_until(days)

    def is_regular(self, stamps: Stamps) -> Flags:
        """Returns whether a minute that starts at each stamp lies in regular hours."""
        session = self.session_at(stamps)
        at_lunch = (stamps >= self.break_starts[session]) & (stamps < self.break_ends[session])
        return (session >= 0) & (stamps < self.closes[session]) & ~at_lunch

    def has_bars(self, stamps: Stamps) -> Flags:
        """Returns, for each session, whether one of these rising stamps lies in it."""
        return stamps.searchsorted(self.closes) > stamps.searchsorted(self.opens)

    def first_regular_from(self, stamps: Stamps) -> tuple[Stamps, Indices]:
        """Returns the first moment of regular hours at or after each stamp, and its session."""
        session = self.within(np.searchsorted(self.closes, stamps, side="right"))
        stamps = np.maximum(stamps, self.opens[session])
        at_lunch = (stamps >= self.break_starts[session]) & (stamps < self.break_ends[session])
        return np.where(at_lunch, self.break_ends[session], stamps), session

    def next_pause(self, stamps: Stamps, session: Indices) -> Stamps:
        """When trading next stops in each stamp's session: at lunch, or at the close."""
        lunch = self.break_starts[session]
        return np.where(stamps < lunch, lunch, self.closes[session])

    def bar_ends(self, starts: Stamps, length: int) -> Stamps:
        """Returns each bar's end. One that trading stops in, and does not resume in, ends there."""
        ends, session = starts + length, self.session_at(starts)
        lunch, close = self.break_starts[session], self.closes[session]
        stop = np.where((starts < lunch) & (ends <= self.break_ends[session]), lunch, close)
        return ends if self.is_continuous else np.where(starts < stop, np.minimum(ends, stop), ends)

    def local_dates(self, stamps: Any) -> Dates:
        """Returns the date on the exchange's wall clock."""
        return to_dates(to_times(stamps).tz_convert(self.zone).tz_localize(None))

    def day_starts(self, days: Any) -> Stamps:
        """Returns the instant at which each date begins on the exchange's wall clock."""
        midnights = pd.DatetimeIndex(to_dates(days).astype("datetime64[s]"))
        first = np.ones(len(midnights), dtype=bool)
        return to_stamps(
            midnights.tz_localize(self.zone, ambiguous=first, nonexistent="shift_forward")
        )

    def holidays_between(self, traded: Collection[int] | Indices) -> Indices:
        """Returns the sessions past `published_until` in short gaps between the `traded`."""
        sessions = np.unique(np.fromiter(traded, np.intp))
        steps = np.diff(sessions)
        before_gaps = np.flatnonzero((steps > 1) & (steps <= LONGEST_HOLIDAY + 1))
        gaps = [np.arange(sessions[n] + 1, sessions[n + 1]) for n in before_gaps]
        closed = np.concatenate([np.empty(0, np.intp), *gaps])
        return closed[self.dates[closed] > self.published_until]

    def within(self, sessions: Indices) -> Indices:
        """`sessions`, or an error if one lies past the calendar's end."""
        if np.any(sessions >= len(self.dates)):
            raise InputError(
                f"The {self.name} calendar ends on {self.dates[-1]}, too early for a signal.",
                "Mend its date, or set end under [audit] in ambang.toml.",
            )
        return sessions


def sessions_per_year(calendar: str) -> int:
    return _SESSIONS_PER_YEAR.get(calendar, 252)


def audit_calendar(audit: AuditSettings) -> Calendar:
    """Returns the study's calendar, with `extra_sessions`, less `closed_sessions` and holidays."""
    holidays = audit.holidays if isinstance(audit, AuditWithHolidays) else ()
    closed = audit.closed_sessions + holidays
    return _amended(get_calendar(audit.calendar), audit.extra_sessions, closed)


@contextmanager
def _holidays_near_our_bounds() -> Iterator[None]:
    """pandas would work out every holiday from 1970 to 2200, which takes four times as long."""
    from pandas.tseries.holiday import AbstractHolidayCalendar as Holidays

    before, margin = (Holidays.start_date, Holidays.end_date), pd.DateOffset(years=1)
    Holidays.start_date, Holidays.end_date = FIRST_DAY - margin, LAST_DAY + margin
    try:
        yield
    finally:
        Holidays.start_date, Holidays.end_date = before


@cache
@_holidays_near_our_bounds()
def get_calendar(name: str) -> Calendar:
    """Returns the calendar with this ISO 10383 code (XNYS, XLON, XTKS...), or "24/7"."""
    import exchange_calendars as xcals

    if name not in xcals.get_calendar_names():
        twin = (_SAME_HOURS | xcals.aliases_to_names()).get(name.upper())
        raise InputError(
            f'ambang.toml: there is no calendar "{name}".',
            f'Use "{twin}", which has the same sessions.'
            if twin
            else suggest(name, xcals.get_calendar_names(include_aliases=False)),
        )
    try:
        source = xcals.get_calendar(name, start=FIRST_DAY, end=LAST_DAY)
    except ValueError:
        # It has narrower bounds, which only its class knows. Every calendar covers this month.
        factory = type(xcals.get_calendar(name, start="2024-03-01", end="2024-03-31"))
        last = min(LAST_DAY, factory.bound_max() or LAST_DAY)
        source = factory(start=max(FIRST_DAY, factory.bound_min() or FIRST_DAY), end=last)
    end = min(LAST_DAY, source.bound_max() or LAST_DAY)
    closes = to_stamps(source.closes)
    starts, ends = to_stamps(source.break_starts), to_stamps(source.break_ends)
    no_break = (starts == NO_STAMP) | (starts >= closes)
    published = Calendar(
        name=xcals.resolve_alias(name),
        zone=str(source.tz),
        dates=to_dates(source.sessions),
        opens=to_stamps(source.opens),
        break_starts=np.where(no_break, closes, starts),
        break_ends=np.where(no_break, closes, ends),
        closes=closes,
        published_until=np.datetime64(end.date()),
    )
    later = to_dates(pd.date_range(end, LAST_DAY)[1:])
    weekdays = later[np.is_busday(later, weekmask=source.weekmask)]
    if not len(weekdays):
        return published
    return _with_sessions(published, weekdays, _usual_hours(published, weekdays))


@cache
def _amended(calendar: Calendar, extra: tuple[date, ...], closed: tuple[date, ...]) -> Calendar:
    if not extra and not closed:
        return calendar
    first, last = calendar.dates[[0, -1]].tolist()
    outside = [day for day in extra if not first <= day <= last]
    if outside:
        raise InputError(
            f"ambang.toml: extra_sessions has {outside[0]}, and the {calendar.name} calendar "
            f"runs from {first} to {last}.",
            "Mend the date.",
        )
    added = np.setdiff1d(to_dates(extra), calendar.dates)
    hours = [_usual_hours(calendar, added[[n]]) for n in range(len(added))]
    return _with_sessions(calendar, added, np.array(hours, np.int64).reshape(-1, 4), closed)


def _with_sessions(
    calendar: Calendar, added: Dates, hours: Stamps, closed: tuple[date, ...] = ()
) -> Calendar:
    """Returns the calendar with the `added` days, each with a row of `hours`, less the `closed`."""
    dates = np.append(calendar.dates, added)
    order = np.argsort(dates)
    order = order[~np.isin(dates[order], to_dates(closed))]
    arrays: dict[str, Any] = {
        name: np.append(getattr(calendar, name), hours[:, n])[order]
        for n, name in enumerate(_HOURS)
    }
    return replace(calendar, dates=dates[order], **arrays)


def _usual_hours(calendar: Calendar, days: Dates) -> Stamps:
    """Returns a row for each day: its open, the two ends of its break, and its close.

    They are the wall-clock hours of most of the sessions around the first day.
    """
    near = np.argsort(abs(calendar.dates - days[0]))[:9]
    stamps = np.stack([getattr(calendar, name)[near] for name in _HOURS], axis=1)
    walls = to_times(stamps.ravel()).tz_convert(calendar.zone).tz_localize(None).to_numpy()
    from_midnight = walls.reshape(stamps.shape) - calendar.dates[near][:, None]
    hours, counts = np.unique(from_midnight, axis=0, return_counts=True)
    usual = pd.DatetimeIndex((days[:, None] + hours[counts.argmax()]).ravel())
    return to_stamps(usual.tz_localize(calendar.zone)).reshape(len(days), len(_HOURS))
