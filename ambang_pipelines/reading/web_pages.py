"""The tables of a web page, which is also what many brokers' .xls files are."""

import io
import re
from collections import defaultdict

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading.archives import refusing_damage
from ambang_pipelines.reading.grid import choose_grid, grid_sheet
from ambang_pipelines.reading.header import SAMPLE_ROWS, Row
from ambang_pipelines.reading.numbers import decimal_shown
from ambang_pipelines.reading.sheet import Sheet

_PAGE = re.compile(r"(?i)\s*(<[?!][^>]*>\s*)*<(html|head|meta|body|table|div|style)\b")
_HUGE_SPAN = re.compile(r"(?i)(col|row)span\W{1,9}\d{4}")
# MetaTrader hides a cell in each row of positions, by a class that only its style sheet explains.
_HIDDEN = re.compile(r"""(?i)\bclass=["']?hidden\b["']?""")


def is_page(text: str) -> bool:
    return _PAGE.match(text) is not None


def read_page(name: str, text: str, wanted: str | None) -> Sheet:
    """Returns the page's table. Tables are named 1, 2 and so on, and a line is a row's number."""
    if _HUGE_SPAN.search(text):
        raise InputError(f"{name} has a cell that spans 1,000 others.", "Save the table as CSV.")
    with refusing_damage(name, SyntaxError):
        tables = pd.read_html(
            io.StringIO(_HIDDEN.sub('style="display:none"', text[text.lower().find("<table") :])),
            flavor="lxml",
            thousands=None,
            keep_default_na=False,
            converters=defaultdict(lambda: str),
        )
    grids = {str(number): _grid(table) for number, table in enumerate(tables, start=1)}
    rows = grids[str(choose_grid(name, grids, wanted))]
    lines = [line for line, row in enumerate(rows, start=1) if any(row)]
    decimal = decimal_shown(cell for row in rows[:SAMPLE_ROWS] for cell in row) or ""
    return grid_sheet(name, [rows[line - 1] for line in lines], lines, [], decimal)


def _grid(table: pd.DataFrame) -> list[Row]:
    """Returns the table's rows, its header among them. A title across a row is one cell."""
    rows = table.fillna("").to_numpy().tolist()
    if not pd.api.types.is_integer_dtype(table.columns):
        levels = table.columns.to_frame().T.replace(r"^Unnamed: .*", "", regex=True)
        rows = levels.astype(str).to_numpy().tolist() + rows
    return [row[:1] if len(set(row)) == 1 else row for row in rows]
