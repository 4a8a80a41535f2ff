"""What the pricing chain starts from, for the commands that price outside a run.

Nothing here is behind the golden check, so nothing here is stored as a table.
"""

from dataclasses import dataclass

import pandas as pd

from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.holidays.finding import audit_with_holidays, find_holidays
from ambang_pipelines.market.holidays.tables import HOLIDAYS
from ambang_pipelines.market.ingest.study import ingest
from ambang_pipelines.market.market import Market, find_adjustments, open_market
from ambang_pipelines.market.tables import ACTIONS, ADJUSTMENTS, BAR_FILES
from ambang_pipelines.signals.read import study_signals
from ambang_pipelines.signals.tables import SIGNALS
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.manifest import WORKING, load_manifest
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.study.settings import Study
from ambang_pipelines.warnings import collecting_warnings


@dataclass(frozen=True, eq=False)
class MarketTables:
    """A market, with the `actions` and `adjustments` tables that explain its factors."""

    market: Market
    actions: pd.DataFrame
    adjustments: pd.DataFrame


def market_from_files(study: Study, pool: Pool = map) -> MarketTables:
    """Returns the market of the study's files, and warns of nothing. Hold the study's lock."""
    with collecting_warnings(silent=True):
        bar_files, _, actions = ingest(study, pool)
    bars = BarStore.of(study.build, bar_files)
    audit = audit_with_holidays(study.audit, find_holidays(bars.open(), study.audit))
    adjustments = ADJUSTMENTS.conform(find_adjustments(bars.open(), actions, audit, pool))
    return MarketTables(open_market(bars, actions, adjustments, audit, pool), actions, adjustments)


def published_market(study: Study, tables: Tables) -> MarketTables:
    bar_files, actions, adjustments = map(tables.read, (BAR_FILES, ACTIONS, ADJUSTMENTS))
    audit = audit_with_holidays(study.audit, tables.read(HOLIDAYS))
    market = open_market(BarStore.of(study.build, bar_files), actions, adjustments, audit)
    return MarketTables(market, actions, adjustments)


def signals_from_files(study: Study) -> pd.DataFrame:
    """Returns the `signals` table.

    A strategy's receipts are in no file, so those are the last run's.
    """
    working = load_manifest(study.build / WORKING)
    if study.signals and study.signals.strategy and working and working.parts_of(SIGNALS.name):
        return Tables(study.build, working).read(SIGNALS)
    return study_signals(study)
