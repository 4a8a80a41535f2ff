"""The signals' entries, and their markouts."""

from collections.abc import Sequence

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.markouts.chain import enter_signals, price_entries
from ambang_pipelines.audit.markouts.tables import ENTRIES, MARKOUTS, TRADES
from ambang_pipelines.audit.markouts.trades import find_trades, trades_table
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.market import Market
from ambang_pipelines.store.assets import declare, incremental
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import OWN, Horizon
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


@dg.asset(**declare(TRADES, group=GROUP))
@incremental
def trades(
    markouts: pd.DataFrame,
    entries: pd.DataFrame,
    signals: pd.DataFrame,
    actions: pd.DataFrame,
    market: Market,
) -> pd.DataFrame:
    # Reading the markouts puts this table behind the golden check.
    entries = entries[entries["signal_id"].isin(markouts["signal_id"])]
    found = find_trades(entries, market.conventions, market.map_symbols)
    return trades_table(entries, found, signals, actions, market.conventions.calendar)


def assets(study: Study) -> list[dg.AssetsDefinition]:
    if not study.signals:
        return []
    return [entries, markouts, trades] if OWN in study.horizons else [entries, markouts]
