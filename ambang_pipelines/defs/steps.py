"""A study's steps: the function of each asset, fitted to what the study has.

Dagster's definitions and the evaluator both start from these, so there is one graph.
"""

import inspect
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import TopologicalSorter
from importlib import import_module
from typing import Any

import dagster as dg

from ambang_pipelines.market.holidays.assets import observing_holidays
from ambang_pipelines.market.holidays.tables import HOLIDAYS
from ambang_pipelines.market.tables import BAR_FILES
from ambang_pipelines.monitor.assets import GROUP as MONITOR
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.store.assets import AFTER_THE_ANSWER, PRIORITY, scopes_of, with_parameters
from ambang_pipelines.store.io_manager import TABLES
from ambang_pipelines.store.table import Table
from ambang_pipelines.study.settings import Study

_FEATURES = (
    "downloads",
    "market",
    "market.holidays",
    "strategy",
    "signals",
    "audit.markouts",
    "audit.golden",
    "audit.assumptions",
    "audit.edge",
    "audit.calibration",
    "audit.forward",
    "audit.why",
    "audit.advice",
    "audit.answers",
    "audit.reading",
    "audit.ranks",
    "monitor",
    "audit.analyses",
    "audit.preregistration",
)


@dataclass(frozen=True, eq=False)
class Step:
    """`compute` returns the step's tables. It waits for `upstream`, and may not read them all.

    `is_fitted` says that `compute` is no longer the very function of `asset`.
    """

    asset: dg.AssetsDefinition
    compute: Callable[..., Any]
    upstream: frozenset[str]
    is_fitted: bool = False

    @property
    def name(self) -> str:
        return self.asset.op.name

    @cached_property
    def tables(self) -> list[Table]:
        return [all_tables()[name] for name in self.asset.op.tags[TABLES].split()]

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.compute).parameters)

    @property
    def scopes(self) -> Sequence[str]:
        return scopes_of(self.asset.op, self.parameters)

    @property
    def is_quick(self) -> bool:
        """Whether the first screen, the records or the alerts need it."""
        return int(self.asset.op.tags[PRIORITY]) > AFTER_THE_ANSWER


@dataclass(frozen=True, eq=False)
class Graph:
    """`external` are the user's files and the records. Each step follows all that it reads."""

    external: list[dg.AssetSpec]
    steps: list[Step]

    @classmethod
    def of(cls, study: Study) -> "Graph":
        # The caller may have turned warnings into errors.
        with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
            chosen = [
                asset
                for feature in _FEATURES
                for asset in import_module(f"ambang_pipelines.{feature}.assets").assets(study)
            ]
        external = [
            spec
            for spec in chosen
            if isinstance(spec, dg.AssetSpec)
            and ("file" not in spec.kinds or spec.key.path[0] in study.input_paths())
        ]
        steps = [_step(asset) for asset in chosen if isinstance(asset, dg.AssetsDefinition)]
        present = {*cls(external, steps).makers, *(spec.key.path[0] for spec in external)}
        steps = [_without_absent_inputs(step, present) for step in steps]
        if HOLIDAYS.name in present:
            steps = _with_holidays(cls(external, steps))
        return cls(external, _in_order(cls(external, steps)))

    @cached_property
    def makers(self) -> dict[str, Step]:
        """The step of each table that the study makes, by the table's name."""
        return {table.name: step for step in self.steps for table in step.tables}

    @property
    def tables(self) -> list[Table]:
        return tables_of(self.steps)

    def behind(self, table: Table) -> set[str]:
        """Returns the names of the steps that read `table`, or anything made from it."""
        made, behind = {table.name}, set[str]()
        while new := [s for s in self.steps if s.name not in behind and made & s.upstream]:
            behind |= {step.name for step in new}
            made |= {table.name for table in tables_of(new)}
        return behind


def tables_of(steps: Iterable[Step]) -> list[Table]:
    return [table for step in steps for table in step.tables]


def _step(asset: dg.AssetsDefinition) -> Step:
    wrapper: Any = asset.op.compute_fn
    upstream = frozenset(key.path[0] for key in asset.dependency_keys)
    return Step(asset, inspect.unwrap(wrapper.decorated_fn), upstream)


def _without_absent_inputs(step: Step, present: set[str]) -> Step:
    """Dagster would draw an optional input that the study lacks as an asset of its own."""
    absent = step.upstream - present
    if not absent:
        return step

    def narrowed(**arguments: Any) -> Any:
        return step.compute(**arguments)

    kept = [parameter for name, parameter in step.parameters.items() if name not in absent]
    return Step(step.asset, with_parameters(narrowed, kept), step.upstream - absent, is_fitted=True)


def _with_holidays(graph: Graph) -> list[Step]:
    """Returns the steps, with the holidays on the calendar of each that comes after the bars."""
    behind_bars = graph.behind(BAR_FILES) - {HOLIDAYS.name}

    def fitted(step: Step) -> Step:
        # A monitor's curve may be a file, and has the same sessions.
        if step.name not in behind_bars and MONITOR not in step.asset.group_names_by_key.values():
            return step
        compute, upstream = observing_holidays(step.compute), step.upstream | {HOLIDAYS.name}
        return replace(step, compute=compute, upstream=upstream, is_fitted=True)

    return [*map(fitted, graph.steps)]


def _in_order(graph: Graph) -> list[Step]:
    makers = graph.makers
    before = {
        step: [makers[name] for name in sorted(step.upstream & makers.keys())]
        for step in graph.steps
    }
    return list(TopologicalSorter(before).static_order())
