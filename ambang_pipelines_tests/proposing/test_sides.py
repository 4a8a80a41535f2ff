"""Columns that give a log's side, or overrule it. Every log here is synthetic."""

import pytest

from ambang_pipelines.signals.read import signals_before_bars
from ambang_pipelines_tests.cli.test_init_proposals import SURE, log_of
from ambang_pipelines_tests.proposing.logs import DATES

BUYS, EVEN = {"BULLISH": 20}, {"BULLISH": 10, "BEARISH": 10}
# On one symbol, buys and sells by turns would be asked about for that alone.
TWO_SYMBOLS = ["V", "V", "V", "MA"] * 10


@pytest.mark.parametrize(
    ("other", "asked", "sides"),
    [
        ({"final_decision": "sell"}, ["direction"], {"BEARISH": 40}),
        ({"positionSide": "LONG"}, ["sells"], {"BULLISH": 20, "NEUTRAL": 20}),
        ({"positionSide": ["LONG", "LONG", "SHORT", "SHORT"] * 10}, ["where"], EVEN),
        ({"direction": ["long", "long", "short", "short"] * 10}, ["where"], EVEN),
        ({"direction": "long"}, ["sells", "direction"], {"BULLISH": 20, "NEUTRAL": 20}),
        ({"is_short": [False, False, True, True] * 10}, ["where"], EVEN),
        ({"isShort": [0, 0, 1, 1] * 10}, ["where"], EVEN),
        ({"is_short": False}, ["sells"], {"BULLISH": 20, "NEUTRAL": 20}),
        ({"is_short": [False, True] * 20}, [], {"BULLISH": 20, "BEARISH": 20}),
        ({"market_position": ["long", "flat"] * 20}, ["direction"], {"BULLISH": 20, "NEUTRAL": 20}),
        ({"description": ["V 3/21/2025 Call $95", "V250321P00095000"] * 20}, ["where"], BUYS),
        ({"description": "Rates put it under pressure."}, [], {"BULLISH": 20, "BEARISH": 20}),
        ({"option_type": [None, "PUT"] * 20}, ["where"], {"BULLISH": 20}),
        ({"option_type": "put"}, ["buy", "sell"], {"BEARISH": 20, "NEUTRAL": 20}),
        ({"right": ["P", "C"] * 20}, ["where"], {"BEARISH": 20}),
        ({"final_decision": ["long", "short"] * 20}, [], {"BULLISH": 20, "BEARISH": 20}),
        ({"is_final": 1}, [], {"BULLISH": 20, "BEARISH": 20}),
        ({"final_result": "up"}, [], {"BULLISH": 20, "BEARISH": 20}),
        ({"positionSide": "BOTH"}, [], {"BULLISH": 20, "BEARISH": 20}),
        ({"type": ["P", "M"] * 20}, [], {"BULLISH": 20, "BEARISH": 20}),
    ],
)
def test_a_column_that_turns_a_side_round_is_asked_about(propose, other, asked, sides):
    study = propose(log_of(action=["buy", "sell"] * 20, ticker=TWO_SYMBOLS, **other))
    assert propose.asked == asked
    assert signals_before_bars(study)["direction"].value_counts().to_dict() == sides


@pytest.mark.parametrize("words", [[False, True], [0, 1], ["No", "Yes"], ["N", "Y"], [0.0, 1.0]])
@pytest.mark.parametrize(("entry", "asked"), [({}, []), ({"action": "buy"}, ["direction"])])
def test_a_flag_for_shorts_gives_the_side_where_no_other_column_does(propose, entry, asked, words):
    study = propose(log_of(**entry, is_short=[*words, words[0], words[0]] * 10))
    assert propose.asked[:1] == asked
    sides = signals_before_bars(study).sort_values("posted_at")["direction"]
    assert sides.tolist() == ["BULLISH", "BEARISH", "BULLISH", "BULLISH"] * 10


def test_a_flag_for_shorts_is_not_used_where_the_direction_was_declined(propose):
    log = log_of(confidence=SURE, is_short=[False, True] * 20)
    assert propose(log, columns={"direction": None}).signals.directions == {}


def test_puts_that_the_users_own_condition_lets_through_are_asked_about(propose):
    log = log_of(action="buy", option_type=["call", "put"] * 20)
    propose(log, where="ticker = 'V'")
    condition = "ticker = 'V' " + propose.said.partition("add to where: ")[2]
    assert len(signals_before_bars(propose(log, where=condition))) == 20
    assert not propose.said
    assert len(signals_before_bars(propose(log, where=None))) == 40
    assert not propose.said


@pytest.mark.parametrize(
    ("name", "opens", "closes"),
    [
        ("type", "entry", "exit"),
        ("open_close", "O", "C"),
        ("Pos Effect", "TO OPEN", "TO CLOSE"),
        ("reduceOnly", False, True),
        ("is_exit", 0, 1),
    ],
)
def test_a_column_that_marks_exits_ends_the_calls_before_them(propose, name, opens, closes):
    study = propose(log_of(action=["sell", "buy"] * 20, **{name: [opens, closes] * 20}))
    calls = signals_before_bars(study).query("funnel_stage == 'equities'")
    assert (propose.asked, study.horizons[0], set(calls["direction"])) == ([], "own", {"BEARISH"})
    assert calls["own_closed_at"].dt.strftime("%F").tolist() == DATES[1::2].tolist()


@pytest.mark.parametrize(
    "other",
    [{"status": ["open", "close"] * 20}, {"type": "exit"}, {"event": ["in", "out", "a", "b"] * 10}],
)
def test_other_columns_with_such_words_close_nothing(propose, other):
    study = propose(log_of(action=["sell", "buy"] * 20, ticker=TWO_SYMBOLS, **other))
    assert set(signals_before_bars(study)["funnel_stage"]) == {"equities"}


def test_a_side_in_two_columns_of_shares(propose):
    study = propose(log_of(shares_bought=[10, 0] * 20, shares_sold=[0, 10] * 20))
    assert (study.signals.sells, study.signals.columns["bought"]) == ("close", "shares_bought")


def test_a_downgrade_to_outperform_is_still_a_buy(propose):
    grades = {
        "FromGrade": ["Strong Buy", "Sell", "Buy", ""] * 10,
        "ToGrade": ["Outperform", "Neutral", "Buy", "Underweight"] * 10,
        "Action": ["down", "up", "main", "init"] * 10,
    }
    sides = signals_before_bars(propose(log_of(**grades))).direction
    assert (sides[:4].tolist(), propose.asked) == (["BULLISH", "NEUTRAL", "BULLISH", "BEARISH"], [])
