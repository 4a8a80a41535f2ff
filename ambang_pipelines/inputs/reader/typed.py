"""Formats whose cells have types: Parquet, Arrow, workbooks and frames in memory."""

import io
from datetime import date, datetime, time
from itertools import zip_longest
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.inputs.reader.grid import Row, grid_sheet, is_comment
from ambang_pipelines.inputs.reader.names import distinct
from ambang_pipelines.inputs.reader.nested import object_sheet
from ambang_pipelines.inputs.reader.sheet import Sheet, as_text, text_column
from ambang_pipelines.inputs.reader.unpack import Content, check_size


def read_arrow(content: Content, records: str | None) -> Sheet:
    try:
        if content.binary_format == "arrow":
            table = pa.ipc.open_file(pa.BufferReader(content.data)).read_all()
        else:
            file = pq.ParquetFile(pa.BufferReader(content.data))
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            size = max(sum(group.total_byte_size for group in groups), 8 * file.metadata.num_rows)
            check_size(content.name, size, size)
            table = file.read()
        return arrow_sheet(content.name, table, records)
    except (pa.ArrowException, OSError) as error:
        raise _damaged(content.name, error) from None


def arrow_sheet(name: str, table: pa.Table, records: str | None) -> Sheet:
    names = distinct(table.column_names)
    table = table.rename_columns(names)
    if records or any(pa.types.is_nested(kind) for kind in table.schema.types):
        rows = table.to_pylist(maps_as_pydicts="lossy")
        return object_sheet(name, list(enumerate(rows, start=1)), [], records)
    columns = {column: _arrow_text(table[column]) for column in names}
    return Sheet(name, columns, range(1, len(table) + 1), ".", (tuple(names),))


def _arrow_text(values: Any) -> pd.Series:
    text = text_column(values.cast(pa.large_string()).to_pandas())
    return text.mask(text == "nan") if pa.types.is_floating(values.type) else text


def frame_sheet(name: str, frame: pd.DataFrame) -> Sheet:
    """An index with a name, or of times, is a column like the others."""
    if any(frame.index.names) or isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    names = distinct(map(str, frame.columns))
    columns = {column: _series_text(frame.iloc[:, n]) for n, column in enumerate(names)}
    return Sheet(name, columns, range(1, len(frame) + 1), ".", (tuple(names),))


def _series_text(values: pd.Series) -> pd.Series:
    if values.dtype == object:
        return text_column([as_text(value) for value in values])
    try:
        return _arrow_text(pa.array(values))
    except pa.ArrowException:
        return _series_text(values.astype(object))


def read_workbook(content: Content, wanted: str | None, *, comments: bool = False) -> Sheet:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content.data))
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
        filled = [name for name, sheet in sheets.items() if sheet.height]
        chosen = _choose_sheet(content.name, filled, wanted)
        values = sheets[chosen].to_python(skip_empty_area=False) if chosen else []
    except CalamineError as error:
        raise _damaged(content.name, error) from None
    columns = [_workbook_text(column) for column in zip_longest(*values)]
    numbered = [
        (line, row)
        for line, row in enumerate(zip(*columns, strict=True), start=1)
        if any(row) and not (comments and is_comment(row))
    ]
    rows: list[Row] = [row for _, row in numbered]
    return grid_sheet(content.name, rows, [line for line, _ in numbered], [], ".")


def _choose_sheet(name: str, filled: list[str], wanted: str | None) -> str | None:
    if wanted and wanted not in filled:
        raise InputError(f'{name} has no sheet "{wanted}" with rows.', suggest(wanted, filled))
    if not wanted and len(filled) > 1:
        raise InputError(
            f"{name} has several sheets: {', '.join(filled)}.",
            f'Say which one to read: sheet = "{filled[0]}" beside its path in ambang.toml.',
        )
    return wanted or next(iter(filled), None)


def _workbook_text(column: tuple[Any, ...]) -> list[str]:
    """A workbook stores midnight as a bare date. Among times, it is a time."""
    if any(isinstance(value, datetime) for value in column):
        column = tuple(datetime.combine(v, time()) if type(v) is date else v for v in column)
    return [(as_text(value) or "").strip() for value in column]


def _damaged(name: str, error: Exception) -> InputError:
    cause = str(error).splitlines()[0].rstrip(".")
    return InputError(
        f"{name} can't be read: {cause}.", "Check that it is whole, or save it again."
    )
