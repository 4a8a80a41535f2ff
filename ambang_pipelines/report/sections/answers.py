"""The first screen. Every answer on it is a finding's own."""

from collections.abc import Sequence
from dataclasses import dataclass

from ambang_pipelines.report.findings import Findings
from ambang_pipelines.report.findings.finding import Finding, worst_first
from ambang_pipelines.wording import count, listing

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


def questions(found: Findings) -> list[Question]:
    """The four that every report answers, and a fifth where the study has rule strategies."""
    asked = [
        _single("ranking", "Does confidence rank outcomes?", found.headline),
        _single("gate", "Did the gate earn anything?", found.gate),
        _several("monitor", "Is the strategy holding up?", found.monitors),
        _single("verification", "Was the run verified?", [found.verification]),
    ]
    if found.strategies:
        asked.append(_several("strategy", "Were the rules' confidences earned?", found.strategies))
    return asked


def cautions(found: Findings) -> list[tuple[str, Finding]]:
    """What the answers must be read with, each after the anchor of its section."""
    anchors = dict.fromkeys(found.calibration, "reliability")
    anchors |= {each: home_of(each) for each in found.sensitivities}
    doubts = [each for each in worst_first(anchors) if each.tone in ("bad", "unknown")]
    return [(anchors[each], each) for each in doubts]


def home_of(finding: Finding) -> str:
    """The section that shows a finding of the sensitivities."""
    homes = {"Costs": "gate", "Positions": "positions", "Hypothesis": "hypotheses"}
    return homes.get(finding.subject, "sensitivities")


def _single(anchor: str, text: str, findings: Sequence[Finding]) -> Question:
    if not findings:
        return Question("audit", text, [Finding("", "Not asked: there are no signals.")])
    (only,) = findings
    return Question(anchor, text, [Finding("", only.answer, tone=only.tone)], only.detail)


def _several(anchor: str, text: str, findings: Sequence[Finding]) -> Question:
    """Strategies that share an answer share a line."""
    if not findings:
        return Question(anchor, text, [Finding("", "Not asked: no curve is monitored.")])
    names: dict[Finding, list[str]] = {}
    for each in worst_first(findings):
        long = len(each.subject) > _LONGEST_NAME
        name = f"{each.subject[: _LONGEST_NAME - 1]}…" if long else each.subject
        names.setdefault(Finding("", each.answer, tone=each.tone), []).append(name)
    answers = [Finding(listing(names[key], 3), key.answer, tone=key.tone) for key in names]
    others = sum(map(len, list(names.values())[MOST_ANSWERS:]))
    return Question(
        anchor,
        text,
        answers[:MOST_ANSWERS],
        detail=findings[0].detail if len(findings) == 1 else "",
        more=f"And {count(others, 'other')}, none worse." if others else "",
    )
