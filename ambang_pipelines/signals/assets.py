"""The log of calls, from its rows to the signals and their funnel."""

from collections.abc import Sequence

import dagster as dg
import pandas as pd

from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.signals.from_receipts import receipts_as_signals
from ambang_pipelines.signals.funnel import count_funnel
from ambang_pipelines.signals.price_targets import KnownPrices
from ambang_pipelines.signals.read import collapse, count_in_files
from ambang_pipelines.signals.sightings.history import SIGHTING_RECORDS
from ambang_pipelines.signals.sightings.log import Log
from ambang_pipelines.signals.sightings.logged import read_with_logged
from ambang_pipelines.signals.sightings.record import record_sightings
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.signals.tables import (
    FORMER_CALLS,
    FUNNEL,
    LOG_AMENDMENTS,
    LOGGED_CALLS,
    RAW_SIGNALS,
    REJECTED_ROWS,
    SIGHTINGS,
    SIGNALS,
    SOURCES,
    TIMELY_CALLS,
)
from ambang_pipelines.store.assets import declare, incremental, records, user_files
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.store.records import LOGGED_CALLS as LOGGED_RECORDS
from ambang_pipelines.store.records import Records
from ambang_pipelines.study.scopes import THRESHOLD
from ambang_pipelines.study.settings import Study

GROUP = "signals"
# A call goes on record before anything that may be slow, or fail, such as a download.
FIRST = 1

signal_files = user_files("signal_files", "The files of [signals] and [posts].")
sighting_records = records(
    "sighting_records", [SIGHTING_RECORDS], "Each call as it was first seen."
)
logged_records = records("logged_records", [LOGGED_RECORDS], "Each call as `log_call` wrote it.")


@dg.multi_asset(**declare(RAW_SIGNALS, REJECTED_ROWS, LOGGED_CALLS, group=GROUP, priority=FIRST))
@incremental
def read_rows(signal_files: InputFiles, logged_records: Records) -> Sequence[pd.DataFrame]:
    read, logged = read_with_logged(signal_files.study, logged_records)
    return read.raw, read.rejected, logged


@dg.multi_asset(**declare(RAW_SIGNALS, REJECTED_ROWS, group=GROUP, priority=FIRST))
@incremental
def rows_from_receipts(receipts: pd.DataFrame, rule_files: InputFiles) -> Sequence[pd.DataFrame]:
    return receipts_as_signals(receipts, rule_files.study), REJECTED_ROWS.empty()


@dg.asset(**declare(SIGNALS, group=GROUP, priority=FIRST))
@incremental
def signals(raw_signals: pd.DataFrame, settings: Study) -> pd.DataFrame:
    return collapse(raw_signals, settings)


@dg.asset(**declare(SIGNALS, group=GROUP, priority=FIRST))
@incremental
def signals_with_bars(
    raw_signals: pd.DataFrame, bar_files: BarStore, actions: pd.DataFrame, settings: Study
) -> pd.DataFrame:
    return collapse(raw_signals, settings, KnownPrices(bar_files.open(), actions, settings.audit))


@dg.asset(**declare(SOURCES, group=GROUP, priority=FIRST))
@incremental
def sources(signals: pd.DataFrame, settings: Study) -> pd.DataFrame:
    return sources_of(signals, settings.signals.source if settings.signals else None)


_SEEN = (SIGHTINGS, FORMER_CALLS, TIMELY_CALLS, LOG_AMENDMENTS)


@dg.multi_asset(**declare(*_SEEN, group=GROUP, priority=FIRST, scopes=[THRESHOLD]))
@incremental
def note_new_calls(
    raw_signals: pd.DataFrame,
    signals: pd.DataFrame,
    sources: pd.DataFrame,
    sighting_records: Records,
    settings: Study,
    logged_calls: pd.DataFrame | None = None,
) -> Sequence[pd.DataFrame]:
    logged = LOGGED_CALLS.empty() if logged_calls is None else logged_calls
    return record_sightings(Log(raw_signals, signals, sources, settings, logged), sighting_records)


@dg.multi_asset(**declare(*_SEEN, group=GROUP, priority=FIRST, scopes=[THRESHOLD]))
@incremental
def note_new_calls_with_bars(
    raw_signals: pd.DataFrame,
    signals: pd.DataFrame,
    sources: pd.DataFrame,
    logged_calls: pd.DataFrame,
    bar_files: BarStore,
    actions: pd.DataFrame,
    sighting_records: Records,
    settings: Study,
) -> Sequence[pd.DataFrame]:
    prices = KnownPrices(bar_files.open(), actions, settings.audit)
    log = Log(raw_signals, signals, sources, settings, logged_calls, prices)
    return record_sightings(log, sighting_records)


@dg.asset(**declare(FUNNEL, group=GROUP))
@incremental
def funnel(
    raw_signals: pd.DataFrame,
    rejected_rows: pd.DataFrame,
    signals: pd.DataFrame,
    signal_files: InputFiles | None = None,
) -> pd.DataFrame:
    filtered, posts = count_in_files(signal_files.study) if signal_files else (0, None)
    return count_funnel(
        signals,
        readable=len(raw_signals),
        rejected=len(rejected_rows),
        filtered=filtered,
        posts=posts,
    )


def assets(study: Study) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    if not study.signals:
        return []
    rows = [logged_records, read_rows] if study.signals.path else [rows_from_receipts]
    if study.signals.reads_market:
        collapsed, noted = signals_with_bars, note_new_calls_with_bars
    else:
        collapsed, noted = signals, note_new_calls
    return [signal_files, sighting_records, *rows, collapsed, sources, noted, funnel]
