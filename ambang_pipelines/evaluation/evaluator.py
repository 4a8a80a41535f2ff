"""The evaluator: it calls a step when one of its tables is asked for, and remembers them all."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import pandas as pd

from ambang_pipelines.audit.golden.tables import GOLDEN_CASES
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.collector import sweeping_rarely
from ambang_pipelines.defs.steps import Graph, Step
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.holidays.finding import study_with_holidays
from ambang_pipelines.market.holidays.tables import HOLIDAYS
from ambang_pipelines.market.ingest.in_memory import ingest_in_memory
from ambang_pipelines.market.tables import BAR_FILES
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.report.run_sections import WARNINGS, warnings_table
from ambang_pipelines.stats.pool import Pool, threads
from ambang_pipelines.store.assets import kind_of, within_scopes
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.store.parts import StoredTable
from ambang_pipelines.store.records import Records, RecordsInMemory
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table
from ambang_pipelines.study import Study
from ambang_pipelines.warnings import collecting_warnings


@dataclass(eq=False)
class Evaluator:
    """`frames` has the tables that are known, by name, and `warnings` what came with each.

    Nothing is written, unless `records` are on disk. A `silent` evaluator logs no warning.
    """

    study: Study
    draft: bool = True
    records: Records = field(default_factory=RecordsInMemory)
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    silent: bool = False
    frames: dict[str, pd.DataFrame] = field(default_factory=dict)
    warnings: dict[str, list[str]] = field(default_factory=dict)
    bars: BarStore | None = None
    kept: dict[type, Any] = field(default_factory=dict)

    @cached_property
    def graph(self) -> Graph:
        return Graph.of(self.study)

    def read(self, table: Table) -> pd.DataFrame:
        """Returns the table, computing what it needs. One that the study lacks is empty."""
        if table is WARNINGS:
            return warnings_table(self.warnings.items())
        if table.name not in self.frames:
            if table.name not in self.graph.makers:
                return table.empty()
            self._make(self.graph.makers[table.name])
        return self.frames[table.name].copy(deep=False)

    def read_all(self, tables: Iterable[Table]) -> None:
        for table in tables:
            self.read(table)

    def results(self) -> Results:
        return Results(study_with_holidays(self.study, self.read(HOLIDAYS)), self.read, self.draft)

    def compute(self, step: Step) -> dict[Table, pd.DataFrame]:
        """Returns the step's tables, from those upstream of it."""
        self.read_all(table for table in self.graph.tables if table.name in step.upstream)
        with threads(self.study.compute.threads) as pool:
            arguments = {
                name: within_scopes(self._argument(name, step, pool), step.scopes)
                for name in step.parameters
            }
            with collecting_warnings(silent=self.silent) as warnings:
                made = self.ingest(pool) if BAR_FILES in step.tables else step.compute(**arguments)
        self.warnings[step.tables[0].name] = warnings
        frames = [made] if isinstance(made, pd.DataFrame) else made
        return {
            table: self._as_stored(table, frame)
            for table, frame in zip(step.tables, frames, strict=True)
        }

    def time_for(self, step: Step) -> datetime:
        return self.now

    def files_for(self, name: str) -> InputFiles:
        return InputFiles(self.study)

    def open_bars(self) -> BarStore:
        return self.bars or BarStore.of(self.study.build, self.read(BAR_FILES))

    def ingest(self, pool: Pool) -> Sequence[pd.DataFrame]:
        """Returns the tables of the bars' step. A run stores the bars, and here they are held."""
        self.bars, tables = ingest_in_memory(self.study, self.now)
        return tables

    @sweeping_rarely()
    def _make(self, step: Step) -> None:
        made = self.compute(step)
        self.frames = {table.name: frame for table, frame in made.items()} | self.frames
        if MARKOUTS in made:
            try:
                self.read(GOLDEN_CASES)
            except BaseException:
                # Nothing is computed from markouts that the golden cases have not passed.
                del self.frames[MARKOUTS.name]
                raise

    def _argument(self, name: str, step: Step, pool: Pool) -> Any:
        study = self.study
        resources = {
            "settings": study,
            "audit": study.audit.model_copy(update={"horizons": study.horizons}),
            "horizons": study.horizons,
            "draft": self.draft,
            "now": self.time_for(step),
            "pool": pool,
            "kept": self.kept,
        }
        if name in resources:
            return resources[name]
        kind = kind_of(step.parameters[name])
        if kind is Records:
            return self.records
        if kind is InputFiles:
            return self.files_for(name)
        if kind is BarStore:
            return self.open_bars()
        frame = self.read(all_tables()[name])
        if kind is StoredTable:
            return StoredTable(study.build, lambda columns=None: frame)
        return frame

    def _as_stored(self, table: Table, frame: pd.DataFrame) -> pd.DataFrame:
        """Returns the frame as a run would read it back: typed, and a horizon at a time."""
        frame = table.typed(frame) if len(frame.columns) else table.empty()
        return table.in_order_of(self.study.horizons, frame) if table.by_horizon else frame
