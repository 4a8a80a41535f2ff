"""The record of sightings: a row for each run that saw a new call, or for each batch of many."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd

from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.stamps import Stamps, to_stamps
from ambang_pipelines.market.t0 import calendar_t0
from ambang_pipelines.signals.sightings.matching import NONE, Matches, match, numbered, standing
from ambang_pipelines.signals.sightings.statements import WHICH, pack, statements_of, unpack
from ambang_pipelines.signals.tables import (
    CHANGED,
    FORMER_CALLS,
    REMOVED,
    SET_ASIDE,
    SIGHTINGS,
)
from ambang_pipelines.store.files import digest
from ambang_pipelines.store.records import Records, Row
from ambang_pipelines.study import Study

SIGHTING_RECORDS = "sightings"
BATCH = 200_000
# These change nothing that a row says.
_NOT_READING = {"path", "trained_until", "other_markets", "encoding", "logged_live"}


def record_sightings(
    signals: pd.DataFrame, sources: pd.DataFrame, records: Records, study: Study
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables `sightings` and `former_calls`, once what is new is on record."""
    assert study.signals
    # A factor's or a target's side is worked out from the bars and the other calls.
    said = [*WHICH, "number", *([] if study.signals.needs_bars else ["direction"])]
    today, reading = numbered(statements_of(signals, sources), said), _reading(study, signals)
    is_strategy = bool(study.signals.strategy)

    def compare(rows: list[Row]) -> tuple[pd.DataFrame, Matches]:
        # Each version of a strategy has a record of its own.
        own = [row for row in rows if row.get("reading") == reading or not is_strategy]
        record = standing(_on_record(own), said)
        t0, now = _t0(record, study), to_stamps([datetime.now(UTC)])[0]
        # A strategy's backfilled calls are worked out anew in each run.
        reread = (record["reading"] != reading) | is_strategy
        record["pending"] = now < t0
        record["set_aside"] = reread & (to_stamps(record["first_seen_at"]) >= t0)
        excused = (record["pending"] | record["set_aside"]).to_numpy()
        return record, match(today, record, said, excused)

    record, matches = compare(rows := records.settle(SIGHTING_RECORDS))
    withdrawn = record[matches.unmatched & record["pending"]].assign(withdrawn=True)
    if len(news := pd.concat([today[matches.recorded == NONE], withdrawn])):
        common = {"after": rows[-1]["hash"] if rows else None, "reading": reading}
        batches = (news[at : at + BATCH] for at in range(0, len(news), BATCH))
        facts = [common | {"n": len(each), "calls": pack(each)} for each in batches]
        rows += records.append(SIGHTING_RECORDS, facts, key=["after", "calls"]).added
        record, matches = compare(rows)

    seen = record.iloc[matches.recorded][["first_seen_at", "at_start"]].set_axis(signals.index)
    sightings = seen.assign(signal_id=signals["signal_id"], changed=matches.changed)
    return SIGHTINGS.typed(sightings), _former(record, matches, signals, reading)


def _reading(study: Study, signals: pd.DataFrame) -> str:
    """A hash of all that decides what the rows of a log say."""
    assert study.signals
    settings = study.signals.model_dump(mode="json", exclude_defaults=True, exclude=_NOT_READING)
    version = list(signals["version"].unique()) if study.signals.strategy else None
    return digest([settings, study.audit.calendar, version])[:16]


def _on_record(rows: list[Row]) -> pd.DataFrame:
    calls = unpack([row.get("calls", "") for row in rows])
    batches = pd.DataFrame(rows, columns=["recorded_at", "after", "reading"])
    told = {
        "first_seen_at": pd.to_datetime(batches["recorded_at"], utc=True, format="ISO8601"),
        "at_start": batches["after"].isna(),
        "reading": batches["reading"].astype("category"),
    }
    return calls.join(pd.DataFrame(told), on="batch")


def _t0(record: pd.DataFrame, study: Study) -> Stamps:
    """The earliest that each call can be entered. One outside the calendar counts from its time."""
    assert study.bars
    calendar, t0 = audit_calendar(study.audit), record["posted_at"].to_numpy() * 10**9
    inside = (t0 >= calendar.opens[0]) & (t0 < calendar.opens[-1])
    t0[inside] = calendar_t0(t0[inside], calendar, study.bars.resolution)[0]
    return t0


def _former(
    record: pd.DataFrame, matches: Matches, signals: pd.DataFrame, reading: str
) -> pd.DataFrame:
    successors = pd.Series(
        signals["signal_id"].array[matches.changed], matches.recorded[matches.changed]
    )
    former = record[matches.unmatched].assign(signal_id=successors)
    fates = {CHANGED: former["signal_id"].notna(), SET_ASIDE: former["set_aside"]}
    texts = {name: former[name].mask(former[name] == "") for name in (*WHICH[1:], "direction")}
    former = former.assign(
        **texts,
        fate=np.select(list(fates.values()), list(fates), REMOVED),
        posted_at=pd.to_datetime(former["posted_at"], unit="s", utc=True),
        confidence=former["confidence"].fillna(
            former["number"].where(former["number"].between(0, 1))
        ),
        settings_changed=former["reading"] != reading,
    )
    return FORMER_CALLS.typed(former[list(FORMER_CALLS.columns)])
