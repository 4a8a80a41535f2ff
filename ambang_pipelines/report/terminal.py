"""The first screen for a terminal, and every other finding as text."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ambang_pipelines.audit.edge.sections import edge_table
from ambang_pipelines.display.blocks import Grid
from ambang_pipelines.display.finding import Finding, worst_first
from ambang_pipelines.display.text_table import grid_lines
from ambang_pipelines.report.funnel import other_markets
from ambang_pipelines.report.gathered import Findings, first_findings, gather
from ambang_pipelines.report.run_sections import warning_texts
from ambang_pipelines.report.summary import Statement, Summary, cautions_among, summarize
from ambang_pipelines.signals.findings import Stage, stages
from ambang_pipelines.signals.tables import FUNNEL
from ambang_pipelines.store.results import Results
from ambang_pipelines.warnings import joined
from ambang_pipelines.wording import count, printable

WIDTH = 100
# The commands add a few lines of their own.
MOST_LINES = 35
_MOST_FOR_WARNINGS = 5
MOST_IN_FULL = 8
_INDENT = " " * 12
# Wrapping must not part a command that someone will copy.
_COMMAND = re.compile(r"`ambang [^`]{1,40}`")
_GLUE = "\0"


# Asides give way in this order. Those of the answers name sources, as the table of them does.
_ASIDES = ("Rules", "Gate", "Calls", "Confidence", "Read as")


@dataclass(frozen=True)
class _Cut:
    """How much is shown. The statements whose labels are `terse` lose their asides."""

    most_cautions: int
    most_rows: int = 9
    terse: tuple[str, ...] = ()
    has_blank_lines: bool = True


# Cautions give way first, down to the gravest. The tables' last rows give way last.
_CUTS = (
    *(_Cut(most_cautions) for most_cautions in (3, 2)),
    *(_Cut(1, terse=_ASIDES[:n]) for n in range(len(_ASIDES) + 1)),
    *(_Cut(1, most_rows, _ASIDES, has_blank_lines=False) for most_rows in range(8, -1, -1)),
)


def first_screen(results: Results) -> str:
    """Returns the answer in at most `MOST_LINES`, from the tables of a quick run alone."""
    summary = summarize(results, first_findings(results))
    room = MOST_LINES - min(len(joined(warning_texts(results))), _MOST_FOR_WARNINGS)
    for cut in _CUTS:
        lines = list(_summary(summary, cut))
        if len(lines) <= room:
            break
    return "\n".join(lines)


def further_cautions(results: Results) -> str:
    """Returns what the checks that come after the answer add to it: the worst, and the others."""
    cautions = cautions_among(gather(results).analyses)
    if not cautions:
        return ""
    worst, *rest = cautions
    detail = f"See also: {', '.join(dict.fromkeys(c.label.lower() for c in rest))}." if rest else ""
    return "\n".join(_statement(replace(worst, detail=detail)))


def every_finding(results: Results) -> str:
    """Returns the grounds and then the summary, because the end is what stays on the screen."""
    found = gather(results)
    summary = summarize(results, found)
    return "\n".join(
        [*_grounds(results, found), *_summary(summary, _Cut(len(summary.cautions), 99))]
    )


def _summary(summary: Summary, cut: _Cut) -> Iterator[str]:
    def stated(statement: Statement) -> list[str]:
        return _statement(
            replace(statement, aside="") if statement.label in cut.terse else statement
        )

    if summary.read_as:
        yield from stated(
            replace(summary.read_as, answer=f"{summary.scope}. {summary.read_as.answer}")
        )
    if summary.own_record:
        yield from stated(summary.own_record)
    for statement in [*summary.answers, *summary.cautions[: cut.most_cautions]]:
        yield from stated(statement)
    rest = [caution.label.lower() for caution in summary.cautions[cut.most_cautions :]]
    if rest:
        more = f"{count(len(rest), 'more caution')}: {', '.join(dict.fromkeys(rest))}."
        yield from _wrap(more, _INDENT, _INDENT)
    if summary.rules:
        yield from stated(summary.rules)
    if summary.assumed:
        yield from _statement(Statement("Assumed", "", summary.assumed))
    verified = summary.verification
    doubt = verified.detail if verified.tone == "bad" else ""
    yield from _statement(Statement("Checks", "", verified.answer, doubt))
    blank = [""] if cut.has_blank_lines else []
    for grid in filter(None, (summary.sources, summary.monitors)):
        yield from [*blank, *_table(grid, cut.most_rows)]
    yield from blank
    yield from _statement(Statement("Next", "", " ".join(summary.steps)))


def _statement(statement: Statement) -> list[str]:
    label = f"{printable(statement.label)}  ".ljust(len(_INDENT))
    return _wrap(f"{statement.answer} {statement.details}", label, _INDENT)


def _table(grid: Grid, most_rows: int) -> list[str]:
    shown = grid_lines(replace(grid, rows=grid.rows[:most_rows]))
    left = grid.n_more + len(grid.rows[most_rows:])
    return shown + ([f"And {left:,} more: see the report."] if left else [])


def _grounds(results: Results, found: Findings) -> Iterator[str]:
    parts = {
        "Where the rows went": _funnel(
            stages(results.read(FUNNEL), results.study.audit.calendar), other_markets(results)
        ),
        "The edge test, which may be read daily": (f"  {line}" for line in edge_table(results)),
        "Every answer": _part(found.answered),
        "The rank test, for one look at a finished study": _part(found.rank_test),
        "What else bears on it": _part([*found.analyses, *found.hypotheses]),
        "Monitor": _part(found.monitors),
        "Strategy": _part(found.strategies),
    }
    for title, lines in parts.items():
        if text := "\n".join(lines):
            yield f"{title}\n{text}\n"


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


def _wrap(text: str, first: str, rest: str) -> list[str]:
    glued = _COMMAND.sub(lambda command: command[0].replace(" ", _GLUE), printable(text))
    lines = textwrap.wrap(
        glued, WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
    return [line.replace(_GLUE, " ") for line in lines]
