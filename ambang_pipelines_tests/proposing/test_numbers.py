"""What a log's number is taken to mean. Every log here is synthetic."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.signals.read import read_signals, signals_before_bars
from ambang_pipelines_tests.cli.test_init_proposals import SIDES, SURE, WAVE, N, log_of


@pytest.mark.parametrize(
    ("up", "down", "scale"),
    [("p_up", "p_down", 1), ("positive", "negative", 1), ("prob_buy", "prob_sell", 100)],
)
def test_a_rise_is_weighed_against_a_fall_where_there_may_be_no_move(propose, up, down, scale):
    ups, downs = np.resize([0.45, 0.1, 0.2, 0], N), np.resize([0.15, 0.4, 0.2, 0], N)
    log = log_of(**{up: scale * ups, down: scale * downs})
    calls = signals_before_bars(propose(log))
    assert calls["direction"][:4].tolist() == ["BULLISH", "BEARISH", "NEUTRAL", "NEUTRAL"]
    assert (calls["confidence"][:2].tolist(), propose.asked) == ([0.75, 0.8], [])
    named = propose(log, means="chance_up", columns={"confidence": up}, confidence_scale=scale)
    pd.testing.assert_frame_equal(signals_before_bars(named), calls)


def test_a_row_that_lacks_either_chance_is_rejected(propose):
    downs = ["n/a", "-0.2", "oops", *np.resize([0.1, 0.4], 97)]
    log = pd.concat([log_of(p_up=SURE / 2)] * 3)[:100].assign(p_down=downs)
    assert read_signals(propose(log)).rejected["line"].tolist() == [2, 3, 4]


def test_lines_about_several_settings_are_written_once_and_whole(propose):
    log = log_of(action=["grab", "sell"] * 20, type=["entry", "exit"] * 20, stop=80 + WAVE)
    signals = propose(log, directions={"grab": "BULLISH"}).signals
    assert signals.columns == {"stop": "stop", "action": "type"}
    assert signals.directions == {"grab": "BULLISH", "exit": "CLOSE"}


def test_two_chances_that_make_one_need_no_weighing(propose):
    assert propose(log_of(p_up=SURE, p_down=1 - SURE)).signals.columns == {"confidence": "p_up"}


IS_CODED = np.arange(N) % 5 == 0


@pytest.mark.parametrize(
    ("other", "name", "numbers", "code", "means"),
    [
        ({"action": SIDES}, "confidence", SURE, -1, "confidence"),
        ({}, "score", WAVE.round(2), -999, "score"),
        ({}, "prob_up", 0.5 + WAVE / (5 * abs(WAVE).max()), 0, "chance_up"),
    ],
)
def test_a_code_for_no_number_is_not_the_boldest_call(propose, other, name, numbers, code, means):
    study = propose(log_of(**other, **{name: np.where(IS_CODED, code, numbers)}))
    assert (propose.asked, study.signals.means) == (["where"], means)
    assert len(signals_before_bars(study)) == N - IS_CODED.sum()


def test_a_score_of_minus_one_on_every_sell_is_no_code(propose):
    log = log_of(action=np.where(IS_CODED, "sell", "buy"), score=np.where(IS_CODED, -1, SURE))
    assert (propose(log).signals.means, propose.asked) == ("score", [])


@pytest.mark.parametrize(
    ("name", "numbers", "asked", "said"),
    [
        ("confidence", np.log(SURE), ["confidence"], "the least sure calls would come first"),
        ("sentiment_score", np.resize([0.9, 0.2, -0.4, -0.7], N), ["means"], "against the side"),
    ],
)
def test_a_sign_that_is_not_the_side_is_asked_about(propose, name, numbers, asked, said):
    propose(log_of(action=["buy", "sell"] * 20, **{name: numbers}))
    assert propose.asked == asked
    assert said in propose.said


def test_marks_that_tell_the_side_are_offered_their_own_scale(propose):
    study = propose(log_of(action=["buy", "sell"] * 20, score=[10, 1, 7, 4] * 10))
    assert signals_before_bars(study)["confidence"][:4].tolist() == [1, 0.9, 0.7, 0.6]


@pytest.mark.parametrize("name", ["uncertainty", "p_value", "token_entropy"])
def test_a_number_that_falls_as_a_call_gets_surer_is_not_offered_as_its_confidence(propose, name):
    study = propose(log_of(action=SIDES, **{name: SURE}))
    assert (propose.asked, study.signals.columns.get("confidence")) == ([], None)


PLACES = np.resize([1, 2, 3, 4, 5], N)


@pytest.mark.parametrize("name", ["rank", "Pick", "model_ranking"])
def test_a_numbered_list_is_offered_as_buys_and_its_places_as_no_confidence(propose, name):
    calls = signals_before_bars(propose(log_of(**{name: PLACES})))
    assert len(propose.asked) == 1
    assert set(calls["direction"]) == {"BULLISH"} and calls["confidence"].isna().all()


def test_a_place_beside_a_side_is_no_confidence(propose):
    calls = signals_before_bars(propose(log_of(action=SIDES, rank=PLACES)))
    assert calls["confidence"].isna().all() and propose.asked == []


def test_a_rank_is_a_factor_if_the_user_says_so_or_it_is_a_share(propose):
    assert propose(log_of(rank=PLACES), means="factor").signals.columns == {"confidence": "rank"}
    assert propose(log_of(rank=PLACES / 5)).signals.columns == {"confidence": "rank"}
