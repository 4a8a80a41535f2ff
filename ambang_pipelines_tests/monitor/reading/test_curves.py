"""Curves as people keep them, and those that stop the read."""

import json
import re
import tomllib

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines_tests.monitor.desk import Desk, equity_frame, returns_with, sessions
from ambang_pipelines_tests.monitor.reading.files import JUNE, by_day, epochs, read_in


def as_returns(values):
    days = sessions(len(values)).date
    return "date,return|" + "|".join(f"{d},{v}" for d, v in zip(days, values, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "Date,Portfolio Value|2026-03-02,100|2026-03-03,102",
        "date,equity,return|2026-03-02,100,|2026-03-03,102,0.02",
        "2026-03-02,100|2026-03-03,102",
        ",0|2026-03-02,100|2026-03-03,102",
        "date,nav|2026-03-02,99|2026-03-02,100|2026-03-03,102",
        "date,nav|2026-03-03,102|2026-03-03,101|2026-03-02,100",
        "date,nav|2026-03-02 00:00:00+00:00,100|2026-03-03 00:00:00+00:00,102",
        "time,nav|2026-03-03T02:00:00Z,100|2026-03-02T15:00:00Z,98|2026-03-03T20:00:00Z,102",
        "time,nav|2026-03-02,100|2026-03-02T15:00:00Z,98|2026-03-03,102",
    ],
    ids=[
        "common names",
        "equity beside returns",
        "no header",
        "a pandas series",
        "a repeated date",
        "newest first",
        "midnight UTC is a date",
        "snapshots by the exchange's day",
        "a bare date follows its snapshots",
    ],
)
def test_equity_as_people_keep_it(read, text):
    assert by_day(read(text)) == [(2, 100), (3, 102)]


def test_times_of_day_need_a_zone(read):
    text = "time,equity|2026-03-03 04:00,100"
    with pytest.raises(InputError, match=r"timezone = .* under \[\[monitor\]\]"):
        read(text)
    assert by_day(read(text, timezone="Asia/Jakarta")) == [(2, 100)]


def test_flows_add_up_once_and_join_the_next_mark(read):
    marks = read(
        "date,equity,deposit|2026-03-02,100,|2026-03-03,150,50|2026-03-03,150,50|"
        "2026-03-03,160,10|2026-03-04,,-20|2026-03-05,140,"
    )
    assert by_day(marks, "flow") == [(2, 0), (3, 60), (5, -20)]


def test_blanks_and_clashing_repeats_are_reported(read):
    marks = read("date,equity|2026-03-02,100|2026-03-02,101|2026-03-03,|2026-03-04,102")
    assert by_day(marks) == [(2, 101), (4, 102)]
    assert 'line 4: "equity" is blank on 1 row' in marks.warnings[0]
    assert "several values on 1 date" in marks.warnings[1]


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("date,return|2026-03-02,0.012|2026-03-03,-0.005", {}),
        ("2026-03-02,0.012|2026-03-03,-0.005", {}),
        ("date,return|2026-03-02,0.5|2026-03-02,0.012|2026-03-03,-0.005", {}),
        ("date,return|2026-03-02,1.2%|2026-03-03,-0.5%", {}),
        ("date,return|2026-03-02,1.2%|2026-03-03,-0.5%", {"return_unit": "percent"}),
        ("date,return|2026-03-02,1.2|2026-03-03,-0.5", {"return_unit": "percent"}),
        ("date,equity,r|2026-03-02,1,0.012|2026-03-03,1,-0.005", {"columns": {"return": "r"}}),
    ],
)
def test_returns_as_people_keep_them(read, text, settings):
    assert read(text, **settings).rows["period_return"].tolist() == pytest.approx([0.012, -0.005])


@pytest.mark.parametrize("values", [[0.07, -0.06], [0.02, 0.01, 0.03, 0.005] * 5])
def test_large_or_steady_returns_take_a_unit(read, values):
    with pytest.raises(InputError, match="per cent or fractions"):
        read(as_returns(values))
    assert read(as_returns(values), return_unit="fraction").rows["period_return"].tolist() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,return|2026-03-02,1.2|2026-03-03,-0.5", r"(?s)line 2: 1.2.*return_unit"),
        ("date,return_pct|2026-03-02,0.01|2026-03-03,-0.02", "per cent or fractions"),
        ("date,return|2026-03-02,1%|2026-03-03,0.02", "per cent or fractions"),
        ("date,return|2026-03-02,1%|2026-03-03,-120%", "line 3.*everything or more"),
        (as_returns(np.cumsum(returns_with(3, 100)) / 3), "cumulative return"),
        ("date,equity|2026-03-02,100|2026-03-03,0", "line 3.*above zero"),
        ("date,equity|2026-03-02,-35|2026-03-03,10", "(?s)line 2.*starting capital"),
        ("date,equity|2026-03-02,100|2026-03-02,10|", "too far apart for one account"),
        ("date,equity|2026-03-02,100|2026-03-03,lots", "line 3.*not a number"),
        ("date,equity|2026-03-02,100|,101", "line 3.*blank"),
        ("date,equity|1926-03-02,100", "outside the XNYS calendar"),
        ("date,pnl|2026-03-02,100", "(?s)no column for equity.*return ="),
        ("2026-03-02,0.3|2026-03-03,0.2", "no column for equity"),
    ],
)
def test_a_doubtful_curve_stops_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("column", "first", "second", "time"),
    [("model", "o'neil", "b", ""), ("Account ID", 1, 2, ""), ("model", "a", "b", "T20:00:0{}Z")],
)
def test_several_curves_in_one_file_stop_with_a_where_that_works(read, column, first, second, time):
    rows = [
        f"2026-03-0{day}{time.format(n)},{label},{100 + day + 10 * n}"
        for day in (2, 3, 4)
        for n, label in enumerate([first, second])
    ]
    text = "|".join([f"date,{column},equity", *rows])
    with pytest.raises(InputError, match="more than one curve") as stop:
        read(text)
    offered = tomllib.loads(re.search(r'where = ".*?"(?=\. If)', stop.value.mend)[0])
    assert by_day(read(text, **offered)) == [(2, 102), (3, 103), (4, 104)]
    assert by_day(read(text, where="true")) == [(2, 112), (3, 113), (4, 114)]


def test_several_curves_in_one_folder_stop(tmp_path):
    for name, start in (("a", 100), ("b", 110)):
        (tmp_path / f"{name}.csv").write_text(f"date,nav\n2026-03-02,{start}\n2026-03-03,{start}1")
    with pytest.raises(InputError, match=r"a\.csv and b\.csv give different values"):
        read_in(tmp_path, "*.csv")


def test_a_where_that_leaves_nothing_stops(read):
    with pytest.raises(InputError, match="where leaves none of its 1 row"):
        read("date,model,equity|2026-03-02,gpt,100", where="model = 'grok'")


def test_real_positions_and_totals_in_one_file(real):
    folder, path = real / "as-saved", "equity_with_positions.csv"
    totals = pd.read_csv(folder / path).query("Ticker == 'TOTAL'")
    expected = totals.groupby("Date")["Total Equity"].last().astype(float).tolist()
    named = {"columns": {"equity": "Total Equity"}}

    assert read_in(folder, path, where="Ticker = 'TOTAL'", **named).rows.equity.tolist() == expected
    unfiltered = read_in(folder, path, **named)
    assert unfiltered.rows["equity"].tolist() == expected
    assert "is blank on" in unfiltered.warnings[0]
    with pytest.raises(InputError, match="equity could be"):
        read_in(folder, path)
    with pytest.raises(InputError, match="where = \"Ticker = 'TOTAL'\""):
        read_in(folder, path, columns={"equity": "Total Value"})


@pytest.mark.parametrize("more", [{}, {"base_value_asof": "2025-05-30", "notes": ["a"]}])
def test_parallel_lists_in_json_are_a_curve(read, more):
    history = {"timestamp": epochs(JUNE[:2], 16).tolist(), "equity": [100, 112], "timeframe": "1D"}
    text = json.dumps(history | more | {"cashflow": {"CSD": [0, 10]}})
    marks = read(text, columns={"flow": "cashflow.CSD"})
    assert (by_day(marks), by_day(marks, "flow")) == ([(2, 100), (3, 112)], [(2, 0), (3, 10)])


def test_a_mark_of_a_backtest_is_not_taken_as_live(tmp_path):
    modes = ["backtest"] * 30 + ["paper"] * 11
    curve = equity_frame(returns_with(3, 40)).assign(mode=modes)
    with pytest.raises(InputError, match=r'line 31: "mode" is backtest.*\sSet since'):
        Desk(tmp_path).settle().mark(curve).run()
    assert Desk(tmp_path).settle(since=curve["date"][29].date()).mark(curve).reading().n_live == 11
