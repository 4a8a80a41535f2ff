"""A study's inputs as they are now, held in memory: for the commands that come before a run.

Nothing here is behind the golden check, so nothing here is stored as a table.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path

import pandas as pd

from ambang_pipelines.schemas.actions import ACTIONS
from ambang_pipelines.schemas.bars import BAR_FILES
from ambang_pipelines.schemas.markouts import ADJUSTMENTS
from ambang_pipelines.schemas.signals import SIGNALS
from ambang_pipelines.schemas.table import Table
from ambang_pipelines.store.tables import read_parts
from ambang_pipelines.study import Study
from ambang_pipelines.workflows.bars import ingest
from ambang_pipelines.workflows.markouts import unadjusted_market
from ambang_pipelines.workflows.run import Run
from ambang_pipelines.workflows.signals import study_signals


@dataclass(frozen=True, eq=False)
class Frames:
    """A `TableReader` over frames."""

    folder: Path
    frames: Mapping[Table, pd.DataFrame]

    def read(self, table: Table, horizons: Iterable[str] | None = None) -> pd.DataFrame:
        return self.frames[table]


class _Unheard(Run):
    """Warnings about the bars are for the run that publishes results from them."""

    def warn(self, *messages: str) -> None:
        pass


def current_signals(run: Run) -> pd.DataFrame:
    """The `signals` table. A strategy's receipts are in no file, so those are the last run's."""
    from_strategy = run.study.signals and run.study.signals.strategy
    if from_strategy and (part := run.parts.get(SIGNALS.name)):
        return read_parts(run.folder, SIGNALS, [part])
    return study_signals(run.study)


def current_bars(run: Run, study: Study) -> Frames:
    """The tables `bar_files` and `actions` of `study`, which may differ from the run's own."""
    parts = {field.name: getattr(run, field.name) for field in fields(run)}
    parts["study"] = study
    bar_files, _, actions = ingest(_Unheard(**parts))
    return Frames(
        run.folder, {BAR_FILES: BAR_FILES.conform(bar_files), ACTIONS: ACTIONS.conform(actions)}
    )


def current_market(run: Run) -> Frames:
    """The tables that `open_market` reads."""
    tables = current_bars(run, run.study)
    adjustments = unadjusted_market(run.study, tables).adjustments(tables.read(ACTIONS), run.pool)
    return Frames(run.folder, {**tables.frames, ADJUSTMENTS: ADJUSTMENTS.conform(adjustments)})
