"""What a run ends with, in plain words. The terminal and the report both start from `gather`."""

from ambang_pipelines.report.findings.funnel import stages
from ambang_pipelines.report.findings.gathered import gather
from ambang_pipelines.report.findings.terminal import closing_text
from ambang_pipelines.store.tables import Tables
from ambang_pipelines.study import Study


def findings_text(study: Study, tables: Tables) -> str:
    """The funnel, the findings under their headings, and the answers in short."""
    return closing_text(stages(tables), gather(study, tables), draft=tables.manifest.draft)
