"""A step: a function from a run to its tables. `defs.graph` makes an asset of each."""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from ambang_pipelines.defs import assets
from ambang_pipelines.store.run import Run
from ambang_pipelines.store.table import Table
from ambang_pipelines.study import Study

Compute = Callable[[Run], pd.DataFrame | Sequence[pd.DataFrame]]


@dataclass(frozen=True)
class Step:
    compute: Compute
    tables: tuple[Table, ...]
    deps: tuple[Table, ...] | Callable[[Study], Sequence[Table]]
    group: str
    when: Callable[[Study], object]

    def upstream(self, study: Study) -> Sequence[Table]:
        return self.deps(study) if callable(self.deps) else self.deps


def step(
    *tables: Table,
    deps: tuple[Table, ...] | Callable[[Study], Sequence[Table]] = (),
    group: str,
    when: Callable[[Study], object],
) -> Callable[[Compute], Step]:
    """Declare a function that returns `tables`: one frame, or one for each, in order.

    It joins the graph of a study for which `when` holds. Of its `deps`, those that the study does
    not make are dropped.
    """
    return lambda compute: Step(compute, tables, deps, group, when)


def steps_of(study: Study) -> list[Step]:
    """The steps of `defs.assets` that apply to this study."""
    modules = [
        importlib.import_module(f"{assets.__name__}.{module.name}")
        for module in pkgutil.iter_modules(assets.__path__)
    ]
    found = [each for module in modules for each in vars(module).values() if isinstance(each, Step)]
    return [each for each in found if each.when(study)]
