"""Rows of text in aligned columns, for a terminal or a message."""

from collections.abc import Collection, Iterable, Sequence
from itertools import starmap

from rich.cells import cell_len

from ambang_pipelines.display.blocks import Grid
from ambang_pipelines.wording import printable


def text_table(
    rows: Iterable[Sequence[str]],
    header: Sequence[str] = (),
    *,
    right: Collection[int] = (),
    ruled: bool = False,
) -> str:
    """Returns cells of one line each, never cut short. `right` holds column positions."""
    lines = [header, *rows] if header else list(rows)
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    if ruled and header:
        lines.insert(1, ["-" * width for width in widths])

    def padded(position: int, cell: str) -> str:
        room = " " * (widths[position] - cell_len(cell))
        return room + cell if position in right else cell + room

    return "\n".join("  ".join(starmap(padded, enumerate(line))).rstrip() for line in lines)


def grid_lines(grid: Grid) -> list[str]:
    """Returns a table of the report, for the terminal."""
    rows = [[printable(c if isinstance(c, str) else c.text) for c in row] for row in grid.rows]
    right = [place for place, style in enumerate(grid.styles) if style == "number"]
    return text_table(rows, grid.heads, right=right).splitlines() if rows else []
