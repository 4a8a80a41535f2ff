"""CSV and its kin: the separator is found, and a broken line costs only itself."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading.broker_reports import is_statement, statement_sheet
from ambang_pipelines.reading.grid import grid_sheet, time_column
from ambang_pipelines.reading.header import SAMPLE_ROWS, Row, find_header, is_date, is_value
from ambang_pipelines.reading.numbers import decimal_shown
from ambang_pipelines.reading.open_lines import UNCLOSED_QUOTE, SplitLines, open_row
from ambang_pipelines.reading.sheet import Sheet, check_shape, text_column
from ambang_pipelines.reading.unpack import MAX_CELLS, MAX_LINE, MAX_LINES, long_line

# On a tie the earlier wins: a comma is the likeliest to be part of a cell.
_SEPARATORS = "\t;|,"
_LONG_FROM = 10 * SAMPLE_ROWS
_SAMPLE_CELLS = 100 * SAMPLE_ROWS
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def read_delimited(
    name: str,
    text: str,
    section: str | None = None,
    *,
    comments: bool = False,
    growing: bool = False,
) -> Sheet:
    """Returns the table in `text`. If the file is `growing`, a torn last line is left out."""
    lines = split_lines(name, text)
    if comments:
        lines = ["\n" if line.lstrip(' "').startswith("#") else line for line in lines]
    separator = find_separator(lines)
    # Known before a cell is made, which is what takes the time and the memory.
    if lines and text.count(separator) > MAX_CELLS:
        check_shape(name, len(lines), text.count(separator) // len(lines) + 1)
    even = _even_sheet(name, lines, separator, growing=growing)
    if even:
        return even
    split = split_cells(lines, separator)
    decimal = find_decimal(split, separator)
    if is_statement(split.rows):
        return statement_sheet(name, split.rows, split.lines, split.faults, decimal, section)
    last = open_row(name, lines, split) if growing else None
    if last and last.is_torn:
        split = split_cells(lines[: last.line - 1], separator)
    return replace(grid_sheet(name, split.rows, split.lines, split.faults, decimal), open_line=last)


def _even_sheet(name: str, lines: list[str], separator: str, *, growing: bool) -> Sheet | None:
    """Returns a long table as Arrow splits it, which is ten times as fast and gives the same cells.

    It is None unless each line below the header is one whole row, with sound quotes.
    """
    if len(lines) < _LONG_FROM or separator not in _SEPARATORS:
        return None
    top = split_cells(lines[: 2 * SAMPLE_ROWS], separator)
    layout = find_header(top.rows)
    if top.faults or is_statement(top.rows) or len(top.rows) < layout.start + SAMPLE_ROWS:
        return None
    first = top.lines[layout.start]
    body = "".join(islice(lines, first - 1, None)).encode()
    cell = rf'(?:"(?:[^"\n]|"")*"|[^"\n{separator}]*)'
    sound = rf"\A{cell}(?:[\n{separator}]{cell})*\z"
    if b'"' in body and not pc.match_substring_regex(pa.scalar(body), sound).as_py():
        return None
    try:
        columns = arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(column_names=layout.names, use_threads=False),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(layout.names, pa.large_string())),
        ).columns
    except pa.ArrowInvalid:
        return None
    # An empty row, a comment or a repeated header shows in its first cell.
    openers = text_column(columns[0])
    if (openers.isna() | openers.str.startswith("#")).any():
        return None
    if openers.isin([row[0] for row in layout.header]).any():
        return None
    at = time_column(top.rows[layout.start :])
    if at is not None and not pc.all(pc.match_substring_regex(columns[at], r"^ *\d")).as_py():
        # A row with no time may be a note.
        return None
    numbers = range(first, len(lines) + 1)
    end = SplitLines(
        split_cells(lines[-SAMPLE_ROWS:], separator).rows, [*numbers[-SAMPLE_ROWS:]], []
    )
    last = open_row(name, lines, end) if growing else None
    if last and last.is_torn:
        return None
    check_shape(name, len(numbers), layout.width)
    named = layout.named(column.combine_chunks() for column in columns)
    return Sheet(name, named, numbers, find_decimal(top, separator), layout.header, open_line=last)


def split_lines(name: str, text: str) -> list[str]:
    """Returns the lines, each ending in LF, whether it ended in LF, CRLF or CR alone."""
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise InputError(
            f"{name} has more than {MAX_LINES:,} lines.", "Split it into several files in a folder."
        )
    lines = io.StringIO(text.rstrip("\x1a\0"), newline=None).readlines()
    if lines and max(map(len, lines)) > MAX_LINE:
        number = next(n for n, line in enumerate(lines, start=1) if len(line) > MAX_LINE)
        raise long_line(name, number, MAX_LINE)
    return lines


def find_separator(lines: list[str]) -> str:
    """Returns the one that gives a header, then the most values, then the most even rows."""
    declared = _DECLARED.fullmatch(lines[0]) if lines else None
    if declared:
        return declared[1]
    content = (line for line in lines if line.strip() and not line.startswith("#"))
    sample = [line[:20_000] for line in islice(content, SAMPLE_ROWS // 2)]
    present = [separator for separator in _SEPARATORS if any(separator in line for line in sample)]
    if len(present) == 1:
        return present[0]
    if not present:
        spaced = {len(line.split()) for line in sample}
        return " " if len(spaced) == 1 and spaced != {1} and len(sample) > 1 else ","
    return max(present, key=lambda separator: _merit(split_cells(sample, separator).rows))


def _merit(rows: list[Row]) -> tuple[bool, bool, int, int]:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return False, False, 0, 0
    width, even = widths.most_common(1)[0]
    layout = find_header(rows)
    values = sum(is_value(cell.strip()) for row in rows if len(row) > 1 for cell in row)
    common = 2 * widths.total() >= len(rows)
    return common and values > 0, bool(layout.header) and layout.width >= width, values, even


def find_decimal(split: SplitLines, separator: str) -> str | None:
    """Returns the mark that the first rows show. Semicolons are a sign that it may be a comma."""
    cells = (cell.strip() for row in split.rows[:SAMPLE_ROWS] for cell in row)
    shown = decimal_shown(islice(cells, _SAMPLE_CELLS))
    return shown or (None if separator == ";" else "")


def split_cells(lines: list[str], separator: str) -> SplitLines:
    """Returns the rows. Quotes are read strictly, so a stray one can't swallow later lines."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    split = SplitLines([], [], [])
    done = 1 if lines and _DECLARED.fullmatch(lines[0]) else 0
    while done < len(lines):
        start = done
        rest = (lines[n] for n in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                if start + reader.line_num > done + 1 and _both_rows(lines, done, separator):
                    raise csv.Error
                if row and (row[0].strip() or "".join(row).strip()):
                    split.rows.append(row)
                    split.lines.append(done + 1)
                done = start + reader.line_num
        except csv.Error:
            _add_loosely(split, lines[done], done + 1, separator)
            done += 1
    return split


def _both_rows(lines: list[str], at: int, separator: str) -> bool:
    """Returns whether a line that a quote joins to the next is a whole, dated row as well."""
    one, other = (line.strip().split(separator) for line in lines[at : at + 2])
    pairs = zip(one, other, strict=False)
    return len(one) == len(other) and any(is_date(a) and is_date(b) for a, b in pairs)


def _add_loosely(split: SplitLines, line: str, number: int, separator: str) -> None:
    """Adds a line whose quotes are escaped by backslashes, or followed by more text."""
    escape = "\\" if '\\"' in line else None
    if line.replace('\\"', "").count('"') % 2 == 0:
        reader = csv.reader([line], delimiter=separator, skipinitialspace=True, escapechar=escape)
        split.rows.append(next(reader))
        split.lines.append(number)
    elif separator == "\t":
        # Most programs write tabs with no quoting at all.
        split.rows.append(line.rstrip("\n").split(separator))
        split.lines.append(number)
    elif not line.startswith("#"):
        split.faults.append((number, line.strip(), UNCLOSED_QUOTE))
