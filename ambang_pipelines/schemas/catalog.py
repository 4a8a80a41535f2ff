"""Every table, by name."""

import importlib
import pkgutil
from functools import cache

from ambang_pipelines import schemas
from ambang_pipelines.schemas.table import Table


@cache
def all_tables() -> dict[str, Table]:
    """Every table that a module of `schemas` defines, by name."""
    modules = [
        importlib.import_module(f"{schemas.__name__}.{module.name}")
        for module in pkgutil.iter_modules(schemas.__path__)
    ]
    tables = [each for m in modules for each in vars(m).values() if isinstance(each, Table)]
    return {table.name: table for table in sorted(tables, key=lambda table: table.name)}
