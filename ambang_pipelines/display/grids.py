"""Tables as they are shown: which columns, in what words, and how many rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import pandas as pd

from ambang_pipelines.display.blocks import Fold, Grid, Text
from ambang_pipelines.display.charts import Tag
from ambang_pipelines.wording import clipped, share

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
    cell: Callable[[Any], str | Tag]
    style: str = "number"


def column(head: str, name: str, words: Callable[[Any], str], style: str = "number") -> GridColumn:
    """Returns one column of the table. A missing value shows as missing."""
    return GridColumn(
        head, lambda row: MISSING if pd.isna(value := getattr(row, name)) else words(value), style
    )


def text(head: str, name: str) -> GridColumn:
    """Returns a user's own text."""
    return column(head, name, shortened, "text")


def cell(head: str, name: str) -> GridColumn:
    """Returns a cell of a cut, where having no value is a cell too."""
    return GridColumn(head, lambda row: cell_name(getattr(row, name)), "text")


def of_all(head: str, name: str) -> GridColumn:
    """Returns a user's own text, where null stands for all of them."""
    return GridColumn(
        head,
        lambda row: "all" if pd.isna(value := getattr(row, name)) else shortened(value),
        "text",
    )


def word(head: str, name: str) -> GridColumn:
    """Returns one of Ambang's own words."""
    return column(head, name, lambda value: value.replace("_", " "), "word")


def whole(head: str, name: str) -> GridColumn:
    return column(head, name, "{:,}".format)


def percent(head: str, name: str) -> GridColumn:
    return column(head, name, share)


def decimal(head: str, name: str, spec: str = "+.2f") -> GridColumn:
    return column(head, name, lambda value: _minus(f"{value:{spec}}"))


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
    rows = [[each.cell(row) for each in columns] for row in frame.head(most).itertuples()]
    note = ""
    if len(frame) > most:
        note = (
            f"These are {most:,} of {len(frame):,} rows. "
            f"`ambang query` has them all, in the table {table.name}."
        )
    heads, styles = [each.head for each in columns], [each.style for each in columns]
    return Grid(heads, styles, rows, note, cards, len(frame) - len(rows))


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
    return [Fold(title, [*([Text(about)] if about else []), grid(table, frame, columns, most)])]
