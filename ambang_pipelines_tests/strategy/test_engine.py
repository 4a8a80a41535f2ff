import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambang_pipelines.store.table import SchemaError
from ambang_pipelines.strategy.facts import facts_of, rows_of
from ambang_pipelines.strategy.receipts import recompute
from ambang_pipelines.strategy.tables import RECEIPTS
from ambang_pipelines.study.rules import COMPARISONS, Condition
from ambang_pipelines_tests.strategy.examples import day, receipts_of, snapshots_of, strategy_of

DIP = strategy_of(
    ["rsi14 < 30", "regime == calm"], ["rsi14 > 70", "flow < 0"], [("mood > 60", -10)]
)

numbers = st.sampled_from([-1.5, 0.0, 0.1, 0.1 + 0.2, 0.3, 1e-7, 1e22])
words = st.sampled_from(["calm", 'say "hi"', "two words", "30", "é"])
conditions = st.one_of(
    st.builds(Condition, st.sampled_from("abc"), st.sampled_from(list(COMPARISONS)), numbers),
    st.builds(Condition, st.just("regime"), st.sampled_from(["==", "!="]), words),
).map(str)
strategies = st.builds(
    strategy_of,
    st.lists(conditions, min_size=1, max_size=2),
    st.lists(conditions, max_size=2),
    st.lists(st.tuples(conditions, st.integers(-100, 100)), max_size=4),
    st.integers(5, 95),
)
values = st.one_of(st.just(np.nan), numbers, numbers)
row = st.fixed_dictionaries({"a": values, "b": values, "c": values, "regime": st.none() | words})
snapshots = st.lists(row, min_size=8, max_size=20).map(lambda rows: snapshots_of(*rows))


@pytest.mark.parametrize(
    ("fields", "side", "degraded"),
    [
        ({"rsi14": 25, "regime": "calm", "flow": 1}, "LONG", False),
        ({"rsi14": 30, "regime": "calm", "flow": 1}, "NO_TRADE", False),
        ({"rsi14": 75, "regime": "calm", "flow": -1}, "SHORT", False),
        # LONG has failed on its RSI already, and is unknown all the same.
        ({"rsi14": 75, "regime": None, "flow": -1}, "NO_TRADE", True),
        ({"rsi14": np.nan, "regime": "calm", "flow": -1}, "NO_TRADE", True),
        ({"rsi14": 25, "regime": "calm"}, "LONG", True),
        ({"rsi14": 75, "regime": "calm"}, "NO_TRADE", True),
    ],
)
def test_the_groups_give_the_side(fields, side, degraded):
    receipt = receipts_of(DIP, snapshots_of(fields)).iloc[0]
    assert (receipt.side, receipt.degraded, receipt.confidence) == (side, degraded, 60)


def test_long_wins_when_both_groups_hold_and_no_short_group_never_does():
    both = receipts_of(strategy_of(["a > 0"], ["a > 0"]), snapshots_of({"a": 1}))
    neither = receipts_of(strategy_of(["a > 0"]), snapshots_of({"a": -1}))
    assert [*both.side, *neither.side, *neither.degraded] == ["LONG", "NO_TRADE", False]


def test_a_missing_value_is_not_unequal_to_anything():
    rows = snapshots_of({"regime": None}, {"regime": "wild"})
    assert list(receipts_of(strategy_of(["regime != calm"]), rows).side) == ["NO_TRADE", "LONG"]


def test_the_sum_is_kept_within_bounds_and_not_each_step():
    strategy = strategy_of(
        ["a > 0"], adjust=[("a > 0", 30), ("a > 1", -30), ("a > 2", -99)], base=90
    )
    receipts = receipts_of(strategy, snapshots_of({"a": 1}, {"a": 2}, {"a": 3}))
    assert list(receipts.confidence) == [95, 90, 5]
    assert "The sum, 120, is kept within 5 to 95." in receipts.reasons[0]


def test_a_receipt_gives_each_reading_its_source_and_each_reason_twice():
    fields = {"rsi14": 25.5, "regime": "calm", "flow": 1, "field_sources": '{"mood": "survey"}'}
    rows = snapshots_of(fields | {"mood": 70}, fields | {"mood": None})
    lowered, skipped = facts_of(receipts_of(DIP, rows, {"mood": "Market Mood"}))
    assert lowered["readings"] == {
        "rsi14": [25.5, "feed"],
        "regime": ["calm", "feed"],
        "flow": [1, "feed"],
        "mood": [70, "survey"],
    }
    assert lowered["reasons"][-3:-1] == [
        {"part": "base", "text": "Confidence starts at 60.", "delta": 60},
        {
            "part": "adjust",
            "text": "Market Mood is above 60: -10.",
            "key": "mood",
            "rule": "mood > 60",
            "holds": True,
            "delta": -10,
        },
    ]
    assert (lowered["confidence"], skipped["confidence"], skipped["degraded"]) == (50, 60, False)
    assert skipped["reasons"][-2]["text"].startswith("Market Mood is missing, so its adjustment")


@given(strategies, snapshots)
def test_deleting_every_adjustment_changes_no_side(strategy, rows):
    bare = replace(strategy, rules=tuple(rule for rule in strategy.rules if rule.part != "adjust"))
    adjusted, plain = receipts_of(strategy, rows), receipts_of(bare, rows)
    assert adjusted[["side", "degraded"]].equals(plain[["side", "degraded"]])
    assert (plain.confidence == strategy.base_confidence).all()


@given(strategies, snapshots)
def test_every_receipt_recomputes_from_itself(strategy, rows):
    facts = json.loads(json.dumps(facts_of(receipts_of(strategy, rows))))
    for receipt in facts:
        assert recompute(receipt) == (receipt["side"], receipt["confidence"], receipt["degraded"])
    assert facts_of(rows_of(facts, RECEIPTS)) == facts


def test_a_receipt_does_not_depend_on_the_other_snapshots():
    rows = snapshots_of(*({"rsi14": 10.0 * n, "symbol": "AB"[n % 2]} for n in range(9)))
    every, some = facts_of(receipts_of(DIP, rows)), facts_of(receipts_of(DIP, rows.iloc[[7, 3]]))
    assert some == [every[7], every[3]]
    assert len({receipt["receipt_id"] for receipt in every}) == 9


def test_ids_and_versions_are_a_promise_to_the_records():
    receipt = receipts_of(strategy_of(["a > 0"]), snapshots_of({"a": 1})).iloc[0]
    assert (receipt.version, receipt.receipt_id) == ("0dd10a51d692", "98196d609b37f882")


def test_a_receipt_is_backfilled_once_it_is_late_or_a_later_price_is_in_sight():
    def backfilled(rows, now):
        return list(receipts_of(DIP, snapshots_of(*rows), now=now).backfilled)

    assert backfilled([{}], day(0, 6)) == [False]
    assert backfilled([{}], day(0, 6) + pd.Timedelta(seconds=1)) == [True]
    assert backfilled([{}, {"taken_at": day(0, 1)}], day(0, 2)) == [True, False]
    assert backfilled([{}, {"taken_at": day(0, 1), "symbol": "ETH"}], day(0, 2)) == [False] * 2
    assert backfilled([{}, {"taken_at": day(0, 1), "price": None}], day(0, 2)) == [False] * 2
    assert backfilled([{}, {}], day(1)) == [True, False]
    # The second is dated a day ahead of the clock.
    assert backfilled([{}, {}], day(0)) == [True, True]


@pytest.mark.parametrize("change", [{"confidence": 61}, {"side": "SHORT"}])
def test_the_table_refuses_a_review_that_raised_or_chose(change):
    with pytest.raises(SchemaError, match="no review"):
        RECEIPTS.conform(receipts_of(DIP, snapshots_of({})).assign(**change))
