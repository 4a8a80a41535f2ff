"""The conventions by which prices are looked up, and the cutoff that bounds them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import BY_DAY, BarSource, Resolution
from ambang_pipelines.market.calendar import Calendar, audit_calendar
from ambang_pipelines.market.pairs import held_as
from ambang_pipelines.market.stamps import MINUTE
from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.study.audit import (
    CONTINUOUS,
    NO_BENCHMARK,
    AuditSettings,
    Immature,
    SessionClose,
)
from ambang_pipelines.study.bars import bar_minutes
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.wording import listing


@dataclass(frozen=True)
class Conventions:
    """`entry_slack` and `exit_slack` say how far, in nanoseconds, a bar may be from its moment."""

    calendar: Calendar
    resolution: Resolution
    benchmark: str
    cutoff: int
    session_close: SessionClose
    immature: Immature
    entry_slack: int
    exit_slack: int
    ended_sessions: int
    max_hold: Horizon

    @classmethod
    def of(cls, audit: AuditSettings, bars: BarSource, *, audited: bool = True) -> "Conventions":
        """Returns the conventions of a study.

        Only one that is `audited` must have benchmark bars.
        """
        calendar, benchmark = audit_calendar(audit), benchmark_of(audit, bars.last_at)
        if audited and benchmark not in (NO_BENCHMARK, *bars.last_at):
            raise InputError(
                f"There are no bars for the benchmark, {benchmark}. "
                f"The bars hold {listing(sorted(bars.last_at)) or 'no symbol'}.",
                f"Add the bars of {benchmark} (`ambang fetch` can get them), "
                "or name another benchmark under [audit] in ambang.toml. "
                'benchmark = "none" judges plain returns.',
            )
        slacks = audit.entry_minutes, audit.exit_minutes
        if bars.resolution not in ("minute", "quotes"):
            # The calendar T0 is itself up to a minute after the call.
            slacks = max(bar_minutes(bars.resolution) - 1, 0), bar_minutes(bars.resolution)
        # With no closing auction, the bar that is stamped at the close belongs to the next day.
        close: SessionClose = "last_regular_minute" if calendar.is_continuous else "closing_minute"
        return cls(
            calendar=calendar,
            resolution=bars.resolution,
            benchmark=benchmark,
            cutoff=_cutoff(audit, bars, calendar, benchmark),
            session_close=close if audit.session_close == "closing_minute" else audit.session_close,
            immature=audit.immature,
            entry_slack=slacks[0] * MINUTE,
            exit_slack=slacks[1] * MINUTE,
            ended_sessions=audit.ended_sessions,
            max_hold=audit.max_hold,
        )

    @property
    def has_benchmark(self) -> bool:
        return self.benchmark != NO_BENCHMARK

    @property
    def is_intraday(self) -> bool:
        return self.resolution not in BY_DAY

    @property
    def bar_length(self) -> int:
        """That of an intraday bar, in nanoseconds. Otherwise 0."""
        return bar_minutes(self.resolution) * MINUTE

    @property
    def close_delay(self) -> int:
        """How long after its stamp a close is known: a minute for a minute bar's, and else 0."""
        return MINUTE if self.resolution == "minute" else 0

    @property
    def last_start(self) -> int:
        """The latest stamp of a bar that counts. One longer than a minute ends by the cutoff."""
        return self.cutoff if self.resolution in ("minute", "quotes") else self.cutoff - 1

    @property
    def has_long_bars(self) -> bool:
        """Whether the bars are intraday and longer than a minute."""
        return self.bar_length > MINUTE

    def has_ended(self, last_at: int, downloaded_to: int | None) -> bool:
        """Returns whether bars end at `last_at` as trading stopped, and not the download."""
        if self.resolution == "quotes":
            # All that is known is that nobody asked for its price again.
            return False
        reached = self.cutoff if downloaded_to is None else min(self.cutoff, downloaded_to)
        last, cutoff, download = self.calendar.session_at([last_at, self.cutoff, reached])
        return bool(cutoff - last >= self.ended_sessions and download > last)


def benchmark_of(audit: AuditSettings, held: Collection[str] = ()) -> str:
    """Returns the benchmark as the `held` symbols spell it, or `NO_BENCHMARK`.

    The 24/7 calendar has none unless one is named, or the bars hold the default.
    """
    named = canonical(audit.benchmark, audit.calendar)
    if audit.benchmark == NO_BENCHMARK:
        return NO_BENCHMARK
    if audit.calendar != CONTINUOUS:
        return named
    stated = "benchmark" in audit.model_fields_set
    return held_as(named, held) if stated or named in held else NO_BENCHMARK


def _cutoff(audit: AuditSettings, bars: BarSource, calendar: Calendar, benchmark: str) -> int:
    """Returns the pinned date, or where the benchmark's bars or all others end, if earlier."""
    others = dict(bars.last_at)
    ends = [others.pop(benchmark)] if benchmark in others else []
    ends += [max(others.values())] if others else []
    cutoff = min(ends, default=0)
    if bars.resolution in BY_DAY:
        cutoff = int(calendar.closes[calendar.session_at(cutoff)])
    elif bar_minutes(bars.resolution) > 1:
        length = bar_minutes(bars.resolution) * MINUTE
        cutoff = int(calendar.bar_ends(np.array([cutoff]), length)[0])
    if audit.cutoff is None:
        return cutoff
    next_day = np.datetime64(audit.cutoff) + np.timedelta64(1, "D")
    # On 24/7, a close that goes by its bar's end is stamped with that very midnight.
    ends_at_midnight = calendar.is_continuous and bars.resolution not in ("minute", "quotes")
    return min(cutoff, int(calendar.day_starts([next_day])[0]) - (not ends_at_midnight))
