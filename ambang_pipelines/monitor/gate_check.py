"""The gate as of now: from today's files, rules and records, never from the `gate` table.

1. A curve in a file is read afresh. The gated signals' comes from the published run, and so do
   the closes of a benchmark among the bars.
2. Ledger rows that are due are counted. With no [signals] they are appended too, so that a look
   at the gate puts the rules on record as a run would. Otherwise only a run may append them,
   behind the golden cases.
3. With [signals], the gate also needs that run to have passed. For the gated signals, it must be
   the run of today's log and of today's record of sightings.
4. New marks go on record as seen, so that what this shows can't then be edited away.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.market.holidays.finding import study_with_holidays
from ambang_pipelines.market.holidays.tables import HOLIDAYS
from ambang_pipelines.monitor.amendments import AMENDMENT_RECORDS, is_removal
from ambang_pipelines.monitor.gated import GatedRecord
from ambang_pipelines.monitor.history import GATED_COLUMNS
from ambang_pipelines.monitor.ledger import Row
from ambang_pipelines.monitor.loading import load_curve
from ambang_pipelines.monitor.lost import require_nothing_lost
from ambang_pipelines.monitor.recording import (
    DRAFT,
    append_rows,
    find_standings,
    looks_due,
    read_ledgers,
    record_looks,
    rows_due,
    with_ledgers,
)
from ambang_pipelines.monitor.rows import amendments_table, gate_table, readings_table
from ambang_pipelines.monitor.standing import Standing
from ambang_pipelines.monitor.tables import (
    ALL_CALL_MARKS,
    BENCHMARK_CLOSES,
    CURVES,
    GATED_RECORD,
    UNEXITED_CALLS,
)
from ambang_pipelines.signals.sightings.record import SIGHTING_RECORDS
from ambang_pipelines.store.lock import study_lock
from ambang_pipelines.store.manifest import PUBLISHED
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.store.published import FAILURE, open_published, why_out_of_date
from ambang_pipelines.store.records import Records
from ambang_pipelines.study import Study
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines.warnings import collecting_warnings


@dataclass(frozen=True, eq=False)
class GateCheck:
    """Rows of `gate`, `current_readings` and `amendments`."""

    gate: pd.DataFrame
    readings: pd.DataFrame
    amendments: pd.DataFrame

    @property
    def passed(self) -> bool:
        return bool(self.gate["passed"].all())


def check_gate(study: Study, name: str | None, now: datetime) -> GateCheck:
    """Returns the gate of the strategy `name`, or of every one."""
    monitors = monitors_named(study, name)
    standings = standings_now(study, monitors, now)
    # A strategy that was dropped bears on every survivor's record.
    amendments = [
        amendment
        for amendment in Records(study.records).read(AMENDMENT_RECORDS)
        if name in (None, amendment["strategy"]) or is_removal(amendment)
    ]
    return GateCheck(
        gate_table(standings, now), readings_table(standings, now), amendments_table(amendments)
    )


def monitors_named(study: Study, name: str | None) -> Sequence[MonitorSettings]:
    if not study.monitor:
        raise InputError(
            "ambang.toml has no [[monitor]], so there is no strategy to judge.",
            "Add one with a name, the path of its curve, and since: its first live date.",
        )
    named = [monitor for monitor in study.monitor if name in (None, monitor.name)]
    if named:
        return named
    names = [monitor.name for monitor in study.monitor]
    raise InputError(f'ambang.toml has no monitor named "{name}".', suggest(str(name), names))


def standings_now(
    study: Study, monitors: Sequence[MonitorSettings], now: datetime, *, count_due: bool = True
) -> list[Standing]:
    """Returns where the `monitors` stand. With `count_due`, rows that must wait count too."""
    records = Records(study.records)
    require_nothing_lost(study, records)
    published = (study.build / PUBLISHED).exists() and study.bars
    tables = open_published(study.folder) if published else None
    if tables:
        study = study_with_holidays(study, tables.read(HOLIDAYS))
    unverified = _unverified(study, tables) if study.signals else {}
    closes, curves = tables.read(BENCHMARK_CLOSES) if tables else None, []
    gated = _published_record(tables)
    # Every one, as a run would: any of them may be a twin, or have rows due.
    for monitor in study.monitor:
        with _reading(monitor, monitors):
            marks = None if monitor.path else _published_marks(tables if gated else None, monitor)
            curves.append(load_curve(study, monitor, now, marks, closes, gated))

    def rows_lacking() -> Iterator[Row]:
        for curve in curves:
            if curve.monitor.path or curve.monitor.name not in unverified:
                with _reading(curve.monitor, monitors):
                    yield from rows_due(study, [curve], records, now)

    due = [*rows_lacking()]
    if due and not study.signals:
        # A run may have appended some of them while this waited for the lock.
        with study_lock(study.folder):
            due = append_rows(study, curves, records, [*rows_lacking()])
    standings = find_standings(study, curves, records, due if count_due else [], unverified)
    if looks_due(standings, now):
        with study_lock(study.folder):
            record_looks(with_ledgers(standings, read_ledgers(records)), records, now)
    return [standing for standing in standings if standing.curve.monitor in monitors]


@contextmanager
def _reading(monitor: MonitorSettings, asked: Sequence[MonitorSettings]) -> Iterator[None]:
    """A fault in a strategy that was not asked for can wait. A run warned of the gated signals."""
    with (
        suppress(*([] if monitor in asked else [InputError])),
        collecting_warnings(silent=not (monitor.path and monitor in asked)),
    ):
        yield


def _unverified(study: Study, tables: Tables | None) -> dict[str, str]:
    """Returns why no passing run vouches for a strategy, for each that has such a reason."""
    names = [monitor.name for monitor in study.monitor]
    if tables is None:
        return dict.fromkeys(names, "No run has passed the golden cases yet.")
    if tables.manifest.draft:
        return dict.fromkeys(names, DRAFT)
    why = why_out_of_date(tables) or _why_behind_sightings(study, tables)
    if why is None:
        return {}
    if not (study.build / FAILURE).exists():
        # A file needs no table, once its rules are on record.
        ledgers = read_ledgers(Records(study.records))
        names = [
            monitor.name
            for monitor in study.monitor
            if not (monitor.path and monitor.name in ledgers and ledgers[monitor.name].own)
        ]
    return dict.fromkeys(names, f"The tables are out of date: {why}")


def _why_behind_sightings(study: Study, tables: Tables) -> str | None:
    """Returns a reason if calls were seen since the run, as when an old build/ is put back."""
    seen = {part.records.get(SIGHTING_RECORDS) for part in tables.manifest.parts.values()}
    if Records(study.records).version([SIGHTING_RECORDS]) in seen:
        return None
    return "the record of sightings has changed since."


def _published_record(tables: Tables | None) -> GatedRecord | None:
    """Returns the published record, or None. An earlier release's curve is then not shown."""
    if tables is None:
        return None
    return GatedRecord.of(*map(tables.read, (GATED_RECORD, UNEXITED_CALLS, ALL_CALL_MARKS)))


def _published_marks(tables: Tables | None, monitor: MonitorSettings) -> pd.DataFrame:
    rows = tables.read(CURVES) if tables else CURVES.empty()
    rows = rows[(rows["strategy"] == monitor.name) & (rows["part"] != "backtest")]
    marks = rows.dropna(subset="period_return").rename(columns={"date": "day"})
    return marks.reindex(columns=["day", "period_return", *GATED_COLUMNS])
