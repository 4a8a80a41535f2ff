"""Curves, the ledger and the gate."""

import pandas as pd

from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.ranks.tables import STATISTICS
from ambang_pipelines.defs.steps import step
from ambang_pipelines.monitor.loading import study_curves
from ambang_pipelines.monitor.recording import study_gate, study_verdicts
from ambang_pipelines.monitor.tables import AMENDMENTS, CURRENT_READINGS, CURVES, GATE, VERDICTS
from ambang_pipelines.store.run import Run
from ambang_pipelines.store.table import Table
from ambang_pipelines.study import Study


def _gated_signals(study: Study) -> list[Table]:
    return [] if all(monitor.path for monitor in study.monitor) else [MARKOUTS]


@step(CURVES, deps=_gated_signals, group="monitor", when=lambda study: study.monitor)
def curves(run: Run) -> pd.DataFrame:
    return study_curves(run)


# The markouts put every monitor's ledger behind the golden cases, even one whose curve is a file.
@step(
    VERDICTS,
    AMENDMENTS,
    deps=(CURVES, MARKOUTS, STATISTICS),
    group="monitor",
    when=lambda study: study.monitor,
)
def verdicts(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    return study_verdicts(run)


@step(
    GATE,
    CURRENT_READINGS,
    deps=(VERDICTS, AMENDMENTS),
    group="monitor",
    when=lambda study: study.monitor,
)
def gate(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    return study_gate(run)
