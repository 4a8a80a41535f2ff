"""What the answer to each question says, by its verdict."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ambang_pipelines.audit.answer import CALLS, CONFIDENCE, GATE
from ambang_pipelines.audit.edge.tables import MIXED, NEGATIVE, NO_EVIDENCE, POSITIVE
from ambang_pipelines.signals.words import gated_calls, ten_points
from ambang_pipelines.study.inputs import Means
from ambang_pipelines.wording import signed


@dataclass(frozen=True)
class Wording:
    """In a step, {whose} is empty or like " from gpt"."""

    question: str
    answers: dict[str, str]
    steps: dict[str, str]


WORDING = {
    CONFIDENCE: Wording(
        "Does confidence help?",
        {
            POSITIVE: "Surer calls did better.",
            NEGATIVE: "Surer calls did worse.",
            MIXED: "Surer calls did better at one horizon and worse at another.",
            NO_EVIDENCE: "No evidence that it helps.",
        },
        {
            POSITIVE: "Size the calls{whose} by confidence, at {horizon}.",
            NEGATIVE: "Never size the calls{whose} up with confidence.",
            NO_EVIDENCE: "Size the calls{whose} alike.",
        },
    ),
    CALLS: Wording(
        "Did the calls pay?",
        {
            POSITIVE: "The calls paid, before costs.",
            NEGATIVE: "The calls lost.",
            MIXED: "The calls paid at one horizon and lost at another.",
            NO_EVIDENCE: "No evidence that they paid.",
        },
        {
            POSITIVE: "Follow the calls{whose} at {horizon}, if a round trip costs under {least}.",
            NEGATIVE: "Don't follow the calls{whose}.",
            NO_EVIDENCE: "Risk no money on following every call{whose}.",
        },
    ),
    GATE: Wording(
        "Did the gate earn anything?",
        {
            POSITIVE: "The gated calls paid, before costs.",
            NEGATIVE: "The gated calls lost.",
            MIXED: "The gated calls paid at one horizon and lost at another.",
            NO_EVIDENCE: "No evidence that it earned anything.",
        },
        {
            POSITIVE: "Follow the gated calls{whose} at {horizon}, if a round trip costs "
            "under {least}.",
            NEGATIVE: "Don't follow the gated calls{whose}.",
            NO_EVIDENCE: "Don't rely on the gated calls{whose} yet.",
        },
    ),
}


def earner_of(question: str, gate: float, means: Means) -> str:
    """What the question's estimate is of."""
    earners = {CONFIDENCE: ten_points(means), GATE: gated_calls(means, gate)}
    return earners.get(question, "Following them")


def bps(value: float) -> str:
    """Whole basis points, but for a figure so small that rounding would hide it."""
    return signed(value, 0 if abs(value) >= 9.95 else 1)


def size_of(test: Any) -> str:
    """A row of `edge` as "−4.8 bps a call at 1d (−27 to +16; plain mean −7.1)"."""
    ends = "" if pd.isna(test.low_bps) else f"{bps(test.low_bps)} to {bps(test.high_bps)}; "
    plain = f"plain mean {bps(test.mean_bps)}"
    return f"{bps(test.estimate_bps)} bps a call at {test.horizon} ({ends}{plain})"
