"""Every finding of a run, sorted by what it answers."""

from dataclasses import dataclass, replace

import pandas as pd

from ambang_pipelines.audit.analyses.catalog import ANALYSES
from ambang_pipelines.audit.analyses.gate_context import in_context
from ambang_pipelines.audit.edge.sections import finding_of
from ambang_pipelines.audit.edge.tables import ANSWERS
from ambang_pipelines.audit.golden.findings import verification
from ambang_pipelines.audit.preregistration.findings import preregistration_findings
from ambang_pipelines.audit.ranks.findings import rank_findings
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.monitor.findings import monitor_findings
from ambang_pipelines.store.results import Results
from ambang_pipelines.strategy.findings import strategy_findings


@dataclass(frozen=True)
class Findings:
    """A part that the study lacks has none."""

    answers: pd.DataFrame
    rank_test: list[Finding]
    analyses: list[Finding]
    monitors: list[Finding]
    strategies: list[Finding]
    verification: Finding

    @property
    def answered(self) -> list[Finding]:
        """The rows of `answers`, each under the name of its question."""
        found = ((row.question, finding_of(row)) for row in self.answers.itertuples())
        return [
            replace(each, subject=", ".join(filter(None, [name.replace("_", " "), each.subject])))
            for name, each in found
        ]


def gather(results: Results) -> Findings:
    audited = rank_findings(results)
    others = [*(each.findings for each in ANALYSES), preregistration_findings] if audited else []
    return Findings(
        answers=results.read(ANSWERS),
        rank_test=[*audited[:-1], *(in_context(gate, results) for gate in audited[-1:])],
        analyses=[finding for findings in others for finding in findings(results)],
        monitors=monitor_findings(results),
        strategies=strategy_findings(results),
        verification=verification(results),
    )
