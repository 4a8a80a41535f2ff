"""The first screen, which the report and the terminal share: what was found, and what to do.

Every answer here is a row of `answers`, or a finding's own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ambang_pipelines.audit.advice.answers import WHICH_SOURCE
from ambang_pipelines.audit.advice.sections import sources_grid
from ambang_pipelines.audit.advice.tables import FOLLOW
from ambang_pipelines.audit.answer import (
    CALIBRATION,
    CALLS,
    CONFIDENCE,
    COVERAGE,
    FORWARD,
    GATE,
    LEAK,
    MEMORY,
    REVISED,
    WHOM,
    WHY,
)
from ambang_pipelines.audit.assumptions.tables import ASSUMPTIONS
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.tables import EDGE_CALLS, NO_EVIDENCE
from ambang_pipelines.audit.edge.words import WORDING
from ambang_pipelines.audit.reading.tables import READING_CHECKS
from ambang_pipelines.audit.reading.words import meaning_of_a_row, not_used, worked_call
from ambang_pipelines.display.blocks import Grid
from ambang_pipelines.display.finding import Finding, Tone, worst_first
from ambang_pipelines.monitor.overview import monitor_steps, monitors_grid
from ambang_pipelines.report.funnel import other_markets
from ambang_pipelines.report.gathered import Findings
from ambang_pipelines.signals.findings import stages
from ambang_pipelines.signals.tables import FUNNEL
from ambang_pipelines.store.results import Results
from ambang_pipelines.study import Study
from ambang_pipelines.wording import clipped, count, listing

MOST_ROWS = 8
MOST_NAMED = 3
RULES_QUESTION = "Did the rules earn their confidence?"

_LABELS = {CONFIDENCE: "Confidence", CALLS: "Calls", GATE: "Gate", WHY: "Why", WHOM: "Follow?"}
_QUESTIONS = {name: words.question for name, words in WORDING.items()}
_QUESTIONS |= {WHY: "What do the calls follow?", WHOM: WHICH_SOURCE}
# The gravest first, each with its label and its section.
_CAVEATS = {
    REVISED: ("Altered", "hindsight"),
    LEAK: ("Too good", "why"),
    COVERAGE: ("Coverage", "funnel"),
    MEMORY: ("Memory", "memory"),
    FORWARD: ("Forward", "hindsight"),
}
# The answers themselves speak of these.
_ANSWERED = ("Calibration", "Costs")
_OF_THE_RECORD = ("hindsight", "why", "funnel", "memory", "conventions")
_RULES_STEP = "Run the study after each close: only a rule's forward receipts can vouch for it."


@dataclass(frozen=True)
class Statement:
    """An answer, or something that weakens one. `anchor` is the section that has its grounds.

    `aside` follows the `detail`, and says so little that a full terminal may leave it out.
    """

    label: str
    anchor: str
    answer: str
    detail: str = ""
    tone: Tone = "neutral"
    question: str = ""
    aside: str = ""

    @property
    def details(self) -> str:
        return f"{self.detail} {self.aside}".strip()


@dataclass(frozen=True)
class Summary:
    """The first of `steps` is the one to take, and the first of `cautions` the gravest."""

    scope: str
    read_as: Statement | None
    own_record: Statement | None
    assumed: str
    answers: Sequence[Statement]
    cautions: Sequence[Statement]
    steps: Sequence[str]
    sources: Grid | None
    monitors: Grid | None
    rules: Statement | None
    verification: Finding

    @property
    def reading(self) -> str:
        """How the log was read, what its own record says of that, and what is assumed."""
        stated = [f"{each.answer} {each.details}".strip() for each in self.readings]
        scope = f"{self.scope}." if self.scope else ""
        return " ".join(filter(None, [scope, *stated, self.assumed]))

    @property
    def readings(self) -> list[Statement]:
        return [each for each in (self.read_as, self.own_record) if each]

    @property
    def has_grave_caution(self) -> bool:
        return any(map(_is_grave, self.cautions[:1]))


def summarize(results: Results, found: Findings) -> Summary:
    said, audited = found.answers, results.study.signals is not None
    assumptions = results.read(ASSUMPTIONS)
    doubts = assumptions[assumptions["withholds"]]
    return Summary(
        scope=_scope(results.read(EDGE_CALLS)) if audited else "",
        read_as=_read_as(results) if audited else None,
        own_record=_own_record(results.read(READING_CHECKS)),
        assumed=_assumed(results.study, assumptions[~assumptions["withholds"]]),
        answers=[*_answers(said)] if audited else [*_monitors(found.monitors)],
        rules=_rules(found.strategies) if found.strategies else None,
        cautions=_cautions(found, doubts),
        steps=_steps(said) if audited else monitor_steps(results) or [_RULES_STEP],
        sources=sources_grid(results, MOST_ROWS) if audited else None,
        monitors=monitors_grid(results, MOST_ROWS) if found.monitors else None,
        verification=found.verification,
    )


def _scope(calls: pd.DataFrame) -> str:
    judged = taking_part(calls)
    if judged.empty:
        return f"{count(len(calls), 'call')}, of which none can be judged"
    some = f"{len(judged):,} of " if len(judged) < len(calls) else ""
    days, n = judged["session"], calls["source"].nunique()
    sources = f" from {n:,} sources" if n > 1 else ""
    return f"{some}{count(len(calls), 'call')}{sources}, {days.min().date()} to {days.max().date()}"


def _read_as(results: Results) -> Statement:
    detail = f"{worked_call(results)} {not_used(results)}".strip()
    return Statement(
        "Read as", "funnel", meaning_of_a_row(results), detail, aside=_left_out(results)
    )


def _own_record(checks: pd.DataFrame) -> Statement | None:
    """Returns what the log's own prices and outcomes say of the reading, if it has any."""
    texts = checks["text"].dropna()
    if texts.empty:
        return None
    if checks["in_doubt"].any():
        return Statement("Its record", "reading", "It may be misread.", " ".join(texts), "bad")
    return Statement("Its record", "reading", texts.iloc[0], " ".join(texts.iloc[1:]))


def _left_out(results: Results) -> str:
    """The rows of the log that are no calls of this study."""
    funnel = stages(results.read(FUNNEL), results.study.audit.calendar)
    lost = [f"{each.n:,} {each.words}" for each in funnel if each.sign == "−" and each.n]
    return (
        f"Not audited: {listing(lost, len(lost))}. {other_markets(results)}".strip() if lost else ""
    )


def _assumed(study: Study, assumptions: pd.DataFrame) -> str:
    """Returns what the answers take for granted, since no file can show it."""
    if study.signals is None:
        return ""
    said = []
    if study.audit.assumes_cost:
        said.append(f"A round trip costs {study.audit.cost_bps:g} bps; set your own as cost_bps.")
    if study.signals.logged_live:
        said.append("Each call was written down when it says (logged_live).")
    return " ".join([*said, *assumptions["text"]])


def _answers(said: pd.DataFrame) -> Iterator[Statement]:
    """Each question's answer for all sources, with the sources that have one of their own."""
    pooled = {row.question: row for row in said[said["subject"].isna()].itertuples()}
    for question in (each for each in _LABELS if each in pooled):
        row = pooled[question]
        details = [_size_and_doubt(row)]
        if question == CONFIDENCE and CALIBRATION in pooled:
            details += [pooled[CALIBRATION].short, pooled[CALIBRATION].size]
        own = said[said["question"] == question].dropna(subset="subject")
        yield Statement(
            _LABELS[question],
            "why" if question == WHY else f"edge-{question}",
            row.short,
            " ".join(filter(None, details)),
            row.tone,
            _QUESTIONS[question],
            aside="" if question == WHOM else " ".join(_own_verdicts(own)),
        )


def _size_and_doubt(row: Any) -> str:
    return " ".join(each for each in (row.size, row.doubt) if pd.notna(each))


def _own_verdicts(rows: pd.DataFrame) -> Iterator[str]:
    """Such as "For a and b, the calls lost." A gain that is in doubt says so."""
    for (short, in_doubt), alike in rows.groupby(["short", rows["doubt"].notna()], sort=False):
        names = listing(map(clipped, alike["subject"]), MOST_NAMED)
        said = f"For {names}, {short[0].lower()}{short[1:-1]}"
        yield f"{said}, but not beyond doubt." if in_doubt else f"{said}."


def _monitors(findings: Sequence[Finding]) -> Iterator[Statement]:
    """With no audit, the monitors are the answers: the least reassuring, each with its grounds."""
    for each in worst_first(findings)[:MOST_NAMED]:
        answer = f"{clipped(each.subject)}: {each.answer}"
        yield Statement("Monitor", "monitor", answer, each.detail, each.tone)


def _rules(findings: Sequence[Finding]) -> Statement:
    """The least reassuring answer, and who shares it."""
    worst = worst_first(findings)[0]
    alike = [each for each in findings if each.answer == worst.answer]
    names = listing([_record_name(each.subject) for each in alike], MOST_NAMED)
    among = f", the weakest of {len(findings):,} records" if len(alike) < len(findings) else ""
    detail = f"That is for {names}{among}. Calls are graded before costs and dividends."
    rules = Statement("Rules", "strategy", worst.answer, detail, worst.tone, RULES_QUESTION)
    # Good news never goes without its limits.
    return rules if worst.tone == "good" else replace(rules, detail="", aside=detail)


def _record_name(subject: str) -> str:
    """In a list, "dip, forward" would read as two names."""
    name, _, record = subject.rpartition(", ")
    return f"{clipped(name)} ({record})"


def _cautions(found: Findings, doubts: pd.DataFrame) -> list[Statement]:
    said = found.answers
    stated = [
        Statement("In doubt", "conventions", row.text, row.remedy, "unknown")
        for row in doubts.itertuples()
    ]
    stated += [
        Statement(label, anchor, row.short, _size_and_doubt(row), row.tone)
        for question, (label, anchor) in _CAVEATS.items()
        for row in said[said["question"] == question].itertuples()
    ]
    own = said[(said["question"] == CALIBRATION) & said["subject"].notna()]
    stated += [
        Statement("Calibration", "reliability", f"{clipped(r.subject)}: {r.short}", r.size, r.tone)
        for r in own.head(MOST_NAMED).itertuples()
    ]
    others = cautions_among([*found.analyses, *found.hypotheses])
    gravest_first = sorted([*stated, *others], key=_is_grave, reverse=True)
    return sorted(gravest_first, key=lambda caution: caution.label != _CAVEATS[REVISED][0])


def cautions_among(findings: Sequence[Finding]) -> list[Statement]:
    """Returns those of the further findings that weaken the answer, the worst first."""
    return [
        Statement(finding.subject, "", finding.answer, tone=finding.tone)
        for finding in worst_first(findings)
        if finding.tone in ("bad", "unknown") and finding.subject not in _ANSWERED
    ]


def _is_grave(caution: Statement) -> bool:
    """It limits the record itself, or is bad news. The rest are of the further checks."""
    return caution.anchor in _OF_THE_RECORD or caution.tone == "bad"


def _steps(said: pd.DataFrame) -> list[str]:
    """First mend the record, then decide whether to risk money, and only then how."""
    advised = said[said["question"] == WHOM]
    followed = advised[advised["subject"].notna() & (advised["verdict"] == FOLLOW)]
    # Advice to follow says at what size, and with no evidence there is nothing to size.
    sizing = (said["question"] == CONFIDENCE) & (advised["verdict"] != FOLLOW).all()
    sizing &= said["verdict"] != NO_EVIDENCE
    # Missing exits, which are those of one horizon, have been allowed for in advice to follow.
    coverage = said[said["question"] == COVERAGE]
    turns = (
        said[said["question"].isin([REVISED, LEAK])],
        coverage[coverage["horizon"].isna()],
        followed.head(1) if len(followed) else coverage,
        advised[advised["subject"].isna()],
        said[sizing & said["subject"].isna()],
    )
    return [*dict.fromkeys(step for rows in turns for step in rows["next_step"])][:2]
