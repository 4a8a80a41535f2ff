"""Snapshots, receipts, outcomes and calibration."""

import pandas as pd

from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.defs.steps import step
from ambang_pipelines.market.tables import ADJUSTMENTS
from ambang_pipelines.store.run import Run
from ambang_pipelines.strategy.calibration_tables import (
    CALIBRATION,
    RECORD_CALIBRATION,
    RELIABILITY,
    SIGNAL_CALIBRATION,
    SIGNAL_RELIABILITY,
    STRATEGY_RECORDS,
)
from ambang_pipelines.strategy.recording import study_receipts
from ambang_pipelines.strategy.snapshot_sources import study_snapshots
from ambang_pipelines.strategy.tables import OUTCOMES, RECEIPTS, SNAPSHOT_FIELDS, SNAPSHOTS
from ambang_pipelines.study import Study
from ambang_pipelines.workflows.strategy.calibration import (
    study_calibration,
    study_signal_calibration,
)
from ambang_pipelines.workflows.strategy.outcomes import study_outcomes


def _has_strategies(study: Study) -> bool:
    return study.strategies is not None


@step(SNAPSHOTS, SNAPSHOT_FIELDS, deps=(ADJUSTMENTS,), group="strategy", when=_has_strategies)
def snapshots(run: Run) -> tuple[pd.DataFrame, ...]:
    return study_snapshots(run)


@step(RECEIPTS, deps=(SNAPSHOTS,), group="strategy", when=_has_strategies)
def receipts(run: Run) -> pd.DataFrame:
    return study_receipts(run)


@step(OUTCOMES, deps=(RECEIPTS,), group="strategy", when=_has_strategies)
def outcomes(run: Run) -> pd.DataFrame:
    return study_outcomes(run)


@step(
    CALIBRATION,
    RECORD_CALIBRATION,
    RELIABILITY,
    STRATEGY_RECORDS,
    deps=(OUTCOMES,),
    group="strategy",
    when=_has_strategies,
)
def calibration(run: Run) -> tuple[pd.DataFrame, ...]:
    found = study_calibration(run)
    return found.headline, found.scores, found.curves, found.records


@step(
    SIGNAL_CALIBRATION,
    SIGNAL_RELIABILITY,
    deps=(MARKOUTS,),
    group="audit",
    when=lambda study: study.signals,
)
def signal_calibration(run: Run) -> tuple[pd.DataFrame, ...]:
    return study_signal_calibration(run)
