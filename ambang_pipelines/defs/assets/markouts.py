"""T0, adjustment and markouts."""

import pandas as pd

from ambang_pipelines.audit.markouts.chain import study_adjustments, study_entries, study_markouts
from ambang_pipelines.audit.markouts.tables import ENTRIES, MARKOUTS
from ambang_pipelines.defs.steps import step
from ambang_pipelines.market.tables import ACTIONS, ADJUSTMENTS, BAR_FILES
from ambang_pipelines.signals.tables import SIGNALS
from ambang_pipelines.store.run import Run


@step(ADJUSTMENTS, deps=(BAR_FILES, ACTIONS), group="market", when=lambda study: study.bars)
def adjustments(run: Run) -> pd.DataFrame:
    return study_adjustments(run)


@step(ENTRIES, deps=(SIGNALS, BAR_FILES), group="audit", when=lambda study: study.signals)
def entries(run: Run) -> pd.DataFrame:
    return study_entries(run)


@step(MARKOUTS, deps=(ENTRIES, ADJUSTMENTS), group="audit", when=lambda study: study.signals)
def markouts(run: Run) -> pd.DataFrame:
    return study_markouts(run)
