"""What an analysis is made of."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.display.blocks import Block, Section
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.display.grids import GridColumn, folded
from ambang_pipelines.display.preview import Preview
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table
from ambang_pipelines.study.scopes import RESAMPLING, THRESHOLD
from ambang_pipelines.study.settings import Study
from ambang_pipelines.wording import listing


@dataclass(frozen=True, eq=False)
class Analysis:
    """`compute` returns `tables`, in order. Its parameters name the tables and resources it needs.

    It may read the settings of `scopes`. Its `findings` go to the report's first screen if they
    caution. A section whose anchor the report already has is added to the end of that one.
    """

    compute: Callable[..., pd.DataFrame | Sequence[pd.DataFrame]]
    tables: Sequence[Table]
    sections: Callable[[Results], Iterable[Section]]
    findings: Callable[[Results], Iterable[Finding]] = lambda _: ()
    previews: Mapping[Table, Preview] = field(default_factory=dict)
    applies: Callable[[Study], object] = lambda _: True
    scopes: Sequence[str] = (THRESHOLD, RESAMPLING)


def when_held(results: Results, horizons: Iterable[str]) -> str:
    """Returns how a finding at these horizons opens: "Held for an hour or for a day"."""
    held = map(Phrases.of(results.study).held, dict.fromkeys(horizons))
    return f"Held {listing(held, 10, 'or')}"


def added_to(
    anchor: str, *parts: Callable[[Results], Iterable[Block]]
) -> Callable[[Results], list[Section]]:
    """Returns `sections` that add some findings and folds to the end of another section."""
    return lambda results: [Section(anchor, blocks=[b for part in parts for b in part(results)])]


def fold(
    title: str, table: Table, *columns: GridColumn, **options: Any
) -> Callable[[Results], Iterable[Block]]:
    """Returns a whole table, folded. `options` are those of `grids.folded`."""
    return lambda results: folded(title, table, results.read(table), columns, **options)
