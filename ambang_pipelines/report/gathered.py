"""Every finding of a run, sorted by what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ambang_pipelines.audit.analyses.catalog import ANALYSES
from ambang_pipelines.audit.analyses.worth import in_context
from ambang_pipelines.audit.answer import ANSWERS, finding_of
from ambang_pipelines.audit.calibration.findings import signal_findings
from ambang_pipelines.audit.golden.findings import verification
from ambang_pipelines.audit.preregistration.findings import preregistration_findings
from ambang_pipelines.audit.ranks.findings import rank_findings
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.monitor.findings import monitor_findings
from ambang_pipelines.signals.words import NOUNS
from ambang_pipelines.store.results import Results, remembered
from ambang_pipelines.strategy.findings import strategy_findings


@dataclass(frozen=True)
class Findings:
    """A part that the study lacks has none."""

    answers: pd.DataFrame
    hypotheses: list[Finding]
    monitors: list[Finding]
    strategies: list[Finding]
    verification: Finding
    rank_test: Sequence[Finding] = ()
    analyses: Sequence[Finding] = ()

    @property
    def answered(self) -> list[Finding]:
        """The rows of `answers`, each under the name of its question."""
        named = []
        for row in self.answers.itertuples():
            finding = finding_of(row)
            subject = ", ".join(filter(None, [row.question.replace("_", " "), finding.subject]))
            named.append(replace(finding, subject=subject))
        return named


@remembered
def first_findings(results: Results) -> Findings:
    """Returns the findings that a quick run has."""
    return Findings(
        answers=results.read(ANSWERS),
        hypotheses=list(preregistration_findings(results)) if results.study.signals else [],
        monitors=monitor_findings(results),
        strategies=strategy_findings(results),
        verification=verification(results),
    )


@remembered
def gather(results: Results) -> Findings:
    """Returns every finding that these results allow."""
    found = first_findings(results)
    audited = [] if results.is_quick else rank_findings(results)
    if not audited:
        return found
    further = [analysis.findings for analysis in ANALYSES]
    if results.study.signals and results.study.signals.means not in NOUNS:
        further.insert(0, signal_findings)
    return replace(
        found,
        rank_test=[*audited[:-1], in_context(audited[-1], results)],
        analyses=[finding for findings in further for finding in findings(results)],
    )
