"""What was tried, and the verdicts on what was locked."""

import pandas as pd

from ambang_pipelines.defs.steps import step
from ambang_pipelines.schemas.markouts import MARKOUTS
from ambang_pipelines.schemas.preregistration import HYPOTHESES, SETTINGS_TRIED
from ambang_pipelines.workflows.preregistration import study_hypotheses, study_trials
from ambang_pipelines.workflows.run import Run


# This runs with no [[hypothesis]] too: one that was dropped from ambang.toml is still judged.
@step(
    SETTINGS_TRIED,
    HYPOTHESES,
    deps=(MARKOUTS,),
    group="sensitivities",
    when=lambda study: study.signals,
)
def preregistration(run: Run) -> list[pd.DataFrame]:
    return [study_trials(run), study_hypotheses(run)]
