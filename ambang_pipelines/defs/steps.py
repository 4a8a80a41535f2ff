"""A study's steps as plain functions, for calling them outside a run."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

import dagster as dg

from ambang_pipelines.defs.graph import build_assets
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.store.io_manager import TABLES
from ambang_pipelines.store.resources import RESOURCES
from ambang_pipelines.store.table import Table
from ambang_pipelines.study.settings import Study

DUCKDB = RESOURCES["duckdb"]


@dataclass(frozen=True, eq=False)
class Step:
    """`compute` returns `tables`. `parameters` has the type of each argument that it takes."""

    compute: Callable[..., Any]
    parameters: Mapping[str, Any]
    tables: list[Table]


def steps_of(study: Study) -> list[Step]:
    """Those that make tables, each after all that it reads."""
    assets = [each for each in build_assets(study) if isinstance(each, dg.AssetsDefinition)]
    makers = {key: asset for asset in assets if TABLES in asset.op.tags for key in asset.keys}
    upstream = {key: sorted(makers[key].dependency_keys) for key in sorted(makers)}
    ordered = (makers[key] for key in TopologicalSorter(upstream).static_order() if key in makers)
    return [*map(_step, {asset.op.name: asset for asset in ordered}.values())]


def _step(asset: dg.AssetsDefinition) -> Step:
    wrapper: Any = asset.op.compute_fn
    parameters = inspect.signature(wrapper.decorated_fn).parameters
    return Step(
        compute=inspect.unwrap(wrapper.decorated_fn),
        parameters={name: each.annotation for name, each in parameters.items()},
        tables=[all_tables()[name] for name in asset.op.tags[TABLES].split()],
    )
