"""Markouts from stored bars, beside a bare read of them and beside the peer's script."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq
from ambang_pipelines.store.run import open_run

from ambang_pipelines.audit.markouts.chain import price_entries
from ambang_pipelines.audit.markouts.tables import ENTRIES
from ambang_pipelines.market.market import open_market
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.benchmarks import peer
from ambang_pipelines_tests.benchmarks.processes import best_of

KEY = ["symbol", "posted_at", "direction", "horizon"]


def stored_files(run) -> dict[str, str]:
    files = open_market(run.study, run).bars.files
    return {symbol: str(run.folder / file) for symbol, file in files.items()}


def measure(study: Path, times: int = 5) -> dict[str, float]:
    """Seconds for each, with its small inputs already loaded. The script must agree with us."""
    with open_run(load_study(study)) as run, ThreadPoolExecutor() as threads:
        market, entries, files = open_market(run.study, run), run.read(ENTRIES), stored_files(run)
        inputs = peer.read_inputs(study)

        def ours():
            return price_entries(run, market, entries, run.horizons)

        def script():
            return peer.markouts(files, *inputs)

        def read(file):
            return len(pq.read_table(file, columns=["time", "open", "close"]))

        both = ours().query("status == 'ok'").merge(script(), on=KEY)
        assert len(both) > 3.9 * len(entries)
        assert (both["adjusted_bps_x"] - both["adjusted_bps_y"]).abs().max(skipna=False) < 1e-6
        peers = {
            "pyarrow's read": lambda: list(map(read, files.values())),
            "that read on threads": lambda: list(threads.map(read, files.values())),
            "script": script,
        }
        return best_of(times, ours=ours, **peers)
