"""Curves, the ledger and the gate."""

from collections.abc import Sequence
from datetime import datetime

import dagster as dg
import pandas as pd

from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.market import Market, open_market
from ambang_pipelines.monitor.amendments import AMENDMENT_RECORDS
from ambang_pipelines.monitor.benchmarks import benchmark_symbol, closes_from_bars
from ambang_pipelines.monitor.forward import (
    all_call_marks_table,
    forward_marks,
    gated_record_table,
    unexited_calls_table,
)
from ambang_pipelines.monitor.gated import GatedRecord
from ambang_pipelines.monitor.ledger import VERDICT_RECORDS
from ambang_pipelines.monitor.loading import curves_in, load_curve
from ambang_pipelines.monitor.looks import LOOK_RECORDS
from ambang_pipelines.monitor.recording import record_verdicts
from ambang_pipelines.monitor.tables import (
    ALL_CALL_MARKS,
    AMENDMENTS,
    BENCHMARK_CLOSES,
    CURRENT_READINGS,
    CURVES,
    GATE,
    GATED_RECORD,
    UNEXITED_CALLS,
    VERDICTS,
)
from ambang_pipelines.store.assets import declare, incremental, records, user_files
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.store.records import Records
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines.study.scopes import EVERY_SCOPE, MONITORS
from ambang_pipelines.study.settings import Study

GROUP = "monitor"

curve_files = user_files("curve_files", "Equity curves, backtests and older ledgers.")
ledger_records = records(
    "ledger_records",
    [VERDICT_RECORDS, AMENDMENT_RECORDS, LOOK_RECORDS],
    "Verdicts, amendments, and the marks seen between verdicts.",
)


@dg.asset(**declare(BENCHMARK_CLOSES, group=GROUP, scopes=[MONITORS]))
@incremental
def benchmark_closes(
    bar_files: BarStore, actions: pd.DataFrame, adjustments: pd.DataFrame, settings: Study
) -> pd.DataFrame:
    market = open_market(bar_files, actions, adjustments, settings.audit, audited=False)
    return closes_from_bars(settings, market)


@dg.asset(**declare(CURVES, group=GROUP))
@incremental
def curves(
    curve_files: InputFiles, now: datetime, benchmark_closes: pd.DataFrame | None = None
) -> pd.DataFrame:
    study = curve_files.study
    return pd.concat(load_curve(study, m, now, None, benchmark_closes).rows for m in study.monitor)


@dg.multi_asset(
    **declare(GATED_RECORD, UNEXITED_CALLS, ALL_CALL_MARKS, group=GROUP, scopes=EVERY_SCOPE)
)
@incremental
def behind_gated_signals(
    forward_markouts: pd.DataFrame,
    markouts: pd.DataFrame,
    revisions: pd.DataFrame,
    forward_assumptions: pd.DataFrame,
    early_gains: pd.DataFrame,
    market: Market,
    settings: Study,
) -> Sequence[pd.DataFrame]:
    return (
        gated_record_table(settings, forward_markouts, revisions, forward_assumptions, early_gains),
        unexited_calls_table(settings, forward_markouts, market),
        all_call_marks_table(settings, markouts, market),
    )


@dg.asset(**declare(CURVES, group=GROUP))
@incremental
def curves_with_gated_signals(
    forward_markouts: pd.DataFrame,
    signals: pd.DataFrame,
    sightings: pd.DataFrame,
    bar_files: BarStore,
    settings: Study,
    now: datetime,
    curve_files: InputFiles | None = None,
    benchmark_closes: pd.DataFrame | None = None,
) -> pd.DataFrame:
    study, bars = curve_files.study if curve_files else settings, bar_files.open()
    seen = signals[["signal_id", "posted_at", "funnel_stage"]].merge(
        sightings[["signal_id", "first_seen_at"]]
    )

    def rows_of(monitor: MonitorSettings) -> pd.DataFrame:
        if monitor.path:
            return load_curve(study, monitor, now, None, benchmark_closes).rows
        marks = forward_marks(study, monitor, forward_markouts, seen, bars, now)
        return load_curve(study, monitor, now, marks).rows

    return pd.concat(map(rows_of, study.monitor))


# The golden cases stand before every monitor's ledger, even one whose curve is a file.
@dg.multi_asset(**declare(VERDICTS, AMENDMENTS, GATE, CURRENT_READINGS, group=GROUP))
@incremental
def ledger(
    curves: pd.DataFrame,
    ledger_records: Records,
    settings: Study,
    now: datetime,
    draft: bool,
    curve_files: InputFiles | None = None,
    golden_cases: pd.DataFrame | None = None,
    gated_record: pd.DataFrame | None = None,
    unexited_calls: pd.DataFrame | None = None,
    all_call_marks: pd.DataFrame | None = None,
) -> Sequence[pd.DataFrame]:
    study = curve_files.study if curve_files else settings
    verified = not draft and (golden_cases is None or "passed" in set(golden_cases["result"]))
    gated = GatedRecord.of(gated_record, unexited_calls, all_call_marks)
    found = curves_in(study, curves, gated)
    return record_verdicts(study, found, ledger_records, now, verified=verified)


def assets(study: Study) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    if not study.monitor:
        return []
    found: list[dg.AssetsDefinition | dg.AssetSpec] = [curve_files, ledger_records]
    if any(benchmark_symbol(study, monitor) for monitor in study.monitor):
        found.append(benchmark_closes)
    if all(monitor.path for monitor in study.monitor):
        return [*found, curves, ledger]
    return [*found, behind_gated_signals, curves_with_gated_signals, ledger]
