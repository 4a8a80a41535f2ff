"""What a step is handed when it is computed again from a package.

Its tables, the golden cases, the strategies, the rows of databases and the time are the package's.
The records are a copy, as a step may append. The user's other files and the bars are there only
with `--inputs`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd

from ambang_pipelines.cli.evidence.package import GOLDEN, STRATEGIES, Package
from ambang_pipelines.defs.steps import Step
from ambang_pipelines.evaluation.evaluator import Evaluator
from ambang_pipelines.market.bar_store import BarStore, Kind, StoredBars
from ambang_pipelines.market.bars import Bars, BarSource
from ambang_pipelines.market.ingest.study import ingest_with_doubts
from ambang_pipelines.market.tables import BAR_FILES
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.study import Study
from ambang_pipelines.study.paths import Inputs


class NeedsInputs(Exception):
    """The step reads what no package holds."""


class _WithoutFiles(Study):
    """Settings for a step that may not need its files. A package's paths are never followed."""

    @property
    def folder(self) -> Path:
        raise NeedsInputs

    @property
    def inputs(self) -> Inputs:
        raise NeedsInputs


class _Unloadable(StoredBars):
    def load(self, symbol: str, fields: Sequence[str] = ()) -> Bars:
        raise NeedsInputs


class _WithoutBars(BarStore):
    """The list of the bars, which is all that some steps need."""

    def open(self, kind: Kind = "bars") -> BarSource:
        return _Unloadable(**vars(super().open(kind)))


@dataclass(eq=False, kw_only=True)
class PackageEvaluator(Evaluator):
    """`study` is at a scratch folder, with the copy of the records. `home` is the package's."""

    package: Package
    home: Path
    inputs: Path | None

    def time_for(self, step: Step) -> datetime:
        return self.package.time_of(step.tables[0].name)

    def open_bars(self) -> BarStore:
        return self.bars or _WithoutBars(self.study.folder, lambda: self.read(BAR_FILES))

    def files_for(self, name: str) -> InputFiles:
        study, build = self.study, self.study.build
        if name == "golden_file":
            audit = study.audit.model_copy(update={"golden": GOLDEN})
            return InputFiles(study.model_copy(update={"audit": audit}).at(self.home, build))
        if name == "rule_files" and study.strategies:
            # No model is asked again: its replies are in the records.
            rules = study.strategies.model_copy(update={"path": STRATEGIES, "review": None})
            return InputFiles(study.model_copy(update={"strategies": rules}).at(self.home, build))
        databases = study.inputs.databases
        if self.inputs:
            return InputFiles(study.at(self.inputs, build, databases))
        # The paths that lead to one database each, and so to nothing that the package lacks.
        held = {selection.path for selection, rows in databases.items() if selection.path in rows}
        paths = study.input_paths().get(name)
        if paths and held.issuperset(paths):
            return InputFiles(study)
        settings = _WithoutFiles.model_construct(study.model_fields_set, **dict(study))
        return InputFiles(settings.at(study.folder))

    def ingest(self, pool: Pool) -> Sequence[pd.DataFrame]:
        """The bars may not fit in memory, so they are stored in the scratch folder."""
        study = self.files_for("market_files").study
        tables = ingest_with_doubts(study, pool, now=self.package.time_of(BAR_FILES.name))
        self.bars = BarStore.of(study.build, tables[0])
        return tables
