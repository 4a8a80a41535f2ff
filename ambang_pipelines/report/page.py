"""`build/report.html`: one file, with no script and no request, from the published tables."""

import re
from collections.abc import Sequence
from dataclasses import replace

from markupsafe import Markup

from ambang_pipelines.audit.advice.sections import advice_sections
from ambang_pipelines.audit.analyses.catalog import ANALYSES
from ambang_pipelines.audit.analyses.overview import sensitivities_section
from ambang_pipelines.audit.calibration.findings import reliability_section
from ambang_pipelines.audit.edge.sections import edge_sections
from ambang_pipelines.audit.forward.memory import memory_sections
from ambang_pipelines.audit.forward.sections import hindsight_section
from ambang_pipelines.audit.golden.findings import golden_section
from ambang_pipelines.audit.markouts.tables import ENTRIES
from ambang_pipelines.audit.preregistration.findings import preregistration_section
from ambang_pipelines.audit.ranks import sections as ranks
from ambang_pipelines.audit.reading.words import checks_sections
from ambang_pipelines.audit.why.sections import why_sections
from ambang_pipelines.display.blocks import Chapter, Figure, Section
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.monitor.sections import monitor_chapter
from ambang_pipelines.report import run_sections
from ambang_pipelines.report.calls import calls_section
from ambang_pipelines.report.conventions import conventions
from ambang_pipelines.report.funnel import funnel
from ambang_pipelines.report.gathered import Findings, first_findings, gather
from ambang_pipelines.report.render import render
from ambang_pipelines.report.summary import Statement, summarize
from ambang_pipelines.signals.calls import states_confidence
from ambang_pipelines.signals.words import NO_CONFIDENCE, NOUNS
from ambang_pipelines.store.manifest import Manifest
from ambang_pipelines.store.results import Results
from ambang_pipelines.strategy.sections import strategy_chapter

_OF_CONFIDENCE = (
    *("edge-confidence", "edge-gate", "ranking", "placebo", "gate"),
    *("reliability", "bands", "recalibration", "thresholds"),
)
_FINE_PRINT = ("ranking", "placebo", "gate", "bands", "sensitivities", "cuts")
_SKIPPED = "This was a quick run. `ambang run` without --quick adds the charts and the grounds."
_WHOLE_PAGE = re.compile(r"^( *)(?::root|html|body)(?= \{)", re.MULTILINE)


def render_report(results: Results, manifest: Manifest) -> str:
    """Returns the page. The same study and tables give the same bytes."""
    study, found = results.study, gather(results)
    audit = _audit_sections(results, found) if study.signals and not results.is_quick else []
    summary = summarize(results, found)
    return render(
        "page.html.jinja",
        name=study.name,
        manifest=manifest,
        synthetic=study.synthetic_note,
        summary=summary,
        anchors=[caution.anchor or _anchor_of(caution, audit) for caution in summary.cautions],
        warnings=len(run_sections.warning_texts(results)),
        chapters=_chapters(results, manifest, audit),
    )


def _chapters(results: Results, manifest: Manifest, audit: list[Section]) -> list[Chapter]:
    if results.is_quick:
        return [
            Chapter("audit", "The grounds", [], _SKIPPED),
            Chapter("run", "This run", [run_sections.warnings(results)]),
        ]
    why_no_audit = (
        "There are no signals to audit. Add [signals] and [bars] to ask if confidence is earned."
    )
    fine_print = [section for section in audit if section.anchor in _FINE_PRINT]
    run = [
        golden_section(results),
        run_sections.warnings(results),
        conventions(results, manifest),
        run_sections.limits(results),
    ]
    return [
        Chapter("audit", "Audit", [s for s in audit if s.anchor not in _FINE_PRINT], why_no_audit),
        monitor_chapter(results),
        strategy_chapter(results),
        Chapter("fine-print", "Further checks", fine_print, folded=True),
        Chapter("run", "This run", run),
    ]


def render_first_screen(results: Results) -> str:
    """Returns the first screen and its charts, as a piece of a page such as a notebook's."""
    summary = summarize(results, first_findings(results))
    charted = [
        replace(section, blocks=[block for block in section.blocks if isinstance(block, Figure)])
        for section in edge_sections(results)
        if section.anchor != "edge-gate"
    ]
    # Nested in the piece's own class, the page's rules leave the rest of the notebook alone.
    styles = "\n".join(render(name) for name in ("charts.css", "page.css", "summary.css"))
    return render(
        "piece.html.jinja",
        styles=Markup(_WHOLE_PAGE.sub(r"\1&", styles)),
        draft=results.draft,
        summary=summary,
        anchors=[caution.anchor for caution in summary.cautions],
        sections=[section for section in charted if section.blocks],
    )


def _audit_sections(results: Results, found: Findings) -> list[Section]:
    """Sections that share an anchor are joined, under the first one's title."""
    joined: dict[str, Section] = {}
    analyses = [section for analysis in ANALYSES for section in analysis.sections(results)]
    for section in [
        *edge_sections(results),
        *why_sections(results),
        *advice_sections(results),
        *(section for section in analyses if section.anchor == "trades"),
        calls_section(results),
        *checks_sections(results),
        funnel(results),
        ranks.ranking(results),
        ranks.placebo(results),
        ranks.gate(results, found.rank_test[-1]),
        sensitivities_section(results),
        hindsight_section(results),
        *memory_sections(results),
        *_reliability(results),
        *(section for section in analyses if section.anchor != "trades"),
        preregistration_section(results),
    ]:
        first = joined.get(section.anchor, replace(section, blocks=()))
        joined[section.anchor] = replace(first, blocks=[*first.blocks, *section.blocks])
    if not states_confidence(results.read(ENTRIES)):
        lead = f"Does not apply. {NO_CONFIDENCE}"
        joined |= {a: Section(a, joined[a].title, lead) for a in _OF_CONFIDENCE if a in joined}
    return list(joined.values())


def _reliability(results: Results) -> list[Section]:
    is_scored = results.study.signals and results.study.signals.means not in NOUNS
    return [reliability_section(results)] if is_scored else []


def _anchor_of(caution: Statement, sections: Sequence[Section]) -> str:
    def says_it(block: object) -> bool:
        return isinstance(block, Finding) and block.answer == caution.answer

    return next((each.anchor for each in sections if any(map(says_it, each.blocks))), "audit")
