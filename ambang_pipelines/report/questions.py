"""The answers in short: the report's first screen, and the terminal's last.

Every answer here is a row of `answers`, or a finding's own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ambang_pipelines.audit.advice.answers import WHICH_SOURCE
from ambang_pipelines.audit.edge.sections import finding_of
from ambang_pipelines.audit.edge.tables import (
    CALIBRATION,
    CALLS,
    COVERAGE,
    FORWARD,
    GATE,
    MEMORY,
    QUESTIONS,
    RANK_TEST,
    REVISED,
    UNDEFINED,
    WHOM,
)
from ambang_pipelines.audit.edge.words import WORDING
from ambang_pipelines.audit.golden.findings import VERIFIED
from ambang_pipelines.display.finding import Finding, worst_first
from ambang_pipelines.report.gathered import Findings
from ambang_pipelines.wording import count, listing

HOLDING_UP = "Is the strategy holding up?"
RULES = "Did the rules earn their confidence?"

MOST_ANSWERS = 3
_LONGEST_NAME = 28
_CAVEATS = {
    REVISED: ("hindsight", "Hindsight"),
    COVERAGE: ("funnel", "Coverage"),
    MEMORY: ("memory", "Memory"),
    FORWARD: ("hindsight", "Forward record"),
    CALIBRATION: ("reliability", "Calibration"),
    RANK_TEST: ("ranking", "Rank test"),
}


@dataclass(frozen=True)
class Question:
    """`answers` name in `subject` whom they are about, where the question does not.

    `sources` are those with an answer of their own, beside that for all of them.
    """

    anchor: str
    text: str
    answers: Sequence[Finding]
    detail: str = ""
    more: str = ""
    asked: bool = True
    sources: Sequence[Finding] = ()


def questions(found: Findings) -> list[Question]:
    """The five that every report answers, and one more each for signals and rule strategies."""
    verified = found.verification
    return [
        *(_audited(question, found.answers) for question in QUESTIONS),
        *([_audited(WHOM, found.answers)] if len(found.answers) else []),
        _several("monitor", HOLDING_UP, found.monitors),
        Question("verification", VERIFIED, [replace(verified, subject="")], verified.detail),
        *([_several("strategy", RULES, found.strategies)] if found.strategies else []),
    ]


def cautions(found: Findings) -> list[tuple[str, Finding]]:
    """What the answers must be read with, each with its section's anchor where that is known."""
    caveats, said = [], found.answers
    for question, (anchor, subject) in _CAVEATS.items():
        for row in said[said["question"] == question].head(MOST_ANSWERS).itertuples():
            finding = finding_of(row)
            about = f"{subject} of {_short(finding.subject)}" if finding.subject else subject
            caveats.append((anchor, replace(finding, subject=about)))
    # Calibration has its own answer, where it can be told.
    others = [each for each in worst_first(found.analyses) if each.subject != "Calibration"]
    return caveats + [("", each) for each in others if each.tone in ("bad", "unknown")]


def next_steps(found: Findings) -> list[str]:
    """Each step once: first the missing data, then whether to risk money, and only then how."""
    said = found.answers
    # The advice says what to do about the calls and the gate.
    covered = said["question"].isin([CALLS, GATE, RANK_TEST]) & (said["verdict"] != UNDEFINED)
    shown = said[~covered].groupby("question").head(MOST_ANSWERS + 1)
    turn = shown["question"].map({REVISED: 0, COVERAGE: 0, WHOM: 1})
    order = shown.assign(turn=turn, pooled=shown["subject"].isna())
    steps = order.sort_values(["turn", "pooled"], kind="stable", na_position="last")["next_step"]
    daily = ["The first four answers are safe to check daily."] * bool(len(said))
    return [*dict.fromkeys(steps), *daily]


def _audited(question: str, answers: pd.DataFrame) -> Question:
    text = WHICH_SOURCE if question == WHOM else WORDING[question].question
    found = [*map(finding_of, answers[answers["question"] == question].itertuples())]
    if not found:
        return Question("audit", text, [Finding("", "There are no signals.")], asked=False)
    together, *apart = found
    named = [replace(each, subject=_short(each.subject)) for each in apart[:MOST_ANSWERS]]
    others = len(apart) - len(named)
    more = f"And {count(others, 'other source')}." if others else ""
    return Question(f"edge-{question}", text, [together], together.detail, more, sources=named)


def _several(anchor: str, text: str, findings: Sequence[Finding]) -> Question:
    """Strategies that share an answer share a line."""
    if not findings:
        return Question(anchor, text, [Finding("", "No curve is monitored.")], asked=False)
    names: dict[Finding, list[str]] = {}
    for each in worst_first(findings):
        names.setdefault(Finding("", each.answer, tone=each.tone), []).append(_short(each.subject))
    answers = [Finding(listing(names[key], 3), key.answer, tone=key.tone) for key in names]
    others = sum(map(len, list(names.values())[MOST_ANSWERS:]))
    return Question(
        anchor,
        text,
        answers[:MOST_ANSWERS],
        detail=findings[0].detail if len(findings) == 1 else "",
        more=f"And {count(others, 'other')}, none worse." if others else "",
    )


def _short(subject: str) -> str:
    """Short enough for a list, in which "dip, forward" would read as two names."""
    name, _, record = subject.rpartition(", ")
    if record in ("forward", "backfilled"):
        return f"{_short(name)} ({record})"
    return f"{subject[: _LONGEST_NAME - 1]}…" if len(subject) > _LONGEST_NAME else subject
