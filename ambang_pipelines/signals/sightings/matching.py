"""Today's log against the statements on record. Each of those is matched at most once.

1. A call that says just what a recorded one said is that one. A term, such as a stop, that the
   settings read only then or only now is no difference, once the call has been entered.
2. Of the rest, one with the same time, symbol, source and horizon is that one, changed. So is one
   that differs only in its source, or only in its symbol.
3. A recorded call that is left over was removed, and one of today's is new.

Step 2 passes over a recorded call that is yet to be entered, was set aside, or was accepted as
changed or removed.
"""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from ambang_pipelines.market.stamps import Flags, Indices, to_stamps
from ambang_pipelines.signals.sightings.history import Packed, recorded_calls
from ambang_pipelines.signals.sightings.statements import (
    DIGITS,
    WHICH,
    numbered,
    said_fields,
    terms_of,
)
from ambang_pipelines.signals.sightings.timing import latest_entries
from ambang_pipelines.signals.tables import TERMS
from ambang_pipelines.store.records import Row
from ambang_pipelines.study import Study

NONE = -1


@dataclass(frozen=True, eq=False)
class Comparison:
    """`record` has the calls that stand on record, and `withdrawn` those that were taken back.

    `recorded` has the place in `record` of each of today's calls, or `NONE` for a new one.
    `changed` flags today's calls, and `unmatched` the recorded ones that the log does not repeat.
    In `record`, `other_terms` flags those that it repeats but for which terms are read.
    """

    record: pd.DataFrame
    withdrawn: pd.DataFrame
    recorded: Indices
    changed: Flags
    unmatched: Flags

    def successors(self, today: pd.DataFrame) -> pd.DataFrame:
        """Returns today's changed calls, on the index of the recorded ones that they were."""
        return today[self.changed].set_axis(self.record.index[self.recorded[self.changed]])


def compare(
    today: pd.DataFrame, rows: list[Row], reading: str, study: Study, packed: Packed
) -> Comparison:
    """Returns today's statements held against the `rows` of the record."""
    assert study.signals
    if study.signals.strategy:
        # Each version of a strategy has a record of its own.
        rows = [row for row in rows if row.get("reading") == reading]
    calls = _completed(recorded_calls(rows, reading, packed), today, said_fields(study))
    said, read_now = said_fields(study, today, calls), terms_of(today)
    today, calls = (_with_blank(frame, said) for frame in (today, calls))
    record, withdrawn = _standing(calls, said)

    entry = latest_entries(record["posted_at"].to_numpy() * 10**9, study)
    record["pending"] = to_stamps([datetime.now(UTC)])[0] < entry
    record["ahead"] = to_stamps(record["first_seen_at"]) < entry
    if study.signals.strategy:
        # Its backfilled calls are worked out anew in each run.
        record["set_aside"] = ~record["ahead"]

    recorded = _places(today, record, [*said, "copy"])
    unmatched = np.ones(len(record), bool)
    unmatched[recorded[recorded != NONE]] = False
    entered = ~(record["pending"] | record["set_aside"]).to_numpy()
    other_terms = _match_other_terms(today, record, recorded, unmatched & entered, said, read_now)
    record["other_terms"] = other_terms
    unmatched &= ~other_terms
    is_accepted = record["accepted"].to_numpy()
    changed = _match_changed(today, record, recorded, unmatched & entered & ~is_accepted, said)
    found = Comparison(record, withdrawn, recorded, changed, unmatched)
    _forgive_finished_lines(found, today)
    return found


def _with_blank(calls: pd.DataFrame, said: list[str]) -> pd.DataFrame:
    return calls.assign(**{name: np.nan for name in said if name not in calls})


def _completed(calls: pd.DataFrame, today: pd.DataFrame, said: list[str]) -> pd.DataFrame:
    """Returns the calls with `in_market` and `audited`. Format 3 lacks them, so the log says."""
    flags = ["in_market", "audited"]
    unknown = calls["in_market"].isna()
    if unknown.any():
        key = [name for name in said if name not in flags]
        now = calls.loc[unknown, key].merge(today.drop_duplicates(key), "left", key)
        calls.loc[unknown, flags] = now[flags].astype("boolean").fillna(True).to_numpy(bool)
    return calls.assign(**{name: calls[name].astype(bool) for name in flags})


def _standing(calls: pd.DataFrame, said: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns each call's first sighting since it was last withdrawn, and its earlier ones.

    Merged branches may both have seen a call.
    """
    key = [*said, "copy"]
    calls = calls.assign(withdrawn_at=calls["first_seen_at"].where(calls["withdrawn"]))
    if calls["withdrawn"].any():
        calls["withdrawn_at"] = calls.groupby(key, dropna=False)["withdrawn_at"].bfill()
    seen = calls[~calls["withdrawn"]].drop_duplicates([*key, "withdrawn_at"])
    stands = seen["withdrawn_at"].isna()
    return seen[stands].reset_index(drop=True), seen[~stands]


def _match_other_terms(
    today: pd.DataFrame,
    record: pd.DataFrame,
    recorded: Indices,
    wanted: Flags,
    said: list[str],
    read_now: list[str],
) -> Flags:
    """Fills in `recorded` for calls that were read with other terms, and flags them in `record`."""
    matched = np.zeros(len(record), bool)
    for read_then in set(record.loc[wanted, "terms"]) - {" ".join(read_now)}:
        unshared = set(TERMS) - (set(read_then.split()) & set(read_now))
        alike = [name for name in said if name not in unshared]
        among = wanted & (record["terms"] == read_then).to_numpy()
        ours, theirs = _pairs(today, record, recorded, among, alike)
        recorded[ours], matched[theirs] = theirs, True
    return matched


def _match_changed(
    today: pd.DataFrame, record: pd.DataFrame, recorded: Indices, wanted: Flags, said: list[str]
) -> Flags:
    """Fills in `recorded` for the calls that were changed, and returns which those are."""
    changed, left_over = np.zeros(len(today), bool), wanted.copy()
    all_but = [[name for name in said if name != field] for field in ("source", "symbol")]
    for alike in [WHICH, *all_but]:
        ours, theirs = _pairs(today, record, recorded, left_over, alike)
        changed[ours], recorded[ours], left_over[theirs] = True, theirs, False
    return changed


def _pairs(
    today: pd.DataFrame, record: pd.DataFrame, recorded: Indices, among: Flags, alike: list[str]
) -> tuple[Indices, Indices]:
    """Returns the places of today's unmatched calls that are `alike` with one `among`, and its."""
    ours, theirs = np.flatnonzero(recorded == NONE), np.flatnonzero(among)
    if not (len(ours) and len(theirs)):
        return ours[:0], theirs[:0]
    left, right = (numbered(rows, alike) for rows in (today.iloc[ours], record.iloc[theirs]))
    found = _places(left, right, [*alike, "copy"])
    return ours[found != NONE], theirs[found[found != NONE]]


def _forgive_finished_lines(found: Comparison, today: pd.DataFrame) -> None:
    """Accepts a call that was read while its last cell was being written, as 0.6 of 0.65."""
    if not found.changed.any():
        return
    record, successors = found.record, found.successors(today)
    for place in successors.index[record.loc[successors.index, "unfinished"]]:
        then, now = record.loc[place], successors.loc[place]
        goes_on = [
            now["source"].startswith(then["source"]),
            now["symbol"].startswith(then["symbol"]),
            *(
                _digits(now[name]).startswith(_digits(then[name]))
                for name in ("number", *terms_of(today))
            ),
        ]
        if all(goes_on) and all(now[name] == then[name] for name in ("direction", "in_market")):
            record.loc[place, ["accepted", "source"]] = True, now["source"]


def _digits(number: float) -> str:
    return "" if np.isnan(number) else f"{abs(number):.{DIGITS}g}".replace(".", "").strip("0")


def _places(rows: pd.DataFrame, among: pd.DataFrame, key: list[str]) -> Indices:
    placed = rows[key].merge(among[key].assign(place=np.arange(len(among))), "left", key)
    return placed["place"].fillna(NONE).to_numpy(np.intp, copy=True)
