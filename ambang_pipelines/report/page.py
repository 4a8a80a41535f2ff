"""`build/report.html`: one file that asks nothing of the network, from the published tables.

It has the first screen, then the `questions` and the calls, which follow the reader's choice of a
source and a horizon, then the monitors and the rules, and the grounds, folded to a line each.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup

from ambang_pipelines.audit.advice.charts import by_horizon, by_source
from ambang_pipelines.audit.advice.tables import ADVICE
from ambang_pipelines.audit.analyses.catalog import ANALYSES
from ambang_pipelines.audit.analyses.overview import sensitivities_section
from ambang_pipelines.audit.calibration.findings import reliability_sections
from ambang_pipelines.audit.edge.main_horizon import main_horizon
from ambang_pipelines.audit.edge.sections import evidence, source_labels
from ambang_pipelines.audit.forward.memory import memory_sections
from ambang_pipelines.audit.forward.sections import hindsight_sections
from ambang_pipelines.audit.golden.findings import golden_section
from ambang_pipelines.audit.markouts.tables import ENTRIES
from ambang_pipelines.audit.preregistration.findings import preregistration_section
from ambang_pipelines.audit.ranks.sections import rank_sections
from ambang_pipelines.audit.reading.words import checks_sections
from ambang_pipelines.audit.why.sections import why_section
from ambang_pipelines.display.blocks import Chapter, Figure, Heading, Section
from ambang_pipelines.display.choices import Choices
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.monitor.sections import monitor_sections
from ambang_pipelines.report import questions, run_sections
from ambang_pipelines.report.calls import explorer_of
from ambang_pipelines.report.conventions import conventions
from ambang_pipelines.report.funnel import funnel
from ambang_pipelines.report.gathered import Findings, gather
from ambang_pipelines.report.render import render, script_of
from ambang_pipelines.report.summary import Statement, first_summary, whole_summary
from ambang_pipelines.signals.calls import states_confidence
from ambang_pipelines.signals.words import NOUNS
from ambang_pipelines.store.manifest import Manifest
from ambang_pipelines.store.results import Results
from ambang_pipelines.strategy.sections import strategy_sections

_OF_CONFIDENCE = ("reliability", "ranking", "gate", "sensitivities", "cuts", "cross-section")
_OF_THE_RECORD = ("funnel", "reading", "hindsight", "memory", "hypotheses", "verification")
# With no audit above them, so many monitors or rules are in view.
_MOST_OPEN = 3
_WHOLE_PAGE = re.compile(r"^( *)(?::root|html|body)(?= \{)", re.MULTILINE)


@dataclass(frozen=True)
class Links:
    """The places in the page that the first screen can lead to."""

    sections: Sequence[Section] = ()
    others: Sequence[str] = ()

    def has(self, anchor: str) -> bool:
        """Returns whether the page has this anchor."""
        blocks = (block for section in self.sections for block in section.blocks)
        headings = [block.anchor for block in blocks if isinstance(block, Heading)]
        return anchor in {*(s.anchor for s in self.sections), *headings, *self.others} - {""}

    def of(self, statement: Statement) -> str:
        """Returns the anchor of the statement's grounds, or else of a section that says it too."""
        saying = (
            section.anchor
            for section in self.sections
            for block in section.blocks
            if isinstance(block, Finding) and block.answer == statement.answer
        )
        return statement.anchor or next(saying, "")


def render_report(results: Results, manifest: Manifest) -> str:
    """Returns the page. The same study and tables give the same bytes."""
    study, found = results.study, gather(results)
    is_explored = study.signals is not None and not results.is_quick
    choices = questions.choices_of(results) if is_explored else None
    grounds = _grounds(results, found) if is_explored else {}
    asked = [*_questions(results, choices, grounds)] if choices else []
    grounds = {anchor: s for anchor, s in grounds.items() if all(s is not it for it in asked)}
    chapters = [] if results.is_quick else _chapters(results, manifest, list(grounds.values()))
    calls = explorer_of(results) if is_explored else None
    return render(
        "page.html.jinja",
        name=study.name,
        manifest=manifest,
        synthetic=study.synthetic_note,
        unchecked=_unchecked(results, manifest),
        is_quick=results.is_quick,
        summary=whole_summary(results),
        links=Links(
            [*asked, *(section for chapter in chapters for section in chapter.sections)],
            [*(chapter.anchor for chapter in chapters), "calls" if calls else ""],
        ),
        warnings=run_sections.warning_texts(results),
        choices=choices,
        unoffered=_unoffered(results, choices) if choices else "",
        questions=asked,
        calls=calls,
        chapters=chapters,
        script=script_of("plots.js", "choices.js", "calls.js") if calls else None,
    )


def render_first_screen(results: Results) -> str:
    """Returns the first screen and its charts, as a piece of a page such as a notebook's."""
    horizon = main_horizon(results)
    first = Choices((), [horizon], horizon)
    plot = evidence(results, first).plot
    several = replace(questions.choices_of(results), horizons=[horizon])
    charts = [*by_horizon(results, first), *by_source(results, several)]
    figures = [block for when in charts if when.choice.is_first for block in when.blocks]
    caption = f"At {horizon}. A verdict takes crossing a dashed line."
    # Nested in the piece's own class, the page's rules leave the rest of the notebook alone.
    styles = "\n".join(render(name) for name in ("charts.css", "page.css", "summary.css"))
    return render(
        "piece.html.jinja",
        styles=Markup(_WHOLE_PAGE.sub(r"\1&", styles)),
        draft=results.draft,
        summary=first_summary(results),
        links=Links(),
        figures=[*figures, Figure([plot], caption)] if plot else figures,
    )


def _questions(
    results: Results, choices: Choices, grounds: dict[str, Section]
) -> Iterator[Section]:
    """Yields the sections that are in view, some of them from among the `grounds`."""
    signals, has_returns = results.study.signals, questions.has_returns(results)
    if has_returns:
        yield questions.paid_section(results, choices)
    if "trades" in grounds:
        yield grounds["trades"]
    if "cross-section" in grounds and signals and signals.means in NOUNS:
        yield grounds["cross-section"]
    if has_returns and states_confidence(results.read(ENTRIES)):
        yield questions.confidence_section(results, choices)
    why = why_section(results, choices)
    if why.blocks:
        yield why
    if has_returns:
        yield questions.source_section(results, choices)


def _grounds(results: Results, found: Findings) -> dict[str, Section]:
    """Returns the audit's further sections that have an answer, by their anchors.

    Those that share an anchor are joined, under the first one's title.
    """
    joined: dict[str, Section] = {}
    for section in [
        funnel(results),
        *checks_sections(results),
        *hindsight_sections(results),
        *memory_sections(results),
        preregistration_section(results),
        golden_section(results),
        *reliability_sections(results),
        *rank_sections(results, found.rank_test),
        sensitivities_section(results),
        *(section for analysis in ANALYSES for section in analysis.sections(results)),
    ]:
        first = joined.get(section.anchor, replace(section, blocks=()))
        joined[section.anchor] = replace(first, blocks=[*first.blocks, *section.blocks])
    applies = states_confidence(results.read(ENTRIES))
    return {
        anchor: section
        for anchor, section in joined.items()
        if section.title and section.answer and (applies or anchor not in _OF_CONFIDENCE)
    }


def _chapters(results: Results, manifest: Manifest, grounds: list[Section]) -> list[Chapter]:
    monitors, rules = monitor_sections(results), strategy_sections(results)
    n_open = 0 if results.study.signals else _MOST_OPEN
    record = [section for section in grounds if section.anchor in _OF_THE_RECORD]
    checks = [section for section in grounds if section.anchor not in _OF_THE_RECORD]
    of_all = ", of all sources together" if len(source_labels(results)) > 1 else ""
    chapters = [
        Chapter("monitor", "Monitors", monitors, n_open),
        Chapter("strategy", "Rules", rules, 0 if monitors else n_open),
        Chapter("record", "The record", [*record, conventions(results, manifest)]),
        Chapter("checks", f"Further checks{of_all}", checks),
        Chapter("caveats", "What this study can't say", [run_sections.limits(results)], 1),
    ]
    return [chapter for chapter in chapters if chapter.sections]


def _unoffered(results: Results, choices: Choices) -> str:
    n_sources = results.read(ADVICE)["source"].count()
    if n_sources <= max(len(choices.sources), 1):
        return ""
    return (
        f"The first {len(choices.sources):,} of the {n_sources:,} sources can be chosen. "
        "`ambang query` has them all, in the tables advice and edge."
    )


def _unchecked(results: Results, manifest: Manifest) -> str:
    """Returns what a draft has not checked, and how to check it."""
    if results.study.signals is None:
        return "This is a draft, so no verdict went on record. Run it without --draft to add them."
    how = "`ambang golden` writes a few cases to work out. Fill them in, and run without --draft."
    if not manifest.run_id:
        how = "Work out a few yourself, and pass them to evaluate as golden."
    return f"This is a draft: its returns have not been checked against any of your own. {how}"
