"""Computing a package's tables again, by the steps of a run.

1. A table that no step of the package's settings makes must be empty, so dropping a setting hides
   nothing.
2. Each step is called on the package's own tables, unless it needs files that are not there.
3. What it returns must be what the package has. A difference that an honest package can show is
   reported, and that table counts as only hashed.
"""

from dataclasses import dataclass, field

import pandas as pd

from ambang_pipelines.cli.evidence.arguments import Arguments, NeedsInputs
from ambang_pipelines.cli.evidence.comparing import (
    INGESTED,
    ROWS,
    differences,
    is_prose,
    was_corrected,
    without_later_rows,
)
from ambang_pipelines.cli.evidence.package import Package
from ambang_pipelines.defs.steps import Step, steps_of
from ambang_pipelines.errors import AmbangError, CheckFailed, mendable
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.holidays.finding import without_published_days
from ambang_pipelines.market.tables import BAR_FILES, DOWNLOADS
from ambang_pipelines.report.run_sections import WARNINGS
from ambang_pipelines.store.fingerprint import code_version
from ambang_pipelines.store.table import Table
from ambang_pipelines.strategy.tables import RECEIPTS
from ambang_pipelines.study import SETTINGS_FILE
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines.wording import listing


@dataclass(eq=False)
class Recomputation:
    """Tables by name.

    `excused` says how each differs, and why an honest package may. Of those, the `corrected`
    differ in their results.
    """

    package: Package
    arguments: Arguments
    agreed: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    need_inputs: list[str] = field(default_factory=list)
    excused: dict[str, str] = field(default_factory=dict)
    corrected: set[str] = field(default_factory=set)

    def run(self) -> None:
        """Raises `CheckFailed` at the first table that does not follow."""
        frames, steps = self.arguments.frames, steps_of(self.arguments.study)
        made = {table.name for step in steps for table in step.tables}
        self.empty = sorted(frames.keys() - made - {WARNINGS.name})
        if filled := [name for name in self.empty if len(frames[name])]:
            raise CheckFailed(
                f"The package has rows in {listing(filled)}, "
                f"and its {SETTINGS_FILE} has no section that makes them."
            )
        if self._is_this_release and (lost := sorted(made - frames.keys())):
            raise CheckFailed(f"The package lacks tables that its settings make: {listing(lost)}.")
        frozen = set(frames)
        for step in steps:
            if held := [table for table in step.tables if table.name in frozen]:
                self._recompute(step, held)

    @property
    def _is_this_release(self) -> bool:
        return self.package.code_version == code_version()

    def _recompute(self, step: Step, held: list[Table]) -> None:
        if self._rests_on_a_server(step):
            return
        names = [table.name for table in held]
        try:
            tables = self._compute(step, names[0])
        except NeedsInputs:
            self.need_inputs += names
            return
        except Exception as error:
            # The tables and settings may be anyone's, so any error can be theirs.
            why = (mendable(error) or AmbangError(repr(error))).problem
            if not all(self._was_corrected(step, table, ROWS) for table in held):
                raise CheckFailed(f"{names[0]} does not recompute: {why}") from None
            self.excused |= dict.fromkeys(names, f"this release refuses what it came from: {why}")
            self.corrected |= set(names)
            return
        for table, again in tables.items():
            if table is BAR_FILES:
                self.arguments.bars = BarStore.of(self.arguments.scratch / "build", again)
            if table in held:
                self._compare(step, table, again)
            else:
                self.arguments.frames[table.name] = again

    def _compute(self, step: Step, name: str) -> dict[Table, pd.DataFrame]:
        with collecting_warnings(silent=True):
            made = step.compute(**self.arguments.of(step, self.package.time_of(name)))
        frames = [made] if isinstance(made, pd.DataFrame) else made
        tables = {t: t.conform(frame) for t, frame in zip(step.tables, frames, strict=True)}
        places = {horizon: n for n, horizon in enumerate(self.arguments.study.horizons)}
        for table in (each for each in tables if each.by_horizon):
            tables[table] = tables[table].sort_values(
                "horizon", key=lambda names: names.map(places), kind="stable", ignore_index=True
            )
        return tables

    def _compare(self, step: Step, table: Table, again: pd.DataFrame) -> None:
        frozen = self.arguments.frames[table.name]
        frozen = without_published_days(table.name, frozen, again, self.arguments.study.audit)
        if self.package.format < 3:
            again = without_later_rows(table, frozen, again)
        lacking = [name for name in again if name not in frozen]
        if lacking and self._is_this_release:
            raise CheckFailed(f"{table.name} lacks the columns {listing(lacking)}.")
        excuses = []
        found = differences(table, frozen, again)
        for each in found:
            if self._is_a_place(table, each.column):
                excuses.append(f"{each.column} names files that are stored elsewhere here.")
            elif is_prose(table, each.column) and not self._is_this_release:
                excuses.append(f"this release words {each.column} differently.")
            elif self._was_corrected(step, table, each.column):
                excuses.insert(0, f"a later release corrected how it is made: {each.text}.")
                self.corrected.add(table.name)
            else:
                raise CheckFailed(f"{table.name} does not recompute: {each.text}.")
        if excuses:
            self.excused[table.name] = " Also, ".join(excuses[:3])
        else:
            self.agreed.append(table.name)
        if lacking and len(frozen) == len(again):
            key = [name for name in table.key if name in frozen]
            newer = again.sort_values(key)[lacking].set_axis(frozen.sort_values(key).index)
            self.arguments.frames[table.name] = frozen.join(newer)

    def _was_corrected(self, step: Step, table: Table, column: str) -> bool:
        """What was priced is excused only where the bars themselves are now read differently."""
        repriced = BarStore in step.parameters.values() and self.corrected & set(INGESTED)
        return bool(repriced) or was_corrected(table, column, self.package.format)

    def _is_a_place(self, table: Table, column: str) -> bool:
        """Stored bars are named by their bytes, and a package moves the strategies' files."""
        signals = self.arguments.study.signals
        from_rules = table.name == "raw_signals" and bool(signals and signals.strategy)
        return column == ("file" if table is BAR_FILES else from_rules and "source_file")

    def _rests_on_a_server(self, step: Step) -> bool:
        """A vendor's answers, or a model's failure to answer, can't be had again."""
        if RECEIPTS in step.tables:
            receipts = self.arguments.frames[RECEIPTS.name].reindex(columns=["review", "recorded"])
            return bool((receipts["review"].eq("failed") & receipts["recorded"].eq(False)).any())
        return DOWNLOADS in step.tables
