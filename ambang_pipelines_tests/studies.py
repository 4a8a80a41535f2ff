"""A study that runs quickly: the first weeks of the example, on three stocks."""

import os
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import dagster as dg
import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ambang_pipelines.cli.demo.example import write_example
from ambang_pipelines.defs.build import build_definitions
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.store.manifest import WORKING, Manifest, load_manifest
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.store.published import open_published
from ambang_pipelines.store.resources import StudyResource, range_tags
from ambang_pipelines.store.results import Results
from ambang_pipelines.study import Study
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.settings import load_study

ROOT = Path(__file__).parents[1]
AMBANG = [sys.executable, "-m", "ambang_pipelines"]
SYMBOLS = ["ZMKT", "ZALFA", "ZBRAV", "ZCHAR"]
LAST_DAY = "2025-03-20"
SETTINGS = """\
[signals]
path = "signals.csv"
logged_live = true

[bars]
path = "bars"

[actions]
path = "actions.csv"

[[monitor]]
name = "gated"
since = 2025-01-02
reference_sharpe = 1.0

[[monitor]]
name = "broken"
path = "equity/broken.csv"
since = 2025-01-02
reference_sharpe = 1.1

[audit]
benchmark = "ZMKT"
gate = 0.85
resamples = 600
cuts = ["source"]
horizons = ["1h", "close", "1d", "5d"]
"""


def write_small_study(folder):
    write_example(folder)
    (folder / "ambang.toml").write_text(SETTINGS)
    for file in (folder / "bars").iterdir():
        bars = pq.read_table(file)
        file.unlink()
        if file.stem in SYMBOLS:
            end = pd.Timestamp(f"{LAST_DAY} 23:00Z").to_pydatetime()
            pq.write_table(bars.filter(pc.field("timestamp") < end), file, compression="zstd")
    for name in ("signals.csv", "golden.csv"):
        rows = pd.read_csv(folder / name, dtype=str)
        kept = rows["symbol"].isin([*SYMBOLS, "ZNONE"]) & (rows["posted_at"] < LAST_DAY)
        if "source" in rows:
            kept &= rows["source"].isin(["scout", "parrot"])
        rows[kept].to_csv(folder / name, index=False)
    return folder


def copy_study(study, target):
    """A copy that keeps the files' times, so that its tables stay up to date."""
    return Path(shutil.copytree(study, target))


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


def move_a_golden_return(study, bps=0.6):
    """Returns the new expected value, and the old one, as they are printed."""
    golden = pd.read_csv(study / "golden.csv", dtype=str)
    right = golden.loc[0, "adjusted_bps"]
    golden.loc[0, "adjusted_bps"] = wrong = f"{float(right) + bps:.3f}"
    golden.to_csv(study / "golden.csv", index=False)
    return wrong, right


def published_hashes(study):
    """Each published file's hash, apart from the tables that say when something was recorded."""
    parts = open_published(study).manifest.parts
    timed = {name for name, table in all_tables().items() if _tells_the_time(table)}
    return {key: part.sha256 for key, part in parts.items() if part.table not in timed}


def _tells_the_time(table):
    clock = {"recorded_at", "locked_at", "first_seen_at"}
    return table.name == "warnings" or not clock.isdisjoint(table.columns)


def record_bytes(study):
    return {file.name: file.read_bytes() for file in (study / "records").glob("*")}


def command(*args, env=(), **options):
    """The real command, in a process of its own."""
    return subprocess.run(
        [*AMBANG, *map(str, args)],
        capture_output=True,
        text=True,
        env=os.environ | dict(env),
        check=False,
        timeout=300,
        **options,
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def horizons(*names):
    return [Horizon(name) for name in names]


@dataclass
class Made:
    """What a run in this process has left. A table is an item, or an attribute."""

    study: Study
    tables: Tables
    computed: set

    def __getitem__(self, name):
        return self.tables.read(all_tables()[name])

    def __getattr__(self, name):
        if name not in all_tables():
            raise AttributeError(name)
        return self[name]

    @property
    def results(self):
        return Results(self.study, self.tables.read)

    @property
    def warnings(self):
        parts = self.tables.manifest.parts.values()
        return "\n".join(dict.fromkeys(text for part in parts for text in part.warnings))


@cache
def _forgetful_instance():
    """One for all tests, which keeps no event. A run's result has its events all the same."""
    instance = dg.DagsterInstance.ephemeral()
    instance.handle_new_event = lambda *_, **__: None
    instance.get_asset_records = lambda *_, **__: []
    return instance


def materialize(folder, *names, draft=True, now=None, upstream=True):
    """Materialize the steps of these assets, and by default all that they need."""
    study = load_study(folder)
    defs = build_definitions(study)
    clock = {"now": dg.ResourceDefinition.hardcoded_resource(now)} if now else {}
    steps = [each for each in defs.assets if isinstance(each, dg.AssetsDefinition)]
    wanted = dg.AssetSelection.assets(*(s for s in steps if {*map(dg.AssetKey, names)} & s.keys))
    try:
        result = dg.materialize(
            defs.assets,
            selection=wanted.upstream() if upstream else wanted,
            resources=defs.resources
            | clock
            | {"study": StudyResource(folder=str(folder), draft=draft)},
            instance=_forgetful_instance(),
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            tags=range_tags(study.horizons[0], study.horizons[-1]) if study.signals else {},
        )
    except dg.Failure as failure:
        raise failure.__cause__ from None
    events = [each.materialization for each in result.get_asset_materialization_events()]
    computed = {
        e.asset_key.path[0]
        for e in events
        if not e.metadata.get("reused", dg.MetadataValue.bool(False)).value
    }
    parts = {
        k: p
        for k, p in load_manifest(study.build / WORKING).parts.items()
        if p.horizon in (None, *study.horizons)
    }
    return Made(study, Tables(study.build, Manifest(parts=parts)), computed)
