"""Many writers, killed writers, a full disk, and runs that go on meanwhile. All are synthetic."""

import errno
import json
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pandas as pd
import pytest

from ambang_pipelines import InputError, log_call, read_table, run
from ambang_pipelines.audit.forward.tables import REVISIONS
from ambang_pipelines.signals import assets
from ambang_pipelines.signals.logbook import writing
from ambang_pipelines.store import files, records, tail
from ambang_pipelines.store.lock import study_lock
from ambang_pipelines.store.published import open_published
from ambang_pipelines_tests.signals.logbook.logged import Logger, contents
from ambang_pipelines_tests.studies import ROOT


class Killed(BaseException):
    pass


def kill(bot, monkeypatch, where, kept):
    """The writer dies once `kept` of the bytes for the record, or for the log, are written."""

    def append_some(path, data):
        files.append_durably(path, data[kept])
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(where, "append_durably", append_some)
        bot.log(2, "ZB", "buy")


INSTANTS = list(product([tail, writing], [slice(0), slice(60), slice(-1), slice(None)]))


@pytest.mark.parametrize(("where", "kept"), INSTANTS)
def test_a_writer_may_be_killed_at_any_instant(bot, monkeypatch, where, kept):
    first = bot.log(1, "ZA", "buy")
    kill(bot, monkeypatch, where, kept)
    if kept == slice(60):
        assert bot.note(9)[2].empty
    last = bot.log(10, "ZC", "buy")
    was_recorded = where is writing or kept.stop in (-1, None)
    assert [line["symbol"] for line in bot.lines()] == (
        ["ZA", "ZB", "ZC"] if was_recorded else ["ZA", "ZC"]
    )
    assert bot.on_record() == bot.lines()
    if kept == slice(60):
        signals, sightings, former, _ = bot.note(20)
        assert list(sightings["first_seen_at"]) == list(signals["posted_at"])
        assert (list(signals["posted_at"].iloc[[0, -1]]), len(former)) == ([first, last], 0)


@pytest.mark.parametrize(("where", "kept"), INSTANTS)
def test_so_may_the_first_writer_of_all(bot, monkeypatch, where, kept):
    kill(bot, monkeypatch, where, kept)
    bot.log(10, "ZC", "buy")
    assert (bot.on_record(), bot.lines()[-1]["symbol"]) == (bot.lines(), "ZC")


@pytest.mark.parametrize("kept", [slice(0), slice(None)])
def test_an_unfinished_call_is_there_once_though_the_log_was_edited_since(bot, monkeypatch, kept):
    bot.log(1, "ZA", "buy")
    kill(bot, monkeypatch, writing, kept)
    bot.delete(0)
    bot.log(3, "ZC", "buy")
    assert [line["symbol"] for line in bot.lines()] == ["ZB", "ZC"]


def test_a_power_cut_may_leave_the_head_empty(bot):
    for session in (1, 2, 3):
        bot.log(session, "ZA", "buy")
    (bot.folder / "records" / records.LOGGED_HEAD).write_bytes(b"")
    bot.delete(1)
    assert list(bot.note(9)[2]["fate"]) == ["removed"]
    bot.log(10, "ZA", "buy")
    assert (len(bot.lines()), len(bot.on_record())) == (3, 4)


@pytest.mark.parametrize(
    ("where", "name"),
    [(tail, "append_durably"), (writing, "append_durably"), (records, "overwrite")],
)
def test_on_a_full_disk_nothing_is_written(bot, monkeypatch, where, name):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    bot.log(1, "ZA", "buy")
    before = contents(bot.folder)
    monkeypatch.setattr(where, name, refuse)
    with pytest.raises(InputError, match="no room left"):
        bot.log(2, "ZB", "buy")
    assert contents(bot.folder) == before


def test_threads_start_one_study_together_and_wait_for_no_run(bot):
    bot.folder.mkdir()
    with ThreadPoolExecutor(8) as pool, study_lock(bot.folder):
        times = list(
            pool.map(lambda n: log_call(bot.folder, "ZA", "buy", n=n), range(80), timeout=60)
        )
    assert sorted(line["n"] for line in bot.lines()) == list(range(80))
    assert (len(set(times)), bot.on_record()) == (80, bot.lines())


@pytest.mark.whole_run
def test_a_log_that_grows_during_a_run_is_published_as_it_was_read(ambang, small, monkeypatch):
    def collapse_while_the_bot_writes(*arguments):
        last = pd.read_csv(small / "signals.csv", dtype=str)[-1:]
        by_hand = last.assign(posted_at=pd.Timestamp.now("UTC"), post_external_id="by hand")
        by_hand.to_csv(small / "signals.csv", mode="a", header=False, index=False)
        times.append(log_call(small, "ZBRAV", "sell", 0.6, "scout"))
        return collapse(*arguments)

    collapse, times = assets.collapse, [log_call(small, "ZALFA", "buy", 0.7, "scout")]
    n_rows = len(pd.read_csv(small / "signals.csv"))
    with monkeypatch.context() as patch:
        patch.setattr(assets, "collapse", collapse_while_the_bot_writes)
        run(small, quick=True)
    with pytest.warns(UserWarning, match="out of date"):
        assert read_table(small, "funnel").set_index("stage").at["rows", "n"] == n_rows

    run(small)
    assert list(read_table(small, "logged_calls")["logged_at"]) == times
    sightings = read_table(small, "sightings")
    assert (sightings["first_seen_at"].isin(times).sum(), sightings["backdated"].any()) == (
        2,
        False,
    )
    assert ambang("freeze", small, "--out", small.parent / "package").exit_code == 0
    verified = ambang("verify", small.parent / "package", "--inputs", small)
    (same,) = (line for line in verified.stdout.splitlines() if line.startswith("Recomputed"))
    assert (verified.exit_code, "logged_calls" in same, "sightings" in same) == (0, True, True)


@pytest.mark.whole_run
def test_eight_processes_log_while_runs_start_and_some_are_killed(tmp_path):
    bot = Logger(tmp_path)
    bot.log(1, "ZA", "buy", 0.5, "first", n=0)
    bot.add_bars()
    command = [sys.executable, "-m", "ambang_pipelines_tests.signals.logbook.writers", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT) as writers:
        assert bot.note_now()[2].empty
        run(tmp_path, draft=True, quick=True)
        assert open_published(tmp_path).read(REVISIONS).empty
        returned = set(map(tuple, json.load(writers.stdout)))

    logged = Counter((line["source"], line["n"]) for line in bot.lines())
    assert len(returned) == 8000 - 8
    assert (returned <= logged.keys(), set(logged.values())) == (True, {1})
    assert bot.on_record() == bot.lines()
    signals, sightings, former, _ = bot.note_now()
    assert (len(signals), len(former)) == (len(logged), 0)
    assert list(sightings["first_seen_at"]) == list(signals["posted_at"])
