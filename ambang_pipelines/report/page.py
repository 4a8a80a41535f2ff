"""`build/report.html`."""

from html import escape

from ambang_pipelines.report.findings import findings_text
from ambang_pipelines.store.tables import Tables
from ambang_pipelines.study import Study


def render_report(study: Study, tables: Tables) -> str:
    findings = escape(findings_text(study, tables))
    return f"<!doctype html><meta charset=utf-8><!--notice--><!--/notice--><pre>{findings}</pre>"
