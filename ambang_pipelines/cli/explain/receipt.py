"""One receipt, worked step by step."""

from collections.abc import Iterator
from operator import itemgetter

from ambang_pipelines.store.parts import Tables
from ambang_pipelines.strategy.facts import Fact, facts_of
from ambang_pipelines.strategy.reasons import to_json
from ambang_pipelines.strategy.receipts import recompute
from ambang_pipelines.strategy.tables import NO_EXIT_NOTES, OUTCOMES, RECEIPTS
from ambang_pipelines.wording import printable

_NEEDS = {
    "LONG": "a move above +{0}",
    "SHORT": "a move below -{0}",
    "NO_TRADE": "a move from -{0} to +{0}",
}


def explain_receipt(tables: Tables, id: str) -> str | None:
    """Returns the receipt with this id, or with the only id that starts so. Otherwise None."""
    receipts = tables.read(RECEIPTS)
    matches = receipts[receipts["receipt_id"].str.startswith(id.strip().lower())]
    if len(matches) != 1 or not id.strip():
        return None
    (receipt,) = facts_of(matches)
    outcomes = tables.read(OUTCOMES)
    outcome = facts_of(outcomes[outcomes["receipt_id"] == receipt["receipt_id"]])
    sections = {
        "Readings": _readings(receipt),
        "Rules": _rules(receipt),
        "Review": _review(receipt),
        "Decision": _decision(receipt),
        "Outcome": _outcome(receipt, outcome[0] if outcome else None),
    }
    kind = "Backfilled: written after" if receipt["backfilled"] else "Forward: written before"
    kept = "It is in records/." if matches["recorded"].all() else "It is derived in every run."
    lines = [
        f"Receipt {receipt['receipt_id']}: {receipt['symbol']} at {receipt['created_at']}, "
        f"by {receipt['strategy']} (version {receipt['version']})",
        f"{kind} its outcome was knowable. {kept}",
    ]
    for title, steps in sections.items():
        body = [f"  {step}" for step in steps]
        if body:
            lines += ["", title, *body]
    return "\n".join(map(printable, lines))


def _readings(receipt: Fact) -> Iterator[str]:
    width = max(map(len, receipt["readings"]))
    for key, (value, source) in receipt["readings"].items():
        yield f"{key:<{width}}  {'missing' if value is None else to_json(value)}, from {source}"


def _rules(receipt: Fact) -> Iterator[str]:
    for reason in receipt["reasons"]:
        if reason["part"] != "review":
            yield reason["text"] + (f"  [{reason['rule']}]" if "rule" in reason else "")


def _review(receipt: Fact) -> Iterator[str]:
    if receipt["review"] is None:
        return
    reason = receipt["reasons"][-1]
    if receipt["review_reply"] is not None:
        yield f"{reason['model']} replied: {' '.join(receipt['review_reply'].split())}"
    yield from (f"Corrected: {note}" for note in receipt["corrections"])
    yield reason["text"]
    if reason["citations"]:
        yield f"It cited {', '.join(reason['citations'])}."


def _decision(receipt: Fact) -> Iterator[str]:
    side, confidence, degraded = recompute(receipt)
    yield f"{receipt['side']} with confidence {receipt['confidence']}."
    if receipt["degraded"]:
        yield "It is degraded: a field of a group was missing, or a reading was too old."
    if (side, confidence, degraded) == itemgetter("side", "confidence", "degraded")(receipt):
        yield "Worked again from the receipt alone, it comes out the same."
    else:
        yield f"MISMATCH: worked again from the receipt alone, it is {side} with {confidence}."


def _outcome(receipt: Fact, outcome: Fact | None) -> Iterator[str]:
    exit_rule = f"the first price from {receipt['price_source']} at or after {receipt['due_at']}"
    if outcome is None:
        yield f"Pending. The exit is {exit_rule}."
        return
    if outcome["note"] in NO_EXIT_NOTES:
        yield f"The exit is {exit_rule}. {outcome['note']} The scores count it as a miss."
        return
    yield f"The exit is {exit_rule}: that of {outcome['exit_at']}."
    if outcome["result"] == "not_evaluable":
        yield f"Not evaluable, and in no score. {outcome['note']}"
        return
    threshold = f"{outcome['threshold']:.8g}"
    yield (
        f"move = {outcome['exit_price']:.10g} - {receipt['price']:.10g} = {outcome['move']:+.8g}, "
        "in the shares of the entry"
    )
    yield f"threshold = 0.5 x atr14 = 0.5 x {receipt['atr14']:.8g} = {threshold}"
    needed = _NEEDS[receipt["side"]].format(threshold)
    yield f"{receipt['side']} needs {needed}: {outcome['result']}."
