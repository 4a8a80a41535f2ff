"""The statistics, the placebo test and the headline."""

import pandas as pd

from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.ranks.statistics import find_statistics
from ambang_pipelines.audit.ranks.tables import (
    HEADLINE,
    HEADLINE_TESTS,
    PLACEBO,
    PLACEBO_SHIFTS,
    STATISTICS,
)
from ambang_pipelines.defs.steps import step
from ambang_pipelines.store.run import Run
from ambang_pipelines.workflows.statistics import study_headline, study_placebo


@step(STATISTICS, deps=(MARKOUTS,), group="audit", when=lambda study: study.signals)
def statistics(run: Run) -> pd.DataFrame:
    markouts = run.read(MARKOUTS, run.horizons)
    return find_statistics(markouts, run.horizons, run.study.audit, run.pool)


@step(PLACEBO, PLACEBO_SHIFTS, deps=(MARKOUTS,), group="audit", when=lambda study: study.signals)
def placebo(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    return study_placebo(run)


@step(
    HEADLINE,
    HEADLINE_TESTS,
    deps=(MARKOUTS, STATISTICS, PLACEBO),
    group="audit",
    when=lambda study: study.signals,
)
def headline(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    return study_headline(run)
