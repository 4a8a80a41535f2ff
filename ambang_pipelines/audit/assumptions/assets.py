"""The assumptions behind the priced calls."""

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.assumptions.tables import ASSUMPTIONS
from ambang_pipelines.store.assets import declare, incremental
from ambang_pipelines.study.settings import Study

GROUP = "markouts"


@dg.asset(**declare(ASSUMPTIONS, group=GROUP))
@incremental
def assumptions(markouts: pd.DataFrame) -> pd.DataFrame:
    return ASSUMPTIONS.empty()


def assets(study: Study) -> list[dg.AssetsDefinition]:
    return [assumptions] if study.signals else []
