"""The gate as of now: from today's files, rules and records, never from the `gate` table.

1. A curve in a file is read afresh. The gated signals' comes from the published run, and so do
   the closes of a benchmark among the bars.
2. Ledger rows that are due are counted. With no [signals] they are appended too, so that a look
   at the gate puts the rules on record as a run would. Otherwise only a run may append them,
   behind the golden cases.
3. With [signals], the gate also needs that run to have passed.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.monitor.amendments import AMENDMENT_RECORDS, is_removal
from ambang_pipelines.monitor.history import GATED_COLUMNS
from ambang_pipelines.monitor.ledger import Row
from ambang_pipelines.monitor.loading import load_curve
from ambang_pipelines.monitor.lost import require_nothing_lost
from ambang_pipelines.monitor.recording import (
    DRAFT,
    append_rows,
    find_standings,
    read_ledgers,
    rows_due,
)
from ambang_pipelines.monitor.rows import amendments_table, gate_table, readings_table
from ambang_pipelines.monitor.standing import Standing
from ambang_pipelines.monitor.tables import BENCHMARK_CLOSES, CURVES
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
    """The gate of the strategy `name`, or of every one."""
    monitors = monitors_named(study, name)
    standings = standings_now(study, monitors, now)
    # A strategy that was dropped bears on every survivor's record.
    amendments = [
        each
        for each in Records(study.records).read(AMENDMENT_RECORDS)
        if name in (None, each["strategy"]) or is_removal(each)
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
    if named := [each for each in study.monitor if name in (None, each.name)]:
        return named
    names = [each.name for each in study.monitor]
    raise InputError(f'ambang.toml has no monitor named "{name}".', suggest(str(name), names))


def standings_now(
    study: Study, monitors: Sequence[MonitorSettings], now: datetime, *, count_due: bool = True
) -> list[Standing]:
    """Without `count_due`, rows that can't be appended yet are left out."""
    records = Records(study.records)
    require_nothing_lost(study, records)
    published = (study.build / PUBLISHED).exists() and study.bars
    tables = open_published(study.folder) if published else None
    unverified = _unverified(study, tables) if study.signals else {}
    closes, curves = tables.read(BENCHMARK_CLOSES) if tables else None, []
    # Every one, as a run would: any of them may be a twin, or have rows due.
    for each in study.monitor:
        with _reading(each, monitors):
            marks = None if each.path else _published_marks(tables, each)
            curves.append(load_curve(study, each, now, marks, closes))

    def rows_lacking() -> Iterator[Row]:
        for curve in curves:
            if curve.monitor.path or curve.monitor.name not in unverified:
                with _reading(curve.monitor, monitors):
                    yield from rows_due(study, [curve], records, now)

    if (due := [*rows_lacking()]) and not study.signals:
        # A run may have appended some of them while this waited for the lock.
        with study_lock(study.folder):
            due = append_rows(study, curves, records, [*rows_lacking()])
    standings = find_standings(study, curves, records, due if count_due else [], unverified)
    return [each for each in standings if each.curve.monitor in monitors]


@contextmanager
def _reading(monitor: MonitorSettings, asked: Sequence[MonitorSettings]) -> Iterator[None]:
    """A fault in a strategy that was not asked for can wait. A run warned of the gated signals."""
    with (
        suppress(*([] if monitor in asked else [InputError])),
        collecting_warnings(silent=not (monitor.path and monitor in asked)),
    ):
        yield


def _unverified(study: Study, tables: Tables | None) -> dict[str, str]:
    """Why no passing run vouches for a strategy, for each that has such a reason."""
    names = [each.name for each in study.monitor]
    if tables is None:
        return dict.fromkeys(names, "No run has passed the golden cases yet.")
    if tables.manifest.draft:
        return dict.fromkeys(names, DRAFT)
    if (why := why_out_of_date(tables)) is None:
        return {}
    if not (study.build / FAILURE).exists():
        # A file needs no table, once its rules are on record.
        ledgers = read_ledgers(Records(study.records))
        names = [
            each.name
            for each in study.monitor
            if not (each.path and each.name in ledgers and ledgers[each.name].own)
        ]
    return dict.fromkeys(names, f"The tables are out of date: {why}")


def _published_marks(tables: Tables | None, monitor: MonitorSettings) -> pd.DataFrame:
    rows = tables.read(CURVES) if tables else CURVES.empty()
    rows = rows[(rows["strategy"] == monitor.name) & (rows["part"] != "backtest")]
    marks = rows.dropna(subset="period_return").rename(columns={"date": "day"})
    return marks.reindex(columns=["day", "period_return", *GATED_COLUMNS])
