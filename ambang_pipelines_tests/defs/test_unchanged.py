"""A run with nothing to do starts no Dagster, and any change at all is something to do."""

import os
import shutil
from contextlib import contextmanager
from datetime import timedelta

import pandas as pd
import pytest

from ambang_pipelines.defs.unchanged import standing_tables
from ambang_pipelines.report.seal import seal
from ambang_pipelines.store.manifest import PUBLISHED
from ambang_pipelines.store.published import open_published, record_failure
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.strategy.examples import line, write_study
from ambang_pipelines_tests.studies import command, copy_study, edit, record_bytes


@pytest.fixture
def sealed(ran):
    """A copy that stands where it was made, as far as its seal knows."""
    seal(load_study(ran))
    return ran


def stands(folder, later=timedelta(0), *, draft=False, quick=False, at=None):
    at = at or open_published(folder).manifest.written_at + later
    return standing_tables(load_study(folder), at, draft=draft, quick=quick) is not None


def first(study, pattern):
    return sorted(study.glob(pattern))[0]


def add_a_byte(file):
    file.write_bytes(file.read_bytes() + b"\n")


CHANGES = {
    "a setting": lambda s: edit(s / "ambang.toml", "gate = 0.85", "gate = 0.7"),
    "the horizons": lambda s: edit(s / "ambang.toml", '"1h", ', ""),
    "a comment": lambda s: edit(s / "ambang.toml", "[signals]", "# Synthetic.\n[signals]"),
    "the log": lambda s: add_a_byte(s / "signals.csv"),
    "the golden cases": lambda s: add_a_byte(s / "golden.csv"),
    "a curve": lambda s: add_a_byte(s / "equity/broken.csv"),
    "a file of bars": lambda s: os.utime(s / "bars/ZMKT.parquet"),
    "the records": lambda s: add_a_byte(first(s, "records/verdicts*")),
    "no records": lambda s: shutil.rmtree(s / "records"),
    "a table": lambda s: add_a_byte(first(s, "build/tables/edge/*")),
    "stored bars": lambda s: first(s, "build/bars/*.parquet").unlink(),
    "the cache of bars": lambda s: shutil.rmtree(s / "build/bars/cache"),
    "the report": lambda s: add_a_byte(s / "build/report.html"),
    "the views": lambda s: (s / "build/ambang.duckdb").unlink(),
    "a failed run": lambda s: record_failure(s / "build", "It broke."),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_is_something_to_do(sealed, change):
    assert stands(sealed)
    CHANGES[change](sealed)
    assert not stands(sealed)


def test_so_is_another_folder_another_code_a_draft_or_another_time(sealed, tmp_path, monkeypatch):
    assert stands(sealed)
    assert not stands(copy_study(sealed, tmp_path / "moved"))
    assert not stands(sealed, draft=True)
    assert not stands(sealed, timedelta(days=1))
    assert not stands(sealed, timedelta(seconds=-1))
    monkeypatch.setattr("ambang_pipelines.store.fingerprint.code_version", lambda: "another")
    assert not stands(sealed)


@pytest.mark.whole_run
def test_a_strategy_always_runs_since_its_receipts_go_by_the_clock(ambang, tmp_path):
    assert ambang("run", write_study(tmp_path, [line(0), line(1)])).exit_code == 0
    assert not stands(tmp_path)


@contextmanager
def at_the_time_of_its_run(folder, monkeypatch):
    """A session may open, or a day end, while a test runs."""
    then = open_published(folder).manifest.written_at
    with monkeypatch.context() as patch:
        patch.setattr(
            "ambang_pipelines.defs.launch.standing_tables",
            lambda study, _, **options: standing_tables(study, then, **options),
        )
        yield


@pytest.mark.whole_run
def test_it_says_and_sends_what_a_run_through_dagster_does(ambang, small, receiver, monkeypatch):
    def said(result):
        warnings = {each for each in result.stderr.splitlines() if each.startswith("Warning")}
        return result.exit_code, result.stdout, warnings

    receiver.status = 500
    assert ambang("run", small).exit_code == 0
    before, records = open_published(small).manifest, record_bytes(small)
    receiver.status = 200
    with at_the_time_of_its_run(small, monkeypatch):
        skipped = ambang("run", small, "--full")
    assert "Nothing has changed" in skipped.stderr
    assert (open_published(small).manifest, receiver.beats) == (before, 1)
    assert receiver.take(), "The alerts that were waiting."

    (small / "build/seal.txt").unlink()
    whole = ambang("run", small, "--full")
    assert open_published(small).manifest.run_id != before.run_id
    assert said(skipped) == said(whole)
    assert said(whole)[2]
    assert (record_bytes(small), receiver.take()) == (records, [])


@pytest.mark.whole_run
def test_the_command_imports_no_dagster_and_takes_in_a_bar_when_it_is_over(ambang, small):
    settings = (small / "ambang.toml").read_text()
    without_monitors = settings.partition("[[monitor]]")[0] + settings[settings.index("[audit]") :]
    (small / "ambang.toml").write_text(without_monitors)
    bars = pd.read_parquet(file := small / "bars/ZALFA.parquet")
    future = pd.Timestamp("2035-03-06 15:00Z")
    pd.concat([bars, bars[-1:].assign(timestamp=future)]).to_parquet(file)
    assert ambang("run", small, "--quick").exit_code == 0

    manifest = (small / "build" / PUBLISHED).read_bytes()
    again = command("run", small, "--quick", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (again.returncode, (small / "build" / PUBLISHED).read_bytes()) == (0, manifest)
    assert (" pandas\n" in again.stderr, " dagster\n" in again.stderr) == (True, False)
    assert stands(small, quick=True, at=future)
    assert not stands(small, quick=True, at=future + timedelta(minutes=1))
