"""What a run says about itself."""

from ambang_pipelines.store.table import Table, text

WARNINGS = Table(
    "warnings",
    "One row per warning of the published run.",
    {"source": text("The table whose step gave it."), "message": text("The warning.")},
)
