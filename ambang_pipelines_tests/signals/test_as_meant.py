"""Logs whose columns could be taken for something that they are not. All of it is synthetic."""

import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.signals.calls import claims_probability
from ambang_pipelines.signals.layouts import horizon_affixes
from ambang_pipelines.signals.read import study_signals
from ambang_pipelines.signals.tables import OWN_HORIZON, SIZE
from ambang_pipelines.study import load_study
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines_tests.signals.test_closes import log_of, parts, read

MIXED = "day,model,action,confidence 3,a,buy,85 4,a,buy,70 5,a,buy,90 3,b,buy,0.9 3,c,buy,9"


@pytest.mark.parametrize("settings", [{}, {"confidence_scale": 100}])
def test_each_source_has_its_own_scale(settings):
    assert read(MIXED, **settings)["confidence"].tolist() == [0.85, 0.7, 0.9, 0.9, 0.9]


def test_a_source_whose_scale_is_in_doubt_is_asked_about():
    text = f"{MIXED} 3,d,buy,4"
    with pytest.raises(InputError, match=r"source_scales = \{ d = 5 \}"):
        read(text, confidence_scale=100)
    stated = read(text, confidence_scale=100, source_scales={"d": 5, "c": 100})
    assert stated["confidence"].tolist()[-2:] == [0.09, 0.8]
    with pytest.raises(InputError, match='names "e", which made no call'):
        read(text, source_scales={"e": 5})


def test_a_stated_scale_holds_where_the_sources_agree():
    text = "day,model,action,confidence 3,a,buy,8 3,b,buy,9"
    assert read(text, confidence_scale=100)["confidence"].tolist() == [0.08, 0.09]


@pytest.mark.parametrize(
    ("column", "at_first"), [("outcome", ""), ("status", "open"), ("what_happened", "")]
)
def test_a_line_that_repeats_a_call_with_its_outcome_is_no_new_call(column, at_first):
    text = f"day,action,model,{column} 3,buy,a,{at_first} 4,buy,a,{at_first} 3,buy,,{at_first}"
    doubled = read(f"{text} 3,buy,a,target_hit")
    assert sorted(doubled["signal_id"]) == sorted(read(text)["signal_id"])
    assert len(doubled) == 3


def test_rows_that_differ_in_more_than_blanks_are_different_calls():
    assert len(read("day,action,headline 3,buy, 3,buy,x 3,buy,y")) == 3


@pytest.mark.parametrize("key", [(), ("id",)])
def test_a_row_makes_a_call_for_each_horizon_that_it_states(key):
    text = "day,id,d1_side,d1_conf,d5_side,d5_conf 3,1,up,0.6,down,0.7 4,2,,,up,0.8"
    affixes = horizon_affixes(text.split()[0].split(","))
    assert affixes == {"1d": "d1_", "5d": "d5_"}
    signals = read(text, per_horizon=affixes, key=key).sort_values("confidence")
    assert signals[[OWN_HORIZON, "direction", "confidence"]].to_numpy().tolist() == [
        ["1d", "BULLISH", 0.6],
        ["5d", "BEARISH", 0.7],
        ["5d", "BULLISH", 0.8],
    ]
    with pytest.raises(InputError, match='starts or ends with "d9_"'):
        read(text, per_horizon={"9d": "d9_"})


def test_shares_bought_and_sold_give_the_side_and_the_size():
    text = "day,Shares_Bought,Shares_Sold 3,10, 4,0,4 5,0,0"
    signals = read(text)
    assert signals["direction"].tolist() == ["BULLISH", "BEARISH", "NEUTRAL"]
    assert signals[SIZE].tolist()[:2] == [10, 4]
    named = {"bought": "Shares_Bought", "sold": "Shares_Sold"}
    assert parts(read(text, columns=named, sells="close")) == [(0, 4, 0.4), (0, 0, 0.6)]
    with pytest.raises(InputError, match=r"\(some\) is not a number"):
        read(f"{text} 6,some,")


@pytest.mark.parametrize(
    ("confidences", "settings", "claims"),
    [
        ([0.55, 0.7, 0.4, 0.9], {}, True),
        ([0.02, 0.07, 0.1, 0.6], {}, False),
        ([0.02, 0.07, 0.1, 0.6], {"probability": True}, True),
        ([0.55, 0.7, 0.4, 0.9], {"probability": False}, False),
        ([0.55, 0.7, 0.4, 0.9], {"means": "score"}, False),
    ],
)
def test_a_strength_is_no_probability(confidences, settings, claims):
    calls = pd.DataFrame({"confidence": confidences})
    assert claims_probability(SignalSettings(**settings), calls) is claims


def test_the_same_row_in_the_files_of_two_sources_is_two_calls(tmp_path):
    for name in "ab":
        log_of("day,action 3,buy").to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "ambang.toml").write_text(
        '[signals]\npath = "*.csv"\nsource = "source_file"\n[bars]\npath = "bars"'
    )
    assert len(study_signals(load_study(tmp_path))) == 2
