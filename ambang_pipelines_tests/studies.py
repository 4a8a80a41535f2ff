"""A study that runs quickly: a feed of posts on three of the example's stocks, for eleven weeks."""

import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import dagster as dg
import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ambang_pipelines.cli.demo.example import write_example
from ambang_pipelines.defs.build import build_definitions
from ambang_pipelines.evaluation.evaluator import Evaluator
from ambang_pipelines.evaluation.frames import evaluator_of
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.report.run_sections import WARNINGS, warnings_table
from ambang_pipelines.signals.read import collapse, read_signals
from ambang_pipelines.store.manifest import WORKING, Manifest, load_manifest
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.store.published import open_published
from ambang_pipelines.store.records import Records
from ambang_pipelines.store.resources import StudyResource, range_tags
from ambang_pipelines.store.results import Results
from ambang_pipelines.study import Study
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.study.paths import Inputs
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
    """Its synthetic calls and their golden cases are in small_study/. The rest is the example's."""
    shutil.copytree(
        Path(__file__).with_name("small_study"),
        folder,
        copy_function=shutil.copyfile,
        dirs_exist_ok=True,
    )
    write_example(folder)
    (folder / "ambang.toml").write_text(SETTINGS)
    for file in (folder / "bars").iterdir():
        bars = pq.read_table(file)
        file.unlink()
        if file.stem in SYMBOLS:
            end = pd.Timestamp(f"{LAST_DAY} 23:00Z").to_pydatetime()
            pq.write_table(bars.filter(pc.field("timestamp") < end), file, compression="zstd")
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


def published_results(study):
    return Results(load_study(study), open_published(study).read)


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
    """Tables of a study, each as an item or an attribute. `computed` names those made anew."""

    study: Study
    read: Callable
    computed: set = frozenset()

    def __getitem__(self, name):
        return self.read(all_tables()[name])

    def __getattr__(self, name):
        if name not in all_tables():
            raise AttributeError(name)
        return self[name]

    @property
    def results(self):
        return Results(self.study, self.read)

    @property
    def warnings(self):
        return "\n".join(dict.fromkeys(self["warnings"]["message"]))


class CheckingEvaluator(Evaluator):
    """It holds each table to its schema, as a run does when it stores one."""

    def compute(self, step):
        return {table: table.conform(frame) for table, frame in super().compute(step).items()}


def evaluated(folder, *names, draft=True, now=None):
    """These tables of the study, with no Dagster run. Its records are appended to as in one."""
    study = load_study(folder)
    clock = {"now": now} if now else {}
    evaluator = CheckingEvaluator(study, draft, Records(study.records), **clock)
    evaluator.read_all(all_tables()[name] for name in names)
    return Made(study, evaluator.read)


def of_frames(signals, bars, actions=None, **settings):
    """The tables of frames, with these settings and no others."""
    evaluator = evaluator_of(signals, bars, actions, **settings)
    return Made(evaluator.study, evaluator.read), evaluator


def signals_of_frame(frame, settings=None, audit=None, prices=None):
    """The `signals` table of a log in a frame."""
    signals = (settings or SignalSettings()).model_copy(update={"path": "<signals>"})
    bars = BarSettings(path="<bars>")
    study = Study(signals=signals, bars=bars, audit=audit or AuditSettings())
    study = study.in_memory(Inputs(Path(), {"<signals>": frame}))
    return collapse(read_signals(study).raw, study, prices)


def bars_of_frames(bars, actions=None, **settings):
    """The bars of frames, their `actions` table, and the warnings."""
    evaluator = evaluator_of(pd.DataFrame(), bars, actions, **settings)
    listed = evaluator.read(all_tables()["actions"])
    return evaluator.open_bars().open(), listed, evaluator.warnings["bar_files"]


@cache
def forgetful_instance():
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
            instance=forgetful_instance(),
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
    tables = Tables(study.build, Manifest(parts=parts))
    warnings = warnings_table((part.table, part.warnings) for part in parts.values())
    return Made(
        study, lambda table: warnings if table is WARNINGS else tables.read(table), computed
    )
