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
from ambang_pipelines.display.text_table import text_table
from ambang_pipelines.market.stamps import iso
from ambang_pipelines.wording import count

_NUMERIC = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)


def as_csv(result: pa.Table) -> str:
    return csv_text(pd.DataFrame(_rows(result), columns=result.column_names, dtype=object))


def as_json(result: pa.Table) -> str:
    """Returns a list of objects. A name that comes twice, as after a join, gets a number."""
    names: list[str] = []
    for name in result.column_names:
        spellings = (name, *(f"{name}_{n}" for n in range(1, result.num_columns + 1)))
        names.append(next(spelling for spelling in spellings if spelling not in names))
    rows = [dict(zip(names, row, strict=True)) for row in _rows(result)]
    return json.dumps(rows, indent=1, ensure_ascii=False) + "\n"


def as_table(result: pa.Table) -> str:
    """Returns aligned columns, never cut short. Numbers show six significant digits or more."""
    kinds = enumerate(result.schema.types)
    numeric = [n for n, kind in kinds if any(is_kind(kind) for is_kind in _NUMERIC)]
    header, *rows = (
        [_cell(value) for value in row] for row in (result.column_names, *_rows(result))
    )
    return f"{text_table(rows, header, right=numeric, ruled=True)}\n({count(len(rows), 'row')})\n"


FORMATS: dict[str, Callable[[pa.Table], str]] = {"table": as_table, "csv": as_csv, "json": as_json}


def _rows(result: pa.Table) -> list[tuple[Any, ...]]:
    columns = ([_json_value(value) for value in column.to_pylist()] for column in result.columns)
    return list(zip(*columns, strict=True))


def _json_value(value: Any) -> Any:
    """Returns a value that JSON can hold."""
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
            return [_json_value(item) for item in value]
        case dict():
            return {key: _json_value(item) for key, item in value.items()}
        case None | bool() | int() | str():
            return value
    return str(value)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2f}" if abs(value) >= 1e4 else f"{value:.6g}"
    # A line break or an escape code in a user's text must not reach the terminal as one.
    text = "" if value is None else str(value)
    return text if text.isprintable() else repr(text)[1:-1]
