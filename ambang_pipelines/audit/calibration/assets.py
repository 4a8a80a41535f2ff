"""The calibration of the signals."""

from collections.abc import Sequence

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.calibration.scores import (
    SIGNAL_CALIBRATION,
    SIGNAL_RELIABILITY,
    SOURCE_CALIBRATION,
    calibrate_signals,
)
from ambang_pipelines.signals.words import NOUNS
from ambang_pipelines.store.assets import declare, incremental
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.scopes import RESAMPLING
from ambang_pipelines.study.settings import Study

TABLES = (SIGNAL_CALIBRATION, SIGNAL_RELIABILITY, SOURCE_CALIBRATION)


@dg.multi_asset(**declare(*TABLES, group="edge_test", scopes=[RESAMPLING]))
@incremental
def score_confidences(
    markouts: pd.DataFrame, sources: pd.DataFrame, horizons: Sequence[Horizon], settings: Study
) -> Sequence[pd.DataFrame]:
    return calibrate_signals(markouts, sources, horizons, settings.audit, settings.signals)


def assets(study: Study) -> list[dg.AssetsDefinition]:
    return [score_confidences] if study.signals and study.signals.means not in NOUNS else []
