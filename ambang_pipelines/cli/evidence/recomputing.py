"""Computing a package's tables again, by the steps of a run.

1. A table that no step of the package's settings makes must be empty, so dropping a setting hides
   nothing.
2. Each step is called on the package's own tables, unless it needs files that are not there.
3. What it returns must be what the package has. A difference that an honest package can show is
   reported, and that table counts as only hashed. Any difference is honest in a table whose
   method has changed since.
"""

from dataclasses import dataclass, field, replace

import pandas as pd

from ambang_pipelines.cli.evidence.arguments import NeedsInputs, PackageEvaluator
from ambang_pipelines.cli.evidence.comparing import differences, is_prose
from ambang_pipelines.cli.evidence.package import MANIFEST, Package
from ambang_pipelines.defs.steps import Step
from ambang_pipelines.errors import AmbangError, CheckFailed, mendable
from ambang_pipelines.market.holidays.finding import without_published_days
from ambang_pipelines.market.tables import BAR_FILES, DOWNLOADS, INGESTED
from ambang_pipelines.report.run_sections import WARNINGS
from ambang_pipelines.store.fingerprint import code_version
from ambang_pipelines.store.table import Table
from ambang_pipelines.strategy.tables import RECEIPTS
from ambang_pipelines.study import SETTINGS_FILE
from ambang_pipelines.wording import listing


@dataclass(eq=False)
class Recomputation:
    """Tables by name.

    `excused` says how each differs, and why an honest package may. Of those, the `corrected`
    are now computed by another method.
    """

    package: Package
    evaluator: PackageEvaluator
    agreed: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    need_inputs: list[str] = field(default_factory=list)
    excused: dict[str, str] = field(default_factory=dict)
    corrected: set[str] = field(default_factory=set)

    def run(self) -> None:
        """Raises `CheckFailed` at the first table that does not follow."""
        frames, steps = self.evaluator.frames, self.evaluator.graph.steps
        made = {table.name for step in steps for table in step.tables}
        self.empty = sorted(frames.keys() - made - {WARNINGS.name})
        filled = [name for name in self.empty if len(frames[name])]
        if filled:
            raise CheckFailed(
                f"The package has rows in {listing(filled)}, "
                f"and its {SETTINGS_FILE} has no section that makes them."
            )
        lost = sorted(made - frames.keys())
        if lost and self._is_this_release:
            raise CheckFailed(f"The package lacks tables that its settings make: {listing(lost)}.")
        frozen = set(frames)
        for step in steps:
            held = [table for table in step.tables if table.name in frozen]
            if held:
                self._recompute(step, held)

    @property
    def _is_this_release(self) -> bool:
        return self.package.code_version == code_version()

    def _recompute(self, step: Step, held: list[Table]) -> None:
        if self._rests_on_a_server(step):
            return
        outdated = [table.name for table in held if not self.package.has_method_of(table)]
        if outdated and self._is_this_release:
            raise CheckFailed(f"{MANIFEST} names another method for {listing(outdated)}.")
        try:
            evaluator = self._with_stand_ins(step) if outdated else self.evaluator
            tables = evaluator.compute(step)
        except NeedsInputs:
            self.need_inputs += [table.name for table in held]
            return
        except Exception as error:
            # The tables and settings may be anyone's, so any error can be theirs.
            why = (mendable(error) or AmbangError(repr(error))).problem
            if not (outdated or self._is_read_otherwise(step)):
                raise CheckFailed(f"{held[0].name} does not recompute: {why}") from None
            self._excuse(held, f"this release refuses what it came from: {why}")
            return
        for table, again in tables.items():
            if table in held:
                self._compare(step, table, again)
            else:
                self.evaluator.frames[table.name] = again

    def _with_stand_ins(self, step: Step) -> PackageEvaluator:
        """Returns the evaluator, with no rows in each newer input that only the files could give.

        An earlier method did without them, so its table may still be found to be the same.
        """
        lacking = {}
        for table in self.evaluator.graph.tables:
            if table.name in step.upstream:
                try:
                    self.evaluator.read(table)
                except NeedsInputs:
                    lacking[table.name] = table.empty()
        if not lacking:
            return self.evaluator
        return replace(self.evaluator, frames=self.evaluator.frames | lacking)

    def _compare(self, step: Step, table: Table, again: pd.DataFrame) -> None:
        frozen = self.evaluator.frames[table.name]
        frozen = without_published_days(table.name, frozen, again, self.evaluator.study.audit)
        lacking = [name for name in again if name not in frozen]
        if lacking and self._is_this_release:
            raise CheckFailed(f"{table.name} lacks the columns {listing(lacking)}.")
        excuses = []
        for difference in differences(table, frozen, again):
            if self._is_a_place(table, difference.column):
                excuses.append(f"{difference.column} names files that are stored elsewhere here.")
            elif is_prose(table, difference.column) and not self._is_this_release:
                excuses.append(f"this release words {difference.column} differently.")
            elif not self.package.has_method_of(table) or self._is_read_otherwise(step):
                excuses.insert(0, f"a later release corrected how it is made: {difference.text}.")
                self.corrected.add(table.name)
            else:
                raise CheckFailed(f"{table.name} does not recompute: {difference.text}.")
        if excuses:
            self.excused[table.name] = " Also, ".join(excuses[:3])
        else:
            self.agreed.append(table.name)
        if lacking and len(frozen) == len(again):
            key = [name for name in table.key if name in frozen]
            newer = again.sort_values(key)[lacking].set_axis(frozen.sort_values(key).index)
            self.evaluator.frames[table.name] = frozen.join(newer)

    def _excuse(self, tables: list[Table], why: str) -> None:
        self.excused |= {table.name: why for table in tables}
        self.corrected |= {table.name for table in tables}

    def _is_read_otherwise(self, step: Step) -> bool:
        """What was priced is excused only where the bars themselves now come out differently."""
        is_ingest_corrected = any(table.name in self.corrected for table in INGESTED)
        return is_ingest_corrected and BAR_FILES.name in step.upstream

    def _is_a_place(self, table: Table, column: str) -> bool:
        """Stored bars are named by their bytes, and a package moves the strategies' files."""
        signals = self.evaluator.study.signals
        from_rules = table.name == "raw_signals" and bool(signals and signals.strategy)
        return column == ("file" if table is BAR_FILES else from_rules and "source_file")

    def _rests_on_a_server(self, step: Step) -> bool:
        """A vendor's answers, or a model's failure to answer, can't be had again."""
        if RECEIPTS in step.tables:
            receipts = self.evaluator.frames[RECEIPTS.name].reindex(columns=["review", "recorded"])
            return bool((receipts["review"].eq("failed") & receipts["recorded"].eq(False)).any())
        return DOWNLOADS in step.tables
