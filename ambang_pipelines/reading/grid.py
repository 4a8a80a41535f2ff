"""From a grid of cells, as a CSV file, a workbook or a web page holds one, to its table."""

from collections.abc import Mapping, Sequence

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.reading.ambiguity import ambiguity
from ambang_pipelines.reading.header import Row, find_header, has_values, is_comment, is_value
from ambang_pipelines.reading.metatrader import is_report, report_sheet
from ambang_pipelines.reading.notes import notes_among
from ambang_pipelines.reading.sheet import Fault, Sheet, check_shape, text_array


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
    notes = sorted(numbers[n] for n in notes_among(list(below.values())))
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
    reports = [each for each, rows in grids.items() if is_report(rows)]
    tables = reports or [each for each, rows in grids.items() if _has_table(rows)] or list(grids)
    if not wanted and len(tables) > 1:
        problem = f"{name} has several sheets with a table: {', '.join(tables)}."
        raise ambiguity(problem, "Say which one to read", {"sheet": tables[0]}, None)
    return wanted or next(iter(tables), None)


def _has_table(rows: Sequence[Row]) -> bool:
    n_records = sum(any(map(is_value, row)) and sum(map(bool, row)) > 1 for row in rows)
    return n_records > (max(map(len, rows), default=0) < 3)
