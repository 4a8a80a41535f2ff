"""What every format is read into."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, time
from typing import Any

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.inputs.reader.unpack import MAX_COLUMNS

Fault = tuple[int, str, str]
"""A row that is broken as a whole: its line, its text and the reason."""


@dataclass(frozen=True)
class Sheet:
    """The rows of one file, as columns of text. `decimal` is None where the file leaves doubt."""

    name: str
    columns: Mapping[str, pd.Series]
    lines: list[int] | range
    decimal: str | None = "."
    header: tuple[tuple[str, ...], ...] = ()
    objects: list[dict[str, Any]] | None = None
    faults: list[Fault] = field(default_factory=list)


def check_width(name: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{name} has more than {MAX_COLUMNS:,} columns.", "Save it with one row per record."
        )


def text_column(cells: Any) -> pd.Series:
    """Text without the space around it. A blank is null."""
    text = pd.Series(cells, dtype="str").str.strip()
    return text.mask(text == "")


def as_text(value: Any) -> str | None:
    """A typed value as a CSV file would hold it. No digit is lost."""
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
        case bytes():
            return value.decode(errors="replace")
    return str(value)
