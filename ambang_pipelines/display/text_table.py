"""Rows of text in aligned columns, for a terminal or a message."""

import sys
from collections.abc import Collection, Iterable, Sequence

from rich.console import Console, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from ambang_pipelines.display.blocks import Grid
from ambang_pipelines.wording import printable


def text_table(
    rows: Iterable[Sequence[str]],
    header: Sequence[str] = (),
    *,
    right: Collection[int] = (),
    ruled: bool = False,
) -> str:
    """Cells of one line each, never cut short or read as markup. `right` holds column positions."""
    table = Table.grid(padding=(0, 2))
    # One tall cell for each column: rich takes far longer over as many short ones.
    columns = [Text("\n".join(cells)) for cells in zip(*rows, strict=True)]
    for position in range(len(header or columns)):
        table.add_column(justify="right" if position in right else "left", no_wrap=True)
    rule: Sequence[RenderableType] = [Rule(characters="-") for _ in header if ruled]
    for row in ([Text(name) for name in header], rule, columns):
        if row:
            table.add_row(*row)
    lines = Console(width=sys.maxsize).render_lines(table, pad=False)
    return "\n".join("".join(part.text for part in line).rstrip() for line in lines)


def grid_lines(grid: Grid) -> list[str]:
    """A table of the report, for the terminal."""
    rows = [[printable(c if isinstance(c, str) else c.text) for c in row] for row in grid.rows]
    right = [place for place, style in enumerate(grid.styles) if style == "number"]
    return text_table(rows, grid.heads, right=right).splitlines() if rows else []
