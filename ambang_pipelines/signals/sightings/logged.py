"""Calls that `log_call` recorded count as seen when they were logged, as if a run had looked then.

1. `read_with_logged` lists those that were in the log, or had been, when a run read it. The bot
   may go on logging, and the rest wait for the next run.
2. Each is read from the record, under the settings of its own day, and never from the log. So
   editing either before the first run has no more use of hindsight than editing it later.
3. A logged close ends the calls that were on record by then, and is seen when it was made.
"""

import json
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ambang_pipelines.errors import CheckFailed, InputError
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.reading import cells_of
from ambang_pipelines.reading.sheet import as_text
from ambang_pipelines.signals.cleaning import ReadSignals, clean_signals
from ambang_pipelines.signals.closes import closes_of, microseconds
from ambang_pipelines.signals.closing import with_closes
from ambang_pipelines.signals.dedup import dedup
from ambang_pipelines.signals.logbook.settings import CHOOSING, LogSettings
from ambang_pipelines.signals.read import collapse, read_signals
from ambang_pipelines.signals.sightings import history
from ambang_pipelines.signals.sightings.closings import closes_on_record, logged_closes
from ambang_pipelines.signals.sightings.history import SEEN_AFTER
from ambang_pipelines.signals.sightings.log import Log
from ambang_pipelines.signals.sightings.matching import NONE
from ambang_pipelines.signals.sightings.statements import numbered, said_fields
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.signals.tables import CLOSED_AT, CLOSES, LOGGED_CALLS, SIZE
from ambang_pipelines.store.lost import refuse_lost
from ambang_pipelines.store.packing import pack
from ambang_pipelines.store.records import LOGGED_CALLS as KIND
from ambang_pipelines.store.records import RESTORE, Records, Row
from ambang_pipelines.study import Study
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.warnings import collecting_warnings, warn
from ambang_pipelines.wording import count


def read_with_logged(study: Study, records: Records) -> tuple[ReadSignals, pd.DataFrame]:
    """Returns the log's rows, and the `logged_calls` whose lines were written by then."""
    rows = records.read(KIND)
    # Each writer finishes the row before its own, so only the last can be unfinished.
    n_finished = max(records.head(KIND)["rows"], len(rows) - 1) if rows else 0
    logged = _as_table(rows[:n_finished])
    read = read_signals(study)
    times = read.raw["posted_at"]
    if not times.isin(logged["logged_at"]).all():
        later = records.read(KIND)
        is_read = _times(later).isin(times)
        if is_read[len(logged) :].any():
            logged = _as_table(later[: np.flatnonzero(is_read)[-1] + 1])
    return read, logged


def record_logged(log: Log, records: Records, rows: list[Row]) -> list[Row]:
    """Returns the `rows` of the record of sightings, once they have every logged call."""
    taken_in = history.listed(rows, history.TAKEN_IN, "at")
    times = pd.Series(microseconds(log.logged["logged_at"]), log.logged.index, dtype="int64")
    n_lost = int(np.isin(taken_in, times, invert=True).sum())
    if n_lost:
        refuse_lost([count(n_lost, "logged call")])
    is_new = ~times.isin(taken_in)
    if not is_new.any():
        return rows

    found = log.compared_with(rows)
    is_earlier = ~log.signals["posted_at"].isin(log.logged.loc[is_new, "logged_at"])
    is_earlier &= found.recorded != NONE
    groups = log.logged[is_new].groupby(["file", "settings"], sort=False)
    new = list(filter(None, (_as_logged(calls, log) for _, calls in groups)))
    rows = history.append_rows(records, rows, list(_sightings(new, log.statements[is_earlier])))

    origins = found.record["origin"].to_numpy()[found.recorded[is_earlier]]
    closes = _closes(new, _book(log)[is_earlier].assign(origin=origins), log, rows)
    # This goes last. Should it be cut short, the calls are taken in again, and each counts once.
    marks = [
        {"event": history.TAKEN_IN, "n": len(batch), "calls": pack(batch.to_frame("at"))}
        for _, batch in times[is_new].groupby(np.arange(is_new.sum()) // history.BATCH)
    ]
    return history.append_rows(records, rows, [*closes, *marks])


def _times(rows: list[Row]) -> pd.Series:
    texts = pd.Series([row["recorded_at"] for row in rows], dtype=object)
    return pd.to_datetime(texts, utc=True, format="ISO8601").dt.as_unit("us")


def _as_table(rows: list[Row]) -> pd.DataFrame:
    try:
        settings = {
            row["read_by"]: json.dumps(row["settings"]) for row in rows if "settings" in row
        }
        columns = {
            "logged_at": _times(rows),
            "file": [row["file"] for row in rows],
            "cells": [json.dumps(row["cells"], ensure_ascii=False) for row in rows],
            "settings": [settings[row["read_by"]] for row in rows],
        }
    except (KeyError, TypeError, ValueError):
        raise CheckFailed(f"records/{KIND}.jsonl has a row that can't be read.", RESTORE) from None
    return LOGGED_CALLS.typed(pd.DataFrame(columns))


def _as_logged(calls: pd.DataFrame, today: Log) -> Log | None:
    """Returns calls of one file and one set of settings as a log, or None if that has no rows."""
    then, study = LogSettings.model_validate_json(calls["settings"].iloc[0]), today.study
    assert then.signals
    audit = study.audit.model_copy(update={name: getattr(then.audit, name) for name in CHOOSING})
    study = study.model_copy(update={"signals": then.signals, "audit": audit})
    # A logged confidence carries its own scale, and these calls may lack some source.
    reading = then.signals.model_copy(update={"source_scales": {}})
    lines = [{n: as_text(cell) for n, cell in json.loads(text).items()} for text in calls["cells"]]
    file = calls["file"].iloc[0]
    try:
        with collecting_warnings(silent=True):
            cells = cells_of(pd.DataFrame(lines, dtype="str"), file, reading, "signals")
            if not len(cells):
                return None
            raw = clean_signals(cells, reading, audit_calendar(audit).zone, audit.calendar).raw
            if raw.empty:
                return None
            # A later call with the same key may replace one in the log, and never on record.
            raw["signal_id"] = raw["source_line"].astype("str")
            signals = collapse(raw, study)
            sources = sources_of(signals, reading.source)
    except InputError as error:
        warn(
            f"{count(len(calls), 'logged call')} can't be read under the settings that they were "
            f"logged with, so they count only from this run: {error.problem}"
        )
        return None
    return replace(today, raw=raw, signals=signals, sources=sources, study=study)


def _sightings(new: list[Log], earlier: pd.DataFrame) -> Iterator[Row]:
    """Yields the facts on the `new` calls. Their copies are numbered after the `earlier` ones."""
    for log in new:
        said = log.statements
        together = pd.concat([earlier[earlier["posted_at"].isin(said["posted_at"])], said])
        copies = numbered(together, said_fields(log.study, together))["copy"].to_numpy()
        said = said.assign(
            copy=copies[-len(said) :],
            **{SEEN_AFTER: np.array(microseconds(log.signals["posted_at"])) % 10**6},
        )
        facts: Row = log.reading_facts | {"logged": True, "gate": log.study.audit.gate}
        yield from history.stating(said, history.SEEN, **facts)
        earlier = pd.concat([earlier, log.statements])


def _book(log: Log) -> pd.DataFrame:
    """Returns what decides which calls a closing row ends. `CLOSED_AT` is what a row states."""
    names = ["signal_id", "posted_at", "symbol", "direction", "source_file", "source_line"]
    book = log.signals.filter([*names, CLOSES, SIZE])
    book = book.assign(source=log.sources["source"], in_market=log.statements["in_market"])
    return book.assign(**dedup(log.raw)[[CLOSED_AT]]) if CLOSED_AT in log.raw else book


def _closes(new: list[Log], earlier: pd.DataFrame, today: Log, rows: list[Row]) -> list[Row]:
    """Returns the facts on the closes that the `new` rows make, of each other and the `earlier`."""
    if not any(CLOSES in log.signals for log in new):
        return []
    calls = history.recorded_calls(rows, today.reading, {}).drop_duplicates("first_seen_at")
    origins = calls.set_index("first_seen_at")["origin"]
    logged = pd.concat(map(_book, new))
    logged["origin"] = origins[logged["posted_at"]].to_numpy()
    on_record = closes_on_record(rows)
    book = pd.concat([earlier, logged], ignore_index=True)
    if CLOSED_AT in book:
        # A close that no run has seen may have been filled in with hindsight.
        book[CLOSED_AT] = book[CLOSED_AT].where(book["origin"].isin(on_record))
    splits = today.prices.splits if today.prices else {}
    with collecting_warnings(silent=True):
        closed, _ = with_closes(book, book["in_market"], SignalSettings(source="source"), splits)
    made = {int(book["origin"].iloc[place]): closes for place, closes in closes_of(closed).items()}
    return list(logged_closes(made, set(microseconds(logged["posted_at"])), on_record))
