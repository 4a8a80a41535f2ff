"""Spreadsheets: which sheet holds the table, and its cells as text."""

import io
import re
import zipfile
from datetime import date, datetime, time
from itertools import zip_longest
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.reading.ambiguity import ambiguity
from ambang_pipelines.reading.archives import refusing_damage
from ambang_pipelines.reading.header import Row, grid_sheet, is_comment, is_value
from ambang_pipelines.reading.sheet import Sheet, as_text, check_shape
from ambang_pipelines.reading.unpack import Content, check_size

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')


def read_workbook(content: Content, wanted: str | None, *, comments: bool = False) -> Sheet:
    with refusing_damage(content.name, CalamineError):
        _check_extent(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content.data))
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
        filled = {name: sheet for name, sheet in sheets.items() if sheet.height}
        chosen = _choose_sheet(content.name, filled, wanted)
        values = sheets[chosen].to_python(skip_empty_area=False) if chosen else []
    columns = [_workbook_text(column) for column in zip_longest(*values)]
    numbered = [
        (line, row)
        for line, row in enumerate(zip(*columns, strict=True), start=1)
        if any(row) and not (comments and is_comment(row))
    ]
    rows: list[Row] = [row for _, row in numbered]
    return grid_sheet(content.name, rows, [line for line, _ in numbered], [], ".")


def _check_extent(content: Content) -> None:
    """A sheet is loaded as a full rectangle, which one stray cell can make too large for memory."""
    if not content.data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content.data)) as archive:
        check_size(content.name, sum(part.file_size for part in archive.infolist()))
        for part in archive.namelist():
            if cells := part.startswith("xl/worksheets/") and _FILLED_CELL.findall(
                archive.read(part)
            ):
                last = max({letters for letters, _ in cells}, key=lambda each: (len(each), each))
                width = sum((letter - 64) * 26**n for n, letter in enumerate(reversed(last)))
                check_shape(content.name, max(int(row) for _, row in cells), width)


def _choose_sheet(name: str, filled: dict[str, Any], wanted: str | None) -> str | None:
    """The one that is asked for, or the only one with a table. A sheet of notes has none."""
    if wanted and wanted not in filled:
        raise InputError(f'{name} has no sheet "{wanted}" with rows.', suggest(wanted, filled))
    tables = [each for each, sheet in filled.items() if _has_table(sheet)] or list(filled)
    if not wanted and len(tables) > 1:
        problem = f"{name} has several sheets with a table: {', '.join(tables)}."
        raise ambiguity(problem, "Say which one to read", {"sheet": tables[0]}, None)
    return wanted or next(iter(tables), None)


def _has_table(sheet: Any) -> bool:
    rows = [[as_text(value) or "" for value in row] for row in sheet.to_python(nrows=50)]
    return sum(any(map(is_value, row)) and sum(map(bool, row)) > 1 for row in rows) > (
        sheet.width < 3
    )


def _workbook_text(column: tuple[Any, ...]) -> list[str]:
    """A workbook stores midnight as a bare date. Among times, it is a time."""
    if any(isinstance(value, datetime) for value in column):
        column = tuple(datetime.combine(v, time()) if type(v) is date else v for v in column)
    return [(as_text(value) or "").strip() for value in column]
