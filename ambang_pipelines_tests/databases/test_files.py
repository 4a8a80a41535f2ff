"""SQLite and DuckDB files."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from ambang_pipelines.reading import read_cells
from ambang_pipelines.reading.databases import duckdb_file, sqlite_file
from ambang_pipelines.reading.databases import rows as limits
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.study.paths import Inputs
from ambang_pipelines_tests.databases.filling import (
    CALLS,
    CALLS_AS_TEXT,
    cells,
    execute,
    refusal,
    rows,
)

ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 1e12) "


@pytest.fixture(params=["bot.db", "bot.duckdb"])
def path(request, tmp_path):
    execute(tmp_path / request.param, CALLS)
    return request.param


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_lone_table_needs_no_name_and_the_file_no_suffix(tmp_path, path):
    (tmp_path / path).rename(tmp_path / "a #% b")
    assert rows(tmp_path, path="a #% b") == CALLS_AS_TEXT
    places = cells(tmp_path, path="a #% b").places
    assert places[["source_file", "source_line"]].iloc[1].tolist() == ["a #% b", 2]


def test_a_view_an_odd_name_and_a_query_are_read(tmp_path, path):
    execute(tmp_path / path, 'create view "my ""best""" as select symbol from calls where id = 2')
    assert rows(tmp_path, path=path, table='MY "best"') == [["MSFT"]]
    query = "select symbol, id, id from calls where symbol like 'M%' order by id; -- the last"
    assert rows(tmp_path, path=path, query=query) == [["MSFT", "2", "2"]]


def test_several_tables_or_a_missing_one_name_the_choices(tmp_path, path):
    execute(tmp_path / path, "create table accounts (id integer)")
    assert refusal(tmp_path, path=path) == (
        f'{path} has several tables: "accounts" and "calls".\n'
        'Say which: table = "calls" under [signals] in ambang.toml.'
    )
    missing = refusal(tmp_path, path=path, table="call")
    assert f'{path} has no table "call"' in missing
    assert 'Did you mean "calls"?' in missing
    assert "nope" in refusal(tmp_path, path=path, query="select * from nope")


@pytest.mark.parametrize(
    "query",
    [
        "delete from calls",
        "delete from calls returning *",
        "select 1; drop table calls",
        "attach '{folder}/other.db' as other",
        "vacuum into '{folder}/copy.db'",
        "copy calls to '{folder}/copy.csv'",
        "select * from read_csv('{folder}/private.csv')",
        "select * from glob('{folder}/*')",
        "set enable_external_access = true",
        "pragma user_version = 7",
    ],
)
def test_a_query_changes_nothing_and_reaches_no_other_file(tmp_path, path, query):
    (tmp_path / "private.csv").write_text("a\n1\n")
    before = contents(tmp_path)
    message = refusal(tmp_path, path=path, query=query.format(folder=tmp_path))
    assert "the query failed" in message
    assert "must be one SELECT" in message
    assert contents(tmp_path) == before


def test_a_view_in_the_file_reaches_no_other_file(tmp_path):
    (tmp_path / "private.csv").write_text("a\n1\n")
    execute(tmp_path / "bot.duckdb", f"create view v as from read_csv('{tmp_path}/private.csv')")
    assert "disabled by configuration" in refusal(tmp_path, path="bot.duckdb")


def test_a_result_beyond_a_limit_is_refused(tmp_path, path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    assert len(rows(tmp_path, path=path)) == 2
    query = "select * from calls, calls as b"
    assert "beyond the limit of 2 rows" in refusal(tmp_path, path=path, query=query)
    execute(tmp_path / path, "insert into calls values (3, 'V', 1)")
    assert "beyond the limit of 2 rows" in refusal(tmp_path, path=path)
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    assert "GiB" in refusal(tmp_path, path=path, query="select 'a text of some length'")
    monkeypatch.setattr(limits, "MAX_SECONDS", 0.05)
    assert "0.05 seconds" in refusal(tmp_path, path=path, query=f"{ENDLESS}select max(i) from n")


def test_a_damaged_file_and_a_file_that_is_no_database_say_so(tmp_path, path):
    os.truncate(tmp_path / path, 4096)
    assert refusal(tmp_path, path=path).startswith(f"{path} can't be read: ")
    (tmp_path / "calls.csv").write_text("id\n1\n")
    assert "only a database takes table" in refusal(tmp_path, path="calls.csv", table="calls")
    assert "no such file" in refusal(tmp_path, path="gone.db", table="calls")
    assert not (tmp_path / "gone.db").exists()


def test_sqlite_cells_keep_their_digits_whatever_their_types(tmp_path):
    execute(
        tmp_path / "bot.db",
        """create table t (id, reply); create index covering on t (reply, id);
        insert into t values (9007199254740993, '{"side": "buy"}'), ('x', null), (2.0, '{}')""",
    )
    read = cells(tmp_path, path="bot.db")
    assert read.frame["id"].tolist() == ["9007199254740993", "x", "2"]
    assert read.column("reply.side").text[0] == "buy"
    each = "select value from t, json_each(reply)"
    assert rows(tmp_path, path="bot.db", query=each) == [["buy"]]


def test_duckdb_cells_are_as_a_csv_file_would_hold_them(tmp_path):
    execute(
        tmp_path / "bot.duckdb",
        """create schema bot; create table bot.bot.t as select 0.8::float a, 1.50::decimal(4, 2) b,
        timestamptz '2026-04-09 09:30:00-04' c, {'side': 'buy'} d, true e""",
    )
    assert rows(tmp_path, path="bot.duckdb", table="bot.t") == [
        ["0.8", "1.50", "2026-04-09T13:30:00+00:00", '{"side": "buy"}', "true"]
    ]


def test_sqlite_in_wal_mode_gives_its_last_commit_beside_other_files(tmp_path):
    (tmp_path / "a.csv").write_text("id,symbol,confidence\n0,V,1\n")
    with closing(sqlite3.connect(tmp_path / "bot.db")) as bot:
        bot.executescript(f"pragma journal_mode = wal; {CALLS}")
        bot.execute("insert into calls values (3, 'UNCOMMITTED', 1)")
        assert rows(tmp_path, path=".") == [["0", "V", "1"], *CALLS_AS_TEXT]
        bot.commit()
        assert len(rows(tmp_path, path="bot.db*")) == 3


def test_sqlite_at_rest_is_left_alone_and_read_again_if_a_writer_comes(tmp_path, monkeypatch):
    file = tmp_path / "bot.db"
    execute(file, f"pragma journal_mode = wal; {CALLS}")
    os.utime(file, (0, 0))
    assert rows(tmp_path, path="bot.db") == CALLS_AS_TEXT
    assert list(contents(tmp_path)) == ["bot.db"]

    def read_then_write(*arguments):
        monkeypatch.undo()
        sheet = limits.read_rows(*arguments)
        execute(file, "insert into calls values (3, 'V', 1)")
        return sheet

    monkeypatch.setattr(sqlite_file, "read_rows", read_then_write)
    assert len(rows(tmp_path, path="bot.db")) == 3


def test_a_lock_that_is_never_released_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WAIT_SECONDS", 0.01)
    with closing(sqlite3.connect(tmp_path / "bot.db")) as bot:
        bot.executescript(f"{CALLS} begin exclusive; delete from calls")
        assert "locked by a writer" in refusal(tmp_path, path="bot.db")


def test_duckdb_that_another_process_holds_gives_its_last_commit(tmp_path):
    bot = (
        f"import duckdb; c = duckdb.connect('bot.duckdb'); c.execute({CALLS!r});"
        "c.execute('begin; delete from calls'); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", bot], cwd=tmp_path, **pipes) as process:
        process.stdout.readline()
        assert rows(tmp_path, path=".") == CALLS_AS_TEXT
        process.communicate(b"\n")


def test_duckdb_is_copied_again_after_a_checkpoint(tmp_path, monkeypatch):
    execute(tmp_path / "bot.duckdb", CALLS)

    def copy_then_write(source, target):
        monkeypatch.undo()
        target.write_bytes(source.read_bytes()[:5000])
        execute(source, "insert into calls values (3, 'V', 1)")

    monkeypatch.setattr(duckdb_file.shutil, "copyfile", copy_then_write)
    assert len(rows(tmp_path, path="bot.duckdb")) == 3


def test_a_second_read_of_the_same_rows_lists_each_fault_once(tmp_path):
    execute(tmp_path / "bot.db", "create table posts (reply); insert into posts values ('no JSON')")
    inputs, settings = Inputs(tmp_path), SignalSettings(path="bot.db", records="reply")
    for _ in range(2):
        assert len(read_cells(inputs, "bot.db", settings, "signals", keep_faults=True).faults) == 1
