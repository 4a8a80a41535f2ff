"""Kills, a full disk, damaged files and company."""

import multiprocessing
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import duckdb
import pytest

import ambang_pipelines
from ambang_pipelines.report import publish
from ambang_pipelines.store.published import open_published
from ambang_pipelines.store.records import Records, fact_of
from ambang_pipelines_tests.monitor.desk import Desk
from ambang_pipelines_tests.studies import (
    AMBANG,
    command,
    copy_study,
    edit,
    published_hashes,
    record_bytes,
)


def facts(study):
    records = Records(study / "records")
    return {kind: [fact_of(row) for row in records.read(kind)] for kind in records.kinds()}


def run_in_a_child(study, kill_after=None):
    """Returns the seconds that it took. Its parent has done the imports, so kills hit real work."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([f"ambang_pipelines.defs.{m}" for m in ("launch", "execution")])
    child = context.Process(target=ambang_pipelines.run, args=(study,))
    child.start()
    started = time.monotonic()
    child.join(kill_after or 300)
    child.kill()
    child.join()
    assert child.exitcode in ((0, -9) if kill_after else (0,))
    return time.monotonic() - started if child.exitcode == 0 else None


@pytest.mark.parametrize(
    ("seed", "kills"),
    [
        *(pytest.param(seed, 2, marks=pytest.mark.whole_run) for seed in (10, 11)),
        *(pytest.param(seed, 10, marks=pytest.mark.stress) for seed in range(10)),
    ],
)
def test_the_next_run_recovers_from_a_kill(small, small_reference, tmp_path, seed, kills):
    """With an odd seed, the study has run before, so that some steps are reused and some not."""
    if seed % 2:
        small = copy_study(small_reference, tmp_path / "changed")
        edit(small / "ambang.toml", "gate = 0.85", "gate = 0.8")
    moments, killed = random.Random(seed), 0
    seconds = run_in_a_child(undisturbed := copy_study(small, tmp_path / "timed"))
    while killed < kills:
        study = copy_study(small, tmp_path / "killed")
        if finished_in := run_in_a_child(study, kill_after=moments.uniform(0.01, seconds)):
            seconds = finished_in
        else:
            killed += 1
            run_in_a_child(study)
            assert published_hashes(study) == published_hashes(undisturbed)
            assert facts(study) == facts(undisturbed)
        shutil.rmtree(study)


def test_ctrl_c_ends_a_run_without_a_traceback(ambang, ran, monkeypatch):
    def press(*_):
        signal.raise_signal(signal.SIGINT)
        time.sleep(30)

    monkeypatch.setattr("ambang_pipelines.market.assets.ingest_with_doubts", press)
    hashes, result = published_hashes(ran), ambang("run", ran)
    assert (result.exit_code, "was interrupted" in result.stderr) == (130, True)
    assert published_hashes(ran) == hashes
    assert "A later run stopped: It was interrupted" in (ran / "build/report.html").read_text()


def test_a_run_gives_the_callers_sigterm_handler_back(ran):
    def own(*_):
        pass

    before = signal.signal(signal.SIGTERM, own)
    try:
        ambang_pipelines.run(ran, quick=True)
    finally:
        after = signal.signal(signal.SIGTERM, before)
    assert after is own


def test_files_that_windows_holds_open_do_not_stop_publishing(ambang, ran, monkeypatch):
    replace, refusals = Path.replace, {"report.html": 2, "ambang.duckdb": 99}

    def as_on_windows(scratch, target):
        if refusals.get(target.name):
            refusals[target.name] -= 1
            raise PermissionError(13, "Access is denied", str(target))
        return replace(scratch, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    before, result = open_published(ran).manifest.run_id, ambang("run", ran, "--quick")
    assert (result.exit_code, "open in another program" in result.stderr) == (0, True)
    assert open_published(ran).manifest.run_id != before


def test_files_that_cannot_grow_stop_the_run_plainly(ran):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    hashes, records = published_hashes(ran), record_bytes(ran)
    result = command("run", ran, preexec_fn=limit)
    assert result.returncode == 2
    assert "Free some space" in result.stderr
    assert "Traceback" not in result.stderr
    assert (published_hashes(ran), record_bytes(ran)) == (hashes, records)


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", disk], check=False
    ).returncode:
        pytest.skip("a small disk can't be mounted here")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.stress
@pytest.mark.parametrize("free_kb", [0, 200, 600, 1000, 1500, 2200, 3000, 3800, 4500])
def test_a_disk_that_fills_at_any_stage(small, small_reference, small_disk, free_kb):
    study = copy_study(small, small_disk / "study")
    (small_disk / "ballast").write_bytes(bytes(shutil.disk_usage(small_disk).free - free_kb * 1024))
    result = command("run", study)
    assert "Traceback" not in result.stderr
    assert result.returncode == 0 or (result.returncode, "Free some" in result.stderr) == (2, True)

    (small_disk / "ballast").unlink()
    assert command("run", study).returncode == 0
    assert published_hashes(study) == published_hashes(small_reference)
    assert facts(study) == facts(small_reference)


def test_a_build_folder_of_truncated_files_is_rebuilt(ambang, ran):
    hashes, records = published_hashes(ran), record_bytes(ran)

    def truncate(pattern):
        for file in (ran / "build").rglob(pattern):
            file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])

    truncate("*.parquet")
    result = ambang("query", ran, "from statistics")
    assert (result.exit_code, "missing or damaged" in result.stderr) == (2, True)
    truncate("*.*")
    assert ambang("run", ran).exit_code == 0
    assert (published_hashes(ran), record_bytes(ran)) == (hashes, records)
    assert ambang("query", ran, "from statistics, bars limit 1").exit_code == 0


@pytest.mark.whole_run
def test_two_runs_at_once_take_turns(small, small_reference):
    runs = [
        subprocess.Popen([*AMBANG, "run", small], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        for _ in range(2)
    ]
    said = [run.communicate(timeout=300)[1].decode() for run in runs]
    assert [run.returncode for run in runs] == [0, 0]
    assert sum("Waiting for it" in each for each in said) == 1
    assert published_hashes(small) == published_hashes(small_reference)
    assert facts(small) == facts(small_reference)


@pytest.mark.whole_run
def test_a_notebook_keeps_its_whole_answer_while_a_run_publishes(ran):
    sql = """select (select count(*) from signals),
        (select count(*) / 4 from markouts), (select n from funnel where stage = 'equities')"""
    database = ran / "build" / "ambang.duckdb"
    with duckdb.connect(database) as notebook:
        old = notebook.sql(sql).fetchall()[0]
        edit(ran / "ambang.toml", "gate =", "end = 2025-03-12\ngate =")
        run = subprocess.Popen([*AMBANG, "run", ran, "--quick"], stdout=subprocess.DEVNULL)
        answers = {old}
        while run.poll() is None:
            answers.add(notebook.sql(sql).fetchall()[0])
            time.sleep(0.1)
        assert (run.returncode, answers | {notebook.sql(sql).fetchall()[0]}) == (0, {old})
    with duckdb.connect(database, read_only=True) as notebook:
        _, markouts, equities = notebook.sql(sql).fetchall()[0]
    assert markouts == equities < old[2]


@pytest.mark.whole_run
def test_an_error_of_ambangs_own_is_raised_as_it_is(tmp_path, monkeypatch):
    def fail(*_):
        raise ZeroDivisionError("a fault")

    Desk(tmp_path).settle().mark([0.01, -0.01])
    monkeypatch.setattr(publish, "render_report", fail)
    with pytest.raises(ZeroDivisionError, match="a fault"):
        ambang_pipelines.run(tmp_path)
