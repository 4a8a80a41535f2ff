"""Snapshots, receipts, outcomes and calibration."""

from collections.abc import Sequence
from datetime import datetime

import dagster as dg
import pandas as pd
import pyarrow as pa

from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.market import open_market
from ambang_pipelines.market.tables import ACTIONS
from ambang_pipelines.stats.calibration import Resampling
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.assets import declare, incremental, records, user_files
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.store.parts import StoredTable
from ambang_pipelines.store.records import Records
from ambang_pipelines.strategy.calibration import RECEIPT_COLUMNS, calibrate_receipts
from ambang_pipelines.strategy.calibration_tables import (
    CALIBRATION,
    RECORD_CALIBRATION,
    RELIABILITY,
    REVIEW_SCORES,
    STRATEGY_RECORDS,
)
from ambang_pipelines.strategy.facts import OUTCOME_RECORDS, RECEIPT_RECORDS
from ambang_pipelines.strategy.feeds import find_feeds, stale_warnings
from ambang_pipelines.strategy.grading import GRADED_COLUMNS
from ambang_pipelines.strategy.joining import check_readings, with_readings
from ambang_pipelines.strategy.recording import record_outcomes, record_receipts, study_strategies
from ambang_pipelines.strategy.snapshot_files import read_fields
from ambang_pipelines.strategy.snapshot_sources import (
    snapshot_fields,
    snapshots_from_bars,
    snapshots_from_files,
    strategy_settings,
    watched_symbols,
)
from ambang_pipelines.strategy.tables import FEEDS, OUTCOMES, RECEIPTS, SNAPSHOT_FIELDS, SNAPSHOTS
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.scopes import RESAMPLING
from ambang_pipelines.study.settings import Study
from ambang_pipelines.warnings import warn

GROUP = "strategy"

rule_files = user_files("rule_files", "The strategies' rules.")
snapshot_files = user_files("snapshot_files", "The user's own readings.")
field_files = user_files("field_files", "The readings that join the snapshots from the bars.")
receipt_records = records("receipt_records", [RECEIPT_RECORDS], "Forward and reviewed receipts.")
outcome_records = records(
    "outcome_records", [OUTCOME_RECORDS], "How the recorded receipts came out."
)


@dg.multi_asset(**declare(SNAPSHOTS, SNAPSHOT_FIELDS, FEEDS, group=GROUP))
@incremental
def derived_snapshots(
    bar_files: BarStore,
    actions: pd.DataFrame,
    adjustments: pd.DataFrame,
    settings: Study,
    now: datetime,
    pool: Pool,
    field_files: InputFiles | None = None,
) -> Sequence[pd.DataFrame]:
    market = open_market(bar_files, actions, adjustments, settings.audit, pool, audited=False)
    rules, conventions, readings = strategy_settings(settings), market.conventions, {}
    snapshots = snapshots_from_bars(settings, market, now)
    if field_files:
        readings = read_fields(field_files.study.folder, rules, conventions.calendar)
        check_readings(readings, snapshots, rules)
        snapshots = with_readings(snapshots, readings, rules)
    watched = watched_symbols(settings, market)
    feeds = find_feeds(settings, snapshots, watched, readings, conventions, now)
    warn(*stale_warnings(feeds))
    return snapshots, snapshot_fields(snapshots, settings), feeds


@dg.multi_asset(**declare(SNAPSHOTS, SNAPSHOT_FIELDS, group=GROUP))
@incremental
def given_snapshots(
    snapshot_files: InputFiles, now: datetime, actions: pd.DataFrame | None = None
) -> Sequence[pd.DataFrame]:
    study = snapshot_files.study
    snapshots = snapshots_from_files(study, ACTIONS.empty() if actions is None else actions, now)
    return snapshots, snapshot_fields(snapshots, study)


@dg.asset(**declare(RECEIPTS, group=GROUP))
@incremental
def receipts(
    snapshots: pd.DataFrame, rule_files: InputFiles, receipt_records: Records, now: datetime
) -> pd.DataFrame:
    return record_receipts(rule_files.study, snapshots, receipt_records, now)


@dg.asset(**declare(OUTCOMES, group=GROUP))
@incremental
def outcomes(
    receipts: StoredTable, snapshots: pd.DataFrame, outcome_records: Records, settings: Study
) -> pd.DataFrame:
    graded = _columns(receipts, [*GRADED_COLUMNS, "recorded"])
    from_bars = not strategy_settings(settings).snapshots
    return record_outcomes(graded, snapshots, outcome_records, from_bars=from_bars)


@dg.multi_asset(
    **declare(
        CALIBRATION,
        RECORD_CALIBRATION,
        RELIABILITY,
        STRATEGY_RECORDS,
        REVIEW_SCORES,
        group=GROUP,
        scopes=[RESAMPLING],
    )
)
@incremental
def calibration(
    receipts: StoredTable, outcomes: pd.DataFrame, rule_files: InputFiles, audit: AuditSettings
) -> Sequence[pd.DataFrame]:
    versions = {strategy.name: strategy.version for strategy in study_strategies(rule_files.study)}
    calls = _columns(receipts, RECEIPT_COLUMNS)
    found = calibrate_receipts(calls, outcomes, versions, Resampling.of(audit))
    return found.headline, found.scores, found.curves, found.records, found.reviews


def _columns(receipts: StoredTable, names: list[str]) -> pd.DataFrame:
    """Returns some columns of the receipts.

    Arrow would keep the memory of the others, which is most.
    """
    frame = receipts.read()[names]
    pa.default_memory_pool().release_unused()
    return frame


def assets(study: Study) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    if not study.strategies:
        return []
    snapshots = given_snapshots if study.strategies.snapshots else derived_snapshots
    sources = [rule_files, snapshot_files, field_files, receipt_records, outcome_records]
    return [*sources, snapshots, receipts, outcomes, calibration]
