"""Studies whose inputs are in a database file, or came through a pipe."""

import json
import os
import sqlite3
import tomllib
from contextlib import closing

import dagster as dg
import pandas as pd
import pytest

from ambang_pipelines import evaluate
from ambang_pipelines.defs.build import build_definitions
from ambang_pipelines.signals.read import read_signals
from ambang_pipelines.signals.sightings.log import log_state, was_only_appended_to
from ambang_pipelines.store.fingerprint import files_version
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.databases.filling import execute, put
from ambang_pipelines_tests.studies import edit

LOG = """\
posted_at,symbol,direction,confidence
2025-01-06T15:00:00Z,ZALFA,buy,0.9
2025-01-07T15:00:00Z,ZBRAV,sell,0.6
"""
DECISIONS = """
create table decisions (posted_at, symbol, direction, confidence);
insert into decisions values ('2025-01-06T15:00:00Z', 'ZALFA', 'buy', 0.9);
create table accounts (token);
"""
ONE_MORE = "insert into decisions values ('2025-01-07T15:00:00Z', 'ZBRAV', 'sell', 0.6);"


@pytest.fixture
def bot(small):
    """The connection of a bot in WAL mode, whose database is the small study's log."""
    edit(small / "ambang.toml", 'path = "signals.csv"', 'path = "bot.db"\ntable = "decisions"')
    with closing(sqlite3.connect(small / "bot.db")) as connection:
        connection.executescript(f"pragma journal_mode = wal; {DECISIONS}")
        yield connection


def signal_settings(folder):
    return tomllib.loads((folder / "ambang.toml").read_text())["signals"]


def test_the_version_follows_the_rows_and_a_loaded_study_keeps_its_own(small, bot):
    running, file = load_study(small), (small / "bot.db").stat().st_mtime_ns
    before = files_version(running, "signal_files")
    bot.executescript("insert into accounts values ('x');")
    assert files_version(load_study(small), "signal_files") == before
    bot.executescript(ONE_MORE)
    assert (small / "bot.db").stat().st_mtime_ns == file
    assert files_version(load_study(small), "signal_files") != before
    assert files_version(running, "signal_files") == before
    assert len(read_signals(running).raw) == 1


def test_new_rows_count_as_appended_and_an_update_does_not(small, bot):
    then = log_state(load_study(small))
    assert then["bot.db"]["lines"] == 1
    bot.executescript(ONE_MORE)
    assert was_only_appended_to(then, load_study(small))
    bot.executescript("update decisions set confidence = 0.5;")
    assert not was_only_appended_to(then, load_study(small))


def test_the_sensor_asks_for_new_rows_at_once_and_tells_of_a_fault(small, bot):
    sensor, context = build_definitions(load_study(small)).sensors[0], dg.build_sensor_context()
    for file in small.rglob("*"):
        if not file.name.startswith("bot.db"):
            os.utime(file, (0, 0))
    assert isinstance(sensor(context), dg.RunRequest)
    assert "already asked" in sensor(context).skip_message
    bot.executescript(ONE_MORE)
    assert isinstance(sensor(context), dg.RunRequest)
    bot.executescript("drop table decisions;")
    assert 'no table "decisions"' in sensor(context).skip_message


def test_init_asks_which_table_and_approves_a_variable_that_was_typed(
    ambang, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    execute(tmp_path / "bot.db", DECISIONS + ONE_MORE)
    result = ambang("audit", "bot.db")
    assert (result.exit_code, "--set signals.table=decisions" in result.stderr) == (2, True)
    monkeypatch.setenv("BOT", f"sqlite:///{tmp_path}/bot.db")
    result = ambang("init", "desk", "--signals", "env:BOT", "--table", "decisions")
    assert "Approved for this study" in result.stdout
    assert list(signal_settings(tmp_path / "desk"))[:2] == ["database_env", "table"]
    assert len(read_signals(load_study("desk")).raw) == 2

    edit(tmp_path / "desk/ambang.toml", 'table = "decisions"', 'query = "select * from accounts"')
    result = ambang("audit", "env:BOT", "--out", "desk", "--set", "signals.timezone=UTC")
    assert "You have not approved that" in result.stderr


def test_evaluate_reads_a_variable_that_the_caller_names(small, bot, monkeypatch):
    monkeypatch.setenv("BOT", f"sqlite:///{small}/bot.db")
    bot.executescript(ONE_MORE)
    result = evaluate("env:BOT", small / "bars", table="decisions", benchmark="ZMKT")
    bot.executescript("delete from decisions;")
    assert result.table("signals")["symbol"].tolist() == ["ZALFA", "ZBRAV"]


def test_freqtrades_database_reads_as_its_export_does(ambang, tmp_path):
    """The trades are made up. The last is still open."""
    trades = pd.DataFrame(
        {
            "pair": ["ETH/USDT", "BTC/USDT", "ETH/USDT"],
            "open_date": pd.to_datetime(
                ["2025-01-06 10:05", "2025-01-07 11:10", "2025-01-08 9:00"]
            ),
            "close_date": pd.to_datetime(["2025-01-06 12:00", "2025-01-07 15:30", None]),
            "open_rate": [3600.0, 98000.0, 3400.0],
            "close_rate": [3650.0, 97000.0, None],
            "amount": [0.5, 0.02, 0.4],
            "is_short": [False, True, False],
            "strategy": "Sample",
        }
    )
    export = json.loads(
        trades.drop(columns="strategy").to_json(orient="records", date_format="iso")
    )
    (tmp_path / "result.json").write_text(json.dumps({"strategy": {"Sample": {"trades": export}}}))
    file = tmp_path / "tradesv3.sqlite"
    put(file, "trades", trades.assign(id=[1, 2, 3], stop_loss=trades["open_rate"] * 0.9))
    execute(file, "create table orders (id); create table pairlocks (id)")

    def calls(name):
        assert ambang("init", tmp_path / name[:3], "--signals", tmp_path / name).exit_code == 0
        raw = read_signals(load_study(tmp_path / name[:3])).raw
        return raw.loc[:, "posted_at":"source_file"].drop(columns="source_file")

    read = calls(file.name)
    assert read["direction"].tolist() == ["BULLISH", "BEARISH", "BULLISH"]
    assert read["posted_at"][0] == pd.Timestamp("2025-01-06 10:05Z")
    pd.testing.assert_frame_equal(read, calls("result.json"))


def test_init_keeps_a_copy_of_standard_input(ambang, tmp_path):
    assert ambang("init", tmp_path / "desk", "--signals", "-", input=LOG).exit_code == 0
    assert signal_settings(tmp_path / "desk")["path"] == "signals.stdin"
    assert read_signals(load_study(tmp_path / "desk")).raw["symbol"].tolist() == ["ZALFA", "ZBRAV"]


@pytest.mark.parametrize(
    ("piped", "words"),
    [("\n", "Nothing came on standard input"), (LOG.replace("Z,", ","), "--set signals.timezone")],
)
def test_a_pipe_that_is_refused_leaves_nothing(ambang, tmp_path, piped, words):
    result = ambang("audit", "-", "--out", tmp_path / "a/b", input=piped)
    assert (result.exit_code, words in result.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


def test_a_second_pipe_may_add_calls_and_replaces_them_only_on_request(
    ambang, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ambang_pipelines.cli.audit.steps._run_each", lambda *_: None)
    copy, longer = tmp_path / "stdin-study/signals.stdin", f"{LOG}2025-01-08T15:00Z,V,buy,0.7\n"
    assert [ambang("audit", "-", input=log).exit_code for log in (LOG, longer, LOG)] == [0, 0, 2]
    assert copy.read_text() == longer
    assert ambang("audit", "-", "--out", "stdin-study", input=LOG).exit_code == 0
    assert copy.read_text() == LOG
