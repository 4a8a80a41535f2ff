"""Today's log against the statements on record. Each of those is matched at most once.

1. A call that says just what a recorded one said is that one.
2. Of the rest, one with the same time, symbol, source and horizon is that one, changed.
3. A recorded call that is left over was removed, and one of today's is new.

Steps 2 and 3 hold nothing against a call that was changed or taken back before its entry, or one
that was only ever seen late and under other settings for reading the log.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ambang_pipelines.market.stamps import Flags, Indices
from ambang_pipelines.signals.sightings.statements import WHICH

NONE = -1


@dataclass(frozen=True, eq=False)
class Matches:
    """`recorded` has the place on record of each of today's calls, or `NONE` for a new one.

    The others are flags: `changed` of today's calls, and `unmatched` of the recorded ones, which
    is set for any that today's log does not repeat exactly.
    """

    recorded: Indices
    changed: Flags
    unmatched: Flags


def numbered(statements: pd.DataFrame, alike: Sequence[str]) -> pd.DataFrame:
    return statements.assign(copy=statements.groupby(list(alike), dropna=False).cumcount())


def standing(record: pd.DataFrame, said: Sequence[str]) -> pd.DataFrame:
    """Each call's first sighting since it was last withdrawn. Merged branches may both have it."""
    record, key = record.sort_values("first_seen_at", kind="stable"), [*said, "copy"]
    if record["withdrawn"].any():
        backwards = record[::-1].groupby(key, dropna=False)["withdrawn"].cumsum()
        record = record[backwards[::-1] == 0]
    return record.drop_duplicates(key, ignore_index=True)


def match(
    today: pd.DataFrame, record: pd.DataFrame, said: Sequence[str], excused: Flags
) -> Matches:
    """`excused` flags the recorded calls that may differ or be absent without counting."""
    recorded = _places(today, record, [*said, "copy"])
    unmatched = np.ones(len(record), bool)
    unmatched[recorded[recorded != NONE]] = False

    ours, theirs = np.flatnonzero(recorded == NONE), np.flatnonzero(unmatched & ~excused)
    left, right = (numbered(rows, WHICH) for rows in (today.iloc[ours], record.iloc[theirs]))
    found = _places(left, right, [*WHICH, "copy"])
    changed = np.zeros(len(today), bool)
    changed[ours[found != NONE]] = True
    recorded[changed] = theirs[found[found != NONE]]
    return Matches(recorded, changed, unmatched)


def _places(rows: pd.DataFrame, among: pd.DataFrame, key: list[str]) -> Indices:
    placed = rows[key].merge(among[key].assign(place=np.arange(len(among))), "left", key)
    return placed["place"].fillna(NONE).to_numpy(np.intp, copy=True)
