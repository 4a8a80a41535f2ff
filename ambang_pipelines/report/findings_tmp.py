"""Every finding of a run, sorted by what it answers."""

from dataclasses import dataclass

from ambang_pipelines.audit.golden.findings import verification
from ambang_pipelines.audit.ranks import findings as audit
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.monitor import findings as monitor
from ambang_pipelines.report.findings import sensitivities
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.strategy import findings as strategy
from ambang_pipelines.study import Study


@dataclass(frozen=True)
class Findings:
    """A part that the study lacks has none."""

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
