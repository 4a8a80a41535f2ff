"""The conventions by which prices are looked up, and the cutoff that bounds them."""

from dataclasses import dataclass

import numpy as np

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import BarSource, Resolution
from ambang_pipelines.market.calendar import Calendar, audit_calendar
from ambang_pipelines.market.stamps import MINUTE
from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.study.audit import AuditSettings, Immature, SessionClose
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

    @classmethod
    def of(cls, audit: AuditSettings, bars: BarSource, *, audited: bool = True) -> "Conventions":
        """The conventions of a study. Only one that is `audited` must have benchmark bars."""
        calendar, benchmark = audit_calendar(audit), canonical(audit.benchmark)
        if audited and benchmark not in bars.last_at:
            raise InputError(
                f"There are no bars for the benchmark, {benchmark}. "
                f"The bars hold {listing(sorted(bars.last_at)) or 'no symbol'}.",
                f"Add the bars of {benchmark} (`ambang fetch` can get them), "
                "or name another benchmark under [audit] in ambang.toml.",
            )
        slack = MINUTE if bars.resolution == "minute" else 0
        return cls(
            calendar=calendar,
            resolution=bars.resolution,
            benchmark=benchmark,
            cutoff=_cutoff(audit, bars, calendar, benchmark),
            session_close=audit.session_close,
            immature=audit.immature,
            entry_slack=audit.entry_minutes * slack,
            exit_slack=audit.exit_minutes * slack,
            ended_sessions=audit.ended_sessions,
        )

    def has_ended(self, last_at: int, downloaded_to: int | None) -> bool:
        """Whether a symbol whose last bar is `last_at` stopped trading, rather than downloading."""
        reached = self.cutoff if downloaded_to is None else min(self.cutoff, downloaded_to)
        last, cutoff, download = self.calendar.session_at([last_at, self.cutoff, reached])
        return bool(cutoff - last >= self.ended_sessions and download > last)


def _cutoff(audit: AuditSettings, bars: BarSource, calendar: Calendar, benchmark: str) -> int:
    """The earlier of the benchmark's last bar and any other symbol's latest, or the pinned date."""
    others = dict(bars.last_at)
    ends = [others.pop(benchmark)] if benchmark in others else []
    ends += [max(others.values())] if others else []
    cutoff = min(ends, default=0)
    if bars.resolution != "minute":
        cutoff = int(calendar.closes[calendar.session_at(cutoff)])
    if audit.cutoff is None:
        return cutoff
    next_day = np.datetime64(audit.cutoff) + np.timedelta64(1, "D")
    return min(cutoff, int(calendar.day_starts([next_day])[0]) - 1)
