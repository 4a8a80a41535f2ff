"""Every table, by name."""

import importlib
import warnings
from functools import cache
from pathlib import Path

import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.store.parts import DRAFT_COLUMN, UNVERIFIED
from ambang_pipelines.store.published import caveats, open_published
from ambang_pipelines.store.table import Table

_HOMES = [
    "market.tables",
    "signals.tables",
    "strategy.tables",
    "strategy.calibration_tables",
    "monitor.tables",
    "schemas.run",
    "schemas.cuts",
    "schemas.sensitivities",
    *(f"audit.{n}.tables" for n in ("markouts", "golden", "ranks", "positions", "preregistration")),
]


@cache
def all_tables() -> dict[str, Table]:
    """Every table that a module of `schemas` defines, by name."""
    modules = [importlib.import_module(f"ambang_pipelines.{name}") for name in _HOMES]
    tables = [each for m in modules for each in vars(m).values() if isinstance(each, Table)]
    return {table.name: table for table in sorted(tables, key=lambda table: table.name)}


def read_table(study: str | Path, name: str) -> pd.DataFrame:
    """A published table of the study in this folder, such as "statistics" or "markouts".

    It warns if the tables come from a draft, or are out of date.
    """
    tables, catalog = open_published(study), all_tables()
    if name not in catalog:
        raise InputError(f'There is no table "{name}".', suggest(name, catalog))
    for caveat in caveats(tables):
        warnings.warn(caveat, stacklevel=2)
    frame = tables.read(catalog[name])
    return frame.assign(**{DRAFT_COLUMN: UNVERIFIED}) if tables.manifest.draft else frame
