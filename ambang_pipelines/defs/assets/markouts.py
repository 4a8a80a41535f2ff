"""T0, adjustment and markouts."""

import pandas as pd

from ambang_pipelines.audit.entries import find_entries, screen_warnings
from ambang_pipelines.defs.steps import step
from ambang_pipelines.schemas.actions import ACTIONS
from ambang_pipelines.schemas.bars import BAR_FILES
from ambang_pipelines.schemas.markouts import ADJUSTMENTS, ENTRIES, MARKOUTS
from ambang_pipelines.schemas.signals import SIGNALS
from ambang_pipelines.workflows.markouts import study_markouts, unadjusted_market
from ambang_pipelines.workflows.run import Run


@step(ADJUSTMENTS, deps=(BAR_FILES, ACTIONS), group="market", when=lambda study: study.bars)
def adjustments(run: Run) -> pd.DataFrame:
    return unadjusted_market(run.study, run).adjustments(run.read(ACTIONS), run.pool)


@step(ENTRIES, deps=(SIGNALS, BAR_FILES), group="audit", when=lambda study: study.signals)
def entries(run: Run) -> pd.DataFrame:
    signals = run.read(SIGNALS)
    equities = signals[signals["funnel_stage"] == "equities"]
    found = find_entries(equities, run.calendar, unadjusted_market(run.study, run).bars.resolution)
    run.warn(*screen_warnings(found))
    return found


@step(MARKOUTS, deps=(ENTRIES, ADJUSTMENTS), group="audit", when=lambda study: study.signals)
def markouts(run: Run) -> pd.DataFrame:
    return study_markouts(run)
