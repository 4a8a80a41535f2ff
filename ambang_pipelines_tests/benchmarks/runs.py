"""Whole runs: the first, one with nothing changed, and one with one more day of bars."""

import json
import os
import shutil
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from distributed import LocalCluster

from ambang_pipelines.store.working import WorkingTables
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.benchmarks import peer
from ambang_pipelines_tests.benchmarks.markouts import KEY, stored_files
from ambang_pipelines_tests.benchmarks.processes import Cost, beside, python
from ambang_pipelines_tests.studies import published_hashes


def write_golden(study: Path) -> None:
    """The peer's script prices the first five signals, from the source files."""
    signals, *others = peer.read_inputs(study)
    files = {symbol: study / f".{symbol}.parquet" for symbol in ["SPY", *signals["symbol"][:5]]}
    for symbol, file in files.items():
        bars = pd.read_csv(study / "bars" / f"{symbol}.csv", engine="pyarrow")
        bars.assign(time=bars["timestamp"].dt.as_unit("ns")).to_parquet(file)
    cases = peer.markouts(files, signals[:5], *others).assign(status="ok")
    cases = cases.reindex(
        columns=[*KEY, "status", "t0", "t0_price_raw", "t0_price", "signed_bps", "adjusted_bps"]
    )
    cases.to_csv(study / "golden.csv", index=False)


def run(study: Path, *options: str) -> tuple[Cost, int]:
    """The cost of `ambang run`, and how many files of bars it stored anew."""
    before = set(study.glob("build/bars/*.parquet"))
    cost = again(study, *options)
    return cost, len(set(study.glob("build/bars/*.parquet")) - before)


def from_nothing(study: Path, *options: str) -> Cost:
    _clear(study)
    return again(study, *options)


def one_more_day(study: Path, day: Path) -> tuple[Cost, Cost]:
    """The median cost of a quick run with this file of bars, and of a first run without it."""
    bars = day.read_bytes()

    def first() -> Cost:
        day.unlink()
        return from_nothing(study)

    def later() -> Cost:
        day.write_bytes(bars)
        return again(study, "--quick")

    return beside(first, {"later": later})["later"]


def with_page(study: Path) -> tuple[Cost, float, int]:
    """The cost of a first run, the CPU seconds in which it built its page, and the page's bytes."""
    _clear(study)
    cost = python("-m", "ambang_pipelines_tests.benchmarks.page", study, study / ".page.json")
    return cost, *json.loads((study / ".page.json").read_text())


def _clear(study: Path) -> None:
    for made in ("build", "records", ".dagster"):
        shutil.rmtree(study / made, ignore_errors=True)


def again(study: Path, *options: str) -> Cost:
    return python("-m", "ambang_pipelines", "run", study, *options)


def evaluated(study: Path, *tables: str) -> Cost:
    return python("-m", "ambang_pipelines_tests.benchmarks.evaluating", study, *tables)


def on_dask(study: Path, workers: int) -> tuple[Cost, dict[str, str]]:
    """A first run on workers of one thread each, on 127.0.0.1, and the hashes of its tables."""
    local = {"host": "127.0.0.1", "dashboard_address": None}
    # The cluster sets MALLOC_TRIM_THRESHOLD_ in this process, which would slow every later one.
    with (
        patch.dict(os.environ),
        LocalCluster(n_workers=workers, threads_per_worker=1, **local) as cluster,
    ):
        return from_nothing(study, "--dask", cluster.scheduler_address), published_hashes(study)


def whole_process(study: Path) -> tuple[Cost, Cost]:
    """Markouts and statistics from the stored bars: through Dagster, and by the peer's script."""
    (study / ".files.json").write_text(json.dumps(stored_files(study)))
    # With its parts listed, a step would be reused and not timed.
    working = WorkingTables(load_study(study), draft=False)
    working.add(
        part.model_copy(update={"step_version": ""}) for part in list(working.parts.values())
    )
    ours = python("-m", "ambang_pipelines_tests.benchmarks.two_assets", study)
    return ours, python("-P", peer.__file__, study, study / ".files.json")
