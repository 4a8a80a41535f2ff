"""The first screen, which the report and the terminal share: what was found, and what to do.

It tells how the log was read, whether it paid, why, which source, and what to do, all at the main
horizon. Every answer here is a row of `answers`, or a finding's own.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ambang_pipelines.audit.advice.answers import WHICH_SOURCE
from ambang_pipelines.audit.advice.sources import sources_grid
from ambang_pipelines.audit.advice.tables import AVOID, FOLLOW, UNPROVEN, WAIT
from ambang_pipelines.audit.answer import (
    CALIBRATION,
    CALLS,
    CONFIDENCE,
    COVERAGE,
    FORWARD,
    GATE,
    LEAK,
    MEMORY,
    QUESTIONS,
    REVISED,
    WHOM,
    WHY,
    AnswerRow,
)
from ambang_pipelines.audit.assumptions.tables import ASSUMPTIONS
from ambang_pipelines.audit.edge.calls import has_thresholds, taking_part
from ambang_pipelines.audit.edge.main_horizon import main_horizon
from ambang_pipelines.audit.edge.sections import source_labels
from ambang_pipelines.audit.edge.tables import (
    EDGE_CALLS,
    NO_EVIDENCE,
    TOO_SHORT,
    UNDEFINED,
    WITHHELD,
)
from ambang_pipelines.audit.edge.words import WORDING
from ambang_pipelines.audit.reading.tables import READING_CHECKS
from ambang_pipelines.audit.reading.words import (
    meaning_of_a_row,
    not_used,
    other_horizons,
    worked_call,
)
from ambang_pipelines.display.blocks import Grid
from ambang_pipelines.display.finding import Finding, Tone, worst_first
from ambang_pipelines.monitor.overview import CUT, GO, STOP, NextStep, monitor_steps, monitors_grid
from ambang_pipelines.report.funnel import other_markets
from ambang_pipelines.report.gathered import Findings, first_findings, gather
from ambang_pipelines.signals.findings import stages
from ambang_pipelines.signals.tables import FUNNEL
from ambang_pipelines.store.results import Results, remembered
from ambang_pipelines.strategy.findings import doubt_about_rules
from ambang_pipelines.study import Study
from ambang_pipelines.wording import clipped, count, listing, percent, sentences, short_names

MOST_SOURCES = 7
MOST_MONITORS = 8
MOST_NAMED = 3
RULES_QUESTION = "Did the rules earn their confidence?"

_LABELS = {
    CALLS: "Paid?",
    CONFIDENCE: "Confidence",
    GATE: "Threshold",
    WHY: "Why",
    WHOM: "Follow?",
}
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
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
_RULES_STEP = "Run the study after each close: only a rule's forward receipts can vouch for it."


@dataclass(frozen=True)
class Statement:
    """An answer, or something that weakens one. `anchor` is the section that has its grounds.

    `aside` follows the `detail`, and says so little that a full terminal may leave it out.
    A caution `is_grave` if it limits the record itself, or is bad news.
    """

    label: str
    anchor: str
    answer: str
    detail: str = ""
    tone: Tone = "neutral"
    question: str = ""
    aside: str = ""
    is_grave: bool = False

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
        stated = [f"{reading.answer} {reading.details}".strip() for reading in self.readings]
        scope = f"{self.scope}." if self.scope else ""
        return " ".join(filter(None, [scope, *stated, self.assumed]))

    @property
    def readings(self) -> list[Statement]:
        return [reading for reading in (self.read_as, self.own_record) if reading]

    @property
    def headline(self) -> str:
        """The first sentence of the first step."""
        return _SENTENCE_END.split(self.steps[0], maxsplit=1)[0]

    @property
    def further_steps(self) -> list[str]:
        """What the steps say after the `headline`."""
        return [*_SENTENCE_END.split(self.steps[0], maxsplit=1)[1:], *self.steps[1:]]

    @property
    def has_grave_caution(self) -> bool:
        return any(caution.is_grave for caution in self.cautions)


@remembered
def first_summary(results: Results) -> Summary:
    """Returns the first screen, from the tables of a quick run alone."""
    return _summarize(results, first_findings(results))


def whole_summary(results: Results) -> Summary:
    """Returns the first screen, with the cautions of any further checks that were made."""
    return first_summary(results) if results.is_quick else _summarize(results, gather(results))


def _summarize(results: Results, found: Findings) -> Summary:
    said, audited = found.answers, results.study.signals is not None
    horizon = main_horizon(results) if audited else ""
    labels = source_labels(results)
    said = said.assign(label=said["subject"].map(labels))
    assumptions = results.read(ASSUMPTIONS)
    doubts = assumptions[assumptions["withholds"]]
    if not has_thresholds(results.read(EDGE_CALLS)):
        said = said[~said["question"].isin([CONFIDENCE, GATE])]
    answers = _answers(said, len(labels)) if audited else _monitors(found.monitors)
    steps = _steps(said, monitor_steps(results) if found.monitors else {}, horizon)
    if found.strategies and doubts.empty:
        doubts = doubt_about_rules(results)
        steps = [*doubts["remedy"], *steps]
    return Summary(
        scope=_scope(results.read(EDGE_CALLS)) if audited else "",
        read_as=_read_as(results, horizon) if audited else None,
        own_record=_own_record(results.read(READING_CHECKS)),
        assumed=_assumed(results.study, assumptions[~assumptions["withholds"]]),
        answers=[_without_doubts(answer, doubts) for answer in answers],
        rules=_rules(found.strategies) if found.strategies else None,
        cautions=_cautions(said, found, _in_doubt(doubts, steps), horizon),
        steps=steps,
        sources=sources_grid(results, MOST_SOURCES) if audited else None,
        monitors=monitors_grid(results, MOST_MONITORS) if found.monitors else None,
        verification=found.verification,
    )


def _scope(calls: pd.DataFrame) -> str:
    judged = taking_part(calls)
    if judged.empty:
        return f"{count(len(calls), 'call')}, of which none can be judged"
    some = f"{len(judged):,} of " if len(judged) < len(calls) else ""
    days, n = judged["session"], calls["source"].nunique()
    sources = f" from {n:,} sources" if n > 1 else ""
    first, last = days.min().date(), days.max().date()
    period = f"on {first}" if first == last else f"{first} to {last}"
    return f"{some}{count(len(calls), 'call')}{sources}, {period}"


def _read_as(results: Results, horizon: str) -> Statement:
    detail = sentences(worked_call(results, horizon), not_used(results))
    aside = sentences(_left_out(results), other_horizons(results, horizon))
    return Statement("Read as", "funnel", meaning_of_a_row(results, horizon), detail, aside=aside)


def _own_record(checks: pd.DataFrame) -> Statement | None:
    """Returns what the log's own prices and outcomes say of the reading, if it has any."""
    texts = checks["text"].dropna()
    if texts.empty:
        return None
    if checks["in_doubt"].any():
        return Statement("Its record", "reading", "It may be misread.", " ".join(texts), "bad")
    return Statement("Its record", "reading", texts.iloc[0], " ".join(texts.iloc[1:]))


def _left_out(results: Results) -> str:
    """Returns the rows of the log that are no calls of this study."""
    funnel = stages(results.read(FUNNEL), results.study.audit.calendar)
    lost = [f"{stage.n:,} {stage.words}" for stage in funnel if stage.sign == "−" and stage.n]
    return (
        f"Not audited: {listing(lost, len(lost))}. {other_markets(results)}".strip() if lost else ""
    )


def _assumed(study: Study, assumptions: pd.DataFrame) -> str:
    """Returns what the answers take for granted, since no file can show it."""
    if study.signals is None:
        return ""
    said = []
    if study.audit.assumes_cost:
        said.append(
            f"A round trip costs {percent(study.audit.cost_bps)}; set your own as cost_bps."
        )
    if study.signals.logged_live:
        said.append("Each call was written down when it says (logged_live).")
    return " ".join([*said, *assumptions["text"]])


def _answers(said: pd.DataFrame, n_sources: int) -> Iterator[Statement]:
    """Yields each question's answer for all sources, with those that have one of their own."""
    pooled = {row.question: row for row in said[said["subject"].isna()].itertuples()}
    own = {question: _own_verdicts(said, question) for question in QUESTIONS}
    # With nothing found for it, the threshold gets a sentence, and no line of its own.
    threshold = pooled.get(GATE)
    if threshold and not (own[GATE] or _has_news(threshold)):
        del pooled[GATE]
        if threshold.verdict == NO_EVIDENCE:
            own[CONFIDENCE] = sentences(own[CONFIDENCE], threshold.short)
        elif pooled[CALLS].verdict != TOO_SHORT and threshold.size != pooled[CONFIDENCE].size:
            own[CONFIDENCE] = sentences(own[CONFIDENCE], threshold.size)
    for question in (name for name in _LABELS if name in pooled):
        row = pooled[question]
        detail = _details(row)
        if question == CONFIDENCE and CALIBRATION in pooled:
            detail = sentences(detail, pooled[CALIBRATION].short, pooled[CALIBRATION].size)
        if question == WHOM and row.verdict in (UNPROVEN, WAIT, AVOID) and pd.isna(row.doubt):
            # Its figure is the one that the answer on the calls gave.
            detail = sentences(row.besides)
            if n_sources < 2 and not detail:
                continue
        anchor = "why" if question == WHY else f"edge-{question}"
        label, asked, aside = _LABELS[question], _QUESTIONS[question], own.get(question, "")
        yield Statement(label, anchor, row.short, detail, row.tone, asked, aside)


def _without_doubts(answer: Statement, doubts: pd.DataFrame) -> Statement:
    """Returns the answer less the doubts about prices, as each has a caution of its own."""
    detail = answer.detail
    for told in (*doubts["text"], *doubts["remedy"]):
        detail = detail.replace(f" {told}", "")
    return replace(answer, detail=detail)


def _has_news(row: AnswerRow) -> bool:
    return row.verdict not in (NO_EVIDENCE, TOO_SHORT, UNDEFINED) or pd.notna(row.besides)


def _details(row: AnswerRow) -> str:
    return sentences(row.size, row.doubt, row.besides)


def _own_verdicts(said: pd.DataFrame, question: str) -> str:
    """Returns such as "For a and b, the calls lost." A gain that is in doubt says so."""
    sources = defaultdict(list)
    for row in said[said["question"] == question].dropna(subset="subject").itertuples():
        finding = row.size if row.verdict == WITHHELD else row.short
        if row.verdict in (NO_EVIDENCE, TOO_SHORT, UNDEFINED):
            finding = None
        elif pd.notna(row.doubt) and row.verdict != WITHHELD:
            finding = f"{finding.removesuffix('.')}, but not beyond doubt."
        sources[sentences(finding, row.besides)].append(row.label)
    return " ".join(
        f"For {listing(names, MOST_NAMED)}, {found[0].lower()}{found[1:]}"
        for found, names in sources.items()
    )


def _monitors(findings: Sequence[Finding]) -> Iterator[Statement]:
    """Yields the least reassuring monitors, which are the answers of a study with no audit."""
    labels = short_names(finding.subject for finding in findings)
    alike = defaultdict(list)
    for finding in worst_first(findings):
        alike[finding.answer, finding.detail, finding.tone].append(labels[finding.subject])
    for (answer, detail, tone), names in list(alike.items())[:MOST_NAMED]:
        yield Statement(
            "Monitor", "monitor", f"{listing(names, MOST_NAMED)}: {answer}", detail, tone
        )


def _rules(findings: Sequence[Finding]) -> Statement:
    """Returns the least reassuring answer, and who shares it."""
    worst = worst_first(findings)[0]
    alike = [finding for finding in findings if finding.answer == worst.answer]
    names = listing([_record_name(finding.subject) for finding in alike], MOST_NAMED)
    among = f", the weakest of {len(findings):,} records" if len(alike) < len(findings) else ""
    detail = f"That is for {names}{among}. Calls are graded before costs and dividends."
    rules = Statement("Rules", "strategy", worst.answer, detail, worst.tone, RULES_QUESTION)
    # Good news never goes without its limits.
    return rules if worst.tone == "good" else replace(rules, detail="", aside=detail)


def _record_name(subject: str) -> str:
    """Returns "dip (forward)". In a list, "dip, forward" would read as two names."""
    name, _, record = subject.rpartition(", ")
    return f"{clipped(name)} ({record})"


def _in_doubt(doubts: pd.DataFrame, steps: Sequence[str]) -> Iterator[Statement]:
    """Yields a caution for each doubt about prices, with its remedy unless that is a step."""
    for row in doubts.itertuples():
        remedy = "" if any(row.remedy in step for step in steps) else row.remedy
        yield Statement("In doubt", "conventions", row.text, remedy, "unknown", is_grave=True)


def _cautions(
    said: pd.DataFrame, found: Findings, in_doubt: Iterable[Statement], horizon: str
) -> list[Statement]:
    stated = list(in_doubt)
    for question, (label, anchor) in _CAVEATS.items():
        rows = said[said["question"] == question]
        grave = _bearing_on(rows, horizon).index if question == COVERAGE else rows.index
        stated += [
            Statement(
                label, anchor, row.short, _details(row), row.tone, is_grave=row.Index in grave
            )
            for row in rows.itertuples()
        ]
    own = said[(said["question"] == CALIBRATION) & said["subject"].notna()]
    for row in own.head(MOST_NAMED).itertuples():
        answer, is_bad = f"{row.label}: {row.short}", row.tone == "bad"
        stated.append(
            Statement("Calibration", "reliability", answer, row.size, row.tone, is_grave=is_bad)
        )
    stated += cautions_among([*found.analyses, *found.hypotheses])
    altered = _CAVEATS[REVISED][0]
    return sorted(stated, key=lambda caution: (caution.label != altered, not caution.is_grave))


def cautions_among(findings: Sequence[Finding]) -> list[Statement]:
    """Returns those of the further findings that weaken the answer, the worst first."""
    return [
        Statement(found.subject, "", found.answer, tone=found.tone, is_grave=found.tone == "bad")
        for found in worst_first(findings)
        if found.tone in ("bad", "unknown") and found.subject not in _ANSWERED
    ]


def _bearing_on(coverage: pd.DataFrame, horizon: str) -> pd.DataFrame:
    """Returns the answers on coverage, but for one that tells of another horizon's exits alone."""
    return coverage[coverage["horizon"].isna() | (coverage["horizon"] == horizon)]


def _steps(said: pd.DataFrame, monitors: dict[NextStep, str], horizon: str) -> list[str]:
    """Returns what to do: stop what is failing, mend the record, and only then risk money."""
    if said.empty:
        return list(monitors.values())[:MOST_NAMED] or [_RULES_STEP]
    advised = said[said["question"] == WHOM]
    followed = advised[advised["subject"].notna() & (advised["verdict"] == FOLLOW)]
    coverage = _bearing_on(said[said["question"] == COVERAGE], horizon)
    if (advised["verdict"] == FOLLOW).any():
        # Advice to follow has allowed for missing exits.
        coverage = coverage[coverage["horizon"].isna()]
    mending = pd.concat([said[said["question"].isin([REVISED, LEAK])], coverage]).head(2)
    deciding = pd.concat([followed.head(1), advised[advised["subject"].isna()]])
    steps = [monitors.get(STOP), monitors.get(CUT), *mending["next_step"], *deciding["next_step"]]
    return list(dict.fromkeys(filter(None, [*steps, monitors.get(GO)])))
