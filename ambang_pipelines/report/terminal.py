"""The first screen for a terminal, and every other finding as text."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ambang_pipelines.audit.advice.sources import CLAIMED, RIGHT, sources_grid
from ambang_pipelines.audit.edge.sections import edge_table
from ambang_pipelines.display.blocks import Grid
from ambang_pipelines.display.finding import Finding, worst_first
from ambang_pipelines.display.grids import with_columns
from ambang_pipelines.display.text_table import grid_lines
from ambang_pipelines.report.funnel import other_markets
from ambang_pipelines.report.gathered import Findings, gather
from ambang_pipelines.report.run_sections import warning_texts
from ambang_pipelines.report.summary import (
    MOST_MONITORS,
    MOST_NAMED,
    MOST_SOURCES,
    Statement,
    Summary,
    cautions_among,
    first_summary,
    whole_summary,
)
from ambang_pipelines.signals.findings import Stage, stages
from ambang_pipelines.signals.tables import FUNNEL
from ambang_pipelines.store.parts import UNVERIFIED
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
_ASIDES = ("Read as", "Rules", "Threshold", "Paid?", "Confidence")


@dataclass(frozen=True)
class _Cut:
    """How much is shown. The statements whose labels are `terse` lose their asides."""

    most_cautions: int
    has_blank_lines: bool = False
    terse: tuple[str, ...] = ()
    most_monitors: int = MOST_MONITORS
    most_sources: int = MOST_SOURCES


# From the least that is cut to the most. The sources give way last.
_CUTS = (
    _Cut(3, has_blank_lines=True),
    *(_Cut(2, terse=_ASIDES[:n]) for n in range(3)),
    *(_Cut(1, terse=_ASIDES[:n]) for n in range(2, len(_ASIDES) + 1)),
    *(_Cut(1, terse=_ASIDES, most_monitors=n) for n in (5, 3, 2, 1)),
    *(_Cut(1, terse=_ASIDES, most_monitors=1, most_sources=n) for n in (5, 3, 1)),
    _Cut(0, terse=_ASIDES, most_monitors=0, most_sources=0),
)


def first_screen(results: Results) -> str:
    """Returns the answer in at most `MOST_LINES`, from the tables of a quick run alone."""
    summary = first_summary(results)
    room = MOST_LINES - min(len(joined(warning_texts(results))), _MOST_FOR_WARNINGS)
    for cut in _CUTS:
        if summary.sources and cut.most_sources < MOST_SOURCES:
            summary = replace(summary, sources=sources_grid(results, cut.most_sources))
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
    summary = whole_summary(results)
    return "\n".join(
        [
            *_grounds(results, found),
            *_summary(summary, _Cut(len(summary.cautions), has_blank_lines=True)),
        ]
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
    yield from _wrap(_in_brief(summary.cautions[cut.most_cautions :]), _INDENT, _INDENT)
    if summary.rules:
        yield from stated(summary.rules)
    if summary.assumed:
        yield from _statement(Statement("Assumed", "", summary.assumed))
    verified = summary.verification
    doubt = verified.detail if verified.answer.startswith(UNVERIFIED) else ""
    yield from _statement(Statement("Checks", "", verified.answer, doubt))
    blank = [""] if cut.has_blank_lines else []
    if summary.sources:
        yield from [*blank, *_fitted(summary.sources, (CLAIMED, RIGHT))]
    if summary.monitors:
        yield from [*blank, *_table(summary.monitors, cut.most_monitors)]
    yield from blank
    yield from _statement(Statement("Next", "", " ".join(summary.steps)))


def _in_brief(cautions: Sequence[Statement]) -> str:
    """Returns the first sentence of a few grave cautions, and the labels of the others."""
    told = [caution for caution in cautions if caution.is_grave][:MOST_NAMED]
    rest = [caution.label.lower() for caution in cautions if caution not in told]
    said = [caution.answer for caution in told]
    if rest:
        said.append(f"{count(len(rest), 'more caution')}: {', '.join(dict.fromkeys(rest))}.")
    return " ".join(said)


def _statement(statement: Statement) -> list[str]:
    label = f"{printable(statement.label)}  ".ljust(len(_INDENT))
    return _wrap(f"{statement.answer} {statement.details}", label, _INDENT)


def _table(grid: Grid, most_rows: int) -> list[str]:
    shown = _fitted(replace(grid, rows=grid.rows[:most_rows]), ("Returns", "Go-live"))
    left = grid.n_more + len(grid.rows[most_rows:])
    return shown + ([f"And {left:,} more: see the report."] if left else [])


def _fitted(grid: Grid, spare: Sequence[str]) -> list[str]:
    """Returns the table's lines. If too wide, it loses its `spare` columns, and then wraps."""
    lines = grid_lines(grid)
    if all(len(line) <= WIDTH for line in lines):
        return lines
    narrow = with_columns(grid, [head not in spare for head in grid.heads])
    lines = grid_lines(narrow)
    indent = " " * min(lines[0].rindex(narrow.heads[-1]) + 2, WIDTH - 20)
    return [part for line in lines for part in textwrap.wrap(line, WIDTH, subsequent_indent=indent)]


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
    """Yields every answer. Among many, the grounds go to both ends and the least reassuring."""
    in_full = [*findings[:1], *worst_first(findings[1:-1])[: MOST_IN_FULL - 2], *findings[1:][-1:]]
    for finding in findings:
        is_brief = finding not in in_full
        yield from _paragraph(replace(finding, detail="", numbers=()) if is_brief else finding)
    brief = len(findings) - len(in_full)
    if brief:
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
