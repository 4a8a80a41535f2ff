"""What was tried, and the verdicts on what was locked."""

import pandas as pd

from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.preregistration.judging import study_hypotheses, study_trials
from ambang_pipelines.audit.preregistration.tables import HYPOTHESES, SETTINGS_TRIED
from ambang_pipelines.defs.steps import step
from ambang_pipelines.schemas.sensitivities import BETAS
from ambang_pipelines.store.run import Run


@step(SETTINGS_TRIED, deps=(MARKOUTS,), group="sensitivities", when=lambda study: study.signals)
def settings_tried(run: Run) -> pd.DataFrame:
    return study_trials(run)


# This runs with no [[hypothesis]] too: one that was dropped from ambang.toml is still judged.
@step(
    HYPOTHESES,
    deps=(MARKOUTS, BETAS, SETTINGS_TRIED),
    group="sensitivities",
    when=lambda study: study.signals,
)
def hypotheses(run: Run) -> pd.DataFrame:
    return study_hypotheses(run)
