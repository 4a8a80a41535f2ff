"""What the answer to each question says, by its verdict."""

from dataclasses import dataclass

import pandas as pd

from ambang_pipelines.audit.answer import CALLS, CONFIDENCE, GATE
from ambang_pipelines.audit.edge.tables import MIXED, NEGATIVE, NO_EVIDENCE, POSITIVE, WITHHELD
from ambang_pipelines.wording import signed, signed_percent


@dataclass(frozen=True)
class Wording:
    """`findings` are clauses. {calls} names the calls, and {whose} is empty or like " from gpt"."""

    question: str
    findings: dict[str, str]
    steps: dict[str, str]


_PAID = {
    POSITIVE: "the {calls} paid before costs",
    NEGATIVE: "the {calls} lost",
    MIXED: "the {calls} paid at one horizon and lost at another",
    WITHHELD: "what the {calls} made can't be trusted yet",
    NO_EVIDENCE: "the {calls} are not shown to pay",
}
_TO_TRADE = {
    POSITIVE: "Paper-trade the {calls}{whose}, until the advice is to follow them.",
    NEGATIVE: "Don't follow the {calls}{whose}.",
    NO_EVIDENCE: "Risk no money on following all the {calls}{whose}.",
}
WORDING = {
    CONFIDENCE: Wording(
        "Does confidence help?",
        {
            POSITIVE: "surer calls did better",
            NEGATIVE: "surer calls did worse",
            MIXED: "surer calls did better at one horizon and worse at another",
            WITHHELD: "the lead of surer calls can't be trusted yet",
            NO_EVIDENCE: "not shown to help",
        },
        {
            POSITIVE: "If you trade the calls{whose}, size them by confidence.",
            NEGATIVE: "Never size the calls{whose} up with confidence.",
            NO_EVIDENCE: "If you trade the calls{whose}, size them alike.",
        },
    ),
    CALLS: Wording("Did the calls pay?", _PAID | {NO_EVIDENCE: "not shown"}, _TO_TRADE),
    GATE: Wording("Did the surest calls pay?", _PAID, _TO_TRADE),
}

NEVER_MOVED = "No price moved while a call was open."
CHECK_THE_BARS = "Check the bars: a price that never moves may be stale, or a placeholder."


def bps(value: float) -> str:
    """Returns whole basis points, but for a figure so small that rounding would hide it."""
    return signed(value, 0 if abs(value) >= 9.95 else 1)


def range_words(low_bps: float, high_bps: float) -> str:
    """Returns "−0.29% to +0.13%", or "at most +0.13%". With no upper end, it is empty."""
    if pd.isna(high_bps):
        return ""
    if pd.isna(low_bps):
        return f"at most {signed_percent(high_bps)}"
    return f"{signed_percent(low_bps)} to {signed_percent(high_bps)}"
