"""Sensitivities, cuts, other anchors and positions."""

import pandas as pd

from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.positions.matching import study_positions
from ambang_pipelines.audit.positions.tables import POSITION_RETURNS, POSITIONS
from ambang_pipelines.defs.steps import step
from ambang_pipelines.schemas.sensitivities import (
    ANCHORS,
    CLUSTER_PROFILE,
    LATENCIES,
    REPEATED_CONTENT,
)
from ambang_pipelines.store.run import Run
from ambang_pipelines.workflows.sensitivities.analyses import (
    SENSITIVITIES,
    study_repetition,
    study_sensitivities,
)
from ambang_pipelines.workflows.sensitivities.anchors import study_anchors
from ambang_pipelines.workflows.sensitivities.cuts import CUT_TABLES, study_cuts

GROUP = "sensitivities"


@step(*SENSITIVITIES, deps=(MARKOUTS,), group=GROUP, when=lambda study: study.signals)
def sensitivities(run: Run) -> list[pd.DataFrame]:
    return study_sensitivities(run)


@step(*CUT_TABLES, deps=(MARKOUTS,), group=GROUP, when=lambda study: study.signals)
def cuts(run: Run) -> list[pd.DataFrame]:
    return study_cuts(run)


@step(
    CLUSTER_PROFILE,
    REPEATED_CONTENT,
    deps=(MARKOUTS,),
    group=GROUP,
    when=lambda study: study.signals,
)
def repetition(run: Run) -> list[pd.DataFrame]:
    return study_repetition(run)


@step(
    POSITIONS, POSITION_RETURNS, deps=(MARKOUTS,), group=GROUP, when=lambda study: study.positions
)
def positions(run: Run) -> list[pd.DataFrame]:
    return study_positions(run)


@step(
    ANCHORS,
    LATENCIES,
    deps=(MARKOUTS, POSITIONS),
    group=GROUP,
    when=lambda study: study.signals and (study.audit.anchors or study.positions),
)
def anchors(run: Run) -> list[pd.DataFrame]:
    return study_anchors(run)
