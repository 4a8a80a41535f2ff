"""A strategy beside chance, and its review beside the rules alone. The snapshots are synthetic."""

from types import SimpleNamespace

import numpy as np
import pytest

from ambang_pipelines.display.calibration import judge_level
from ambang_pipelines.stats.calibration import Resampling
from ambang_pipelines.store.results import Results
from ambang_pipelines.strategy.calibration import calibrate_receipts
from ambang_pipelines.strategy.findings import strategy_findings
from ambang_pipelines.strategy.grading import grade
from ambang_pipelines.study import Study
from ambang_pipelines_tests.strategy.examples import receipts_of, snapshots_of, strategy_of, total

# Of ten days, the price rises on three, falls on two and rests on five.
MOVES = np.tile([5, 5, 5, -5, -5, 0, 0, 0, 0, 0], 40)


def graded(long_on, review=None, days=400):
    """A rule that claims 90%, and buys on these days of each ten."""
    prices = 1000.0 + np.cumsum([0, *MOVES[:days]])
    rows = snapshots_of(
        *({"price": p, "buy": float(n % 10 in long_on)} for n, p in enumerate(prices))
    )
    strategy = strategy_of(["buy > 0"], base=90)
    receipts = receipts_of(strategy, rows)
    if review:
        did = np.array([review.get(n % 10, "none") for n in range(len(receipts))])
        receipts = receipts.assign(
            review=did,
            side=receipts["side"].mask(did == "veto", "NO_TRADE"),
            confidence=receipts["confidence"].mask(did == "lower", 50),
        )
    outcomes = grade(receipts, rows, restate=False)
    found = calibrate_receipts(receipts, outcomes, {"dip": strategy.version}, Resampling(1, 200))
    tables = {
        "record_calibration": found.scores,
        "strategy_records": found.records,
        "review_scores": found.reviews,
    }
    (finding,) = strategy_findings(Results(Study.model_construct(), lambda t: tables[t.name]))
    return found, finding


@pytest.mark.parametrize(
    ("long_on", "answer"),
    [
        ({0, 1, 5}, "Overconfident. Better than chance."),
        ({0, 3, 5}, "Overconfident. Not shown to beat chance."),
        ({0, 3, 4, 5, 6, 7, 8}, "Overconfident. Worse than chance."),
    ],
)
def test_a_hit_rate_stands_beside_that_of_its_sides_on_every_snapshot(long_on, answer):
    found, finding = graded(long_on)
    assert total(found.headline, "directional").chance_rate == pytest.approx(0.3)
    assert total(found.headline, "abstention").chance_rate == pytest.approx(0.5)
    assert finding.answer == answer
    assert "on every snapshot were right 30% of the time" in finding.detail


def test_a_lead_over_chance_that_only_one_look_could_trust_is_not_shown():
    found, finding = graded({0, 1, 5}, days=100)
    calls = total(found.headline, "directional")
    assert calls.hit_low > calls.chance_rate
    assert finding.answer.endswith("Not shown to beat chance.")


@pytest.mark.parametrize(("skill_t", "answer"), [(2.5, "No skill shown."), (4.5, "Earned.")])
def test_skill_is_earned_only_beyond_the_daily_readers_bar(skill_t, answer):
    row = total(graded({0, 1, 5})[0].headline, "directional").to_dict()
    row |= {"mean_confidence": 2 / 3, "skill_low": 0.01, "skill_t": skill_t, "skill_bar": 4}
    assert judge_level(SimpleNamespace(**row), "call")[0] == answer


@pytest.mark.parametrize(
    ("review", "hit_rates", "said"),
    [
        ({3: "veto", 5: "lower"}, (1, 0), "The review helped"),
        ({0: "veto", 1: "lower"}, (0, 1), "The review did harm"),
        ({0: "veto", 3: "lower"}, (0.5, 0.5), "There is no evidence that the review helped"),
        (dict.fromkeys([0, 1, 3, 5], "lower"), (None, 0.5), "can't be told yet"),
    ],
)
def test_a_review_is_scored_on_the_decisions_as_they_were_before_it(review, hit_rates, said):
    found, finding = graded({0, 1, 3, 5}, review)
    rates = found.reviews.set_index("review")["hit_rate"]
    assert (rates.get("none"), rates["changed"]) == hit_rates
    assert said in finding.detail


def test_a_lead_of_the_review_that_only_one_look_could_trust_is_not_shown():
    found, finding = graded({0, 1, 2, 3, 5, 6}, dict.fromkeys([2, 5, 6], "veto"), days=250)
    groups = found.reviews.set_index("review")
    assert groups.loc["changed", "hit_high"] < groups.loc["none", "hit_low"]
    assert "There is no evidence that the review helped" in finding.detail


def test_the_brier_score_is_given_before_and_after_the_review():
    found, _ = graded({0, 1, 3, 5}, {5: "lower"})
    lowered = found.reviews.set_index("review").loc["lower"]
    assert (lowered.n, lowered.brier, lowered.brier_after) == pytest.approx((40, 0.81, 0.25))
