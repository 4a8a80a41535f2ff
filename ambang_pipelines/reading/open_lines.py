"""The last line of a file that another program may still be writing.

A last line with no line end is *open*. Many editors save a file so, and then the line is whole. It
is *torn* if it stops short of the rows above it, or breaks off in a quote, a JSON object or a time.
"""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ambang_pipelines.reading.header import SAMPLE_ROWS, Row, is_comment, is_date
from ambang_pipelines.reading.sheet import Fault, OpenLine

NOT_READ_YET = "has no line end and looks half written, so it is not read yet"
UNCLOSED_QUOTE = "has a quote that is never closed"

_EPOCH = re.compile(r"1\d{9,18}")
# A number that has lost a digit before its decimal mark is a tenth of itself, or less.
_LEAST_WHOLE_SHARE = 0.2


@dataclass(frozen=True)
class SplitLines:
    """The rows that are not empty, each with the line it starts on."""

    rows: list[Row]
    lines: list[int]
    faults: list[Fault]


def open_row(name: str, lines: Sequence[str], split: SplitLines) -> OpenLine | None:
    """Returns the open line of a CSV file, or None if its last row has a line end."""
    if not split.rows or lines[-1].endswith("\n") or not lines[-1].strip():
        return None
    if split.faults and _is_open_quote(split.faults[-1], split):
        line, text, _ = split.faults[-1]
        return OpenLine(name, line, text, is_torn=True)
    *above, last = split.rows[-SAMPLE_ROWS:]
    above = [row for row in above if not is_comment(row)]
    if not above or is_comment(last) or lines[-1].startswith("#"):
        return None
    is_sentence = len(last) == 1 and len(last[0].split()) > 1 and last[0][0].isalpha()
    if is_sentence and not is_date(last[0]):
        # It is a footer.
        return None
    # Titles and the header may be narrower or wider than the rows of data.
    data = [row for row in above if any(is_date(cell.strip()) for cell in row)] or above
    is_torn = len(last) < min(map(len, data)) or _ends_in_cut_time(last, data)
    return OpenLine(name, split.lines[-1], lines[split.lines[-1] - 1].strip(), is_torn)


def open_object(name: str, text: str, faults: Sequence[Fault]) -> OpenLine | None:
    """Returns the torn last line of JSON Lines, or None. An object that closes is whole."""
    if not faults or text.endswith(("\n", "\r")):
        return None
    line, held, _ = max(faults)
    last = text[max(text.rfind("\n"), text.rfind("\r")) + 1 :]
    is_last = last.strip("\ufeff\0 \t") == held
    return OpenLine(name, line, held, is_torn=True) if is_last else None


def without_half_character(data: bytes) -> bytes:
    """Returns UTF-8 less a character that breaks off at its end, and any other bytes as they are.

    Half a character would have the whole file read as Windows-1252.
    """
    if data[-1:].isascii():
        return data
    try:
        text, used = codecs.utf_8_decode(data, "strict", False)
    except UnicodeDecodeError:
        return data
    return data if text.isascii() else data[:used]


def is_cut_number(cell: str, value: float, previous: float) -> bool:
    """Returns whether a price or an equity at the end of an open line has lost its last digits.

    After 144576.57, `14` and `14594` have. `14594.71` reaches its decimals, so it is a real fall.
    """
    has_decimals = re.fullmatch(r"[^.]*\.\d{1,2}|[^.]*\.\d{4,}|[^,]*,\d\d", cell) is not None
    return value < _LEAST_WHOLE_SHARE * previous and not has_decimals


def _is_open_quote(fault: Fault, split: SplitLines) -> bool:
    """Returns whether only the lines of a quoted cell, and no whole row, follow this fault."""
    line, _, reason = fault
    rows = list(zip(split.lines, split.rows, strict=True))
    width = max((len(row) for start, row in rows if start < line), default=0)
    later = (row for start, row in rows if start > line)
    return reason == UNCLOSED_QUOTE and all(len(row) < width for row in later)


def _ends_in_cut_time(last: Row, above: Sequence[Row]) -> bool:
    """Returns whether the last cell is the start of a time like those above: `2026-12-2`, say."""
    position = len(last) - 1
    times = [row[position].strip() for row in above if len(row) > position]
    if not times or not (is_date(times[-1]) or _EPOCH.fullmatch(times[-1])):
        return False
    shape = _shape(last[position].strip())
    return bool(shape) and _shape(times[-1]).startswith(shape) and shape not in map(_shape, times)


def _shape(cell: str) -> str:
    return re.sub(r"\d", "0", cell)
