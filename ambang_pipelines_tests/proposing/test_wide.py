"""A log with a column for each symbol. Every log here is synthetic."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.proposing.new_study import SIGNALS, plan_studies
from ambang_pipelines.signals.read import read_signals
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines_tests.proposing.conftest import study_of

TICKERS = ["V", "BRK-B", "KO", "F"]
TIMES = [f"2024-03-0{day}T15:00:00Z" for day in (4, 5, 6)]
WEIGHTS = [[0.5, 0.5, 0, 0], [0.25, 0, 0.75, 0], [0, 0, 1.5, -0.5]]


def wide(cells=WEIGHTS, names=TICKERS, **others):
    return pd.DataFrame(cells, columns=names).assign(time=TIMES, **others)


def calls(study):
    """The line, symbol and side of each row that calls one."""
    raw = read_signals(study).raw
    return raw.loc[raw["direction"] != "NEUTRAL", ["source_line", "symbol", "direction"]]


def lines_and_sides(study):
    return calls(study)[["source_line", "direction"]].to_numpy().tolist()


HELD = [
    *([2, "V", "BULLISH"], [2, "BRK-B", "BULLISH"], [3, "V", "BULLISH"], [3, "KO", "BULLISH"]),
    *([4, "KO", "BULLISH"], [4, "F", "BEARISH"]),
]


@pytest.mark.parametrize("start", ["", "weights."])
def test_each_cell_is_a_holding_of_its_columns_symbol(propose, start):
    study = propose(wide(names=[start + ticker for ticker in TICKERS], why="a hunch"))
    assert (study.signals.per_symbol, study.signals.means) == (True, "weight")
    assert propose.asked == ["means"]
    assert calls(study).replace("BRK.B", "BRK-B").to_numpy().tolist() == HELD
    assert set(read_signals(study).raw["why"]) == {"a hunch"}


def test_numbers_that_are_no_book_are_offered_as_a_factor(propose):
    study = propose(wide([[1, 2, 3, 4], [5, -6, 7, 9], [1, 1, 2, 1]]))
    assert (study.signals.means, propose.asked) == ("factor", ["means"])


def test_words_are_sides_and_a_blank_is_no_call(propose):
    study = propose(wide([["buy", None, "hold", "n/a"], [None] * 4, ["sell", None, "buy", None]]))
    assert (study.signals.means, propose.asked) == ("confidence", [])
    assert lines_and_sides(study) == [[2, "BULLISH"], [4, "BEARISH"], [4, "BULLISH"]]
    assert len(read_signals(study).raw) == 4


def test_a_row_of_blank_weights_still_lists_an_empty_book(propose):
    study = propose(
        wide([[1, None, None, None], [None] * 4, [1, None, None, None]]), omitted="sold"
    )
    assert read_signals(study).raw["source_line"].tolist() == [2, 3, 4]
    assert lines_and_sides(study) == [[2, "BULLISH"], [4, "BULLISH"]]


def test_cash_the_time_and_the_source_are_no_symbols(propose):
    log = wide(cash=0.1, MODEL="a").rename(columns={"time": "DATE"})
    assert len(calls(propose(log, means="weight"))) == len(HELD)


def test_a_ticker_that_reads_as_a_time_is_a_symbol(propose):
    log = wide(names=["V", "MA", "KO", "DAY"]).rename(columns={"time": "date"})
    study = propose(log[["date", "V", "MA", "KO", "DAY"]], means="weight")
    assert calls(study)["symbol"].iloc[-1] == "DAY"


def test_a_key_that_a_row_shares_does_not_join_its_symbols(propose):
    study = propose(wide(run=[7, 8, 9]), means="weight", key=["run"])
    assert read_signals(study).raw["signal_id"].nunique() == 12


def test_a_new_symbols_column_leaves_the_earlier_calls_as_they_were(propose):
    before = set(read_signals(propose(wide(), means="score")).raw["signal_id"])
    after = set(read_signals(propose(wide(MA=[None, None, 1]), means="score")).raw["signal_id"])
    assert before < after and len(after - before) == 1


def test_numbers_under_no_ticker_are_named(propose):
    study = propose(wide(**{"Nvidia Corp": 0.1}), means="weight")
    with collecting_warnings(silent=True) as warnings:
        read_signals(study)
    assert any('no call is made of the numbers in "Nvidia Corp"' in text for text in warnings)


def test_two_names_in_capitals_are_put_to_the_user(propose):
    propose(wide(np.array(WEIGHTS)[:, :2], ["RSI", "MACD"]))
    assert "per_symbol" in propose.asked and "If they are no symbols" in propose.said


def test_tickers_in_small_letters_are_to_be_renamed(propose):
    propose(wide(names=list("abcd")))
    assert "write their names in capitals" in propose.said
    with pytest.raises(InputError, match="no column that is named for a ticker"):
        propose(wide(names=list("abcd")), per_symbol=True)


def test_no_column_is_named_as_the_symbol_too(propose):
    with pytest.raises(InputError, match="per_symbol gives each call its symbol"):
        propose(wide(), per_symbol=True, columns={"symbol": "V"})


def test_where_picks_among_the_cells(propose):
    study = propose(wide(), per_symbol=True, means="weight", where="symbol <> 'KO'")
    assert read_signals(study).filtered == 3
    assert calls(study)["symbol"].tolist()[2:] == ["V", "F"]


def test_the_columns_of_two_markets_are_shared_out_among_studies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wide(names=["V", "KO", "7203.T", "6758.T"]).to_csv("calls.csv", index=False)
    plans = plan_studies(tmp_path, {SIGNALS: "calls.csv", ("signals", "means"): "weight"})
    for plan in plans:
        plan.folder.mkdir()
    read = [read_signals(study_of(plan)).raw["symbol"].unique().tolist() for plan in plans]
    assert sorted(read) == [["7203.T", "6758.T"], ["V", "KO"]]
