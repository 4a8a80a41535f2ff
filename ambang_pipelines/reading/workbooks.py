"""Spreadsheets: which sheet holds the table, and its cells as text."""

import io
import re
import zipfile
from datetime import date, datetime, time
from itertools import zip_longest
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from ambang_pipelines.reading.archives import refusing_damage
from ambang_pipelines.reading.grid import choose_grid, grid_sheet
from ambang_pipelines.reading.header import Row, is_comment
from ambang_pipelines.reading.sheet import Sheet, as_text, check_shape
from ambang_pipelines.reading.unpack import Content, check_size

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')


def read_workbook(content: Content, wanted: str | None, *, comments: bool = False) -> Sheet:
    with refusing_damage(content.name, CalamineError):
        _check_extent(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content.data))
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
        filled = {name: _first_rows(sheet) for name, sheet in sheets.items() if sheet.height}
        chosen = choose_grid(content.name, filled, wanted)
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
    """Refuses a sheet whose full rectangle, which one stray cell can stretch, is too large."""
    if not content.data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content.data)) as archive:
        check_size(content.name, sum(part.file_size for part in archive.infolist()))
        for part in archive.namelist():
            is_sheet = part.startswith("xl/worksheets/")
            cells = _FILLED_CELL.findall(archive.read(part)) if is_sheet else []
            if cells:
                last = max({letters for letters, _ in cells}, key=lambda name: (len(name), name))
                width = sum((letter - 64) * 26**n for n, letter in enumerate(reversed(last)))
                check_shape(content.name, max(int(row) for _, row in cells), width)


def _first_rows(sheet: CalamineSheet) -> list[Row]:
    return [[as_text(value) or "" for value in row] for row in sheet.to_python(nrows=50)]


def _workbook_text(column: tuple[Any, ...]) -> list[str]:
    """Returns the cells as text. Among times, a bare date is its midnight."""
    if any(isinstance(value, datetime) for value in column):
        column = tuple(datetime.combine(v, time()) if type(v) is date else v for v in column)
    return [(as_text(value) or "").strip() for value in column]
