"""A run's part in the record of sightings: appending what it learns, and the record's tables."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.signals import tables
from ambang_pipelines.signals.closes import Closes, close_columns, microseconds
from ambang_pipelines.signals.dedup import places
from ambang_pipelines.signals.sightings import history
from ambang_pipelines.signals.sightings.closings import Closings, compare_closes
from ambang_pipelines.signals.sightings.history import SIGHTING_RECORDS, event_of
from ambang_pipelines.signals.sightings.log import Log, LogState, was_only_appended_to, were_there
from ambang_pipelines.signals.sightings.logged import record_logged
from ambang_pipelines.signals.sightings.matching import NONE, Comparison
from ambang_pipelines.signals.sightings.statements import as_at_entry, said_fields
from ambang_pipelines.signals.sightings.timing import (
    a_session_later,
    earliest_entries,
    latest_entries,
)
from ambang_pipelines.store.lost import refuse_lost, remembered_rows
from ambang_pipelines.store.manifest import PUBLISHED, Manifest, load_manifest
from ambang_pipelines.store.published import last_run_at
from ambang_pipelines.store.records import Records, Row
from ambang_pipelines.store.table import Table
from ambang_pipelines.study import Study
from ambang_pipelines.study.horizons import OWN
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count

_OF_TRADES = (*tables.EXIT_LEVELS, tables.LIMIT, tables.CLOSED_AT)


def record_sightings(log: Log, records: Records) -> list[pd.DataFrame]:
    """Returns `sightings`, `former_calls`, `timely_calls` and `log_amendments`.

    What is new goes on record first.
    """
    rows, found, closings = bring_up_to_date(log, records)
    if OWN in log.study.horizons:
        found = _with_closes_changed(found, closings, log)
        warn(*_backdating_warnings(closings, log))
    elif _is_meant_as_trades(log):
        warn(
            "The log has stops, take-profits, limits or closes, and no horizon uses them. To hold "
            'each call as its author said, add "own" to horizons under [audit].'
        )
    seen = found.record.iloc[found.recorded].set_axis(log.signals.index)
    sightings = seen.assign(
        signal_id=log.signals["signal_id"],
        changed=found.changed | (seen["event"] == history.CORRECTED),
    )
    calls = _with_fates(found, log)
    former, timely = calls[found.unmatched], _timely(calls, found.withdrawn, log.study)
    former, timely = (_with_confidences(its, log.study) for its in (former, timely))
    return [
        tables.SIGHTINGS.typed(sightings[list(tables.SIGHTINGS.columns)]),
        _as_table(former, tables.FORMER_CALLS, closings, on_trust=True),
        _as_table(timely, tables.TIMELY_CALLS, closings, on_trust=False),
        amendments_table(rows),
    ]


def bring_up_to_date(log: Log, records: Records) -> tuple[list[Row], Comparison, Closings]:
    """Appends what is new, and returns the record's rows and the log held against them."""
    rows = records.settle(SIGHTING_RECORDS)
    _require_nothing_lost(rows, log.study)
    unseen_at = last_look(rows, records, log.study)
    rows = record_logged(log, records, rows)
    earlier_files = _files_before_rereading(log, rows)
    # On an empty record every call is new, and there is nothing to compare.
    found = log.compared_with(rows) if rows else None
    if found and earlier_files is not None:
        facts = list(_setting_aside(log, found))
        if facts:
            rows = history.append_rows(records, rows, facts)
            found = log.compared_with(rows)
    facts = list(_news(log, found, unseen_at, earlier_files))
    if facts:
        rows = history.append_rows(records, rows, facts)
    if facts or found is None:
        found = log.compared_with(rows)
    closings = compare_closes(log.signals, found, rows)
    if closings.grown:
        facts = list(_new_closes(log, closings, unseen_at, earlier_files))
        rows = history.append_rows(records, rows, facts)
        closings = compare_closes(log.signals, found, rows)
    return rows, found, closings


def amendments_table(rows: list[Row]) -> pd.DataFrame:
    """Returns the `log_amendments` table of these rows of the record."""
    accepted = [row for row in rows if event_of(row) == history.ACCEPTED]
    if not accepted:
        return tables.LOG_AMENDMENTS.empty()
    return tables.LOG_AMENDMENTS.of_rows(
        row | {"recorded_at": pd.Timestamp(row["recorded_at"]), "renamed": _renamed(row)}
        for row in accepted
    )


def _renamed(row: Row) -> str | None:
    return ", ".join(f"{old or '(none)'} to {new}" for old, new in row["renames"].items()) or None


def _require_nothing_lost(rows: list[Row], study: Study) -> None:
    """Stops if build/ remembers a sighting later than any that records/ holds."""
    latest = remembered_rows(study.build, tables.SIGHTINGS)["first_seen_at"].max()
    if pd.notna(latest) and not any(pd.Timestamp(row["recorded_at"]) >= latest for row in rows):
        refuse_lost([f"the calls that a run saw on {latest:%Y-%m-%d}"])


def _files_before_rereading(log: Log, rows: list[Row]) -> LogState | None:
    """Returns the log's last recorded state if the settings have changed, and not the log."""
    runs = [row for row in rows if "reading" in row and not row.get("logged")]
    if not runs or not (log.study.signals and log.study.signals.path):
        return None
    if "log" not in runs[-1]:
        # Format 3 kept no state of the files, and set a call aside on any change of settings.
        return {}
    if runs[-1]["reading"] == log.reading:
        return None
    return runs[-1]["log"] if was_only_appended_to(runs[-1]["log"], log.study) else None


def _setting_aside(log: Log, found: Comparison) -> Iterator[Row]:
    """Yields the facts on the calls that were seen late, and that new settings no longer read.

    One that could still be entered, at the first price after it was seen, is withdrawn.
    """
    record = found.record
    excusable = ~record["ahead"] & ~record["set_aside"] & (record["reading"] != log.reading)
    lost = record[(found.unmatched | record["other_terms"]) & excusable]
    entry = earliest_entries(to_stamps(lost["first_seen_at"]), log.study)
    unentered = _seen_in_time(lost, log.study) & (to_stamps([datetime.now(UTC)])[0] < entry)
    if len(lost):
        facts = log.facts
        yield history.marking(lost, history.SET_ASIDE, **facts)
        yield from history.stating(lost[unentered].assign(withdrawn=True), history.SEEN, **facts)


def _news(
    log: Log, found: Comparison | None, unseen_at: str | None, earlier_files: LogState | None
) -> Iterator[Row]:
    """Yields the facts on new calls, and on those that were taken back before their entry."""
    is_new, withdrawn = np.ones(len(log.signals), bool), log.statements[:0]
    if found:
        is_new = found.recorded == NONE
        withdrawn = found.record[found.unmatched & found.record["pending"]].assign(withdrawn=True)
    if not is_new.any() and withdrawn.empty:
        return
    calls = as_at_entry(log.statements, log.signals, log.raw, log.study)[is_new]
    facts: Row = log.facts | {"gate": log.study.audit.gate}
    if earlier_files:
        is_reread = were_there(log.signals[is_new], earlier_files, log.files)
        yield from history.stating(calls[is_reread], history.REREAD, **facts)
        calls = calls[~is_reread]
    seen = pd.concat([calls, withdrawn])
    yield from history.stating(seen, history.SEEN, log.packed, **facts, unseen_at=unseen_at)


def _new_closes(
    log: Log, closings: Closings, unseen_at: str | None, earlier_files: LogState | None
) -> Iterator[Row]:
    """Yields the facts on new closes. One that only new settings read was not missed before."""
    reread = set()
    if earlier_files is not None:
        # Format 3 kept no state of the files, and no closes.
        is_old = were_there(log.signals, earlier_files, log.files) | (not earlier_files)
        new_times = set(microseconds(log.signals.loc[~is_old, "posted_at"].dt.floor("s")))
        reread = {
            place
            for place in closings.grown
            if is_old.iloc[place] and new_times.isdisjoint(at for at, _ in closings.today[place])
        }
    yield from closings.facts(sorted(reread), **log.facts, unseen_at=None)
    seen = [place for place in closings.grown if place not in reread]
    yield from closings.facts(seen, **log.facts, unseen_at=unseen_at)


def _with_closes_changed(found: Comparison, closings: Closings, log: Log) -> Comparison:
    """Returns the comparison, with each call whose close was edited as a changed one.

    So is a call that counts on the user's word, where that does not cover its close. It is then
    priced from the record, and is no revision.
    """
    record, changed, unmatched = found.record.copy(), found.changed.copy(), found.unmatched.copy()
    if log.study.signals and log.study.signals.logged_live:
        is_exempt = changed | record["ahead"].to_numpy()[found.recorded]
        untrusted = [place for place in closings.not_as_trusted() if not is_exempt[place]]
        record.loc[found.recorded[untrusted], "accepted"] = True
        changed[untrusted] = True
    record.loc[found.recorded[closings.edited], "accepted"] = False
    changed[closings.edited] = True
    unmatched[found.recorded[changed]] = True
    return replace(found, record=record, changed=changed, unmatched=unmatched)


def _backdating_warnings(closings: Closings, log: Log) -> list[str]:
    """Returns a warning of the closes that a run missed, and that came over a session late."""
    missed = []
    for place, origin in closings.origins.items():
        known: Closes = ()
        for closes, seen_at, unseen_at in closings.versions.get(origin, []):
            new = [close.at for close in closes if close not in known]
            missed += [(place, at * 1000, seen_at * 1000) for at in new if at < unseen_at]
            known = closes
    if not missed:
        return []
    calls, closed, seen = np.array(missed, np.int64).T
    exits = latest_entries(closed, log.study)
    late = np.unique(calls[seen > a_session_later(exits, audit_calendar(log.study.audit))])
    if not len(late):
        return []
    return [
        f"The close of {count(len(late), 'call')} is dated before a run that did not see it: "
        f"{places(log.signals.iloc[late])}. A forward call leaves at the first price after its "
        "close was seen, so log each close when you make it."
    ]


def last_look(rows: list[Row], records: Records, study: Study) -> str | None:
    """Returns when a run last read the log. One that found nothing new shows only in build/.

    A run that published counts from its start, as the bot may write between its reading and its
    recording. Of any other, only the time of its rows is known.
    """
    if not rows:
        return None
    last_run = last_run_at(study.build)
    published = (load_manifest(study.build / PUBLISHED) or Manifest()).parts_of("sightings")
    versions = [part.records.get(SIGHTING_RECORDS) for part in published]
    if last_run and records.version([SIGHTING_RECORDS]) in versions:
        return pd.Timestamp(last_run).isoformat()
    looks = [pd.Timestamp(row["recorded_at"]) for row in rows]
    if last_run:
        looks.append(pd.Timestamp(last_run))
    return max(looks).isoformat()


def _with_fates(found: Comparison, log: Log) -> pd.DataFrame:
    """Returns the calls that stand on record, each with its `fate` and today's `signal_id`."""
    record = found.record.assign(
        signal_id=pd.Series(log.signals["signal_id"].array, found.recorded),
        settings_changed=found.record["reading"] != log.reading,
    )
    fates = {
        tables.KEPT: ~found.unmatched,
        tables.CHANGED: record["signal_id"].notna(),
        tables.SET_ASIDE: record["set_aside"],
    }
    return record.assign(fate=np.select(list(fates.values()), list(fates), tables.REMOVED))


def _timely(calls: pd.DataFrame, withdrawn: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Returns the sightings that may make a call forward, and numbers each distinct `statement`."""
    both = calls[_seen_in_time(calls, study)]
    if len(withdrawn):
        gone = withdrawn[_seen_in_time(withdrawn, study)]
        both = pd.concat([gone.assign(fate=tables.WITHDRAWN, settings_changed=False), both])
    key = [*said_fields(study, both), "copy"]
    return both.assign(statement=both.groupby(key, dropna=False).ngroup())


def _seen_in_time(calls: pd.DataFrame, study: Study) -> pd.Series:
    """Returns which calls were seen within a session of their entry, by any way of entering.

    A row that was only read anew has to be ahead of its entry, as its first reading counts already.
    """
    entry = latest_entries(calls["posted_at"].to_numpy() * 10**9, study)
    seen_at = to_stamps(calls["first_seen_at"])
    within = seen_at <= a_session_later(entry, audit_calendar(study.audit))
    is_reread = calls["event"] == history.REREAD
    return (within & (calls["event"] == history.SEEN)) | (is_reread & (seen_at < entry))


def _with_confidences(calls: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Returns the recorded calls, with a stated confidence filled in from their `number`."""
    assert study.signals
    if calls.empty or study.signals.counts_units:
        return calls
    stated = calls["number"].where(calls["number"].between(0, 1))
    return calls.assign(confidence=calls["confidence"].fillna(stated))


def _as_table(
    calls: pd.DataFrame, table: Table, closings: Closings, *, on_trust: bool
) -> pd.DataFrame:
    """Returns these recorded calls, with their closes as a follower could have made them."""
    if calls.empty:
        return table.empty()
    calls = calls.reset_index(drop=True)
    closes = closings.as_followed(calls["origin"], on_trust=on_trust)
    texts = ("symbol", "source", "horizon", "direction")
    calls = calls.assign(
        **{name: calls[name].mask(calls[name] == "") for name in texts},
        posted_at=pd.to_datetime(calls["posted_at"], unit="s", utc=True),
        **{name: np.nan for name in tables.TERMS if name not in calls},
        **close_columns(closes, calls.index),
        is_correction=calls["event"] == history.CORRECTED,
    )
    return table.typed(calls[list(table.columns)])


def _is_meant_as_trades(log: Log) -> bool:
    """Returns whether calls have exits, and were logged one by one or are ended by `sells`."""
    assert log.study.signals
    has_exits = bool(log.signals.filter(_OF_TRADES).count().any())
    return has_exits and (len(log.logged) > 0 or log.study.signals.sells != "short")
