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
    forward_markouts: pd.DataFrame,
    sources: pd.DataFrame,
    price_doubts: pd.DataFrame,
    actions: pd.DataFrame,
    bar_files: BarStore,
    settings: Study,
    holidays: pd.DataFrame | None = None,
) -> pd.DataFrame:
    # A forward call that was seen late, or has changed since, has a window of its own.
    calls = pd.concat([markouts, forward_markouts]).drop_duplicates(["signal_id", "horizon", "t0"])
    bars = bar_files.open()
    return study_assumptions(calls, sources, price_doubts, actions, bars, settings, holidays)


def assets(study: Study) -> list[dg.AssetsDefinition]:
    return [assumptions] if study.signals else []
