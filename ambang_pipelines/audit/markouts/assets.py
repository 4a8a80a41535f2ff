"""The signals' entries, and their markouts."""

from collections.abc import Sequence

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.markouts.chain import enter_signals, price_entries
from ambang_pipelines.audit.markouts.tables import ENTRIES, MARKOUTS
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.market import Market
from ambang_pipelines.store.assets import declare, incremental
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.settings import Study

GROUP = "markouts"


@dg.asset(**declare(ENTRIES, group=GROUP))
@incremental
def entries(signals: pd.DataFrame, bar_files: BarStore, audit: AuditSettings) -> pd.DataFrame:
    return enter_signals(signals, audit_calendar(audit), bar_files.open())


@dg.asset(**declare(MARKOUTS, group=GROUP))
@incremental
def markouts(
    entries: pd.DataFrame,
    market: Market,
    horizons: Sequence[Horizon],
    audit: AuditSettings,
) -> pd.DataFrame:
    return price_entries(entries, market, horizons, audit)


def assets(study: Study) -> list[dg.AssetsDefinition]:
    return [entries, markouts] if study.signals else []
