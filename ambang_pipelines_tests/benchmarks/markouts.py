"""Markouts from stored bars, beside a bare read of them and beside the peer's script."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from ambang_pipelines.audit.markouts.chain import price_entries
from ambang_pipelines.audit.markouts.tables import ENTRIES
from ambang_pipelines.cli.inputs import published_market
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.tables import BAR_FILES
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.signals.tables import STOP, TAKE_PROFIT
from ambang_pipelines.stats.pool import open_pool
from ambang_pipelines.store.published import open_published
from ambang_pipelines.study import load_study
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.benchmarks import peer
from ambang_pipelines_tests.benchmarks.processes import best_of

KEY = ["symbol", "posted_at", "direction", "horizon"]


def stored_files(study: Path) -> dict[str, list[str]]:
    files = open_published(study).read(BAR_FILES)
    return {
        row.symbol: [str(study / "build" / file) for file in row.file.split()]
        for row in files.itertuples()
    }


def measure_own(study: Path, times: int = 5) -> dict[str, float]:
    """Seconds for `1d`, and for `own` with a stop and a take-profit 5% and 10% from each entry."""
    settings, tables = load_study(study), open_published(study)
    with open_pool(settings.compute) as pool:
        market = replace(published_market(settings, tables).market, pool=pool)
        return time_own(tables.read(ENTRIES), market, settings.audit, times)


def time_own(
    entries: pd.DataFrame, market: Market, audit: AuditSettings, times: int
) -> dict[str, float]:
    def fixed():
        return price_entries(entries, market, [Horizon("1d")], audit)

    paid, side = fixed()["t0_price_raw"], signs_of(entries["direction"])
    levels = {STOP: paid * (1 - 0.05 * side), TAKE_PROFIT: paid * (1 + 0.1 * side)}
    trades = entries.assign(**levels)

    def own():
        return price_entries(trades, market, [Horizon("own")], audit)

    assert (own()["status"] == "ok").mean() > 0.9
    return best_of(times, **{"1d": fixed, "own": own})


def measure(study: Path, times: int = 5) -> dict[str, float]:
    """Seconds for each, with its small inputs already loaded. The script must agree with us."""
    settings, tables = load_study(study), open_published(study)
    with open_pool(settings.compute) as pool, ThreadPoolExecutor() as threads:
        market = replace(published_market(settings, tables).market, pool=pool)
        entries, files = tables.read(ENTRIES), stored_files(study)
        inputs = peer.read_inputs(study)

        def ours():
            return price_entries(entries, market, settings.horizons, settings.audit)

        def script():
            return peer.markouts(files, *inputs)

        def read(its_files):
            return len(pq.read_table(its_files, columns=["time", "open", "close"]))

        both = ours().query("status == 'ok'").merge(script(), on=KEY)
        assert len(both) > 3.9 * len(entries)
        assert (both["adjusted_bps_x"] - both["adjusted_bps_y"]).abs().max(skipna=False) < 1e-6
        peers = {
            "pyarrow's read": lambda: list(map(read, files.values())),
            "that read on threads": lambda: list(threads.map(read, files.values())),
            "script": script,
        }
        return best_of(times, ours=ours, **peers)
