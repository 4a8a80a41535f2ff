"""Tables as they are shown: which columns, in what words, and how many rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Protocol

import pandas as pd

from ambang_pipelines.display.blocks import Fold, Grid, Text
from ambang_pipelines.display.charts import Tag
from ambang_pipelines.rows import TableRow
from ambang_pipelines.wording import clipped, figure, share

MOST_ROWS = 100
# A list of faults needs only enough rows to show their kind.
MOST_EXAMPLES = 20
MISSING = "—"
NO_VALUE = "(no value)"
_LONGEST_TEXT = 300


class Named(Protocol):
    @property
    def name(self) -> str: ...


@dataclass(frozen=True)
class GridColumn:
    head: str
    cell: Callable[[TableRow], str | Tag]
    style: str = "number"


def column(
    head: str, name: str, words: Callable[[Any], str], style: str = "number", null: str = MISSING
) -> GridColumn:
    """Returns one column of the table. A missing value shows as `null`."""

    def shown(row: TableRow) -> str:
        value = getattr(row, name)
        return null if pd.isna(value) else words(value)

    return GridColumn(head, shown, style)


def text(head: str, name: str) -> GridColumn:
    """Returns a user's own text."""
    return column(head, name, shortened, "text")


def cell(head: str, name: str) -> GridColumn:
    """Returns a cell of a cut, where having no value is a cell too."""
    return column(head, name, cell_name, "text", null=NO_VALUE)


def of_all(head: str, name: str) -> GridColumn:
    """Returns a user's own text, where null stands for all of them."""
    return column(head, name, shortened, "text", null="all")


def word(head: str, name: str) -> GridColumn:
    """Returns one of Ambang's own words."""
    return column(head, name, lambda value: value.replace("_", " "), "word")


def whole(head: str, name: str) -> GridColumn:
    return column(head, name, "{:,.0f}".format)


def percent(head: str, name: str) -> GridColumn:
    return column(head, name, share)


def decimal(head: str, name: str, spec: str = "+.2f") -> GridColumn:
    return column(head, name, lambda value: figure(value, spec))


def day(head: str, name: str, spec: str = "%Y-%m-%d") -> GridColumn:
    return column(head, name, lambda value: f"{value:{spec}}", "date")


def flags(head: str, words: Mapping[str, str]) -> GridColumn:
    """Returns the words of those flags that are set."""
    return GridColumn(
        head, lambda row: ", ".join(words[n] for n in words if getattr(row, n)), "word"
    )


def between(head: str, low: str, high: str, words: Callable[[float], str]) -> GridColumn:
    return GridColumn(head, lambda row: interval_text(getattr(row, low), getattr(row, high), words))


def shortened(value: str) -> str:
    return clipped(value, _LONGEST_TEXT)


def cell_name(value: str | None) -> str:
    return NO_VALUE if pd.isna(value) else shortened(str(value))


def _minus(number: str) -> str:
    return number.replace("-", "−")


def interval_text(low: float, high: float, words: Callable[[float], str]) -> str:
    return f"{_minus(words(low))} to {_minus(words(high))}" if low < high else MISSING


HORIZON = word("Horizon", "horizon")


def grid(
    table: Named,
    frame: pd.DataFrame,
    columns: Sequence[GridColumn],
    most: int = MOST_ROWS,
    *,
    cards: bool = False,
) -> Grid:
    """Returns the first rows of `frame`, which comes from `table`."""
    rows = [[shown.cell(row) for shown in columns] for row in frame.head(most).itertuples()]
    note = ""
    if len(frame) > most:
        note = (
            f"These are {most:,} of {len(frame):,} rows. "
            f"`ambang query` has them all, in the table {table.name}."
        )
    heads, styles = [shown.head for shown in columns], [shown.style for shown in columns]
    return Grid(heads, styles, rows, note, cards, len(frame) - len(rows))


def without_empty_columns(shown: Grid) -> Grid:
    """Returns the grid, less any column in which every cell is missing."""
    is_kept = [any(cell != MISSING for cell in cells) for cells in zip(*shown.rows, strict=True)]
    return with_columns(shown, is_kept)


def with_columns(shown: Grid, is_kept: Sequence[bool]) -> Grid:
    heads, styles = list(compress(shown.heads, is_kept)), list(compress(shown.styles, is_kept))
    rows = [list(compress(row, is_kept)) for row in shown.rows]
    return replace(shown, heads=heads, styles=styles, rows=rows)


def folded(
    title: str,
    table: Named,
    frame: pd.DataFrame,
    columns: Sequence[GridColumn],
    about: str = "",
    if_empty: str = "",
    most: int = MOST_ROWS,
) -> list[Fold | Text]:
    """Returns a folded grid. With no rows, it is only the reason for that."""
    if frame.empty:
        return [Text(if_empty)] if if_empty else []
    shown = without_empty_columns(grid(table, frame, columns, most))
    return [Fold(title, [Text(about), shown] if about else [shown])]
