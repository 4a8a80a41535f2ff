"""Curves, the ledger and the gate."""

from collections.abc import Sequence
from datetime import datetime

import dagster as dg
import pandas as pd

from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.market import open_market
from ambang_pipelines.monitor.amendments import AMENDMENT_RECORDS
from ambang_pipelines.monitor.benchmarks import benchmark_symbol, closes_from_bars
from ambang_pipelines.monitor.ledger import VERDICT_RECORDS
from ambang_pipelines.monitor.loading import curves_in, gated_signals_marks, load_curve
from ambang_pipelines.monitor.recording import record_verdicts
from ambang_pipelines.monitor.tables import (
    AMENDMENTS,
    BENCHMARK_CLOSES,
    CURRENT_READINGS,
    CURVES,
    GATE,
    VERDICTS,
)
from ambang_pipelines.store.assets import declare, incremental, records, user_files
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.store.records import Records
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines.study.settings import Study

GROUP = "monitor"

curve_files = user_files("curve_files", "Equity curves, backtests and older ledgers.")
ledger_records = records(
    "ledger_records", [VERDICT_RECORDS, AMENDMENT_RECORDS], "Verdicts and amendments."
)


@dg.asset(**declare(BENCHMARK_CLOSES, group=GROUP))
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


@dg.asset(**declare(CURVES, group=GROUP))
@incremental
def curves_with_gated_signals(
    markouts: pd.DataFrame,
    signals: pd.DataFrame,
    bar_files: BarStore,
    settings: Study,
    now: datetime,
    curve_files: InputFiles | None = None,
    benchmark_closes: pd.DataFrame | None = None,
) -> pd.DataFrame:
    study, bars = curve_files.study if curve_files else settings, bar_files.open()

    def rows_of(each: MonitorSettings) -> pd.DataFrame:
        if each.path:
            return load_curve(study, each, now, None, benchmark_closes).rows
        gated = gated_signals_marks(study, each, markouts, signals, bars, now)
        return load_curve(study, each, now, gated).rows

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
) -> Sequence[pd.DataFrame]:
    study = curve_files.study if curve_files else settings
    verified = not draft and (golden_cases is None or "passed" in set(golden_cases["result"]))
    return record_verdicts(study, curves_in(study, curves), ledger_records, now, verified=verified)


def assets(study: Study) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    if not study.monitor:
        return []
    from_files = all(monitor.path for monitor in study.monitor)
    return [
        curve_files,
        ledger_records,
        *[benchmark_closes] * any(benchmark_symbol(study, each) for each in study.monitor),
        curves if from_files else curves_with_gated_signals,
        ledger,
    ]
