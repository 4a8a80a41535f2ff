"""A study's inputs as they are now, held in memory: for the commands that come before a run.

Nothing here is behind the golden check, so nothing here is stored as a table.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ambang_pipelines.audit.markouts.chain import unadjusted_market
from ambang_pipelines.market.ingest.study import ingest
from ambang_pipelines.market.tables import ACTIONS, ADJUSTMENTS, BAR_FILES
from ambang_pipelines.signals.read import study_signals
from ambang_pipelines.signals.tables import SIGNALS
from ambang_pipelines.store.parts import read_parts
from ambang_pipelines.store.run import Run
from ambang_pipelines.store.table import Table
from ambang_pipelines.study import Study
from ambang_pipelines.warnings import collecting_warnings


@dataclass(frozen=True, eq=False)
class Frames:
    """A `TableReader` over frames."""

    folder: Path
    frames: Mapping[Table, pd.DataFrame]

    def read(self, table: Table, horizons: Iterable[str] | None = None) -> pd.DataFrame:
        return self.frames[table]


def current_signals(run: Run) -> pd.DataFrame:
    """The `signals` table. A strategy's receipts are in no file, so those are the last run's."""
    from_strategy = run.study.signals and run.study.signals.strategy
    if from_strategy and (part := run.parts.get(SIGNALS.name)):
        return read_parts(run.folder, SIGNALS, [part])
    return study_signals(run.study)


def current_bars(run: Run, study: Study) -> Frames:
    """The tables `bar_files` and `actions` of `study`, which may differ from the run's own."""
    with collecting_warnings(silent=True):
        bar_files, _, actions = ingest(study, run.pool)
    return Frames(
        run.folder, {BAR_FILES: BAR_FILES.conform(bar_files), ACTIONS: ACTIONS.conform(actions)}
    )


def current_market(run: Run) -> Frames:
    """The tables that `open_market` reads."""
    tables = current_bars(run, run.study)
    adjustments = unadjusted_market(run.study, tables).adjustments(tables.read(ACTIONS), run.pool)
    return Frames(run.folder, {**tables.frames, ADJUSTMENTS: ADJUSTMENTS.conform(adjustments)})
