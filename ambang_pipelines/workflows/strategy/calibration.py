"""The calibration of a study's receipts, and of its audited signals."""

import pandas as pd

from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.stats.calibration import Resampling
from ambang_pipelines.store.run import Run
from ambang_pipelines.strategy.calibration import (
    RECEIPT_COLUMNS,
    Calibration,
    calibrate_receipts,
    calibrate_signals,
)
from ambang_pipelines.strategy.recording import read_receipts, study_strategies
from ambang_pipelines.strategy.tables import OUTCOMES
from ambang_pipelines.study import Study


def study_calibration(run: Run) -> Calibration:
    versions = {strategy.name: strategy.version for strategy in study_strategies(run.study)}
    receipts = read_receipts(run, RECEIPT_COLUMNS)
    return calibrate_receipts(receipts, run.read(OUTCOMES), versions, _resampling(run.study))


def study_signal_calibration(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables `signal_calibration` and `signal_reliability`, for this run's horizons."""
    markouts = run.read(MARKOUTS, run.horizons)
    return calibrate_signals(markouts, run.horizons, run.calendar, _resampling(run.study))


def _resampling(study: Study) -> Resampling:
    audit = study.audit
    return Resampling(audit.block_seed, audit.resamples, audit.block_sessions)
