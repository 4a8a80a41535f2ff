"""All that the checks need to know of one symbol, so that they never read its bars again."""

from dataclasses import dataclass

import numpy as np

from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.clock import Clock, daily_clock, minute_clock
from ambang_pipelines.market.ingest.long_bars import long_bar_clock
from ambang_pipelines.market.stamps import DAY, MINUTE
from ambang_pipelines.study.bars import bar_minutes

# In logarithms. A smaller move between sessions is taken as none.
SMALLEST_JUMP = 0.07
_BUSY_DAY = 30


@dataclass(frozen=True)
class SymbolSummary:
    """Sessions are indices into the calendar, and count only with a bar in regular hours.

    `runs` are the first and last of each unbroken run of sessions. `jumps` are (session, the close
    before it, its first price), for each session that starts far from the close before.
    """

    n_bars: int
    first_at: int
    last_at: int
    has_opens: bool
    bars_a_session: float
    runs: tuple[tuple[int, int], ...]
    jumps: tuple[tuple[int, float, float], ...]
    clock: Clock
    closed_days: tuple[str, ...]

    @property
    def n_sessions(self) -> int:
        return sum(last - first + 1 for first, last in self.runs)

    def around(self, session: int) -> tuple[int, int] | None:
        """The last session with bars before this one, and the first from it on."""
        before = [min(last, session - 1) for first, last in self.runs if first < session]
        after = [max(first, session) for first, last in self.runs if last >= session]
        return (before[-1], after[0]) if before and after else None


def summarize(bars: Bars, calendar: Calendar, resolution: str, *, has_opens: bool) -> SymbolSummary:
    """Only regular hours count: the first bar of a split's day can still show the old price."""
    first, last = calendar.session_at(bars.at[[0, -1]])
    sessions = np.arange(max(first, 0), last + 1)
    starts = np.searchsorted(bars.at, calendar.opens[sessions])
    ends = np.searchsorted(bars.at, calendar.closes[sessions])
    sessions, starts, ends = (each[ends > starts] for each in (sessions, starts, ends))

    before, after = bars.close[ends[:-1] - 1], bars.close[starts[1:]]
    if has_opens and bars.open is not None:
        after = np.where(np.isnan(opens := bars.open[starts[1:]]), after, opens)
    jumps = np.flatnonzero(abs(np.log(after / before)) > SMALLEST_JUMP)
    runs = np.split(sessions, np.flatnonzero(np.diff(sessions) > 1) + 1)
    return SymbolSummary(
        n_bars=len(bars),
        first_at=int(bars.at[0]),
        last_at=int(bars.at[-1]),
        has_opens=has_opens,
        bars_a_session=float(np.median(ends - starts)) if len(sessions) else 0.0,
        runs=tuple((int(run[0]), int(run[-1])) for run in runs if len(run)),
        jumps=tuple((int(sessions[n + 1]), float(before[n]), float(after[n])) for n in jumps),
        clock=_clock(bars, calendar, resolution),
        closed_days=() if resolution in ("daily", "quotes") else _busy_closed_days(bars, calendar),
    )


def _clock(bars: Bars, calendar: Calendar, resolution: str) -> Clock:
    """Quotes come when they come, so their times show nothing."""
    if (minutes := bar_minutes(resolution)) > 1:
        return long_bar_clock(bars, calendar, minutes * MINUTE)
    if resolution == "quotes":
        return Clock()
    return (minute_clock if minutes else daily_clock)(bars, calendar)


def _busy_closed_days(bars: Bars, calendar: Calendar) -> tuple[str, ...]:
    """The dates that are no sessions, and have many bars in the hours of the session before."""
    first, last = calendar.local_dates(bars.at[[0, -1]])
    days = np.arange(max(first, calendar.dates[0]), last + np.timedelta64(1, "D"))
    days = days[~calendar.is_session(days)]
    before = calendar.session_until(days)
    later = (days - calendar.dates[before]).astype(np.int64) * DAY
    starts, ends = (
        bars.at.searchsorted(x[before] + later) for x in (calendar.opens, calendar.closes)
    )
    return tuple(map(str, days[ends - starts >= _BUSY_DAY]))
