"""Bars, splits and dividends."""

from collections.abc import Sequence

import pandas as pd

from ambang_pipelines.defs.steps import step
from ambang_pipelines.schemas.actions import ACTIONS
from ambang_pipelines.schemas.bars import BAR_FILES, BAR_SOURCES
from ambang_pipelines.workflows.bars import ingest
from ambang_pipelines.workflows.run import Run


# One step, as bars can carry actions and each is checked against the other.
@step(BAR_FILES, BAR_SOURCES, ACTIONS, group="inputs", when=lambda study: study.bars)
def bars(run: Run) -> Sequence[pd.DataFrame]:
    return ingest(run)
