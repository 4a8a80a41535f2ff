"""The source and the horizon that a reader chooses, and the parts of the page that follow them.

The page holds every choice's figures, made here from the tables. Its script only picks among them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Block, Choice, Fold, When
from ambang_pipelines.rows import TableRow

# The source that stands for all of them together, where a table has null.
ALL = ""
_MOST_ROWS = 250


@dataclass(frozen=True)
class Choices:
    """The `sources` and `horizons` on offer. The page opens on all sources, at `horizon`."""

    sources: Sequence[str]
    horizons: Sequence[str]
    horizon: str

    def among(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Returns the rows that can be chosen, by their source and any horizon."""
        is_offered = frame["source"].isna() | frame["source"].isin(self.sources)
        if "horizon" in frame:
            is_offered &= frame["horizon"].isin(self.horizons)
        return frame[is_offered]

    def when(
        self, blocks: Sequence[Block], source: str | None = None, horizon: str | None = None
    ) -> When:
        """Returns blocks that show under this choice. None fits any source, or any horizon."""
        return When(Choice(source, horizon, not source and horizon in (None, self.horizon)), blocks)

    def of_row(self, row: TableRow, *blocks: Block) -> When:
        """Returns blocks that show when this row's source, and any horizon of it, is chosen."""
        return self.when(blocks, source_of(row), getattr(row, "horizon", None))

    def folded(
        self, title: str, table: g.Named, frame: pd.DataFrame, columns: Sequence[g.GridColumn]
    ) -> list[Fold]:
        """Returns a folded grid of the chosen horizon's rows: one source's, or with none, all."""
        if "source" in frame and not self.sources and frame["source"].isna().any():
            # A lone source's rows are those of all sources again.
            frame = frame[frame["source"].isna()]
        if frame.empty:
            return []
        if "horizon" in frame:
            frame = frame.sort_values("horizon", key=lambda h: h != self.horizon, kind="stable")
        keys = []
        for row in frame.head(_MOST_ROWS).itertuples():
            source = source_of(row) if "source" in frame else None
            horizon = getattr(row, "horizon", None)
            keys.append(Choice(source, horizon, horizon in (None, self.horizon)))
        shown = g.without_empty_columns(g.grid(table, frame, columns, _MOST_ROWS))
        return [Fold(title, [replace(shown, choices=keys)])]


def source_of(row: TableRow) -> str:
    """Returns the choice of source that a table's row belongs to."""
    return ALL if pd.isna(row.source) else row.source
