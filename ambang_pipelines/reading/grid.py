"""From a grid of cells, as a CSV file, a workbook or a web page holds one, to its table.

Its units, its totals and what is written below it are notes. A record with a bad or a blank time is
still a record, and is rejected with its reason. So a row is a note only if it has no time, and also
looks like nothing else.
"""

import re
from collections.abc import Mapping, Sequence

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.reading.ambiguity import ambiguity
from ambang_pipelines.reading.broker_reports import is_report, report_sheet
from ambang_pipelines.reading.dates import opens_like_a_date
from ambang_pipelines.reading.header import (
    SAMPLE_ROWS,
    Row,
    find_header,
    has_values,
    is_comment,
    is_date,
    is_units,
    is_value,
)
from ambang_pipelines.reading.sheet import Fault, Sheet, check_shape, text_array

_COUNTED_TIME = re.compile(r"1\d{9,18}(\.\d+)?|(19|20)\d{6}")
_TOTAL = re.compile(
    r"(?i)(\w+ )?((sub-?)?totals?|totale|totaal|summe|gesamt|jumlah|合计|合計)\b.{0,30}"
    r"|(sum|average|avg|mean|count):?"
)


def grid_sheet(
    name: str, rows: list[Row], lines: list[int], faults: list[Fault], decimal: str | None
) -> Sheet:
    """Returns the table in a grid. Comments, notes and a repeated header are no rows."""
    if is_report(rows):
        return report_sheet(name, rows, lines)
    layout = find_header(rows)
    check_shape(name, len(rows), layout.width)
    repeats = [list(row) for row in layout.header]
    openers = {row[0] for row in repeats}
    below: dict[int, Row] = {}
    for row, line in zip(rows[layout.start :], lines[layout.start :], strict=True):
        opener = row[0].lstrip("\ufeff").strip()
        if opener in openers and [opener, *(cell.strip() for cell in row[1:])] in repeats:
            continue
        if opener[:1] != "#" or not is_comment(row) or has_values(row, layout.valued):
            below[line] = row
    numbers = list(below)
    notes = sorted(numbers[n] for n in _notes_among(list(below.values())))
    for line in notes:
        del below[line]

    top, width = lines[layout.start - 1] if layout.header else 0, layout.width
    faults = [fault for fault in faults if fault[0] > top]
    for line, row in [(line, row) for line, row in below.items() if len(row) != width]:
        below[line] = [*row, *[""] * width][:width]
        if any(cell.strip() for cell in row[width:]):
            reason = f"has {len(row)} cells where the table has {width} columns"
            faults.append((line, ", ".join(row), reason))
            del below[line]
    cells = zip(*below.values(), strict=True) if below else [()] * width
    columns = layout.named(map(text_array, cells))
    return Sheet(
        name, columns, list(below), decimal, layout.header, faults=sorted(faults), notes=notes
    )


def choose_grid(name: str, grids: Mapping[str, Sequence[Row]], wanted: str | None) -> str | None:
    """Returns the name of the one that is `wanted`, or of the only one with a table.

    `grids` has the first rows of each. A sheet of notes has no table.
    """
    if wanted and wanted not in grids:
        raise InputError(f'{name} has no sheet "{wanted}" with rows.', suggest(wanted, grids))
    reports = [title for title, rows in grids.items() if is_report(rows)]
    tables = reports or [title for title, rows in grids.items() if _has_table(rows)] or list(grids)
    if not wanted and len(tables) > 1:
        problem = f"{name} has several sheets with a table: {', '.join(tables)}."
        raise ambiguity(problem, "Say which one to read", {"sheet": tables[0]}, None)
    return wanted or next(iter(tables), None)


def _has_table(rows: Sequence[Row]) -> bool:
    n_records = sum(any(map(is_value, row)) and sum(map(bool, row)) > 1 for row in rows)
    return n_records > (max(map(len, rows), default=0) < 3)


def time_column(rows: Sequence[Row]) -> int | None:
    """Returns the position of the first time in the first rows, or None if they have no time."""
    times = (at for row in rows[:10] for at, cell in enumerate(row) if _is_time(cell))
    return next(times, None)


def _notes_among(rows: Sequence[Row]) -> set[int]:
    """Returns the positions of the notes among the rows below a header."""
    at = time_column(rows)
    if at is None:
        return set()

    def is_dated(row: Row) -> bool:
        return at < len(row) and _is_time(row[at])

    last = next(n for n in reversed(range(len(rows))) if is_dated(rows[n]))
    records = [row for row in rows[max(0, last - SAMPLE_ROWS) : last + 1] if is_dated(row)]
    words = {word for row in records for word in _words(row)}
    usual = min(len(_filled(row)) for row in records)
    undated = (n for n, row in enumerate(rows) if at >= len(row) or not row[at][:1].isdigit())
    notes = {n for n in undated if _is_total(rows[n], at, usual)}
    if is_units(rows[0]):
        notes.add(0)
    below = (n for n in range(last + 1, len(rows)) if words.isdisjoint(_words(rows[n])))
    return notes | {n for n in below if _is_footer(rows[n], usual)}


def _is_time(cell: str) -> bool:
    cell = cell.strip()
    return (is_date(cell) and opens_like_a_date(cell)) or bool(_COUNTED_TIME.fullmatch(cell))


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _words(row: Row) -> set[tuple[int, str]]:
    """Returns the cells that are text, such as a ticker or a side, each with its position."""
    cells = enumerate(map(str.strip, row))
    return {(at, cell) for at, cell in cells if cell and not is_value(cell)}


def _is_total(row: Row, at: int, usual: int) -> bool:
    """Returns whether the row is a total, and not a call on the ticker SUM that lacks its time."""
    cells = _filled(row)
    lacks_only_time = at < len(row) and not row[at].strip() and len(cells) >= usual - 1
    if lacks_only_time and len(_words(row)) > 1:
        return False
    return any(map(_TOTAL.fullmatch, cells[:2])) and not any(map(_is_time, cells))


def _is_footer(row: Row, usual: int) -> bool:
    """Returns whether the row is a sentence, a label with a value, or a few bare sums."""
    cells = _filled(row)
    if not cells or 2 * len(cells) < usual:
        return not cells or len(cells) == 1 or not _is_time(cells[0])
    if not re.search(r"[^\W\d_]", cells[0]) or _is_time(cells[0]):
        return False
    n_words = len(cells[0].split())
    is_label = n_words > 1 or cells[0].endswith(":")
    is_sentence = n_words > 3 and not any(map(is_value, cells))
    return len(cells) == 1 or (len(cells) == 2 and is_label) or is_sentence
