"""Bars that nobody could trade at are left out, and counted."""

import numpy as np
import pytest

from ambang_pipelines.market.ingest import cache
from ambang_pipelines_tests.market.ingest.made import DAILY, WEEK, closes, daily, minutes

HALT, LONDON = "20,20,20,20,0", DAILY + '[audit]\ncalendar = "XLON"'


@pytest.mark.parametrize("halt", [HALT, "20,21,19,20,0", "0,0,0,20,0", "19.5,19.5,19.5,19.5,0"])
def test_a_halt_is_no_bar(folder, halt):
    found = folder.ingest({"bars/a.csv": daily(20, halt, halt, 16)}, DAILY)
    assert (found.prices(), found.counts("n_rows", "n_empty", "n_kept")) == ([20, 16], [[4, 2, 2]])
    assert any("Nothing was traded in 2 bars of XYZ" in each for each in found.warnings)


def test_a_halt_in_a_file_of_its_own_is_counted_there(folder):
    rows = enumerate([20, HALT, 16])
    found = folder.ingest({f"bars/{n}.csv": daily(r, days=WEEK[n:]) for n, r in rows}, DAILY)
    assert found.counts("n_empty", "n_kept") == [[0, 1], [1, 0], [0, 1]]


@pytest.mark.parametrize("volume", [0, 5])
def test_a_series_that_moves_without_volume_is_kept(folder, volume):
    rows = [HALT, HALT, "21,21,21,21,0", f"22,22,22,22,{volume}", "23,23,23,23,0"]
    found = folder.ingest({"bars/a.csv": daily(*rows)}, DAILY)
    assert (found.prices(), found.warnings) == ([20, 20, 21, 22, 23], [])


def test_fillers_go_and_the_auctions_price_stays(folder, monkeypatch):
    monkeypatch.setattr(cache, "STORED_AT_ONCE", 100)
    bars = minutes(WEEK[:1], [("09:30", "16:00")])
    bars.loc[[7, 390], ["open", "high", "low", "close", "volume"]] = [99, 99, 99, 99, 0]
    found = folder.ingest({"bars/XYZ/1.csv": bars[:200], "bars/XYZ/2.csv": bars[200:]})
    found.assert_holds(bars.drop(7))
    assert found.counts("n_empty", "n_kept") == [[1, 199], [0, 191]]


@pytest.mark.parametrize(
    ("prices", "kept"),
    {
        (600, 6.06, 612, 612): [600, 612, 612],
        (6, 606, 610, 6.1, 6.2): [6, 6.1, 6.2],
        (600, 6.06, 612, 6.1, 615): [600, 612, 615],
    }.items(),
)
def test_days_in_other_units_are_left_out(folder, prices, kept):
    found = folder.ingest({"bars/a.csv": closes(*prices)}, LONDON)
    assert found.prices() == kept
    assert found.counts("n_rejected", "n_kept") == [[len(prices) - len(kept), len(kept)]]
    assert f"XYZ is at {prices[1]} on 2024-03-07" in found.warnings[0]
    assert not any("split" in each for each in found.warnings)


def test_a_minute_in_other_units_is_left_out(folder):
    bars = minutes(WEEK[:1])
    bars.loc[50, ["open", "high", "low", "close"]] *= 100
    folder.ingest({"bars/XYZ.csv": bars}).assert_holds(bars.drop(50))


def test_a_lasting_change_of_units_stops_unless_it_is_a_listed_split(folder):
    assert "between GBX and GBP" in folder.stop({"bars/a.csv": closes(600, 606, 6.1)}, LONDON)
    split = {"actions.csv": f"symbol,ex_date,type,value\nXYZ,{WEEK[2]},split,100"}
    assert folder.ingest(split, LONDON).prices() == [600, 606, 6.1]


@pytest.mark.parametrize(
    "row", ["0,22,20,21,9", ",22,20,21,9", "x,22,20,21,9", "2,22,20,21,9", "0.21,22,0.2,21,9"]
)
def test_one_bad_open_costs_a_daily_bar_its_open_alone(folder, row):
    found = folder.ingest({"bars/a.csv": daily(20, row, 22)}, DAILY)
    assert (found.bars.resolution, found.prices()) == ("daily", [20, 21, 22])
    np.testing.assert_array_equal(found.prices("open"), [20, np.nan, 22])
    assert ["1 bar (the first: bars/a.csv, line 3)" in each for each in found.warnings] == [True]


def test_a_file_of_closes_alone_still_takes_every_open_away(folder):
    files = {"bars/a.csv": daily(20, 21), "bars/b.csv": closes(None, None, 22)}
    assert folder.ingest(files, DAILY).bars.resolution == "closes"
