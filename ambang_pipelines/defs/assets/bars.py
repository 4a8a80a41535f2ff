"""Bars, splits and dividends."""

from collections.abc import Sequence

import pandas as pd

from ambang_pipelines.defs.steps import step
from ambang_pipelines.market.ingest.study import ingest
from ambang_pipelines.market.tables import ACTIONS, BAR_FILES, BAR_SOURCES
from ambang_pipelines.store.run import Run
from ambang_pipelines.warnings import collecting_warnings


# One step, as bars can carry actions and each is checked against the other.
@step(BAR_FILES, BAR_SOURCES, ACTIONS, group="inputs", when=lambda study: study.bars)
def bars(run: Run) -> Sequence[pd.DataFrame]:
    with collecting_warnings(silent=True) as told:
        tables = ingest(run.study, run.pool)
    run.warn(*told)
    return tables
