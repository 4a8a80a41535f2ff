"""Every table by name, its preview, and reading one that was published."""

import importlib
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from ambang_pipelines.audit.analyses.catalog import ANALYSES
from ambang_pipelines.display.preview import Preview
from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.store.parts import DRAFT_COLUMN, UNVERIFIED
from ambang_pipelines.store.published import caveats, open_published
from ambang_pipelines.store.table import Table

_TABLES = (
    "market.tables",
    "market.holidays.tables",
    "signals.tables",
    "strategy.tables",
    "strategy.calibration_tables",
    "audit.markouts.tables",
    "audit.golden.tables",
    "audit.assumptions.tables",
    "audit.edge.tables",
    "audit.answer",
    "audit.calibration.scores",
    "audit.forward.tables",
    "audit.why.tables",
    "audit.advice.tables",
    "audit.reading.tables",
    "audit.ranks.tables",
    "audit.preregistration.tables",
    "monitor.tables",
    "report.run_sections",
)
_PREVIEWS = (
    "market.tables",
    "signals.findings",
    "strategy.sections",
    "audit.markouts.words",
    "audit.edge.sections",
    "audit.calibration.findings",
    "audit.forward.sections",
    "audit.advice.sections",
    "audit.ranks.charts",
    "monitor.charts",
)


@cache
def all_tables() -> dict[str, Table]:
    declared = (value for name in _TABLES for value in _module(name).values())
    tables = [value for value in declared if isinstance(value, Table)]
    tables += [table for analysis in ANALYSES for table in analysis.tables]
    return {table.name: table for table in sorted(tables, key=lambda table: table.name)}


@cache
def all_previews() -> dict[Table, Preview]:
    found = [*(_module(name)["PREVIEWS"] for name in _PREVIEWS), *(a.previews for a in ANALYSES)]
    return {table: preview for previews in found for table, preview in previews.items()}


def table_named(name: str) -> Table:
    if name not in all_tables():
        raise InputError(f'There is no table "{name}".', suggest(str(name), all_tables()))
    return all_tables()[name]


def _module(name: str) -> dict[str, Any]:
    return vars(importlib.import_module(f"ambang_pipelines.{name}"))


def read_table(study: str | Path, name: str) -> pd.DataFrame:
    """Returns a published table of the study in this folder, such as "statistics" or "markouts".

    It warns if the tables come from a draft, or are out of date.
    """
    tables, table = open_published(study), table_named(name)
    for caveat in caveats(tables, [name]):
        warnings.warn(caveat, stacklevel=2)
    frame = tables.read(table)
    return frame.assign(**{DRAFT_COLUMN: UNVERIFIED}) if tables.manifest.draft else frame
