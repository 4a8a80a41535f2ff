"""Receipts: a decision with all that it rested on, so that it can be worked again from itself."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ambang_pipelines.market.stamps import NO_STAMP, Flags, to_stamps
from ambang_pipelines.strategy.engine import GROUNDS, decide
from ambang_pipelines.strategy.grading import PriceSeries
from ambang_pipelines.strategy.reasons import TEXT, readings, reasons, source_of
from ambang_pipelines.strategy.review import read_reply
from ambang_pipelines.strategy.tables import RECEIPTS, TOO_OLD
from ambang_pipelines.study.rules import HIGHEST, LOWEST, Condition, Strategy

# The snapshot's fields that every receipt keeps, whether or not a rule reads them.
CONTEXT = ("price", "atr14", "regime", "phase")
# From a close, this is before the next open.
_LONGEST_DELAY_HOURS = 12
_CLOCK_SLACK = pd.Timedelta(minutes=5)


def write_receipts(
    strategy: Strategy, snapshots: pd.DataFrame, labels: Mapping[str, str], now: int
) -> pd.DataFrame:
    """Returns one unreviewed receipt for each snapshot, in their order."""
    snapshots = snapshots.reset_index(drop=True)
    cases = decide(strategy, snapshots)
    case = cases.of_snapshot
    side = pd.array([side for side, _ in GROUNDS], dtype="str").take(cases.ground[case])
    confidence = cases.confidence[case]
    due_at = snapshots["taken_at"] + pd.Timedelta(microseconds=_micros(strategy.due_hours))

    def always(text: str | None) -> Any:
        return pd.array([text], dtype="str").take(np.zeros_like(case))

    nothing = always(None)
    receipts = pd.DataFrame(
        {
            "receipt_id": _receipt_ids(strategy, snapshots),
            "strategy": always(strategy.name),
            "version": always(strategy.version),
            "symbol": snapshots["symbol"],
            "created_at": snapshots["taken_at"],
            "due_at": due_at,
            "side": side,
            "confidence": confidence,
            "degraded": cases.degraded[case] | _reads_too_old(strategy, snapshots),
            "recorded": False,
            **{name: snapshots[name] for name in (*CONTEXT, "price_source")},
            "readings": readings(strategy.keys, snapshots),
            "reasons": reasons(strategy, cases, labels),
            "rule_side": side,
            "rule_confidence": confidence,
            "review": nothing,
            "review_reply": nothing,
            "corrections": always("[]"),
        },
        copy=False,
    )
    taken_at = snapshots["taken_at"]
    later = PriceSeries.of(snapshots).first_from(receipts, taken_at + pd.Timedelta(microseconds=1))
    is_late = to_stamps(taken_at + prompt_within(strategy)) < now
    # A time that has not come yet is wrong, and so can't show that the receipt was prompt.
    is_misdated = to_stamps(taken_at - _CLOCK_SLACK) > now
    return receipts.assign(backfilled=(later.at != NO_STAMP) | is_late | is_misdated)


def _reads_too_old(strategy: Strategy, snapshots: pd.DataFrame) -> Flags:
    found = np.zeros(len(snapshots), bool)
    for key in strategy.keys if snapshots["field_sources"].notna().any() else ():
        found |= source_of(key, snapshots).str.endswith(TOO_OLD).to_numpy(bool)
    return found


def prompt_within(strategy: Strategy) -> pd.Timedelta:
    """Returns how soon a forward receipt must come: before much of its move is known."""
    return pd.Timedelta(microseconds=_micros(min(strategy.due_hours / 4, _LONGEST_DELAY_HOURS)))


def _micros(hours: float) -> int:
    """Returns the hours in microseconds. Never zero, or a snapshot would be its own exit."""
    return max(1, round(hours * 3600e6))


def _receipt_ids(strategy: Strategy, snapshots: pd.DataFrame) -> Any:
    """SHA-256 of the version, symbol and source, mixed with the time by SplitMix64's finalizer."""
    series = snapshots.groupby(["symbol", "source"])
    names = [json.dumps([strategy.version, *name]) for name in series.size().index]
    hashes = b"".join(hashlib.sha256(name.encode()).digest()[:8] for name in names)
    mixed = np.frombuffer(hashes, ">u8")[series.ngroup().to_numpy()]
    mixed = mixed ^ to_stamps(snapshots["taken_at"]).view(np.uint64)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(multiplier)
    digits = pa.py_buffer(mixed.astype(">u8").tobytes().hex().encode())
    ids = pa.Array.from_buffers(pa.binary(16), len(mixed), [None, digits])
    return pd.array(ids.cast(pa.large_binary()).cast(TEXT), dtype="str")


def stack(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Returns several frames of receipts as one.

    It empties them as it goes, so nothing is held twice.
    """
    frames = [frame for frame in frames if len(frame)] or [RECEIPTS.empty()]
    columns = {}
    for name in RECEIPTS.columns:
        pa.default_memory_pool().release_unused()
        columns[name] = _joined([frame.pop(name) for frame in frames])
    return pd.DataFrame(columns, copy=False)


def _joined(pieces: list[pd.Series]) -> Any:
    if isinstance(pieces[0].dtype, pd.CategoricalDtype):
        return pd.api.types.union_categoricals(pieces, sort_categories=True)
    joined = pd.concat(pieces, ignore_index=True)
    # Text is joined by reference, and would be copied whole when the table is written.
    is_chunked = joined.dtype == "str" and len(pieces) > 1
    return (
        pd.array(pa.chunked_array(joined).combine_chunks(), dtype="str") if is_chunked else joined
    )


def recompute(receipt: Mapping[str, Any]) -> tuple[str, int, bool]:
    """Side, confidence and degraded, from one receipt's rules, readings and raw reply alone.

    `receipt` is in the form of `facts.facts_of`. This is the engine again, written plainly.
    """

    def holds(reason: Mapping[str, Any]) -> bool | None:
        condition = Condition.parse(reason["rule"])
        value, _source = receipt["readings"][condition.key]
        return None if value is None else condition.holds_for(value)

    def part(name: str) -> list[Mapping[str, Any]]:
        return [reason for reason in receipt["reasons"] if reason["part"] == name]

    def group(name: str) -> bool | None:
        results = [holds(reason) for reason in part(name)]
        return None if None in results else bool(results) and all(results)

    long, short = group("long"), group("short")
    side = "LONG" if long else "SHORT" if long is False and short else "NO_TRADE"
    points = sum(step["delta"] for step in [*part("base"), *filter(holds, part("adjust"))])
    confidence = min(max(points, LOWEST), HIGHEST)
    if receipt["review_reply"] is not None:
        review = read_reply(receipt["review_reply"], part("review")[0]["supplied"])
        side, confidence = review.applied_to(side, confidence)
    too_old = any(source.endswith(TOO_OLD) for _, source in receipt["readings"].values())
    return side, confidence, None in (long, short) or too_old
