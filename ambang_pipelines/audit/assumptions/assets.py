"""The assumptions behind the priced calls."""

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.assumptions.assuming import study_assumptions
from ambang_pipelines.audit.assumptions.tables import ASSUMPTIONS
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.store.assets import declare, incremental
from ambang_pipelines.study.settings import Study

GROUP = "markouts"


@dg.asset(**declare(ASSUMPTIONS, group=GROUP))
@incremental
def assumptions(
    markouts: pd.DataFrame,
    signals: pd.DataFrame,
    sources: pd.DataFrame,
    price_doubts: pd.DataFrame,
    actions: pd.DataFrame,
    bar_files: BarStore,
    settings: Study,
    holidays: pd.DataFrame | None = None,
) -> pd.DataFrame:
    bars = bar_files.open()
    return study_assumptions(
        markouts, signals, sources, price_doubts, actions, bars, settings, holidays
    )


def assets(study: Study) -> list[dg.AssetsDefinition]:
    return [assumptions] if study.signals else []
