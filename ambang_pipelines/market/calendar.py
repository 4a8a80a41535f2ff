"""The one exchange calendar: sessions as arrays, with bounds that never move with today's date."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.market.stamps import (
    MINUTE,
    NO_STAMP,
    Dates,
    Flags,
    Indices,
    Stamps,
    to_dates,
    to_stamps,
    to_times,
)

FIRST_DAY = pd.Timestamp("1990-01-01")
LAST_DAY = pd.Timestamp("2050-12-31")


@dataclass(frozen=True, eq=False)
class Calendar:
    """Sessions are known by their index into these arrays.

    A session with no lunch break has both ends of the break at its close.
    """

    name: str
    zone: str
    dates: Dates
    opens: Stamps
    break_starts: Stamps
    break_ends: Stamps
    closes: Stamps

    def session_at(self, stamps: Any) -> Indices:
        """The latest session to have opened by each stamp; −1 before the first."""
        return np.searchsorted(self.opens, stamps, side="right") - 1

    def session_from(self, days: Any) -> Indices:
        """The first session on or after each date."""
        return np.searchsorted(self.dates, to_dates(days), side="left")

    def session_until(self, days: Any) -> Indices:
        """The last session on or before each date; −1 before the first."""
        return np.searchsorted(self.dates, to_dates(days), side="right") - 1

    def is_session(self, days: Any) -> Flags:
        return self.session_from(days) == self.session_until(days)

    def is_regular(self, stamps: Stamps) -> Flags:
        """Whether a minute that starts at each stamp lies in regular hours."""
        session = self.session_at(stamps)
        at_lunch = (stamps >= self.break_starts[session]) & (stamps < self.break_ends[session])
        return (session >= 0) & (stamps < self.closes[session]) & ~at_lunch

    def first_minute_after(self, stamps: Stamps) -> tuple[Stamps, Indices]:
        """The first regular minute that starts strictly after each stamp, and its session."""
        minute = (stamps // MINUTE + 1) * MINUTE
        session = self.within(np.searchsorted(self.closes, minute, side="right"))
        minute = np.maximum(minute, self.opens[session])
        at_lunch = (minute >= self.break_starts[session]) & (minute < self.break_ends[session])
        return np.where(at_lunch, self.break_ends[session], minute), session

    def local_dates(self, stamps: Any) -> Dates:
        """The date on the exchange's wall clock."""
        return to_dates(to_times(stamps).tz_convert(self.zone).tz_localize(None))

    def day_starts(self, days: Any) -> Stamps:
        """The instant at which each date begins on the exchange's wall clock."""
        midnights = pd.DatetimeIndex(to_dates(days).astype("datetime64[s]"))
        first = np.ones(len(midnights), dtype=bool)
        return to_stamps(
            midnights.tz_localize(self.zone, ambiguous=first, nonexistent="shift_forward")
        )

    def within(self, sessions: Indices) -> Indices:
        """`sessions`, or an error if one lies past the calendar's end."""
        if np.any(sessions >= len(self.dates)):
            raise InputError(
                f"The {self.name} calendar ends on {self.dates[-1]}, too early for a signal.",
                "Set end under [audit] in ambang.toml, or upgrade exchange-calendars.",
            )
        return sessions


@cache
def get_calendar(name: str) -> Calendar:
    """The calendar with this ISO 10383 code (XNYS, XLON, XTKS...), or "24/7"."""
    import exchange_calendars as xcals
    from exchange_calendars.calendar_utils import _default_calendar_factories as factories

    if name not in xcals.get_calendar_names():
        raise InputError(
            f'ambang.toml: there is no calendar "{name}".',
            suggest(name, xcals.get_calendar_names(include_aliases=False)),
        )
    factory = factories[xcals.resolve_alias(name)]
    source = factory(
        start=max(FIRST_DAY, factory.bound_min() or FIRST_DAY),
        end=min(LAST_DAY, factory.bound_max() or LAST_DAY),
    )
    closes = to_stamps(source.closes)
    starts, ends = to_stamps(source.break_starts), to_stamps(source.break_ends)
    no_break = (starts == NO_STAMP) | (starts >= closes)
    return Calendar(
        name=xcals.resolve_alias(name),
        zone=str(source.tz),
        dates=to_dates(source.sessions),
        opens=to_stamps(source.opens),
        break_starts=np.where(no_break, closes, starts),
        break_ends=np.where(no_break, closes, ends),
        closes=closes,
    )
