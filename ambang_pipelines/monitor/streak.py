"""The retire streak: months of DEGRADED with no OK between them.

1. A month counts once, however many rows it has. Any DEGRADED in it makes it a strike.
2. OK resets the streak. UNDERPOWERED and INSUFFICIENT_DATA are skipped.
3. From the month of the strategy's first own row, an imported row can strike but not reset.
4. At the limit the strategy is retired. No later OK undoes that; only an amendment does.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ambang_pipelines.monitor.verdict import DEGRADED, OK


@dataclass(frozen=True)
class Entry:
    """A ledger row, as far as the streak cares. `date` is ISO 8601."""

    date: str
    reading: str
    imported: bool = False

    @property
    def month(self) -> str:
        return self.date[:7]


@dataclass(frozen=True)
class Streak:
    """`last` is the latest entry that counts."""

    strikes: int = 0
    retired_on: str | None = None
    last: Entry | None = None


def follow_streak(
    entries: Sequence[Entry], limit: int, lifted_after: Collection[str] = ()
) -> tuple[list[Streak], Streak]:
    """The streak after each entry, in date order, and now.

    `lifted_after` holds the last date that each amendment to end a RETIRE had seen.
    """
    first_own = min((entry.month for entry in entries if not entry.imported), default="9999")
    lifts = sorted(lifted_after)
    streak, after = Streak(), []
    for entry in entries:
        while lifts and lifts[0] < entry.date:
            streak, lifts = Streak(last=streak.last), lifts[1:]
        if not entry.imported or entry.month < first_own or entry.reading == DEGRADED:
            streak = _step(streak, entry, limit)
        after.append(streak)
    return after, Streak(last=streak.last) if lifts else streak


def _step(streak: Streak, entry: Entry, limit: int) -> Streak:
    last = streak.last
    if last and last.month == entry.month and last.reading == DEGRADED:
        return streak
    strikes = {DEGRADED: streak.strikes + 1, OK: 0}.get(entry.reading, streak.strikes)
    return Streak(strikes, streak.retired_on or (entry.date if strikes >= limit else None), entry)
