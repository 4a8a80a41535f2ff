"""A receipt's readings and reasons, as JSON that is put together a column at a time."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ambang_pipelines.strategy.engine import FAILS, GROUNDS, HOLDS, MISSING, Cases
from ambang_pipelines.study.rules import HIGHEST, LOWEST, Rule, Strategy

TEXT = pa.large_string()

# Each comparison in words, where it fails and where it holds.
_WORDS = {
    "<": ("is not below", "is below"),
    "<=": ("is above", "is at most"),
    ">": ("is not above", "is above"),
    ">=": ("is below", "is at least"),
    "==": ("is not", "is"),
    "!=": ("is", "is not"),
}


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def reasons(strategy: Strategy, cases: Cases, labels: Mapping[str, str]) -> pd.Categorical:
    """Returns each snapshot's reasons: the groups, the side, the base, then the adjustments."""
    base = strategy.base_confidence
    groups: list[pa.Array] = []
    adjustments: list[pa.Array] = []
    for rule, states in zip(strategy.rules, cases.states, strict=True):
        label = labels.get(rule.condition.key, rule.condition.key)
        worded = _pick((_reason(rule, label, state) for state in (FAILS, HOLDS, MISSING)), states)
        (adjustments if rule.part == "adjust" else groups).append(worded)
    side = _pick(({"part": "side", "text": text} for _, text in GROUNDS), cases.ground)
    start = to_json({"part": "base", "text": f"Confidence starts at {base}.", "delta": base})
    sums, its_sum = np.unique(cases.points, return_inverse=True)
    total = _pick(({"part": "total", "text": _total(points)} for points in sums), its_sum)
    texts = _join(["[", _join([*groups, side, start, *adjustments, total], ","), "]"])
    return pd.Categorical.from_codes(cases.of_snapshot, pd.Index(pd.array(texts, dtype="str")))


def _reason(rule: Rule, label: str, state: int) -> dict[str, Any]:
    condition, side = rule.condition, rule.part.upper()
    fact = f"{label} is missing"
    if state != MISSING:
        fact = f"{label} {_WORDS[condition.comparison][state]} {condition.shown_constant}"
    if rule.part == "adjust":
        skipped = f"{fact}, so its adjustment of {rule.delta:+d} is skipped."
        sentences = (f"{fact}: no change.", f"{fact}: {rule.delta:+d}.", skipped)
    else:
        sentences = (
            f"Against {side}: {fact}.",
            f"For {side}: {fact}.",
            f"{side} is unknown: {fact}.",
        )
    return {
        "part": rule.part,
        "text": sentences[state],
        "key": condition.key,
        "rule": str(condition),
        "holds": (False, True, None)[state],
        **({"delta": rule.delta} if rule.part == "adjust" else {}),
    }


def _total(points: int) -> str:
    if LOWEST <= points <= HIGHEST:
        return f"The rules give a confidence of {points}."
    return f"The sum, {points}, is kept within {LOWEST} to {HIGHEST}."


def readings(keys: Sequence[str], snapshots: pd.DataFrame) -> pd.Series:
    """Returns, for each snapshot, `{"rsi14": [25, "feed-a"], ...}`."""
    pieces: list[Any] = []
    for key in keys:
        opening = f"{'],' if pieces else '{'}{to_json(key)}:["
        pieces += [opening, _as_json(snapshots.get(key)), ",", _as_json(source_of(key, snapshots))]
    return pd.Series(pd.array(_join([*pieces, "]}"]), dtype="str"))


def source_of(key: str, snapshots: pd.DataFrame) -> pd.Series:
    """Returns where each snapshot's value of this field comes from."""
    which, texts = pd.factorize(snapshots["field_sources"])
    own = pd.array([json.loads(text).get(key) for text in texts], dtype="str")
    return pd.Series(own.take(which, allow_fill=True), snapshots.index).fillna(snapshots["source"])


def _as_json(values: pd.Series | None) -> Any:
    if values is None:
        return "null"
    if pd.api.types.is_numeric_dtype(values):
        # Arrow writes the shortest digits that read back as the same number.
        return pa.array(values).cast(TEXT).fill_null("null")
    which, texts = pd.factorize(values)
    return _pick([None, *texts], which + 1)


def _pick(values: Iterable[Any], which: np.ndarray) -> pa.Array:
    return pa.array([to_json(value) for value in values], TEXT).take(which)


def _join(pieces: Sequence[Any], separator: str = "") -> pa.Array:
    typed = [pa.scalar(piece, TEXT) if isinstance(piece, str) else piece for piece in pieces]
    return pc.binary_join_element_wise(*typed, pa.scalar(separator, TEXT))
