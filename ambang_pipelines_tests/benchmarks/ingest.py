"""Bar ingest from CSV, checks included, beside DuckDB's plain copy to Parquet.

    python -m ambang_pipelines_tests.benchmarks.ingest FOLDER

FOLDER holds CSV files of minute bars with offsets, one for each symbol. Nothing is written to it.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from ambang_pipelines.schemas.bars import BAR_FILES
from ambang_pipelines.store.bars import open_bars
from ambang_pipelines.store.database import connect, quote_path, quote_text
from ambang_pipelines.study import load_study
from ambang_pipelines.workflows.bars import ingest
from ambang_pipelines.workflows.run import open_run


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float


@dataclass(frozen=True)
class IngestTimings:
    """`load` is each symbol's times, opens and closes; `read` is pyarrow on DuckDB's copy."""

    n_bars: int
    ours: Timing
    duckdb: Timing
    unchanged: Timing
    load: Timing
    read: Timing


def time_ingest(folder: Path) -> IngestTimings:
    """Each side uses every core to ingest, and one to load."""
    files = sorted(folder.resolve().glob("*.csv*"))
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        path = json.dumps(str(folder.resolve()))
        (home / "ambang.toml").write_text(f'[signals]\npath = "none.csv"\n[bars]\npath = {path}\n')
        with open_run(load_study(home)) as run:
            assert run.calendar.name  # Every run builds it once, whatever it ingests.
            ours = _timed(lambda: ingest(run))
            unchanged = _timed(lambda: ingest(run))
            (table,) = run.write((BAR_FILES, ingest(run)[0]))
            bars = open_bars(run, "bars")
            load = _timed(lambda: [len(bars.load(symbol)) for symbol in bars.last_at])
        duckdb = _timed(lambda: _copy(files, home / "copy.parquet"))
        read = _timed(lambda: _read(home / "copy.parquet"))
    return IngestTimings(int(table["n_bars"].sum()), ours, duckdb, unchanged, load, read)


def _copy(files: list[Path], target: Path) -> None:
    with connect() as connection:
        sources = ", ".join(map(quote_path, files))
        connection.execute(f"COPY (FROM read_csv([{sources}])) TO {quote_text(str(target))}")


def _read(file: Path) -> None:
    with pq.ParquetFile(file) as parquet:
        for group in range(parquet.num_row_groups):
            parquet.read_row_group(group, ["timestamp", "open", "close"], use_threads=False)


def _timed(work: Callable[[], object]) -> Timing:
    start, cpu = time.perf_counter(), time.process_time()
    work()
    return Timing(time.perf_counter() - start, time.process_time() - cpu)


if __name__ == "__main__":
    timings = time_ingest(Path(sys.argv[1]))
    print(f"{timings.n_bars:,} bars")
    for name, each in vars(timings).items():
        if isinstance(each, Timing):
            print(f"{name:<10}{each.seconds:8.2f} s{each.cpu_seconds:8.2f} s of CPU")
