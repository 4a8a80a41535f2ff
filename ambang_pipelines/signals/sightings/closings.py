"""The closes on record, and when a follower could have acted on them.

1. A run records all of a call's closes whenever they have grown, or one that was not yet due has
   been moved. That is no revision.
2. A close that was due, and that the log now moves, resizes or lacks, is *edited*. The record takes
   that only by an amendment.
3. A follower closes when the log says to, and never before a run saw it. So no close, however it is
   dated, has the use of hindsight, and a call that was closed is never open again.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import pandas as pd

from ambang_pipelines.signals.closes import Close, Closes, closes_of
from ambang_pipelines.signals.sightings.history import BATCH, CLOSED, SIGHTING_RECORDS, event_of
from ambang_pipelines.signals.sightings.matching import Comparison
from ambang_pipelines.signals.sightings.statements import DIGITS
from ambang_pipelines.store.packing import pack, unpack
from ambang_pipelines.store.records import Row

_SECOND = 10**6


class Version(NamedTuple):
    """A call's closes as a run saw them.

    An earlier run had looked at `unseen_at`, or that is 0. Like a close, it is a whole second.
    """

    closes: Closes
    seen_at: int
    unseen_at: int


@dataclass(frozen=True, eq=False)
class Closings:
    """Today's closes held against the record.

    `versions` go by a call's `origin`. All else goes by its place among today's calls: `today` has
    the closes of each that has or had any, and `grown` and `edited` those that differ from the
    last version.
    """

    versions: dict[int, list[Version]]
    origins: dict[int, int]
    today: dict[int, Closes]
    grown: list[int]
    edited: list[int]

    def facts(self, places: Sequence[int], **facts: Any) -> Iterator[Row]:
        """Yields the facts that put today's closes of these calls on record."""
        for start in range(0, len(places), BATCH):
            batch = places[start : start + BATCH]
            columns = {
                "call_id": [self.origins[place] for place in batch],
                "closes": [self.today[place] for place in batch],
            }
            yield {"event": CLOSED, **facts, "n": len(batch), "calls": pack(pd.DataFrame(columns))}

    def as_followed(self, origins: pd.Series, *, on_trust: bool) -> dict[int, Closes]:
        """Returns the closes that a follower makes of these calls, by their place in `origins`."""
        if not self.versions:
            return {}
        return {
            place: followed(self.versions[origin], on_trust=on_trust)
            for place, origin in enumerate(origins.tolist())
            if origin in self.versions
        }

    def not_as_trusted(self) -> list[int]:
        """Returns the calls whose closes even the user's word can't date as the log does."""
        return [
            place
            for place, closes in self.today.items()
            if closes != followed(self.versions.get(self.origins[place], []), on_trust=True)
        ]


def compare_closes(signals: pd.DataFrame, found: Comparison, rows: list[Row]) -> Closings:
    """Returns the closes of today's `signals`, all of which are on record, against its `rows`."""
    versions, stated = closes_on_record(rows), closes_of(signals)
    closings = Closings(versions, {}, {}, [], [])
    if not versions and not stated:
        return closings
    now = _microseconds(datetime.now(UTC))
    for place, origin in enumerate(found.record["origin"].to_numpy()[found.recorded].tolist()):
        if place not in stated and origin not in versions:
            continue
        today = _rounded(stated.get(place, ()))
        closings.origins[place], closings.today[place] = origin, today
        last = versions[origin][-1].closes if origin in versions else ()
        due = tuple(close for close in last if close.at <= now)
        if today[: len(due)] != due:
            closings.edited.append(place)
        elif today != last:
            closings.grown.append(place)
    return closings


def followed(versions: Sequence[Version], *, on_trust: bool) -> Closes:
    """Returns the closes of someone who acted on each of a call's versions, until the next.

    `on_trust` takes a close at its stated time, unless a run looked after that and did not see it.
    """
    made: list[Close] = []
    for place, version in enumerate(versions):
        replaced_at = versions[place + 1].seen_at if place + 1 < len(versions) else float("inf")
        for at, done in version.closes:
            last = made[-1] if made else Close(0, 0.0)
            if at > replaced_at or done <= last.done:
                continue
            is_trusted = on_trust and at >= version.unseen_at
            made.append(Close(max(at, last.at, 0 if is_trusted else version.seen_at), done))
    return tuple(made)


def logged_closes(
    made: Mapping[int, Closes], times: Collection[int], on_record: Mapping[int, list[Version]]
) -> Iterator[Row]:
    """Yields the facts on those closes, by `origin`, that were logged at one of these `times`.

    Each is a version of its own, seen at that time. It can't undo a close that was due by then.
    """
    versions = []
    for origin, closes in made.items():
        last = on_record[origin][-1].closes if origin in on_record else ()
        for place, (at, _) in enumerate(closes):
            so_far = _rounded(closes[: place + 1])
            due = tuple(close for close in last if close.at <= at)
            if at in times and so_far != due and so_far[: len(due)] == due:
                versions.append((origin, so_far, at))
    for start in range(0, len(versions), BATCH):
        batch = pd.DataFrame(versions[start : start + BATCH], columns=["call_id", "closes", "seen"])
        yield {"event": CLOSED, "unseen_at": None, "n": len(batch), "calls": pack(batch)}


def closes_on_record(rows: list[Row]) -> dict[int, list[Version]]:
    """Returns each call's versions in the order seen."""
    batches = [row for row in rows if event_of(row) == CLOSED]
    if not batches:
        return {}
    looks = [
        (_microseconds(row["recorded_at"]), _microseconds(row["unseen_at"]) // _SECOND * _SECOND)
        for row in batches
    ]
    types = {"call_id": "int64", "closes": object, "seen": "Int64"}
    calls = unpack([row["calls"] for row in batches], types, SIGHTING_RECORDS)
    recorded_at = calls["batch"].map(lambda batch: looks[batch][0])
    calls = calls.assign(seen=calls["seen"].fillna(recorded_at)).sort_values("seen", kind="stable")
    versions: dict[int, list[Version]] = {}
    for origin, closes, seen, batch in calls[[*types, "batch"]].itertuples(index=False):
        version = Version(tuple(Close(*close) for close in closes), int(seen), looks[batch][1])
        versions.setdefault(origin, []).append(version)
    return versions


def _rounded(closes: Closes) -> Closes:
    """Returns the closes to the second, which is all that a spreadsheet keeps of a time."""
    rounded: list[Close] = []
    for at, done in closes:
        share = float(f"{done:.{DIGITS}g}")
        if not rounded or share > rounded[-1].done:
            rounded.append(Close(at // _SECOND * _SECOND, share))
    return tuple(rounded)


def _microseconds(time: datetime | str | None) -> int:
    return pd.Timestamp(time).value // 1000 if time else 0
