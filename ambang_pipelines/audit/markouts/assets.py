"""The download that the signals call for, their entries, and their markouts."""

import logging
from collections.abc import Sequence
from datetime import datetime

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.bars_needed import bars_needed, require_signal_file
from ambang_pipelines.audit.markouts.chain import enter_signals, price_entries
from ambang_pipelines.audit.markouts.tables import ENTRIES, MARKOUTS
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.market import open_market
from ambang_pipelines.market.tables import DOWNLOADS
from ambang_pipelines.signals.read import collapse
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.assets import declare, incremental
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.settings import Study
from ambang_pipelines.warnings import collecting_warnings

GROUP = "markouts"

log = logging.getLogger("ambang")


@dg.asset(**declare(DOWNLOADS, group="market"))
@incremental
def downloads(
    raw_signals: pd.DataFrame, settings: Study, now: datetime, pool: Pool
) -> pd.DataFrame:
    # Most runs download nothing, and need not load this.
    from ambang_pipelines.market.fetch.download import fetch

    def progress(what: str, *_: int) -> None:
        log.info(f"downloads: {what}")

    assert settings.fetch and settings.fetch.vendor
    # `signals` may itself wait for the bars, and gives these warnings.
    with collecting_warnings(silent=True):
        signals = collapse(raw_signals, settings)
    needs, vendor = bars_needed(settings, signals, now), settings.fetch.vendor
    return fetch(settings, needs, vendor, now=now, pool=pool, progress=progress).downloads


@dg.asset(**declare(ENTRIES, group=GROUP))
@incremental
def entries(signals: pd.DataFrame, bar_files: BarStore, audit: AuditSettings) -> pd.DataFrame:
    return enter_signals(signals, audit_calendar(audit), bar_files.open())


@dg.asset(**declare(MARKOUTS, group=GROUP))
@incremental
def markouts(
    entries: pd.DataFrame,
    bar_files: BarStore,
    actions: pd.DataFrame,
    adjustments: pd.DataFrame,
    horizons: Sequence[Horizon],
    audit: AuditSettings,
    pool: Pool,
) -> pd.DataFrame:
    market = open_market(bar_files, actions, adjustments, audit, pool)
    return price_entries(entries, market, horizons, audit)


def assets(study: Study) -> list[dg.AssetsDefinition]:
    fetched = []
    if study.fetch and study.fetch.vendor:
        require_signal_file(study)
        fetched = [downloads]
    return [*fetched, entries, markouts] if study.signals else []
