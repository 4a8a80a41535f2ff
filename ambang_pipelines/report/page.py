"""`build/report.html`: one file, with no script and no request, from the published tables."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from ambang_pipelines.audit.advice.sections import advice_sections
from ambang_pipelines.audit.analyses.catalog import ANALYSES
from ambang_pipelines.audit.analyses.overview import sensitivities_section
from ambang_pipelines.audit.edge.sections import edge_sections
from ambang_pipelines.audit.forward.sections import hindsight_section
from ambang_pipelines.audit.golden.findings import golden_section
from ambang_pipelines.audit.markouts.sections import funnel
from ambang_pipelines.audit.markouts.tables import ENTRIES
from ambang_pipelines.audit.preregistration.findings import preregistration_section
from ambang_pipelines.audit.ranks import sections as ranks
from ambang_pipelines.display.blocks import Chapter, Section
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.monitor.sections import monitor_chapter
from ambang_pipelines.report import run_sections
from ambang_pipelines.report.calls import calls_section
from ambang_pipelines.report.conventions import conventions
from ambang_pipelines.report.gathered import Findings, gather
from ambang_pipelines.report.render import render
from ambang_pipelines.report.summary import Statement, summarize
from ambang_pipelines.signals.calls import states_confidence
from ambang_pipelines.signals.words import NO_CONFIDENCE
from ambang_pipelines.store.manifest import Manifest
from ambang_pipelines.store.results import Results
from ambang_pipelines.strategy.sections import strategy_chapter
from ambang_pipelines.study.settings import SETTINGS_FILE, Study

_OF_CONFIDENCE = (
    *("edge-confidence", "edge-gate", "ranking", "placebo", "gate"),
    *("reliability", "bands", "recalibration", "thresholds"),
)
_FINE_PRINT = ("ranking", "placebo", "gate", "bands", "sensitivities", "cuts")


def render_report(results: Results, manifest: Manifest) -> str:
    """The page. The same study and tables give the same bytes."""
    study, found = results.study, gather(results)
    audit = _audit_sections(results, found) if study.signals else []
    no_audit = (
        "There are no signals to audit. Add [signals] and [bars] to ask if confidence is earned."
    )
    run = [
        golden_section(results),
        run_sections.warnings(results),
        conventions(results, manifest),
        run_sections.limits(results),
    ]
    summary = summarize(results, found)
    fine_print = [each for each in audit if each.anchor in _FINE_PRINT]
    return render(
        "page.html.jinja",
        name=study.folder.name,
        manifest=manifest,
        synthetic=_synthetic_note(study),
        summary=summary,
        anchors=[each.anchor or _anchor_of(each, audit) for each in summary.cautions],
        warnings=len(run_sections.warning_texts(results)),
        chapters=[
            Chapter("audit", "Audit", [s for s in audit if s.anchor not in _FINE_PRINT], no_audit),
            monitor_chapter(results),
            strategy_chapter(results),
            Chapter("fine-print", "Further checks", fine_print, folded=True),
            Chapter("run", "This run", run),
        ],
    )


def _audit_sections(results: Results, found: Findings) -> list[Section]:
    """Sections that share an anchor are joined, under the first one's title."""
    joined: dict[str, Section] = {}
    for section in [
        *edge_sections(results),
        *advice_sections(results),
        calls_section(results),
        funnel(results),
        ranks.ranking(results),
        ranks.placebo(results),
        ranks.gate(results, found.rank_test[-1]),
        sensitivities_section(results),
        hindsight_section(results),
        *(section for each in ANALYSES for section in each.sections(results)),
        preregistration_section(results),
    ]:
        first = joined.get(section.anchor, replace(section, blocks=()))
        joined[section.anchor] = replace(first, blocks=[*first.blocks, *section.blocks])
    if not states_confidence(results.read(ENTRIES)):
        lead = f"Does not apply. {NO_CONFIDENCE}"
        joined |= {a: Section(a, joined[a].title, lead) for a in _OF_CONFIDENCE if a in joined}
    return list(joined.values())


def _anchor_of(caution: Statement, sections: Sequence[Section]) -> str:
    def says_it(block: object) -> bool:
        return isinstance(block, Finding) and block.answer == caution.answer

    return next((each.anchor for each in sections if any(map(says_it, each.blocks))), "audit")


def _synthetic_note(study: Study) -> str:
    """The comment that opens the settings, if it speaks of synthetic data.

    A report travels without its study, and must not pass for one of real trading.
    """
    text = (study.folder / SETTINGS_FILE).read_text(encoding="utf-8-sig", errors="replace")
    opening = takewhile(lambda line: line.startswith("#"), text.splitlines())
    comment = " ".join(line.lstrip("# ") for line in opening)
    return comment if "synthetic" in comment.lower() else ""
