"""What a run ends with, in plain words. The terminal and the report both start from `gather`."""

from dataclasses import dataclass

from ambang_pipelines.report.findings import audit, monitor, sensitivities, strategy, terminal
from ambang_pipelines.report.findings.finding import Finding
from ambang_pipelines.report.findings.funnel import stages
from ambang_pipelines.report.findings.verification import verification
from ambang_pipelines.store.tables import Tables
from ambang_pipelines.study import Study


@dataclass(frozen=True)
class Findings:
    """Every finding of a run. A part that the study lacks has none."""

    headline: list[Finding]
    horizons: list[Finding]
    gate: list[Finding]
    calibration: list[Finding]
    sensitivities: list[Finding]
    monitors: list[Finding]
    strategies: list[Finding]
    verification: Finding


def gather(study: Study, tables: Tables) -> Findings:
    audited = audit.findings(study, tables)
    return Findings(
        headline=audited[:1],
        horizons=audited[1:-1],
        gate=audited[-1:],
        calibration=strategy.signal_findings(tables),
        sensitivities=sensitivities.findings(study, tables),
        monitors=monitor.findings(study, tables),
        strategies=strategy.strategy_findings(tables),
        verification=verification(study, tables),
    )


def findings_text(study: Study, tables: Tables) -> str:
    """The funnel, then the findings under their headings, as a terminal shows them."""
    found = gather(study, tables)
    parts = {
        "Does confidence rank outcomes?": found.headline + found.horizons,
        "Did the gate earn anything?": found.gate,
        "What else bears on it?": found.calibration + found.sensitivities,
        "Is the strategy holding up?": found.monitors,
        "Were the rules' confidences earned?": found.strategies,
        "Was the run verified?": [found.verification],
    }
    return terminal.closing_text(stages(tables), parts, draft=tables.manifest.draft)
