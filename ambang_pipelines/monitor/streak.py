"""The retire streak: months of DEGRADED with no OK between them.

1. A month counts once, however many rows it has. Any DEGRADED in it makes it a strike.
2. OK resets the streak. UNDERPOWERED and INSUFFICIENT_DATA are skipped.
3. At the limit the strategy is retired. No later OK undoes that; only a lift does.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ambang_pipelines.monitor.verdict import DEGRADED, OK


@dataclass(frozen=True)
class LedgerEntry:
    """A ledger row, as the streak sees it. One that is not `trusted` counts only as a strike.

    `limit` is the lowest that has been on record for it: raising the limit later undoes nothing.
    """

    date: str
    reading: str
    trusted: bool = True
    limit: float = math.inf

    @property
    def month(self) -> str:
        return self.date[:7]


@dataclass(frozen=True)
class Streak:
    """`last` is the latest entry that counts."""

    strikes: int = 0
    retired_on: str | None = None
    last: LedgerEntry | None = None


def follow_streak(
    entries: Sequence[LedgerEntry], limit: float, lifts: Sequence[int] = ()
) -> tuple[list[Streak], Streak]:
    """Returns the streak after each entry, and now.

    Entries come as they were appended, and count by date.

    `lifts` holds how many entries there were at each amendment that ended a RETIRE.
    """
    streak = Streak()
    after = [streak] * len(entries)
    for start, end in pairwise([0, *lifts, len(entries)]):
        streak = Streak(last=streak.last)
        for at in sorted(range(start, end), key=lambda at: entries[at].date):
            streak = after[at] = _step(streak, entries[at], min(limit, entries[at].limit))
    return after, streak


def _step(streak: Streak, entry: LedgerEntry, limit: float) -> Streak:
    last = streak.last
    month_has_struck = last and last.month == entry.month and last.reading == DEGRADED
    if month_has_struck or not (entry.trusted or entry.reading == DEGRADED):
        return streak
    strikes = {DEGRADED: streak.strikes + 1, OK: 0}.get(entry.reading, streak.strikes)
    return Streak(strikes, streak.retired_on or (entry.date if strikes >= limit else None), entry)
