"""Where the table starts in a grid of cells: title rows, the header's rows, then data.

1. A column holds values if most of its cells are numbers or dates.
2. The data starts at the first well-filled row with values in those columns.
3. The header is the fullest row above it with words in those columns, if there is one.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import median

import pyarrow as pa

from ambang_pipelines.names import distinct
from ambang_pipelines.reading.numbers import BLANKS
from ambang_pipelines.reading.sheet import text_column

Row = Sequence[str]
SAMPLE_ROWS = 200

_NUMBER = re.compile(r"[-+−(]?[$€£¥]?\s?[-−]?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?\s?[%$€£)]?")
_CODE = re.compile(r"\d{1,6}")
_DATE = re.compile(
    r"(\w{3,9},? )?(\d{1,4}[-/. ](\d{1,2}|[A-Za-z]{3,9})[-/. ,]+\d{1,4}|[A-Za-z]{3,9}\.? \d{1,2}\b"
    r"|\d{8}[T ]|\d{1,2}:\d\d).{0,40}"
)
_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|(in )?([-–—%$€£¥]+|usd[tc]?|eur|gbp|jpy|chf|cad|aud|inr|idr|pct|percent|bps"
    r"|shares|units?|lots|contracts|days|utc|gmt|e[sd]?t|iso[ -]?8601|[01] ?(-|–|to|\.\.) ?10{0,2}"
    r"|(yy|mm|dd)[ymdhstz:/. -]{4,})"
)


def is_value(cell: str) -> bool:
    return len(cell) < 80 and bool(_NUMBER.fullmatch(cell) or _DATE.fullmatch(cell))


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def is_units(row: Row) -> bool:
    """Returns whether the row gives the columns' units or formats, such as `UTC,,USD,%`."""
    cells = [cell.strip() for cell in row]
    filled = [cell for cell in cells if cell]
    if any(map(is_value, filled)) or (cells[0] and not _UNIT.fullmatch(cells[0])):
        return False
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in filled) >= len(filled)


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith("#") and not row[0].startswith("#N/A")


@dataclass(frozen=True)
class HeaderPosition:
    """`start` is the position of the first row of data; `valued` those of the columns of values."""

    header: tuple[tuple[str, ...], ...]
    start: int
    width: int
    valued: tuple[int, ...]

    @property
    def names(self) -> list[str]:
        """The levels of a header are joined by dots, as in `Close.SPY`."""
        levels = list(zip_longest(*self.header, fillvalue="")) or [()] * self.width
        names = [".".join(filter(None, cells)) for cells in levels]
        if len(self.header) > 1 and _filled(self.header[-1]) == 1:
            names[0] = self.header[-1][0]
        return distinct(names)

    def named(self, columns: Iterable[pa.Array]) -> dict[str, pa.Array]:
        """Returns the columns by name, less those that have no name and no value."""
        return {
            name: text
            for position, (name, text) in enumerate(zip(self.names, columns, strict=True), start=1)
            if name != f"column{position}" or not self.header or text_column(text).notna().any()
        }


def find_header(rows: Sequence[Row]) -> HeaderPosition:
    """Returns the header of a grid with no empty rows."""
    head = _first_rows(rows)
    sample = {n: row for n, row in head.items() if not is_comment(row)} or head
    if not sample:
        return HeaderPosition((), 0, 0, ())
    usual = median(_filled(row) for row in list(sample.values())[len(sample) // 2 :])
    body = [row for row in sample.values() if _filled(row) > usual / 2 and any(map(is_value, row))]
    valued = tuple(n for n, cells in enumerate(zip_longest(*body, fillvalue="")) if _valued(cells))

    data = (n for n, row in sample.items() if _filled(row) > usual / 2 and _is_data(row, valued))
    first = next(data, len(rows))
    above = {n: row for n, row in head.items() if n < first and _is_header(row, valued)}
    plain = {n: row for n, row in above.items() if n in sample and _filled(row) > usual / 2}
    plain = {n: row for n, row in plain.items() if not (n - 1 in plain and is_units(row))}
    if not plain and first - 1 in above and len(head[first - 1]) == len(head.get(first, ())):
        # numpy writes its header as a comment, and pandas that of a Series as ",0".
        name, *others = head[first - 1]
        if any(others):
            return HeaderPosition(((name.lstrip("# "), *others),), first, 1 + len(others), valued)
    if not plain:
        start = next((n for n, row in sample.items() if has_values(row, valued)), 0)
        return HeaderPosition((), start, max(map(len, body or sample.values())), valued)

    fullest = max(map(_filled, plain.values()))
    full = [n for n, row in plain.items() if _filled(row) == fullest]
    levels = _levels(full, head, first) if valued and first < len(rows) else full[:1]
    header = tuple(tuple(head[n]) for n in levels)
    return HeaderPosition(header, levels[-1] + 1, max(map(len, header)), valued)


def _first_rows(rows: Sequence[Row]) -> dict[int, Row]:
    """Returns the first rows, by position. Comments don't use up the sample."""
    head: dict[int, Row] = {}
    counted = 0
    for n, row in enumerate(rows):
        head[n] = [cell.strip() for cell in row]
        counted += not is_comment(head[n])
        if counted == SAMPLE_ROWS or n > 50 * SAMPLE_ROWS:
            break
    return head


def _levels(full: list[int], head: dict[int, Row], first: int) -> list[int]:
    """Which of the fullest rows is the header: a later one is a bad row of data.

    pandas writes two levels on two rows, and then the index's name on a third.
    """
    top = full[0]
    if top + 1 in full and head[top] != head[top + 1]:
        named = head.get(top + 2, [""])
        if top + 2 < first and _filled(named) == 1 and named[0]:
            return [top, top + 1, top + 2]
        if any(len(set(head[n])) < len(head[n]) for n in (top, top + 1)):
            return [top, top + 1]
    # Above a table of two columns, a note such as "Account, Main" is as full as the header.
    return [full[-1] if _filled(head[top]) < 3 else top]


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _valued(cells: Row) -> bool:
    present = [cell for cell in cells if cell and cell.lower() not in BLANKS]
    return 2 * sum(map(is_value, present)) > len(present)


def _at(row: Row, valued: Sequence[int]) -> list[str]:
    return [row[n] for n in valued if n < len(row) and row[n] and row[n].lower() not in BLANKS]


def has_values(row: Row, valued: Sequence[int]) -> bool:
    return _filled(row) > 1 and any(map(is_value, _at(row, valued)))


def _is_data(row: Row, valued: Sequence[int]) -> bool:
    cells = _at(row, valued)
    return bool(cells) and all(map(is_value, cells)) and list(row) != ["", "0"]


def _is_header(row: Row, valued: Sequence[int]) -> bool:
    """Returns whether the row can be names: whole numbers can, but no time or fraction."""
    return not any(is_value(cell) and not _CODE.fullmatch(cell) for cell in _at(row, valued))
