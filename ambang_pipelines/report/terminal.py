"""Findings laid out for a terminal: the subject at the left, the numbers under the words."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ambang_pipelines.audit.advice.sections import sources_table
from ambang_pipelines.audit.edge.sections import edge_table
from ambang_pipelines.audit.markouts.sections import other_markets
from ambang_pipelines.display.finding import Finding, worst_first
from ambang_pipelines.report import questions as asks
from ambang_pipelines.report.gathered import Findings, gather
from ambang_pipelines.signals.findings import Stage, stages
from ambang_pipelines.signals.tables import FUNNEL
from ambang_pipelines.store.parts import UNVERIFIED
from ambang_pipelines.store.results import Results
from ambang_pipelines.wording import count, printable

WIDTH = 100
MOST_IN_FULL = 8
_INDENT = " " * 12
# Wrapping must not part a command that someone will copy.
_COMMAND = re.compile(r"`ambang [^`]{1,40}`")
_GLUE = "\0"


def closing_text(results: Results) -> str:
    """The answers in short come last, because the end is what stays on the screen."""
    found, draft = gather(results), results.draft
    parts = {
        "Where the rows went": _funnel(
            stages(results.read(FUNNEL), results.study.audit.calendar), other_markets(results)
        ),
        "The edge test, which may be read daily": (f"  {line}" for line in edge_table(results)),
        "The sources": (f"  {line}" for line in sources_table(results)),
        "The rank test, for one look at a finished study": _part(found.rank_test),
        "What else bears on it": _part(found.analyses),
        "Monitor": _part(found.monitors),
        "Strategy": _part(found.strategies),
        "In short": _in_short(found),
    }
    blocks = ["\n".join(_wrap(f"{UNVERIFIED}. {found.verification.detail}", "", ""))] * draft
    blocks += [f"{title}\n{text}" for title, lines in parts.items() if (text := "\n".join(lines))]
    return "\n\n".join(blocks)


def _funnel(funnel: Sequence[Stage], note: str) -> Iterator[str]:
    width = max((len(f"{stage.n:,}") for stage in funnel), default=0)
    for stage in funnel:
        if stage.n or stage.sign != "−":
            yield f"  {stage.sign:1} {stage.n:>{width},}  {stage.words}"
    yield from _wrap(note, "  ", "  ")


def _part(findings: Sequence[Finding]) -> Iterator[str]:
    """Every answer. Among many, the grounds go to both ends and to the least reassuring."""
    in_full = [*findings[:1], *worst_first(findings[1:-1])[: MOST_IN_FULL - 2], *findings[1:][-1:]]
    for each in findings:
        yield from _paragraph(each if each in in_full else replace(each, detail="", numbers=()))
    if brief := len(findings) - len(in_full):
        yield f"  The report has the grounds for {count(brief, 'answer')} given here without them."


def _paragraph(finding: Finding) -> Iterator[str]:
    label = f"  {printable(finding.subject)}  ".ljust(len(_INDENT))
    if len(label) > len(_INDENT):
        yield label.rstrip()
        label = _INDENT
    yield from _wrap(f"{finding.answer} {finding.detail}", label, _INDENT)
    for line in finding.numbers:
        yield from _wrap(line, _INDENT, f"{_INDENT}  ")


def _in_short(found: Findings) -> Iterator[str]:
    """The audit's own answers come with their sizes. The others have theirs further up."""
    lines = {
        question.text: [
            *(
                _named(each, in_full=question.anchor.startswith("edge"))
                for each in question.answers
            ),
            *(_named(each, in_full=True) for each in question.sources),
            question.more,
        ]
        for question in asks.questions(found)
        if question.asked
    }
    lines["Read them with this:"] = [
        _named(each, in_full=bool(anchor)) for anchor, each in asks.cautions(found)
    ]
    lines["Next:"] = asks.next_steps(found)
    column = max(len(text) for text, answers in lines.items() if answers) + 4
    for text, answers in lines.items():
        for i, answer in enumerate(filter(None, answers)):
            yield from _wrap(answer, ("" if i else f"  {text}").ljust(column), " " * (column + 2))


def _named(finding: Finding, *, in_full: bool) -> str:
    text = f"{finding.answer} {finding.detail}" if in_full else finding.answer
    return f"{finding.subject}: {text}" if finding.subject else text


def _wrap(text: str, first: str, rest: str) -> list[str]:
    glued = _COMMAND.sub(lambda command: command[0].replace(" ", _GLUE), printable(text))
    lines = textwrap.wrap(
        glued, WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
    return [line.replace(_GLUE, " ") for line in lines]
