"""Ambang tells you whether a trading signal's confidence is earned.

The names below are the whole public API. Every module of the package is internal.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ambang_pipelines.collector import importing
from ambang_pipelines.errors import AmbangError, CheckFailed, InputError

if TYPE_CHECKING:
    from ambang_pipelines.defs.launch import run
    from ambang_pipelines.evaluation.frames import compute_edge, compute_markouts
    from ambang_pipelines.evaluation.result import Evaluation, evaluate
    from ambang_pipelines.evaluation.statistics import compute_statistics
    from ambang_pipelines.report.catalog import read_table
    from ambang_pipelines.signals.logbook.call import log_call

__all__ = [
    "AmbangError",
    "CheckFailed",
    "Evaluation",
    "InputError",
    "compute_edge",
    "compute_markouts",
    "compute_statistics",
    "evaluate",
    "log_call",
    "read_table",
    "run",
]

# Loaded on first use: pandas and Dagster take seconds to import, and `--help` needs neither.
_HOMES = {
    "compute_edge": "evaluation.frames",
    "compute_markouts": "evaluation.frames",
    "compute_statistics": "evaluation.statistics",
    "evaluate": "evaluation.result",
    "Evaluation": "evaluation.result",
    "log_call": "signals.logbook.call",
    "read_table": "report.catalog",
    "run": "defs.launch",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = f"{__name__}.{_HOMES[name]}"
    if home not in sys.modules:
        with importing():
            import_module(home)
    return getattr(import_module(home), name)


def __dir__() -> list[str]:
    return __all__
