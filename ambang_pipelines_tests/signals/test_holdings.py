"""Logs of holdings that list the whole book, or only what changed. All of it is synthetic."""

import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.signals.tables import CLOSED_AT
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines_tests.signals.test_closes import days, log_of, read
from ambang_pipelines_tests.studies import signals_of_frame

BOOK = "day,symbol,weight 3,X,0.5 3,Y,0.5 4,X,0.5 4,Z,0.5 6,Y,0.5 6,Z,0.5"


@pytest.mark.parametrize(
    ("omitted", "closed_on"), [("sold", [4, 4, 6, 6, 0, 0]), ("held", [4, 6, 0, 6, 0, 0])]
)
def test_a_symbol_that_is_left_out_is_sold_or_held_as_the_settings_say(omitted, closed_on):
    assert days(read(BOOK, means="weight", omitted=omitted)) == closed_on


def test_without_the_setting_the_run_stops():
    with pytest.raises(InputError, match=r'(?s)2 holdings .*line 2: Y.*omitted = "sold"'):
        read(BOOK, means="weight")


@pytest.mark.parametrize(
    "log",
    [
        "day,symbol,weight 3,X,0.5 3,Y,0.5 4,X,0.4 4,Y,0.6 4,Z,0.1",
        "day,symbol,weight 3,X,1 4,Y,1 5,X,0 6,Y,0 7,X,1",
        "day,symbol,weight 3,X,1 4,Y,-1 5,X,-1 6,Y,1 7,X,1",
        "day,model,symbol,weight 3,a,X,1 4,b,Y,1 5,a,X,1 6,b,Y,1",
    ],
)
def test_a_log_that_drops_nothing_or_writes_down_its_exits_is_not_asked(log):
    assert read(log, means="weight")[CLOSED_AT].notna().any()


def test_one_round_of_a_bot_is_not_taken_for_many_listings():
    log = stamped("day,symbol,weight 3,X,1 3,Y,1 3,Z,1 4,X,1 4,Y,1 4,Z,1", [0, 1, 2] * 2)
    assert days(signals_of_frame(log, SignalSettings(means="weight"))) == [4, 4, 4, 0, 0, 0]


def stamped(log, minutes):
    rows = log_of(log)
    pairs = zip(rows["timestamp"], minutes, strict=True)
    return rows.assign(timestamp=[time.replace("15:00", f"15:{n:02}") for time, n in pairs])


def test_a_book_that_is_stamped_a_symbol_at_a_time_sells_what_a_round_leaves_out():
    log = stamped(BOOK, [0, 4] * 3)
    with pytest.raises(InputError, match="2 holdings"):
        signals_of_frame(log, SignalSettings(means="weight"))
    signals = signals_of_frame(log, SignalSettings(omitted="sold")).sort_values("source_line")
    assert days(signals) == [4, 4, 6, 6, 0, 0]


def test_listings_minutes_apart_are_told_by_a_symbol_that_comes_again():
    log = stamped("day,symbol,weight 3,X,1 3,Y,1 3,Z,1 3,X,1 3,Z,1", [0, 0, 5, 5, 10])
    signals = signals_of_frame(log, SignalSettings(omitted="sold")).sort_values("source_line")
    assert signals[CLOSED_AT].dt.minute.fillna(0).tolist() == [5, 5, 10, 10, 0]


def test_a_holding_may_be_a_word_but_hold_says_no_weight():
    how = {"means": "weight", "columns": {"confidence": "position"}}
    signals = read("day,position 3,Long 4,long 5,SHORT 6,flat 7,cash", **how)
    assert signals["logged_number"].tolist() == [1, 1, -1, 0, 0]
    assert days(signals) == [4, 5, 6, 0, 0]
    with pytest.raises(InputError, match=r"\(hold\) is not a weight"):
        read("day,position 3,long 4,hold", **how)


def test_no_source_sells_what_another_holds():
    log = "day,model,symbol,weight 3,a,X,1 4,b,Y,1 5,a,Z,1"
    assert days(read(log, means="weight", omitted="sold")) == [5, 0, 0]


def test_an_earlier_close_of_its_own_stands():
    log = "day,symbol,weight,out 3,X,1,2025-03-04T15:00Z 3,Y,1,2025-03-09T15:00Z 6,Z,1,"
    signals = read(log, means="weight", omitted="sold", columns={"closed_at": "out"})
    assert days(signals) == [4, 6, 0]


@pytest.mark.parametrize("word", ["CASH", "cash", "$CASH", "Cash.", "USD"])
def test_cash_is_no_call_and_a_book_of_cash_alone_has_sold_everything(word):
    log = f"day,symbol,weight 3,X,0.9 3,{word},0.1 4,{word},1"
    with collecting_warnings(silent=True) as said:
        signals = read(log, means="weight", omitted="sold")
    assert signals["funnel_stage"].tolist() == ["equities", "non_directional", "non_directional"]
    assert days(signals) == [4, 0, 0]
    assert any("as cash in 2 rows" in warning for warning in said)


def test_the_stock_of_that_name_is_still_a_call():
    held = read("day,symbol,weight 3,NASDAQ:CASH,1", means="weight")
    called = read("day,symbol,action 3,CASH,buy")
    for signals in (held, called):
        assert signals[["symbol", "funnel_stage"]].to_numpy().tolist() == [["CASH", "equities"]]
