"""Reading a log or a curve that may end in a half-written line."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading.cells import Cells
from ambang_pipelines.reading.open_lines import NOT_READ_YET
from ambang_pipelines.reading.sheet import OpenLine

T = TypeVar("T")


def read_finished(
    cells: Cells, read: Callable[[Cells], T], is_senseless: Callable[[OpenLine, T], bool]
) -> T:
    """Returns `read(cells)`, less each open line that stops it or that makes no sense in it.

    An error that the other rows cause is raised as it would be with no open line.
    """
    # `where` may have left an open line out, and then it is counted there.
    whole = [line for line in cells.open_lines if cells.on_lines([line]).any()]
    try:
        found = read(cells)
    except InputError:
        if not whole or len(cells) <= len(whole):
            raise
        # A file that is still being written sorts last, as a rule. Earlier ones keep their rows.
        try:
            return read(_set_aside(cells, whole[-1:]))
        except InputError:
            return read(_set_aside(cells, whole))
    senseless = [line for line in whole if is_senseless(line, found)]
    return read(_set_aside(cells, senseless)) if senseless else found


def torn_warnings(cells: Cells) -> list[str]:
    """Returns a warning for each line that is not read yet."""
    return [
        f"{line.file}, line {line.line}: the row ({line.text[:60]}) {NOT_READ_YET}. "
        "If it is finished, end it with a line break."
        for line in cells.open_lines
        if line.is_torn
    ]


def _set_aside(cells: Cells, lines: list[OpenLine]) -> Cells:
    marked = [replace(line, is_torn=True) if line in lines else line for line in cells.open_lines]
    return replace(cells.only(~cells.on_lines(lines)), open_lines=tuple(marked))
