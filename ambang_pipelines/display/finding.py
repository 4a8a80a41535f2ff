"""One answer in plain words. The terminal and the report show the same ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

# "unknown" is every "can't tell": it must never look like a pass.
Tone = Literal["good", "bad", "unknown", "neutral"]
WORST_FIRST = ("bad", "unknown", "neutral", "good")


@dataclass(frozen=True)
class Finding:
    """Reads as: `subject`, then `answer` ("Can't tell."), `detail`, and the `numbers` under it."""

    subject: str
    answer: str
    detail: str = ""
    numbers: tuple[str, ...] = ()
    tone: Tone = "neutral"


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Returns the findings with the good news last, so that it is the first to be cut."""
    return sorted(findings, key=lambda finding: WORST_FIRST.index(finding.tone))
