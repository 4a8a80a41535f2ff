"""What a run ends with, in plain words."""

import importlib
import importlib.util
import textwrap

from ambang_pipelines.report.findings.finding import Finding
from ambang_pipelines.schemas.signals import FUNNEL
from ambang_pipelines.store.tables import Tables
from ambang_pipelines.study import Study


def findings_text(study: Study, tables: Tables) -> str:
    lines = [f"{row.n:>9,}  {row.stage}" for row in tables.read(FUNNEL).itertuples()]
    for part in ("audit", "sensitivities", "monitor", "strategy"):
        if importlib.util.find_spec(f"{__name__}.{part}"):
            found = importlib.import_module(f"{__name__}.{part}").findings(study, tables)
            lines += ["", *map(_paragraph, found)]
    return "\n".join(lines)


def _paragraph(finding: Finding) -> str:
    text = f"{finding.subject}   {finding.answer} {finding.detail}"
    return "\n     ".join([*textwrap.wrap(text, 95), *finding.numbers])
