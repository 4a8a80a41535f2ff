"""A database's URL: trust, secrecy and the errors that need no server."""

import socket
import traceback

import pytest
import sqlalchemy as sa
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite

from ambang_pipelines.errors import InputError
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.databases.filling import (
    CALLS,
    CALLS_AS_TEXT,
    cells,
    execute,
    refusal,
    rows,
)
from ambang_pipelines_tests.databases.postgresql import PASSWORD, url
from ambang_pipelines_tests.studies import edit, free_port

STUDY = '[signals]\ndatabase_env = "BOT"\ntable = "calls"\n[bars]\npath = "bars"\n'


class OtherDialect(SQLiteDialect_pysqlite):
    """Stands in for a server that is not PostgreSQL."""

    name = "other"
    supports_statement_cache = True


sa.dialects.registry.impls["other"] = lambda: OtherDialect


def test_nothing_is_read_until_this_table_is_approved(ambang, tmp_path, monkeypatch):
    execute(tmp_path / "bot.db", CALLS)
    (tmp_path / "ambang.toml").write_text(STUDY)
    monkeypatch.setenv("BOT", "sqlite:///bot.db")
    assert "ambang trust" in refusal(tmp_path, database_env="BOT", table="calls")
    assert 'the URL in BOT, and read the table "calls"' in ambang("trust", tmp_path).stdout
    assert rows(tmp_path, database_env="BOT", table="calls") == CALLS_AS_TEXT
    assert "run this query: select 1" in refusal(tmp_path, database_env="BOT", query="select 1")
    assert "not approved" in refusal(tmp_path, database_env="OTHER", table="calls")


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("", "BOT is not set"),
        (PASSWORD, "does not hold a database's URL"),
        (url(PASSWORD), "does not hold a database's URL"),
        (url("{port}", f"a@{PASSWORD}"), "%40 for each @"),
        (url("{port}"), "Connection refused"),
        (url("{port}", scheme="postgres"), "Connection refused"),
        (url("{port}", scheme="postgresql+asyncpg"), "Connection refused"),
        (url("{port}") + f"?sslmode={PASSWORD}", 'invalid sslmode value: "***"'),
        (url("{port}", scheme="mysql+pymysql"), "no driver for mysql+pymysql"),
        (url("{port}", scheme="nosuch"), "no driver for nosuch"),
        ("sqlite:///gone.db", "gone.db, which is no database file"),
    ],
)
def test_a_bad_url_gets_a_clear_error_without_the_password(tmp_path, monkeypatch, address, words):
    monkeypatch.setenv("AMBANG_TRUST", "1")
    monkeypatch.setenv("BOT", address.format(port=free_port()))
    with pytest.raises(InputError) as raised:
        cells(tmp_path, database_env="BOT")
    assert words in str(raised.value)
    assert raised.value.__context__ is None
    assert PASSWORD not in "".join(traceback.format_exception(raised.value))


@pytest.mark.whole_run
def test_a_server_that_never_answers_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setattr("ambang_pipelines.reading.databases.rows.WAIT_SECONDS", 1)
    monkeypatch.setenv("AMBANG_TRUST", "1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("BOT", url(silent.getsockname()[1]))
        assert "timeout" in refusal(tmp_path, database_env="BOT")


def test_another_kind_of_server_gives_a_table_and_runs_no_query(tmp_path, monkeypatch):
    execute(tmp_path / "bot.db", CALLS)
    monkeypatch.setenv("AMBANG_TRUST", "1")
    monkeypatch.setenv("BOT", f"other:///{tmp_path}/bot.db")
    assert "as a view" in refusal(tmp_path, database_env="BOT", query="drop table calls")
    assert rows(tmp_path, database_env="BOT") == CALLS_AS_TEXT


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f'database_env = "{url(1)}"', "name of an environment variable"),
        (f'path = "{url(1)}"', "this is a URL"),
        (f'path = ["{url(1)}"]', "bot:***@"),
        ('database_env = "BOT"\npath = "bot.db"', "Keep one"),
        ('database_env = "BOT"\nquery = "select 1"', "Keep one"),
        ("", "need a database"),
    ],
)
def test_settings_that_do_not_fit_are_refused(tmp_path, line, words):
    (tmp_path / "ambang.toml").write_text(STUDY)
    edit(tmp_path / "ambang.toml", 'database_env = "BOT"', line)
    with pytest.raises(InputError) as raised:
        load_study(tmp_path)
    assert words in str(raised.value)
    assert PASSWORD not in str(raised.value)


@pytest.mark.parametrize(
    "words", [[url(1)], [f"env:{url(1)}"], ["env:BOT", "--set", f"signals.database_env={url(1)}"]]
)
def test_a_url_on_the_command_line_is_not_repeated(ambang, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    result = ambang("audit", *words)
    assert result.exit_code == 2
    assert "environment variable" in result.stderr
    assert PASSWORD not in result.output
    assert not list(tmp_path.iterdir())
