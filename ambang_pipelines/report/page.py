"""`build/report.html`: one file, with no script and no request, from the published tables."""

from itertools import takewhile

from ambang_pipelines.audit.markouts.sections import funnel
from ambang_pipelines.audit.ranks import sections as audit
from ambang_pipelines.display.blocks import Part, Results
from ambang_pipelines.monitor.sections import monitor_part
from ambang_pipelines.report import run_sections as run
from ambang_pipelines.report.conventions import conventions
from ambang_pipelines.report.findings_tmp import gather
from ambang_pipelines.report.questions import cautions, home_of, questions
from ambang_pipelines.report.render import render
from ambang_pipelines.report.sections import sensitivities
from ambang_pipelines.report.sections.cuts import cuts
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.strategy.sections import reliability, strategy_part
from ambang_pipelines.study import Study
from ambang_pipelines.study.settings import SETTINGS_FILE

_AUDIT = (
    funnel,
    audit.ranking,
    audit.bands,
    audit.placebo,
    audit.gate,
    reliability,
    sensitivities.sensitivities,
    cuts,
    sensitivities.hypotheses,
    sensitivities.positions,
)
_RUN = (run.verification, run.warnings, conventions, run.limits)


def render_report(study: Study, tables: Tables) -> str:
    """The page. The same study and tables give the same bytes."""
    results = Results(study, tables, gather(study, tables))
    audit_part = Part(
        "audit",
        "Audit",
        [section(results) for section in _AUDIT if study.signals],
        "There are no signals to audit. Add [signals] and [bars] to ask if confidence is earned.",
    )
    run_part = Part("run", "This run", [section(results) for section in _RUN])
    return render(
        "page.html.jinja",
        name=study.folder.name,
        manifest=tables.manifest,
        synthetic=_synthetic_note(study),
        questions=questions(results.findings),
        cautions=[(home_of(each), each) for each in cautions(results.findings)],
        warnings=len(run.warning_texts(results)),
        parts=[audit_part, monitor_part(results), strategy_part(results), run_part],
    )


def _synthetic_note(study: Study) -> str:
    """The comment that opens the settings, if it speaks of synthetic data.

    A report travels without its study, and must not pass for one of real trading.
    """
    text = (study.folder / SETTINGS_FILE).read_text(encoding="utf-8-sig", errors="replace")
    opening = takewhile(lambda line: line.startswith("#"), text.splitlines())
    comment = " ".join(line.lstrip("# ") for line in opening)
    return comment if "synthetic" in comment.lower() else ""
