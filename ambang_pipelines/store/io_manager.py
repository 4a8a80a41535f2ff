"""The one IO manager: every table is written and served here, and every file and record handed out.

It knows no table. It is handed their schemas, a guard, and how to describe one to the UI.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import dagster as dg
import pandas as pd

from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.store.manifest import Part
from ambang_pipelines.store.records import Records
from ambang_pipelines.store.resources import as_failure
from ambang_pipelines.store.table import Table
from ambang_pipelines.store.working import WorkingTables

# An op's tag: the tables that it returns, in order.
TABLES = "ambang/tables"


@dataclass(frozen=True)
class Guard:
    """Before any of `steps` is served an input, `check` looks at `table`, and may raise."""

    table: Table
    steps: Collection[str]
    check: Callable[[WorkingTables, Sequence[str]], object]


@dataclass(eq=False)
class TableIOManager(dg.IOManager):
    """`asked` are the horizons that the run names, and `tables` all that the study makes.

    A run with no `previews` shows the UI only each table's size.
    """

    working: WorkingTables
    asked: Sequence[str]
    tables: Mapping[str, Table]
    guard: Guard
    previews: Callable[[Table, pd.DataFrame], dict[str, Any]] | None

    _passed: set[tuple[str, ...]] = field(default_factory=set)

    @cached_property
    def horizons(self) -> Sequence[str]:
        """Those that the run computes: all of them, if any that it does not name is out of date.

        The first step by horizon asks, so what the run has read or downloaded by then counts.
        """
        others = [name for name in self.working.study.horizons if name not in self.asked]
        stale = self.working.stale_horizons(self.tables.values(), others)
        return self.working.study.horizons if stale else self.asked

    def load_input(self, context: dg.InputContext) -> Any:
        """Returns the value of a parameter, by its annotation."""
        kind, study = context.dagster_type.typing_type, self.working.study
        horizons = self.horizons_of(context.op_def)
        with as_failure(study.folder):
            # The guard goes first: a failing case is a better reason than a table that is missing.
            if context.op_def.name in self.guard.steps:
                self._pass_guard(horizons)
            (name,) = context.asset_key.path
            if kind is InputFiles:
                context.add_input_metadata({"version": self.working.version(name)})
                return InputFiles(study)
            if kind is Records:
                context.add_input_metadata({"folder": dg.MetadataValue.path(study.records)})
                return Records(study.records)
            table = self.tables[name]
            parts = self.working.current_parts(table, horizons)
            return kind(study.build, partial(self.working.read, table, parts))

    def handle_output(self, context: dg.OutputContext, obj: Sequence[Part] | None) -> None:
        """List a table's files in the working manifest."""
        with as_failure(self.working.study.folder):
            self.working.add(obj or ())

    def write(self, table: Table, frame: pd.DataFrame) -> list[Part]:
        """Validate a frame and store it, ahead of its output, whose data version is its hash."""
        horizons = self.horizons if table.by_horizon else ()
        return self.working.write(table, table.conform(frame), horizons)

    def describe(self, table: Table, part: Part, parts: Sequence[Part]) -> dict[str, Any]:
        """Returns what the UI shows of one of `parts`: a whole table, or one horizon of it."""
        metadata: dict[str, Any] = {"sha256": part.sha256}
        if part.horizon:
            metadata["dagster/partition_row_count"] = part.rows
        if part.warnings:
            metadata["warnings"] = dg.MetadataValue.text("\n".join(part.warnings))
        if self.previews:
            metadata |= self.previews(table, self.working.read_one_of(table, parts, part))
        return metadata

    def tables_of(self, op: dg.OpDefinition) -> list[Table]:
        return [self.tables[name] for name in op.tags.get(TABLES, "").split()]

    def horizons_of(self, op: dg.OpDefinition) -> Sequence[str]:
        """Returns the horizons that a step is served. One that is not by horizon gets them all."""
        by_horizon = any(table.by_horizon for table in self.tables_of(op))
        return self.horizons if by_horizon else self.working.study.horizons

    def _pass_guard(self, horizons: Sequence[str]) -> None:
        working, table = self.working, self.guard.table
        parts = working.parts_of(table, horizons)
        contents = tuple(part.file for part in parts)
        if contents not in self._passed:
            self.guard.check(working, horizons)
            self._passed.add(contents)
