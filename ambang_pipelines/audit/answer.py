"""What an answer of the first screen is made of. Each feature words its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd

from ambang_pipelines.display.finding import WORST_FIRST, Finding, Tone
from ambang_pipelines.rows import TableRow
from ambang_pipelines.store.table import Table, text

CONFIDENCE, CALLS, GATE = QUESTIONS = ("confidence", "calls", "gate")
WHY, WHOM = "why", "advice"
CAVEATS = ("revised", "coverage", "memory", "forward", "calibration", "leak")
REVISED, COVERAGE, MEMORY, FORWARD, CALIBRATION, LEAK = CAVEATS

ANSWERS = Table(
    "answers",
    "One row per answer of the audit on the first screen, in its order.",
    {
        "question": text("What it is about.", among=(*QUESTIONS, WHY, WHOM, *CAVEATS)),
        "subject": text("The source that it is about. Null for all of them.", null=True),
        "verdict": text(
            "As in edge or advice, or mixed, partial, altered, suspect, none, overconfident or "
            "underconfident."
        ),
        "horizon": text("The horizon of its verdict and its figures.", null=True),
        "tone": text("Whether it is good news. unknown is never a pass.", among=WORST_FIRST),
        "short": text("Its first sentence."),
        "text": text("The answer, its size, and what is ruled out."),
        "next_step": text("What to do about it."),
        "size": text("The part of text that gives its size and its bound.", null=True),
        "doubt": text("The part of text that most weakens it.", null=True),
        "besides": text(
            "The part of text that tells the verdict at another horizon, or of other sources.",
            null=True,
        ),
    },
    key=("question", "subject"),
    method=4,
)
AnswerRow = Annotated[TableRow, ANSWERS]


@dataclass(frozen=True)
class Answer:
    """The first of `details` gives its size. `doubt` is the one that most weakens it.

    `besides` follows them, and tells `verdicts_elsewhere`: those at other horizons that differ.
    """

    question: str
    verdict: str
    short: str
    details: Sequence[str]
    next_step: str
    tone: Tone = "unknown"
    horizon: str | None = None
    subject: str | None = None
    doubt: str | None = None
    besides: str | None = None
    verdicts_elsewhere: frozenset[str] = frozenset()

    @property
    def verdicts(self) -> frozenset[str]:
        return self.verdicts_elsewhere | {self.verdict}

    def row(self) -> dict[str, Any]:
        details = [*filter(None, self.details)]
        text = " ".join(filter(None, [self.short, *details, self.besides]))
        return vars(self) | {"text": text, "size": details[0] if details else None}


def finding_of(answer: AnswerRow) -> Finding:
    """Returns a row of `answers` as a finding."""
    detail = answer.text.removeprefix(answer.short).strip()
    subject = "" if pd.isna(answer.subject) else answer.subject
    return Finding(subject, answer.short, f"{detail} {answer.next_step}".strip(), tone=answer.tone)
