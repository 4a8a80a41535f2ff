"""What every format is read into."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading.unpack import MAX_CELLS, MAX_COLUMNS
from ambang_pipelines.wording import count, listing

Fault = tuple[int, str, str]
"""A row that is broken as a whole: its line, its text and the reason."""


_UNSEEN = "\x1b\\[[0-9;]*m|[\\x00\u200b\ufeff]"


@dataclass(frozen=True)
class OpenLine:
    """A file's last row, if it has no line end. One that `is_torn` is half written."""

    file: str
    line: int
    text: str
    is_torn: bool


@dataclass(frozen=True)
class Sheet:
    """The rows of one file, as columns of text.

    `decimal` is the mark that the file shows. Where it shows none, it is "" if a point is usual in
    such a file, and None if it is not. `notes` are the lines of totals, units and footers.
    """

    name: str
    columns: Mapping[str, pa.Array]
    lines: list[int] | range
    decimal: str | None = "."
    header: tuple[tuple[str, ...], ...] = ()
    objects: list[dict[str, Any]] | None = None
    faults: list[Fault] = field(default_factory=list)
    open_line: OpenLine | None = None
    notes: Sequence[int] = ()

    def notes_left_out(self) -> str:
        """Returns the warning that names the lines of `notes`, which are no rows."""
        first, *others = self.notes
        rest = f" The other lines: {listing(map(str, others), most=20)}." if others else ""
        return (
            f"{self.name}, line {first} is a total, units or a footer. "
            f"Such rows are left out ({count(len(self.notes), 'row')}).{rest}"
        )


def numbered_sheet(name: str, columns: Mapping[str, pa.Array], n_rows: int) -> Sheet:
    """Returns a table that has no lines, in which each row's number stands for its line."""
    return Sheet(name, columns, range(1, n_rows + 1), ".", (tuple(columns),))


def named_sheet(name: str, names: Sequence[str], rows: Mapping[int, Mapping[str, str]]) -> Sheet:
    """Returns the table with these columns, given each line's cells by name."""
    check_shape(name, len(rows), len(names))
    columns = {column: text_array([row.get(column) for row in rows.values()]) for column in names}
    return Sheet(name, columns, list(rows), ".", (tuple(names),))


def check_shape(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} has {rows:,} rows of {columns:,} columns. The most that is read from one file "
            f"is {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells.",
            "Save it with one row per record, or split it into several files in a folder.",
        )


def text_array(cells: Any) -> pa.Array:
    return pa.array(cells, pa.large_string())


def no_text(index: pd.Index) -> pd.Series:
    """Returns a column of text in which every cell is null."""
    return pd.Series(pd.array(pa.nulls(len(index), pa.large_string()), dtype="str"), index)


def is_unusual(text: pd.Series) -> np.ndarray:
    """Returns which cells have a character that is not printable ASCII."""
    return ~np.asarray(pc.ascii_is_printable(pa.array(text.array)).fill_null(True))


def text_column(cells: Any) -> pd.Series:
    """Returns text with no space around it and no unseen mark in it. A blank is null."""
    text = pd.Series(pd.array(cells, dtype="str"))
    unusual = is_unusual(text)
    if unusual.any():
        tidied = text[unusual].str.replace(_UNSEEN, "", regex=True).str.normalize("NFC")
        text = text.mask(unusual, tidied)
    text = text.str.strip()
    is_empty = text.array == ""
    return text.mask(is_empty) if is_empty.any() else text


def as_text(value: Any) -> str | None:
    """Returns a typed value as a CSV file would hold it. No digit is lost."""
    match value:
        case str():
            # JSON can spell half of a surrogate pair, which is no text.
            return value if value.isascii() else value.encode(errors="replace").decode()
        case _ if value is None or value is pd.NaT or value is pd.NA:
            return None
        case bool():
            return "true" if value else "false"
        case float() if math.isnan(value):
            return None
        case float():
            return str(int(value)) if value.is_integer() and abs(value) < 2**53 else str(value)
        case date() | time():
            return value.isoformat()
        case dict() | list() | tuple():
            return as_text(json.dumps(value, ensure_ascii=False, default=str))
        case Enum() if not isinstance(value, int):
            return as_text(value.name if isinstance(value.value, int) else value.value)
        case bytes():
            return value.decode(errors="replace")
    return str(value)
