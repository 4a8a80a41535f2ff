"""`where`: an SQL condition over an input's own columns, which can reach nothing else."""

import re
from contextlib import suppress
from itertools import accumulate

import numpy as np
import pandas as pd
import pyarrow as pa

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading.ambiguity import under
from ambang_pipelines.reading.cells import Cells
from ambang_pipelines.reading.column import Column
from ambang_pipelines.reading.numbers import is_blank
from ambang_pipelines.reading.unpack import MAX_DEPTH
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
_TOKEN = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|[^\W\d][\w.]*""")


def rows_where(cells: Cells, condition: str) -> pd.Series:
    """Returns where `condition` is true. Columns of numbers, flags or times compare as such."""
    import duckdb

    # DuckDB's parser takes time and memory by the square of the depth.
    steps = ((mark in "([{") - (mark in ")]}") for mark in _TOKEN.sub("", condition))
    if max(accumulate(steps), default=0) > MAX_DEPTH:
        raise InputError(
            f"where{under(cells.section)} is nested more than {MAX_DEPTH} levels deep.",
            "Write it with fewer brackets.",
        )
    condition = _TOKEN.sub(lambda token: _quoted(token[0], cells), condition)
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


def _quoted(token: str, cells: Cells) -> str:
    """Returns a dotted path in quotes, as SQL would take its first step for a table."""
    return f'"{token}"' if token[0] not in "'\"" and "." in token and cells.find(token) else token


def _mentioned(cells: Cells, condition: str) -> dict[str, Column]:
    """Returns the columns that the condition may name: the file's, then those of `columns`."""
    tokens = [token for token in _TOKEN.findall(condition) if token[0] != "'"]
    written = (token[1:-1].replace('""', '"') if token[0] == '"' else token for token in tokens)
    names = {name.lower(): name for name in written}.values()
    aliases = cells.reading.columns
    found = {name: cells.find(name) or cells.find(aliases.get(name, name)) for name in names}
    return {name: column for name, column in found.items() if column}


def _typed(column: Column) -> pd.Series:
    present = column.text[~is_blank(column.text)]
    if present.empty or present.str.fullmatch(r"0\d+").any():
        return column.text
    if present.str.fullmatch(r"-?\d{1,19}").all():
        with suppress(pa.ArrowInvalid):
            whole = pa.array(column.text.where(~is_blank(column.text))).cast(pa.int64())
            return pd.Series(whole, dtype="int64[pyarrow]")
    if present.str.lower().isin(["true", "false"]).all():
        return column.flags().values
    numbers = column.numbers().values
    if 2 * numbers.count() > len(present):
        return numbers
    if 2 * column.dates().values.count() > len(present):
        times = column.times("UTC")
        return times.values if times.zoned.any() else times.wall
    return column.text
