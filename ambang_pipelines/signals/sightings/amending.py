"""Accepting, on record, that the log was renamed, rotated or corrected.

It clears the revisions, and changes no forward figure: each call goes on counting as it was first
seen. Only a source that was renamed as a whole takes its record along to the new name.
"""

import pandas as pd

from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.signals.sightings import history
from ambang_pipelines.signals.sightings.log import Log
from ambang_pipelines.signals.sightings.matching import Comparison
from ambang_pipelines.signals.sightings.record import (
    amendments_table,
    bring_up_to_date,
    last_look,
)
from ambang_pipelines.signals.sightings.statements import said_fields
from ambang_pipelines.signals.sightings.timing import earliest_entries
from ambang_pipelines.store.records import Records


def accept_log(log: Log, records: Records, why: str) -> pd.DataFrame:
    """Returns the new row of `log_amendments`, or none if the log is as it was seen."""
    rows, found, closings = bring_up_to_date(log, records)
    renames = _renames(found, log.statements)
    if renames:
        found = log.compared_with([*rows, _as_if_renamed(found, renames)])

    record, successors = found.record, found.successors(log.statements)
    altered = record[found.unmatched & ~record["set_aside"] & ~record["accepted"]]
    accepted = pd.concat([altered, _withdrawn_late(found, log)])
    # A call whose close alone was edited stays the call that it was, and only that close is new.
    n_closes = int((~found.changed[closings.edited]).sum())
    if accepted.empty and not renames and not closings.edited:
        return amendments_table([])

    corrections = successors[successors.index.isin(altered.index)]
    origins = record.loc[corrections.index, "origin"].astype("str")
    corrections = corrections.assign(**{history.CORRECTS: origins})
    counts = {
        "n_changed": len(corrections) + n_closes,
        "n_removed": len(accepted) - len(corrections),
    }
    facts = log.facts
    amendment = history.marking(
        accepted, history.ACCEPTED, **facts, **counts, n_repriced=0, why=why, renames=renames
    )
    corrected = history.stating(corrections, history.CORRECTED, **facts)
    closes = closings.facts(closings.edited, **facts, unseen_at=last_look(rows, records, log.study))
    # Should this be cut short, the corrections without their amendment would accept nothing.
    added = history.append_rows(records, rows, [*corrected, amendment, *closes])[len(rows) :]
    return amendments_table(added)


def note_repricing(records: Records, n_calls: int, why: str) -> pd.DataFrame:
    """Returns the new row of `log_amendments`, which says that so many calls are priced anew."""
    rows, none = records.settle(history.SIGHTING_RECORDS), pd.DataFrame({"call_id": []})
    counts = {"n_changed": 0, "n_removed": 0, "n_repriced": n_calls}
    amendment = history.marking(none, history.ACCEPTED, **counts, why=why, renames={})
    return amendments_table(history.append_rows(records, rows, [amendment])[len(rows) :])


def _renames(found: Comparison, today: pd.DataFrame) -> dict[str, str]:
    """Returns the new name of each source whose calls in the log all go by that one name now.

    The name may have calls of its own only from afterwards. Otherwise sources could be split or
    joined with hindsight.
    """
    record = found.record[~found.record["set_aside"]]
    names = pd.DataFrame({"old": found.record["source"].array[found.recorded]})
    names = names.assign(new=today["source"].array).drop_duplicates()
    whole = names[~names.duplicated("old", keep=False) & (names["old"] != names["new"])]
    # A backdated call is no part of any forward record.
    first = record[~record["backdated"]].groupby("source")["posted_at"].min()
    last = record.groupby("source")["posted_at"].max()
    return {
        old: new
        for old, new in whole.drop_duplicates("new", keep=False).itertuples(index=False)
        if new and (new not in first or first[new] > last[old])
    }


def _as_if_renamed(found: Comparison, renames: dict[str, str]) -> dict[str, object]:
    return history.marking(found.record[:0], history.ACCEPTED, renames=renames, hash=None)


def _withdrawn_late(found: Comparison, log: Log) -> pd.DataFrame:
    """Returns the calls that were taken back when they may have been entered, and are not back."""
    calls, key = found.withdrawn, [*said_fields(log.study, found.record), "copy"]
    is_back = pd.MultiIndex.from_frame(calls[key]).isin(pd.MultiIndex.from_frame(found.record[key]))
    since = calls["posted_at"].to_numpy() * 10**9
    entry = earliest_entries(since.clip(to_stamps(calls["first_seen_at"])), log.study)
    return calls[(to_stamps(calls["withdrawn_at"]) >= entry) & ~is_back & ~calls["accepted"]]
