"""Tables that hold the truth beside the forecast. Every log here is synthetic."""

import numpy as np
import pytest

from ambang_pipelines.signals.read import signals_before_bars
from ambang_pipelines_tests.cli.test_init_proposals import SIDES, SURE, N, log_of

CAME = np.resize(["up", "up", "down", "down"], N)
CALLED = np.resize([1, -1, 1, -1, -1, 1, -1, 1], N)


@pytest.mark.parametrize(
    ("truth", "forecast", "asked"),
    [
        ("direction", {"predicted_direction": np.where(CALLED > 0, "up", "down")}, []),
        ("signal", {"pred": CALLED}, []),
        ("sentiment", {"llm_sentiment": np.where(CALLED > 0, "positive", "negative")}, []),
        ("direction", {"prob_up": 0.5 + CALLED * SURE / 2}, []),
        ("label", {"probability": 0.5 + CALLED * SURE / 2}, ["means"]),
        ("direction", {"predicted_return": CALLED * SURE / 100}, []),
    ],
)
def test_the_move_that_came_is_not_taken_for_the_call(propose, truth, forecast, asked):
    study = propose(log_of(**{truth: CAME}, **forecast))
    assert (propose.asked, study.signals.source) == (["direction", *asked], None)
    sides = signals_before_bars(study)["direction"]
    assert sides.tolist() == np.where(CALLED > 0, "BULLISH", "BEARISH").tolist()


def test_a_direction_is_held_against_a_price_that_is_forecast(propose):
    study = propose(log_of(direction=CAME, close=90, predicted_price=90 + CALLED * SURE))
    assert (study.signals.columns["direction"], propose.asked) == ("predicted_price", ["direction"])
    agreeing = np.where(CALLED > 0, "up", "down")
    propose(log_of(direction=agreeing, close=90, predicted_price=90 + CALLED * SURE))
    assert not propose.asked


@pytest.mark.parametrize(
    "others",
    [
        {"label": CAME, "probability": SURE + 0.15},
        {"direction": CAME, "prediction": CAME},
        {"direction": CAME, "prob_up": np.where(CAME == "up", 0.6, 0.5) + SURE / 100},
        {"direction": np.where(CAME == "up", "long", "short"), "probability": SURE - 0.1},
        {"prediction": CALLED, "target": np.where(CAME == "up", 1, -1)},
    ],
    ids=["sure of a label", "a copy", "a threshold", "an order", "the classes"],
)
def test_a_side_that_is_the_models_own_raises_no_question(propose, others):
    propose(log_of(**others))
    assert "direction" not in propose.asked
    assert "target" not in propose.said


@pytest.mark.parametrize(
    "other", [{"split": ["train"] * 30 + ["test"] * 10}, {"in_sample": np.arange(N) < 30}]
)
def test_the_rows_that_a_model_was_trained_on_are_left_out(propose, other):
    assert len(signals_before_bars(propose(log_of(action=SIDES, **other)))) == 10
    assert propose.asked == ["where"]


def test_a_log_of_such_rows_alone_gets_the_same_question(propose):
    propose(log_of(action=SIDES, split="train"))
    assert "trained on 40 rows" in propose.said
