"""Bar ingest from CSV, checks included, beside DuckDB's plain copy to Parquet."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ambang_pipelines.market.ingest.study import ingest
from ambang_pipelines.names import quote_text
from ambang_pipelines.stats.pool import threads
from ambang_pipelines.store.database import connect, quote_path
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.benchmarks.processes import best_of


@dataclass(frozen=True)
class IngestSeconds:
    n_bars: int
    ours: float
    duckdb: float


def time_ingest(folder: Path, times: int = 3) -> IngestSeconds:
    """`folder` holds CSV files of minute bars. Each side uses every core."""
    files = sorted(folder.resolve().glob("*.csv*"))
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        home = Path(scratch)
        path = json.dumps(str(folder.resolve()))
        (home / "ambang.toml").write_text(f'[signals]\npath = "none.csv"\n[bars]\npath = {path}\n')
        study = load_study(home)
        with threads() as pool:

            def ours() -> int:
                shutil.rmtree(study.build, ignore_errors=True)
                return int(ingest(study, pool)[0]["n_bars"].sum())

            n_bars = ours()
            seconds = best_of(times, ours=ours, duckdb=lambda: _copy(files, home / "copy.parquet"))
    return IngestSeconds(n_bars, **seconds)


def _copy(files: list[Path], target: Path) -> None:
    with connect() as connection:
        sources = ", ".join(map(quote_path, files))
        connection.execute(f"COPY (FROM read_csv([{sources}])) TO {quote_text(str(target))}")
