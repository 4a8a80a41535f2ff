"""The answers in short: the report's first screen, and the terminal's last.

Every answer here is a finding's own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ambang_pipelines.audit.golden.findings import VERIFIED
from ambang_pipelines.audit.ranks.sections import GATE_QUESTION, RANKING
from ambang_pipelines.display.finding import Finding, worst_first
from ambang_pipelines.report.gathered import Findings
from ambang_pipelines.wording import count, listing

HOLDING_UP = "Is the strategy holding up?"
RULES = "Did the rules earn their confidence?"

MOST_ANSWERS = 3
_LONGEST_NAME = 28


@dataclass(frozen=True)
class Question:
    """`answers` name in `subject` whom they are about, where the question does not."""

    anchor: str
    text: str
    answers: Sequence[Finding]
    detail: str = ""
    more: str = ""
    asked: bool = True


def questions(found: Findings) -> list[Question]:
    """The four that every report answers, and a fifth where the study has rule strategies."""
    return [
        _single("ranking", RANKING, found.headline),
        _single("gate", GATE_QUESTION, found.gate),
        _several("monitor", HOLDING_UP, found.monitors),
        _single("verification", VERIFIED, [found.verification]),
        *([_several("strategy", RULES, found.strategies)] if found.strategies else []),
    ]


def cautions(found: Findings) -> list[Finding]:
    """What the answers must be read with."""
    others = worst_first(found.analyses)
    return [each for each in others if each.tone in ("bad", "unknown")]


def _single(anchor: str, text: str, findings: Sequence[Finding]) -> Question:
    if not findings:
        return Question("audit", text, [Finding("", "There are no signals.")], asked=False)
    (only,) = findings
    return Question(anchor, text, [Finding("", only.answer, tone=only.tone)], only.detail)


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
