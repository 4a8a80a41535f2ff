"""Bars, splits and dividends."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import dagster as dg
import pandas as pd

from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.day_ends import DayEnds
from ambang_pipelines.market.ingest.actions import actions_table, listed_in
from ambang_pipelines.market.ingest.study import ingest_with_doubts
from ambang_pipelines.market.market import Market, find_adjustments
from ambang_pipelines.market.risk import find_daily_returns
from ambang_pipelines.market.tables import ACTIONS, ADJUSTMENTS, DAILY_RETURNS, DOWNLOADS, INGESTED
from ambang_pipelines.reading import read_cells
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.assets import declare, incremental, user_files
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.settings import Study
from ambang_pipelines.warnings import warn

GROUP = "market"

market_files = user_files("market_files", "The files of [bars], [daily_bars] and [actions].")


# One step, as bars can carry actions and each is checked against the other. It keeps its own cache
# by file, which also notices stored bars that were damaged. It waits for a download, if any.
@dg.multi_asset(**declare(*INGESTED, group=GROUP), deps=[DOWNLOADS.name])
@incremental
def bars(market_files: InputFiles, pool: Pool, now: datetime) -> Sequence[pd.DataFrame]:
    return ingest_with_doubts(market_files.study, pool, now)


@dg.asset(**declare(ACTIONS, group=GROUP))
@incremental
def actions_without_bars(market_files: InputFiles) -> pd.DataFrame:
    study, settings = market_files.study, market_files.study.actions
    assert settings is not None
    cells = read_cells(study.folder, settings.path, settings, "actions")
    listed = listed_in(cells, audit_calendar(study.audit))
    actions, warnings = actions_table(listed, dividends=settings.dividends)
    warn(*warnings)
    return actions


@dg.asset(**declare(ADJUSTMENTS, group=GROUP))
@incremental
def adjustments(day_ends: DayEnds, actions: pd.DataFrame, audit: AuditSettings) -> pd.DataFrame:
    return find_adjustments(day_ends.bars, actions, audit)


@dg.asset(**declare(DAILY_RETURNS, group=GROUP))
@incremental
def daily_returns(market: Market, day_ends: DayEnds) -> pd.DataFrame:
    return find_daily_returns(replace(market, bars=day_ends.bars, daily_bars=None))


def assets(study: Study) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    if study.signals:
        return [market_files, bars, adjustments, daily_returns]
    if study.bars:
        return [market_files, bars, adjustments]
    return [market_files, actions_without_bars] if study.actions and study.strategies else []
