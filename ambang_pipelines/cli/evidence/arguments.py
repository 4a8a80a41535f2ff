"""What a step is handed when it is computed again from a package.

Its tables, the golden cases, the strategies and the time are the package's. The records are a copy,
as a step may append. The user's other files and the bars are there only with `--inputs`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from ambang_pipelines.cli.evidence.package import GOLDEN, RECORDS, STRATEGIES
from ambang_pipelines.defs.steps import DUCKDB, Step
from ambang_pipelines.market.bar_store import BarStore, Kind, StoredBars
from ambang_pipelines.market.bars import Bars, BarSource
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.store.parts import StoredTable
from ambang_pipelines.store.records import Records
from ambang_pipelines.study import Study


class NeedsInputs(Exception):
    """The step reads what no package holds."""


class _WithoutFiles(Study):
    """Settings for a step that may not need its files. A package's paths are never followed."""

    @property
    def folder(self) -> Path:
        raise NeedsInputs


class _Unloadable(StoredBars):
    def load(self, symbol: str, fields: Sequence[str] = ()) -> Bars:
        raise NeedsInputs


class _WithoutBars(BarStore):
    """The list of the bars, which is all that some steps need."""

    def open(self, kind: Kind = "bars") -> BarSource:
        return _Unloadable(**vars(super().open(kind)))


@dataclass(eq=False)
class Arguments:
    """`study` is at the package's folder. `bars` are there once this release has ingested them."""

    study: Study
    inputs: Path | None
    scratch: Path
    pool: Pool
    frames: dict[str, pd.DataFrame]
    bars: BarStore | None = field(default=None, init=False)

    def of(self, step: Step, now: datetime) -> dict[str, Any]:
        study = self.study
        resources = {
            "settings": study.at(self.scratch),
            "audit": study.audit.model_copy(update={"horizons": study.horizons}),
            "horizons": study.horizons,
            "draft": False,
            "now": now,
            "pool": self.pool,
            "duckdb": DUCKDB,
        }
        return {
            name: resources[name] if name in resources else self._asset(name, kind)
            for name, kind in step.parameters.items()
        }

    def _asset(self, name: str, kind: type) -> Any:
        if kind is Records:
            return Records(self.scratch / RECORDS)
        if kind is InputFiles:
            return InputFiles(self._study_for(name))
        if kind is BarStore:
            return self.bars or _WithoutBars(self.scratch, self.frames[name].copy)
        frame = self.frames[name] if name in self.frames else all_tables()[name].empty()
        return StoredTable(self.scratch, frame.copy) if kind is StoredTable else frame.copy()

    def _study_for(self, files: str) -> Study:
        study, build = self.study, self.scratch / "build"
        if files == "golden_file":
            audit = study.audit.model_copy(update={"golden": GOLDEN})
            return study.model_copy(update={"audit": audit}).at(study.folder, build)
        if files == "rule_files" and study.strategies:
            # No model is asked again: its replies are in the records.
            rules = study.strategies.model_copy(update={"path": STRATEGIES, "review": None})
            return study.model_copy(update={"strategies": rules}).at(study.folder, build)
        if self.inputs:
            return study.at(self.inputs, build)
        return _WithoutFiles.model_construct(study.model_fields_set, **dict(study)).at(self.scratch)
