"""A real PostgreSQL, and the same tables from every kind of database."""

import json
import re
from dataclasses import replace

import pandas as pd
import psycopg
import pytest

from ambang_pipelines.evaluation.evaluator import Evaluator
from ambang_pipelines.market.tables import INGESTED
from ambang_pipelines.reading.databases import rows as limits
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.store.published import open_published
from ambang_pipelines.store.records import RecordsInMemory
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.databases.filling import CALLS, CALLS_AS_TEXT, put, refusal, rows
from ambang_pipelines_tests.databases.postgresql import PASSWORD, cluster, url
from ambang_pipelines_tests.studies import edit

pytestmark = pytest.mark.whole_run

# They say where a row was, or when a run saw it.
PLACES = ["source_file", "source_line", "file", "line", "first_seen_at"]
READ = ["raw_signals", "signals", "funnel", "curves"]


@pytest.fixture(scope="module")
def port():
    with cluster() as its_port:
        yield its_port


@pytest.fixture
def bot(port, monkeypatch):
    """The bot's own connection to an empty database, whose URL is in BOT."""
    monkeypatch.setenv("BOT", url(port))
    monkeypatch.setenv("AMBANG_TRUST", "1")
    with psycopg.connect(url(port), autocommit=True) as connection:
        connection.execute("drop schema public cascade; create schema public")
        yield connection


def test_rows_are_those_of_the_last_commit_in_the_order_of_their_key(tmp_path, bot):
    bot.execute(f"{CALLS} alter table calls add primary key (id)")
    bot.execute("update calls set id = 1 where id = 1")
    with bot.transaction(force_rollback=True):
        bot.execute("insert into calls values (3, 'UNCOMMITTED', 1)")
        assert rows(tmp_path, database_env="BOT") == CALLS_AS_TEXT
    bot.execute(
        """create schema "Bot"; create materialized view "Bot".typed as select 0.8::real a,
        1.50 b, timestamptz '2026-04-09 09:30-04' c, '{"side": "buy"}'::jsonb d, true e"""
    )
    assert rows(tmp_path, database_env="BOT", table="Bot.typed") == [
        ["0.8", "1.50", "2026-04-09T13:30:00+00:00", '{"side": "buy"}', "true"]
    ]
    query = "select id::text from calls where symbol like 'M%' and ':x' = ':x';"
    assert rows(tmp_path, database_env="BOT", query=query) == [["2"]]


def test_no_query_writes_although_its_role_may(tmp_path, bot):
    bot.execute(
        f"""{CALLS} create sequence counter;
        create function wipe() returns int language sql as 'delete from calls returning id'"""
    )
    for query in [
        "delete from calls",
        "with gone as (delete from calls returning *) select * from gone",
        "select wipe()",
        "select nextval('counter')",
        "select 1; commit; delete from calls; commit",
        "select set_config('transaction_read_only', 'off', true), wipe()",
    ]:
        assert "the query failed" in refusal(tmp_path, database_env="BOT", query=query), query
    assert bot.execute("select count(*), nextval('counter') from calls").fetchall() == [(2, 1)]


def test_each_fault_gets_its_own_error(tmp_path, bot, port, monkeypatch):
    def error(**settings):
        return refusal(tmp_path, database_env="BOT", **settings)

    assert "env:BOT has no table." in error()
    bot.execute(f"{CALLS} create table accounts (id int)")
    assert 'several tables: "accounts" and "calls"' in error()
    assert 'no table "call"' in error(table="call")
    assert 'no table "nowhere.calls"' in error(table="nowhere.calls")
    monkeypatch.setattr(limits, "WAIT_SECONDS", 0.05)
    with bot.transaction():
        bot.execute("lock table calls")
        assert "has been locked" in error(table="calls")
    monkeypatch.setattr(limits, "MAX_ROWS", 1)
    assert "beyond the limit of 1 rows" in error(table="calls")
    monkeypatch.setattr(limits, "MAX_SECONDS", 0.05)
    assert "beyond the limit of 0.05 seconds" in error(query="select pg_sleep(30)")
    monkeypatch.setenv("BOT", url(port, "wrong-Zq7"))
    assert 'password authentication failed for user "bot"' in error()
    assert "Zq7" not in error()


def assert_the_same_from_each_database(folder, inputs, port, names):
    """Moves the `inputs`, which are frames by their files' paths, into each kind of database."""
    # The gated curve would bring in most of the method, four times over.
    gated = re.compile(r'\[\[monitor]]\nname = "gated".*?\n\n', re.DOTALL)
    settings = gated.sub("", (folder / "ambang.toml").read_text())
    (folder / "ambang.toml").write_text(settings)
    first = Evaluator(load_study(folder), silent=True)
    of_bars = {table.name: first.read(table) for table in INGESTED}

    def tables():
        evaluator = replace(first, study=load_study(folder), frames=dict(of_bars))
        evaluator.records = RecordsInMemory()
        frames = {name: evaluator.read(all_tables()[name]) for name in names}
        return {name: frame.drop(columns=PLACES, errors="ignore") for name, frame in frames.items()}

    expected = tables()
    assert all(len(expected[name]) for name in names)
    for target in (folder / "bot.db", folder / "bot.duckdb", url(port)):
        (folder / "ambang.toml").write_text(settings)
        place = 'database_env = "BOT"' if target == url(port) else f'path = "{target.name}"'
        for number, (path, frame) in enumerate(inputs.items()):
            put(target, f"t{number}", frame)
            edit(folder / "ambang.toml", f'path = "{path}"', f'{place}\ntable = "t{number}"')
            (folder / path).unlink(missing_ok=True)
        for name, table in tables().items():
            pd.testing.assert_frame_equal(table, expected[name], check_exact=True, obj=name)


def test_llm_desk_gives_the_same_tables_from_each_database(copy_real, bot, port):
    desk = copy_real("llm-desk")
    inputs = {
        "decisions.csv": pd.read_csv(desk / "decisions.csv", parse_dates=["timestamp"]),
        "equity/gpt.jsonl": pd.DataFrame(
            map(json.loads, (desk / "equity/gpt.jsonl").read_text().splitlines())
        ),
    }
    assert_the_same_from_each_database(desk, inputs, port, [*READ, "markouts", "edge"])


def test_a_synthetic_study_gives_the_same_tables_from_each_database(small, bot, port):
    bars = pd.read_parquet(small / "bars/ZALFA.parquet").set_index("timestamp")
    times = pd.to_datetime(["2025-01-06T15:00Z", "2025-01-08T15:00Z"])
    prices = bars["close"].asof(times).astype(float).round(2).to_numpy()
    fills = pd.DataFrame(
        {"symbol": "ZALFA", "filled_at": times, "quantity": [10, -10], "price": prices}
    )
    fills.to_csv(small / "fills.csv", index=False)
    edit(small / "ambang.toml", "[bars]", '[positions]\npath = "fills.csv"\n\n[bars]')
    inputs = {
        "signals.csv": pd.read_csv(small / "signals.csv", dtype=str).astype({"confidence": float}),
        "equity/broken.csv": pd.read_csv(small / "equity/broken.csv", parse_dates=["date"]),
        "fills.csv": fills,
    }
    assert_the_same_from_each_database(small, inputs, port, [*READ, "positions"])


def test_a_study_on_a_server_runs_freezes_and_keeps_no_secret(
    ambang, ran, bot, port, tmp_path, monkeypatch
):
    log = pd.read_csv(ran / "signals.csv", dtype=str)
    put(url(port), "decisions", log)
    bot.execute("create table accounts as select 'private-Zq7' as token")
    edit(ran / "ambang.toml", 'path = "signals.csv"', 'database_env = "BOT"\ntable = "decisions"')
    printed = []

    def command(*words):
        result = ambang(*words)
        printed.append(result.output)
        return result.exit_code

    assert command("run", ran) == 0, printed
    run = open_published(ran).manifest.run_id
    assert (command("run", ran), open_published(ran).manifest.run_id) == (0, run)
    assert command("explain", ran, "golden:2") == 0
    assert "env:BOT, line" in printed[-1]
    package = tmp_path / "package"
    assert command("freeze", ran, "--out", package) == 0, printed[-1]
    (held,) = (package / "databases").iterdir()
    pd.testing.assert_frame_equal(pd.read_parquet(held), log)

    bot.execute("insert into decisions select * from decisions limit 1")
    assert command("query", ran, "select count(*) from signals") == 0
    assert "out of date" in printed[-1]

    monkeypatch.setenv("BOT", url(port, "wrong-Zq7"))
    assert command("verify", package) == 0, printed[-1]
    assert "raw_signals" in printed[-1].partition("Recomputed, and the same")[2].splitlines()[0]
    assert command("run", ran) == 2
    assert "password authentication failed" in printed[-1]

    assert PASSWORD.endswith("Zq7")
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert [file for file in files if b"-Zq7" in file.read_bytes()] == []
    assert "-Zq7" not in "".join(printed)
