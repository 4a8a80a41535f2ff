"""What findings and sections are handed: a study's settings and its tables, as frames."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar
from weakref import WeakKeyDictionary

import pandas as pd
from cachetools import cached

from ambang_pipelines.store.table import Table
from ambang_pipelines.study import Study
from ambang_pipelines.study.horizons import Horizon

Found = TypeVar("Found")


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """`load` gives any table's frame. One that the study does not make is empty.

    `is_quick` says that only the tables of the first screen can be read. `has_folder` is false for
    a caller of `evaluate`, who has no study for a command to work on.
    """

    study: Study
    load: Callable[[Table], pd.DataFrame]
    draft: bool = False
    is_quick: bool = False
    has_folder: bool = True
    _frames: dict[Table, pd.DataFrame] = field(default_factory=dict)

    @property
    def horizons(self) -> list[Horizon]:
        """Shortest first."""
        return sorted(self.study.horizons, key=lambda horizon: horizon.order)

    def read(self, table: Table) -> pd.DataFrame:
        """Returns the table, with its horizons from the shortest."""
        if table not in self._frames:
            frame = self.load(table)
            if table.by_horizon and self.horizons != list(self.study.horizons):
                places = {horizon: i for i, horizon in enumerate(self.horizons)}
                frame = frame.sort_values("horizon", key=lambda h: h.map(places), kind="stable")
            self._frames[table] = frame
        return self._frames[table]

    def charted(self, most: int) -> tuple[list[Horizon], str]:
        """Returns the horizons that get a chart each, and a caption's note if some don't."""
        horizons = self.horizons
        if len(horizons) <= most:
            return horizons, ""
        spread = [horizons[i * (len(horizons) - 1) // (most - 1)] for i in range(most)]
        return spread, f" {most} of the {len(horizons)} horizons are drawn."


def remembered(function: Callable[[Results], Found]) -> Callable[[Results], Found]:
    """Returns `function`, called once for each `Results`. What it returns must not be changed."""
    return cached(WeakKeyDictionary(), key=lambda results: results)(function)
