"""The statistics, the placebo test and the headline."""

import pandas as pd

from ambang_pipelines.audit.statistics import find_statistics
from ambang_pipelines.defs.steps import step
from ambang_pipelines.schemas.markouts import MARKOUTS
from ambang_pipelines.schemas.statistics import STATISTICS
from ambang_pipelines.workflows.run import Run


@step(STATISTICS, deps=(MARKOUTS,), group="audit", when=lambda study: study.signals)
def statistics(run: Run) -> pd.DataFrame:
    markouts = run.read(MARKOUTS, run.horizons)
    return find_statistics(markouts, run.horizons, run.study.audit, run.pool)
