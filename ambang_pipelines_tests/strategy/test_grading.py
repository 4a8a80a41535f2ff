import numpy as np
import pytest

from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.store.table import SchemaError
from ambang_pipelines.strategy.grading import grade, late_exit_warnings
from ambang_pipelines.strategy.snapshot_sources import with_splits
from ambang_pipelines.strategy.tables import OUTCOMES
from ambang_pipelines_tests.strategy.examples import day, receipts_of, snapshots_of, strategy_of

SIDES = {"LONG": 1, "SHORT": -1, "NO_TRADE": 0}
RULES = strategy_of(["lean > 0"], ["lean < 0"])


def first_outcome(rows, today=None, restate=False):
    receipt = receipts_of(RULES, rows).iloc[:1]
    outcomes = OUTCOMES.conform(grade(receipt, rows if today is None else today, restate=restate))
    return outcomes.iloc[0] if len(outcomes) else None


@pytest.mark.parametrize(
    ("entry", "atr", "exit_price", "correct_side"),
    [
        (100, 4, 102.01, "LONG"),
        (100, 4, 97.99, "SHORT"),
        (100, 4, 100, "NO_TRADE"),
        (100, 4, 102, "NO_TRADE"),
        (100, 4, 98, "NO_TRADE"),
        # In binary these moves come out a hair beyond the threshold.
        (100.1, 0.4, 100.3, "NO_TRADE"),
        (100.3, 0.4, 100.1, "NO_TRADE"),
        (100.1, 0.4, 100.30000001, "LONG"),
    ],
)
def test_exactly_one_side_is_correct_and_the_threshold_belongs_to_no_trade(
    entry, atr, exit_price, correct_side
):
    for side, lean in SIDES.items():
        rows = snapshots_of({"lean": lean, "price": entry, "atr14": atr}, {"price": exit_price})
        outcome = first_outcome(rows)
        assert outcome.result == ("correct" if side == correct_side else "wrong")
        assert (outcome.move, outcome.threshold) == (pytest.approx(exit_price - entry), atr / 2)
        assert (abs(outcome.move) <= outcome.threshold) == (correct_side == "NO_TRADE")


@pytest.mark.parametrize("lack", [{"atr14": None}, {"atr14": 0}, {"atr14": -1}, {"price": None}])
def test_a_receipt_with_no_positive_atr_or_no_price_is_not_evaluable(lack):
    outcome = first_outcome(snapshots_of({"lean": 1} | lack, {"price": 200}))
    assert outcome.result == "not_evaluable"
    assert next(iter(lack)) in outcome.note


def test_the_exit_is_the_first_price_from_the_due_time_of_the_same_symbol_and_source():
    rows = snapshots_of(
        {"lean": 1},
        {"taken_at": day(0, 23), "price": 1},
        {"taken_at": day(1), "price": 2, "symbol": "ETH"},
        {"taken_at": day(1), "price": 3, "source": "other", "price_source": "other"},
        {"taken_at": day(1, 1), "price": None},
        {"taken_at": day(1, 3), "price": 4},
        {"taken_at": day(1, 2), "price": 107, "source": "other"},
    )
    outcome = first_outcome(rows)
    assert (outcome.move, outcome.exit_at) == (7, day(1, 2))
    assert first_outcome(rows.iloc[:5]) is None


@pytest.mark.parametrize(("before", "after", "move"), [(100, 25.25, 1), (25, 25.25, 0.25)])
def test_a_listed_split_is_no_move_whether_or_not_a_file_allows_for_it(before, after, move):
    split = Factors(to_stamps([day(0, 12)]), np.array([0.25]), np.array([True]))
    rows = with_splits(snapshots_of({"lean": 0, "price": before}, {"price": after}), {"BTC": split})
    outcome = first_outcome(rows)
    assert (outcome.move, outcome.result) == (move, "correct")


def test_bars_restated_after_the_receipt_was_recorded_make_no_move():
    restated = snapshots_of({"price": 50}, {"price": 50.5})
    outcome = first_outcome(snapshots_of({"lean": -1}), restated, restate=True)
    assert (outcome.move, outcome.result) == (1, "wrong")
    assert first_outcome(snapshots_of({"lean": -1}), restated.iloc[1:], restate=True) is None


def test_an_exit_long_after_the_due_time_is_warned_of():
    rows = snapshots_of({"lean": 1}, {"taken_at": day(9)}, {"taken_at": day(10)})
    receipts = receipts_of(RULES, rows)
    (warning,) = late_exit_warnings(receipts, grade(receipts, rows, restate=False))
    assert "for 1 receipt, as the snapshots of BTC have gaps" in warning


def test_the_table_refuses_a_result_with_no_threshold():
    rows = snapshots_of({"lean": 1}, {})
    outcomes = grade(receipts_of(RULES, rows), rows, restate=False)
    with pytest.raises(SchemaError, match="a result exists exactly"):
        OUTCOMES.conform(outcomes.assign(threshold=np.nan))
