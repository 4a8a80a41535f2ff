"""A query's result as text. Times are ISO 8601 UTC in every format."""

import json
import math
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import pandas as pd
import pyarrow as pa

from ambang_pipelines.cli.spreadsheet import csv_text
from ambang_pipelines.market.stamps import iso
from ambang_pipelines.wording import count


def as_csv(result: pa.Table) -> str:
    return csv_text(pd.DataFrame(_rows(result), columns=result.column_names, dtype=object))


def as_json(result: pa.Table) -> str:
    """A list of objects. A name that comes twice, as after a join, gets a number."""
    names: list[str] = []
    for name in result.column_names:
        spellings = (name, *(f"{name}_{n}" for n in range(1, result.num_columns + 1)))
        names.append(next(each for each in spellings if each not in names))
    rows = [dict(zip(names, row, strict=True)) for row in _rows(result)]
    return json.dumps(rows, indent=1, ensure_ascii=False) + "\n"


def as_table(result: pa.Table) -> str:
    """Aligned columns, never cut short. Numbers show six significant digits or more."""
    columns = []
    for name, values in zip(result.column_names, result.columns, strict=True):
        cells = [name, *(_cell(_plain(value)) for value in values.to_pylist())]
        width = max(map(len, cells))
        numeric = pa.types.is_integer(values.type) or pa.types.is_floating(values.type)
        align = str.rjust if numeric or pa.types.is_decimal(values.type) else str.ljust
        columns.append([align(cell, width) for cell in (name, "-" * width, *cells[1:])])
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    return "\n".join([*lines, f"({count(len(result), 'row')})", ""])


FORMATS: dict[str, Callable[[pa.Table], str]] = {"table": as_table, "csv": as_csv, "json": as_json}


def _rows(result: pa.Table) -> list[tuple[Any, ...]]:
    columns = ([_plain(value) for value in column.to_pylist()] for column in result.columns)
    return list(zip(*columns, strict=True))


def _plain(value: Any) -> Any:
    """A value that JSON can hold."""
    match value:
        case datetime():
            return iso(value) if value.tzinfo else value.isoformat()
        case date():
            return value.isoformat()
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
        case float():
            return value if math.isfinite(value) else None
        case list():
            return [_plain(item) for item in value]
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case None | bool() | int() | str():
            return value
    return str(value)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2f}" if abs(value) >= 1e4 else f"{value:.6g}"
    # A line break or an escape code in a user's text must not reach the terminal as one.
    text = "" if value is None else str(value)
    return text if text.isprintable() else repr(text)[1:-1]
