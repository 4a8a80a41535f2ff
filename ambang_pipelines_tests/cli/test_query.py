import csv
import io
import json

import pytest

from ambang_pipelines import InputError, read_table


@pytest.fixture
def query(ambang, small_reference):
    return lambda *args: ambang("query", small_reference, *args)


VALUES = """select timestamptz '2026-06-08 09:30:00-04' as "at", date '2026-06-08' as "on",
    1879000000000000001 as id, -0.5 as x, null as nothing, '=SUM(A1)' as "=text" """


def test_json_keeps_types_and_writes_times_in_utc(query):
    assert json.loads(query(VALUES, "--format", "json").stdout) == [
        {
            "at": "2026-06-08T13:30:00Z",
            "on": "2026-06-08",
            "id": 1879000000000000001,
            "x": -0.5,
            "nothing": None,
            "=text": "=SUM(A1)",
        }
    ]


def test_csv_holds_no_formula_and_leaves_numbers_alone(query, tmp_path):
    assert query(VALUES, "--out", tmp_path / "out.csv").stdout == ""
    assert list(csv.reader(io.StringIO((tmp_path / "out.csv").read_text()))) == [
        ["at", "on", "id", "x", "nothing", "'=text"],
        ["2026-06-08T13:30:00Z", "2026-06-08", "1879000000000000001", "-0.5", "", "'=SUM(A1)"],
    ]


def test_a_table_shows_escape_codes_as_text(query):
    assert query("select chr(27) || '[2J' as a, 12 as n").stdout.splitlines()[2] == r"\x1b[2J  12"


def test_a_table_reads_no_markup_and_cuts_nothing_short(query):
    lines = query("select '[red]:smile:[/]' || repeat('x', 500) as a, 1 as n").stdout.splitlines()
    assert lines[1:3] == ["-" * 515 + "  -", "[red]:smile:[/]" + "x" * 500 + "  1"]


def test_columns_that_share_a_name_are_all_kept(query):
    assert json.loads(query("select 1 as n, 2 as n", "--format", "json").stdout) == [
        {"n": 1, "n_1": 2}
    ]


def test_every_table_can_be_listed_and_the_bars_too(query):
    assert {"markouts", "receipts", "bars"} <= set(query("show tables").stdout.split())
    # 53 sessions of 391 bars.
    assert "20723" in query("select count(*) from bars where symbol = 'ZMKT'").stdout


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("from markout", 'Did you mean "markouts"?'),
        ("select nope from funnel", "nope"),
        ("selec 1", "syntax error"),
        ("drop view funnel", "may only read"),
        ("select 1; select 2", "one statement"),
        ("", "one statement"),
    ],
)
def test_bad_sql_is_explained(query, sql, said):
    result = query(sql)
    assert (result.exit_code, said in result.stderr) == (2, True)


@pytest.mark.parametrize("name", ["signals.csv", "ambang.toml", "records/verdicts.jsonl"])
def test_a_result_is_never_written_over_the_study(ambang, ran, name):
    before = (ran / name).read_bytes()
    assert ambang("query", ran, "select 1", "--out", ran / name).exit_code == 2
    assert (ran / name).read_bytes() == before


def test_a_study_that_never_ran_says_so(ambang, small):
    assert "no results yet" in ambang("query", small, "select 1").stderr


def test_read_table_suggests_the_nearest_name(small_reference):
    with pytest.raises(InputError, match='Did you mean "statistics"'):
        read_table(small_reference, "statistic")
