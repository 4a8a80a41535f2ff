"""The record of sightings: its rows, and the calls that they add up to.

Each row holds a batch of statements, and its `event` says why:

- `seen`: they were new to a run, or it saw that they had been withdrawn before their entry.
  In a `logged` row they came from `log_call`, and each was seen when it was made.
- `reread`: they were in the log before, and new settings read them so.
- `corrected`: an amendment accepted them in place of what was first seen.

Three events mark calls of earlier rows, by their ids:

- `set_aside`: the log was only appended to, and new settings no longer read those calls.
- `accepted`: the user accepted that they were changed or removed, and any renamed sources.
- `closed`: the log gave them these closes.

`taken_in` lists the times of the logged calls that the rows above it account for.

A row's `terms` name those of a trade, such as its stop, that the settings read at the time.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.signals.sightings.statements import WHICH
from ambang_pipelines.signals.tables import TERMS
from ambang_pipelines.store.files import digest
from ambang_pipelines.store.packing import pack, unpack
from ambang_pipelines.store.records import Records, Row

SIGHTING_RECORDS = "sightings"
SEEN, REREAD, CORRECTED = STATED = ("seen", "reread", "corrected")
SET_ASIDE, ACCEPTED, CLOSED = "set_aside", "accepted", "closed"
TAKEN_IN = "taken_in"
BATCH = 200_000
# Batches that this run has packed, by their text. They need no unpacking.
Packed = dict[str, pd.DataFrame]

_TYPES: dict[str, Any] = {
    **dict.fromkeys(["symbol", "source", "horizon", "direction"], "str"),
    **dict.fromkeys(["number", "confidence"], float),
    **dict.fromkeys(["posted_at", "copy"], "int64"),
    "withdrawn": bool,
    # Format 3 has none of these.
    **dict.fromkeys(["in_market", "audited", "unfinished"], "boolean"),
}
# The `origin` of the call that a correction replaces. It is text, as a blank would make it a float.
CORRECTS = "corrects"
# The microseconds between a logged call's `posted_at`, which is a whole second, and its sighting.
SEEN_AFTER = "seen_after"
# A call's id is its batch's hash, followed by this many bits for its place there.
_PLACE_BITS = 20


def event_of(row: Row) -> str:
    return row.get("event", SEEN)


def stating(
    calls: pd.DataFrame, event: str, packed: Packed | None = None, **facts: Any
) -> Iterator[Row]:
    """Yields the facts that put these statements on record, and keeps each batch in `packed`.

    A time is seconds since the last.
    """
    names = [*_TYPES, *(name for name in (*TERMS, CORRECTS, SEEN_AFTER) if name in calls)]
    for start in range(0, len(calls), BATCH):
        batch = calls[start : start + BATCH].sort_values(WHICH).reindex(columns=names)
        batch["posted_at"] = np.diff(batch["posted_at"], prepend=0)
        text = pack(batch)
        if packed is not None:
            packed[text] = batch
        yield {"event": event, **facts, "n": len(batch), "calls": text}


def marking(calls: pd.DataFrame, event: str, **facts: Any) -> Row:
    """Returns the fact that marks these recorded calls."""
    return {"event": event, **facts, "n": len(calls), "calls": pack(calls[["call_id"]])}


def append_rows(records: Records, rows: list[Row], facts: Sequence[Row]) -> list[Row]:
    """Appends the facts to the record, whose `rows` were read before, and returns all its rows."""
    after = rows[-1]["hash"] if rows else None
    placed = [{"after": after} | fact for fact in facts]
    return rows + records.append(SIGHTING_RECORDS, placed, key=["after", "event", "calls"]).added


def recorded_calls(rows: list[Row], reading: str, packed: Packed) -> pd.DataFrame:
    """Returns every statement on record in the order seen, under its source's latest name.

    `backdated` says that a run looked after the call's time, and did not see it. `set_aside` holds
    only under the `reading` at which it was marked. `origin` is the id of the call as it was before
    any correction, under which its closes are kept.
    """
    places = [place for place, row in enumerate(rows) if event_of(row) in STATED]
    terms = {name for row in rows for name in row.get("terms", ())}
    types = _TYPES | {name: float for name in TERMS if name in terms}
    if any(event_of(row) == CORRECTED for row in rows):
        types[CORRECTS] = "str"
    if any(row.get("logged") for row in rows):
        types[SEEN_AFTER] = float
    calls = _unpacked([rows[place].get("calls", "") for place in places], types, packed)
    by_batch = calls.groupby("batch")
    calls["posted_at"] = by_batch["posted_at"].cumsum()
    calls = calls.join(_batches(rows, places), on="batch")
    calls["call_id"] += by_batch.cumcount()
    calls["origin"] = calls["call_id"]
    if SEEN_AFTER in calls:
        after = calls.pop(SEEN_AFTER)
        logged_at = calls["posted_at"] * 10**6 + after.fillna(0).astype("int64")
        logged_at = pd.to_datetime(logged_at, unit="us", utc=True)
        calls["first_seen_at"] = logged_at.where(after.notna(), calls["first_seen_at"])
    if CORRECTS in calls:
        corrects = calls.pop(CORRECTS).dropna()
        calls.loc[corrects.index, "origin"] = np.array([*map(int, corrects)], np.int64)

    for place, row in enumerate(rows):
        if row.get("renames"):
            earlier = calls["row"] < place
            calls.loc[earlier, "source"] = calls.loc[earlier, "source"].replace(row["renames"])
    under_this_reading = [row for row in rows if row.get("reading") == reading]
    calls = calls.assign(
        backdated=pd.to_datetime(calls["posted_at"], unit="s", utc=True) < calls["unseen_at"],
        unfinished=calls["unfinished"].fillna(False).astype(bool),
        set_aside=calls["call_id"].isin(listed(under_this_reading, SET_ASIDE)),
        accepted=calls["call_id"].isin(listed(rows, ACCEPTED)),
    )
    return calls.sort_values("first_seen_at", kind="stable", ignore_index=True)


def _unpacked(texts: list[str], types: Mapping[str, Any], packed: Packed) -> pd.DataFrame:
    """Returns the statements in these texts. A first run still has them all as frames."""
    if not texts or not all(text in packed for text in texts):
        return unpack(texts, types, SIGHTING_RECORDS)
    batches = [
        packed[text].reindex(columns=list(types)).astype(types).assign(batch=place)
        for place, text in enumerate(texts)
    ]
    return pd.concat(batches, ignore_index=True)


def _batches(rows: list[Row], places: list[int]) -> pd.DataFrame:
    """Returns what is known of all the statements of each of these rows."""
    batches = [rows[place] for place in places]

    def times(values: list[str | None]) -> pd.Series:
        return pd.to_datetime(pd.Series(values, dtype=object), utc=True, format="ISO8601")

    by_hash = {row["hash"]: row for row in rows}
    hashes = [int(digest([row.get("after"), row["calls"]])[:10], 16) for row in batches]
    return pd.DataFrame(
        {
            "row": np.array(places, np.int64),
            "call_id": np.array(hashes, np.int64) << _PLACE_BITS,
            "event": pd.Categorical(map(event_of, batches), STATED),
            "reading": pd.Categorical([row.get("reading") for row in batches]),
            "terms": pd.Categorical([" ".join(row.get("terms", ())) for row in batches]),
            "gate": np.array([row.get("gate") for row in batches], float),
            "at_start": np.array([_is_first_look(row) for row in batches], bool),
            "first_seen_at": times([row["recorded_at"] for row in batches]),
            # A call's time is kept to the second, so one of the look's own second may be after it.
            "unseen_at": times([_unseen_at(row, by_hash) for row in batches]).dt.floor("s"),
        }
    )


def _is_first_look(row: Row) -> bool:
    """Returns whether the row is of the first run. That may have taken in logged calls before."""
    if row.get("logged"):
        return False
    return row.get("after") is None or ("unseen_at" in row and row["unseen_at"] is None)


def _unseen_at(row: Row, by_hash: Mapping[Any, Row]) -> str | None:
    """Returns when a run last looked without seeing this row's calls."""
    if "event" in row:
        return row.get("unseen_at")
    # A row of format 3 doesn't say, so the row before it has to.
    before = by_hash.get(row.get("after"))
    return before["recorded_at"] if before and before["reading"] == row["reading"] else None


def listed(rows: list[Row], event: str, column: str = "call_id") -> list[int]:
    """Returns the ids, or other whole numbers, that the rows of this event hold."""
    texts = [row["calls"] for row in rows if event_of(row) == event]
    return unpack(texts, {column: "int64"}, SIGHTING_RECORDS)[column].tolist() if texts else []
