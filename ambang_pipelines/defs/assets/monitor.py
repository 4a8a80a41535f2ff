"""Curves, the ledger and the gate."""

import pandas as pd

from ambang_pipelines.defs.steps import step
from ambang_pipelines.schemas.markouts import MARKOUTS
from ambang_pipelines.schemas.monitor import AMENDMENTS, CURRENT_READINGS, CURVES, GATE, VERDICTS
from ambang_pipelines.schemas.statistics import STATISTICS
from ambang_pipelines.schemas.table import Table
from ambang_pipelines.study import Study
from ambang_pipelines.workflows.monitor.curves import study_curves
from ambang_pipelines.workflows.monitor.ledger import study_gate, study_verdicts
from ambang_pipelines.workflows.run import Run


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
