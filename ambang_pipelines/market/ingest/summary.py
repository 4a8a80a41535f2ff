"""All that the checks need to know of one symbol, so that they never read its bars again."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.clock import (
    Activity,
    Clock,
    daily_clock,
    long_bar_clock,
    minute_clock,
    opens_with_a_bar,
    with_clock,
    wrong_spacing,
)
from ambang_pipelines.market.ingest.session_facts import (
    SessionFacts,
    session_prices,
    sessions_around,
)
from ambang_pipelines.market.ingest.texture import Texture
from ambang_pipelines.market.stamps import DAY, MINUTE, Flags, Floats, Indices, unbroken_runs
from ambang_pipelines.study.bars import bar_minutes

# In logarithms. A smaller move between sessions is taken as none.
SMALLEST_JUMP = 0.07
# No market moves this many times from one price to the next. A change of units does.
LEAP = 8
_BUSY_DAY = 30
_FEWEST_NIGHTS = 10
_USUAL_NIGHT, _QUIETEST_NIGHT = 0.015, 0.002
_TURNOVER_SESSIONS = 20


class Jump(NamedTuple):
    """A session that starts far from the close before.

    `turnover` is the value traded in it, over the median of the sessions before.
    """

    session: int
    before: float
    after: float
    to_an_open: bool
    turnover: float | None


class Leap(NamedTuple):
    """Two bars in a row, inside one session, whose closes are `LEAP` times apart."""

    since: int
    until: int
    before: float
    after: float


@dataclass(frozen=True, eq=False)
class Nights:
    """The sessions with a bar in regular hours, and the prices on either side of each break.

    `before` and `after` are one shorter than `sessions`: the last close of each session, and the
    first price of the next.
    """

    sessions: Indices
    before: Floats
    after: Floats
    to_an_open: Flags

    @classmethod
    def of(cls, bars: Bars, calendar: Calendar, *, has_opens: bool) -> "Nights":
        prices = session_prices(bars, calendar, sessions_around(bars.at, calendar))
        return cls.between(prices[prices["n_bars"] > 0], has_opens=has_opens)

    @classmethod
    def between(cls, traded: SessionFacts, *, has_opens: bool) -> "Nights":
        mornings = traded[1:]
        to_an_open = has_opens & ~np.isnan(mornings["open"])
        after = np.where(to_an_open, mornings["open"], mornings["first_close"])
        return cls(traded["session"].astype(np.intp), traded["close"][:-1], after, to_an_open)

    @property
    def drops(self) -> Floats:
        """How far the price fell over each night, in logarithms."""
        return np.log(self.before / self.after)

    @property
    def sigma(self) -> float:
        """The deviation of an ordinary night's move, from the median so that no jump counts."""
        if len(self.after) < _FEWEST_NIGHTS:
            return _USUAL_NIGHT
        return max(1.4826 * float(np.median(abs(self.drops))), _QUIETEST_NIGHT)


@dataclass(frozen=True)
class SymbolSummary:
    """Sessions are indices into the calendar, and count only with a bar in regular hours.

    `runs` are the first and last of each unbroken run of sessions. `night_sigma` is `Nights.sigma`.
    `opens_on_time` says that trading steps up in the very bar that the sessions open in.
    """

    n_bars: int
    first_at: int
    last_at: int
    has_opens: bool
    bars_a_session: float
    runs: tuple[tuple[int, int], ...]
    jumps: tuple[Jump, ...]
    leaps: tuple[Leap, ...]
    night_sigma: float
    opens_on_time: bool
    clock: Clock
    closed_days: tuple[str, ...]
    texture: Texture

    @property
    def n_sessions(self) -> int:
        return sum(last - first + 1 for first, last in self.runs)

    def around(self, session: int) -> tuple[int, int] | None:
        """Returns the last session with bars before this one, and the first from it on."""
        before = [min(last, session - 1) for first, last in self.runs if first < session]
        after = [max(first, session) for first, last in self.runs if last >= session]
        return (before[-1], after[0]) if before and after else None


def find_facts(bars: Bars, calendar: Calendar, resolution: str, since: int = 0) -> SessionFacts:
    """Returns the facts of the sessions from `since` on. Only intraday bars have the clock's."""
    sessions = sessions_around(bars.at, calendar)
    prices = session_prices(bars, calendar, sessions[sessions >= since])
    length = bar_minutes(resolution) * MINUTE
    return with_clock(prices, Activity.of(bars), calendar, length) if length else prices


def summarize(
    bars: Bars, facts: SessionFacts, calendar: Calendar, resolution: str, *, has_opens: bool
) -> SymbolSummary:
    traded = facts[facts["n_bars"] > 0]
    nights = Nights.between(traded, has_opens=has_opens)
    # A market that never closes has no step at its open.
    can_step_up = bar_minutes(resolution) > 0 and not calendar.is_continuous
    return SymbolSummary(
        n_bars=len(bars),
        first_at=int(bars.at[0]),
        last_at=int(bars.at[-1]),
        has_opens=has_opens,
        bars_a_session=float(np.median(traded["n_bars"])) if len(traded) else 0.0,
        runs=tuple((int(run[0]), int(run[-1])) for run in unbroken_runs(nights.sessions)),
        jumps=_jumps(nights, traded["value_traded"]),
        leaps=_leaps(bars, calendar),
        night_sigma=nights.sigma,
        opens_on_time=can_step_up and opens_with_a_bar(facts),
        clock=_clock(bars, facts, calendar, resolution),
        closed_days=() if resolution in ("daily", "quotes") else _busy_closed_days(bars, calendar),
        texture=Texture.of(
            bars, np.where(nights.to_an_open, nights.after, np.nan), traded["close"]
        ),
    )


def _jumps(nights: Nights, traded: Floats) -> tuple[Jump, ...]:
    jumps = []
    for n in np.flatnonzero(abs(nights.drops) > SMALLEST_JUMP):
        usual = np.median(traded[max(0, n + 1 - _TURNOVER_SESSIONS) : n + 1])
        jumps.append(
            Jump(
                session=int(nights.sessions[n + 1]),
                before=float(nights.before[n]),
                after=float(nights.after[n]),
                to_an_open=bool(nights.to_an_open[n]),
                turnover=float(traded[n + 1] / usual) if usual > 0 else None,
            )
        )
    return tuple(jumps)


def _leaps(bars: Bars, calendar: Calendar) -> tuple[Leap, ...]:
    if bars.close.max() < LEAP * bars.close.min():
        return ()
    found = np.flatnonzero(abs(np.diff(np.log(bars.close))) >= np.log(LEAP))
    since, until = bars.at[found], bars.at[found + 1]
    inside = calendar.session_at(since) == calendar.session_at(until)
    inside &= calendar.is_regular(since) & calendar.is_regular(until)
    return tuple(
        Leap(int(bars.at[n]), int(bars.at[n + 1]), float(bars.close[n]), float(bars.close[n + 1]))
        for n in found[inside]
    )


def _clock(bars: Bars, facts: SessionFacts, calendar: Calendar, resolution: str) -> Clock:
    """Returns what the bars' times show. Quotes come when they come, so theirs show nothing."""
    minutes = bar_minutes(resolution)
    if resolution == "quotes":
        return Clock()
    if minutes > 1:
        return long_bar_clock(Activity.of(bars), calendar, minutes * MINUTE)
    if minutes == 1:
        return wrong_spacing(bars.at, calendar, MINUTE) or minute_clock(facts)
    return daily_clock(bars.at, calendar)


def _busy_closed_days(bars: Bars, calendar: Calendar) -> tuple[str, ...]:
    """Returns the dates that are no sessions, and have many bars in a session's usual hours."""
    first, last = calendar.local_dates(bars.at[[0, -1]])
    days = np.arange(max(first, calendar.dates[0]), last + np.timedelta64(1, "D"))
    days = days[~calendar.is_session(days)]
    before = calendar.session_until(days)
    later = (days - calendar.dates[before]).astype(np.int64) * DAY
    starts, ends = (
        bars.at.searchsorted(x[before] + later) for x in (calendar.opens, calendar.closes)
    )
    return tuple(map(str, days[ends - starts >= _BUSY_DAY]))
