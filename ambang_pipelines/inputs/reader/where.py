"""`where`: an SQL condition over an input's own columns, which can reach nothing else."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from ambang_pipelines.errors import InputError
from ambang_pipelines.inputs.reader.cells import Cells
from ambang_pipelines.inputs.reader.column import Column, under
from ambang_pipelines.inputs.reader.numbers import is_blank
from ambang_pipelines.wording import listing

_SEALED: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "threads": 1,
    "memory_limit": "1GB",
}
_ROW = "row of the input"


def holds(cells: Cells, condition: str) -> pd.Series:
    """Where `condition` is true. Columns of numbers, flags or times compare as such."""
    import duckdb

    columns = _mentioned(cells, condition)
    typed = {name: _typed(column) for name, column in columns.items()}
    text = {name: column.text for name, column in columns.items()}
    errors = []
    # A condition may treat any column as text, as LIKE does: first the times, then all of them.
    numeric = {name: text[name] if v.dtype.kind == "M" else v for name, v in typed.items()}
    for attempt in (typed, numeric, text):
        try:
            return pd.Series(_evaluate(attempt, condition, len(cells)), index=cells.places.index)
        except duckdb.Error as error:
            errors.append(str(error).splitlines()[0])
    raise InputError(
        f"where{under(cells.section)} can't be applied to {cells.name}: {errors[0]}",
        "Write one SQL condition, with text in 'single quotes' and odd names in \"double quotes\". "
        f"The columns are {listing(cells.frame.columns, most=20)}.",
    )


def _evaluate(columns: dict[str, pd.Series], condition: str, rows: int) -> np.ndarray:
    import duckdb

    table = pa.table({_ROW: np.arange(rows)} | {n: pa.array(v) for n, v in columns.items()})
    with duckdb.connect(":memory:", config=_SEALED) as connection:
        connection.execute("SET TimeZone = 'UTC'; SET lock_configuration = true")
        kept = connection.from_arrow(table).filter(duckdb.SQLExpression(condition))
        positions = kept.select(f'"{_ROW}"').fetchnumpy()[_ROW]
    return np.isin(np.arange(rows), positions)


def _mentioned(cells: Cells, condition: str) -> dict[str, Column]:
    """The columns that the condition may name: the file's own, then the fields of `columns`."""
    quoted = [name.replace('""', '"') for name in re.findall(r'"((?:[^"]|"")+)"', condition)]
    bare = re.findall(r"\w+", re.sub(r"'[^']*'|\"[^\"]*\"", " ", condition))
    names = {name.lower(): name for name in quoted + bare}.values()
    aliases = cells.reading.columns
    found = {name: cells.find(name) or cells.find(aliases.get(name, name)) for name in names}
    return {name: column for name, column in found.items() if column}


def _typed(column: Column) -> pd.Series:
    present = column.text[~is_blank(column.text)]
    if present.empty:
        return column.text
    if present.str.fullmatch(r"-?\d{1,19}").all():
        with suppress(pa.ArrowInvalid):
            whole = pa.array(column.text.where(~is_blank(column.text))).cast(pa.int64())
            return pd.Series(whole, dtype="int64[pyarrow]")
    if present.str.lower().isin(["true", "false"]).all():
        return column.flags().values
    if 2 * (numbers := column.numbers().values).count() > len(present):
        return numbers
    if 2 * column.dates().values.count() > len(present):
        times = column.times("UTC")
        return times.values if times.zoned.any() else times.wall
    return column.text
