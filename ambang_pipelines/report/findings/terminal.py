"""Findings laid out for a terminal: the subject at the left, the numbers under the words."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ambang_pipelines.report.findings.finding import Finding, worst_first
from ambang_pipelines.report.findings.funnel import Stage
from ambang_pipelines.store.tables import UNVERIFIED
from ambang_pipelines.wording import count

WIDTH = 100
MOST_IN_FULL = 8
_WIDEST_SUBJECT = 12
# Wrapping must not part a command that someone will copy.
_COMMAND = re.compile(r"`ambang [^`]{1,40}`")
_GLUE = "\0"


def closing_text(
    funnel: Sequence[Stage], parts: Mapping[str, Sequence[Finding]], *, draft: bool
) -> str:
    blocks = [[f"{UNVERIFIED}: this is a draft run."]] if draft else []
    blocks += [["Where did the rows go?", *_funnel(funnel)]] if funnel else []
    blocks += [[heading, *_part(found)] for heading, found in parts.items() if found]
    return "\n\n".join("\n".join(lines) for lines in blocks)


def _funnel(stages: Sequence[Stage]) -> list[str]:
    width = max(len(f"{stage.n:,}") for stage in stages)
    return [
        f"  {stage.sign:1} {stage.n:>{width},}  {stage.words}"
        for stage in stages
        if stage.n or stage.sign != "−"
    ]


def _part(findings: Sequence[Finding]) -> Iterator[str]:
    """Every answer. Among many, the grounds go to the first and to the least reassuring."""
    in_full = [findings[0], *worst_first(findings[1:])[: MOST_IN_FULL - 1]]
    fitting = [len(each.subject) for each in findings if len(each.subject) <= _WIDEST_SUBJECT]
    column = max(fitting, default=2) + 4
    for each in findings:
        shown = each if each in in_full else replace(each, detail="", numbers=())
        yield from _paragraph(shown, column)
    if brief := len(findings) - len(in_full):
        yield f"  The report has the grounds for {count(brief, 'answer')} given here without them."


def _paragraph(finding: Finding, column: int) -> Iterator[str]:
    indent, subject = " " * column, f"  {_printable(finding.subject)}  "
    if len(subject) > column:
        yield subject.rstrip()
        subject = ""
    yield from _wrap(f"{finding.answer} {finding.detail}", subject.ljust(column), indent)
    for line in finding.numbers:
        yield from _wrap(line, f"{indent}  ", f"{indent}    ")


def _wrap(text: str, first: str, rest: str) -> list[str]:
    glued = _COMMAND.sub(lambda command: command[0].replace(" ", _GLUE), _printable(text))
    lines = textwrap.wrap(
        glued, WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
    return [line.replace(_GLUE, " ") for line in lines]


def _printable(text: str) -> str:
    """A name can't move the cursor, or start a line that reads as a finding."""
    return "".join(each if each.isprintable() else " " for each in text)
