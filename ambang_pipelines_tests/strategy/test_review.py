import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ambang_pipelines.strategy.facts import facts_of
from ambang_pipelines.strategy.receipts import recompute
from ambang_pipelines.strategy.review import question, reviewed
from ambang_pipelines_tests.strategy.examples import receipts_of, snapshots_of, strategy_of

RULES = strategy_of(["rsi14 < 30"], ["rsi14 > 70"])
RECEIPTS = facts_of(receipts_of(RULES, snapshots_of({"rsi14": 25}, {"rsi14": 75}, {"rsi14": 50})))


def review(reply, receipt=RECEIPTS[0]):
    text = reply if isinstance(reply, str) else json.dumps(reply)
    return reviewed(receipt, question(receipt, {"news": "A hack."}), "tiny", text)


@pytest.mark.parametrize(
    ("reply", "action", "side", "confidence"),
    [
        ({"action": "none", "delta": -30}, "none", "LONG", 60),
        ({"action": "lower", "delta": -15}, "lower", "LONG", 45),
        ({"action": " Lower ", "delta": "-7.5"}, "lower", "LONG", 52),
        ({"action": "veto", "delta": -20}, "veto", "NO_TRADE", 40),
        ({"action": "veto"}, "veto", "NO_TRADE", 60),
        ({"action": "lower", "delta": -1e300}, "lower", "LONG", 5),
        ('{"action": "lower", "delta": -' + "9" * 5000 + "}", "lower", "LONG", 5),
        ('Sure!\n```json\n{"action": "lower", "delta": -1}\n```', "lower", "LONG", 59),
        ('<think>{"action": "veto"}?</think>{"action": "none"}', "none", "LONG", 60),
        ("I would go SHORT, with confidence 95.", "failed", "LONG", 60),
        ('{"a":' * 5000, "failed", "LONG", 60),
        ('You asked: {"readings": {"price": {"value": 99}, "atr', "failed", "LONG", 60),
        ("", "failed", "LONG", 60),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_reply_that_needs_no_repair(reply, action, side, confidence):
    after = review(reply)
    assert (after["review"], after["side"], after["confidence"]) == (action, side, confidence)
    assert after["corrections"] == []


@pytest.mark.parametrize(
    ("reply", "confidence", "correction"),
    [
        (
            {"action": "lower", "delta": -5, "citations": ["rsi14", "news", "vix"]},
            55,
            'Citations of fields that were not supplied were cut: "vix".',
        ),
        ({"action": "lower", "delta": 25}, 35, "The delta, +25, was forced negative."),
        ({"action": "raise", "delta": -25}, 60, 'The unknown action "raise" counts as none.'),
        ({"side": "SHORT"}, 60, "The unknown action null counts as none."),
        ({"action": "lower", "delta": 0}, 60, "Lowering by 0 counts as none."),
        ({"action": "veto", "delta": float("nan")}, 60, "The delta, NaN, is no number"),
    ],
)
def test_each_repair_appears_on_the_receipt(reply, confidence, correction):
    after = review(reply)
    (note,) = after["corrections"]
    assert note.startswith(correction)
    assert after["confidence"] == confidence
    assert after["reasons"][-1]["citations"] == (["rsi14", "news"] if "citations" in reply else [])


def test_a_reason_carries_no_control_characters():
    said = review({"action": "none", "reason": "a\x1b[2Jb\ud800"})["reasons"][-1]["text"]
    assert said == 'The review changed nothing. It said: "a [2Jb "'


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
    | st.sampled_from(["LONG", "SHORT", "-5", "nan", "inf", 10**400, "rsi14"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("action"), inner),
    max_leaves=4,
)  # fmt: skip
actions = st.sampled_from(["none", "lower", "veto", "raise", "LONG", "SHORT"]) | anything
objects = st.fixed_dictionaries(
    {"action": actions, "delta": anything},
    optional=dict.fromkeys(["citations", "reason", "side", "confidence"], anything),
)


@settings(max_examples=300)
@given(st.text() | anything.map(json.dumps) | objects.map(json.dumps) | objects.map(json.dumps))
def test_no_reply_raises_a_confidence_or_yields_a_new_trade(reply):
    for before in RECEIPTS:
        after = json.loads(json.dumps(review(reply, before), allow_nan=False))
        assert type(after["confidence"]) is int
        assert 5 <= after["confidence"] <= before["confidence"]
        assert after["side"] in (before["side"], "NO_TRADE")
        assert after["review_reply"] == reply
        assert recompute(after) == (after["side"], after["confidence"], False)
