"""Formats whose cells have types: Parquet, Arrow and frames in memory."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ambang_pipelines.names import distinct
from ambang_pipelines.reading.archives import refusing_damage
from ambang_pipelines.reading.nested import object_sheet
from ambang_pipelines.reading.sheet import Sheet, as_text, check_shape, numbered_sheet, text_array
from ambang_pipelines.reading.unpack import Content, check_size


def read_arrow(content: Content, records: str | None) -> Sheet:
    with refusing_damage(content.name):
        if content.binary_format == "arrow":
            table = pa.ipc.open_file(pa.BufferReader(content.data)).read_all()
        else:
            file = pq.ParquetFile(pa.BufferReader(content.data))
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            size = sum(group.total_byte_size for group in groups)
            check_shape(content.name, file.metadata.num_rows, file.metadata.num_columns)
            check_size(content.name, size)
            table = file.read()
        return arrow_sheet(content.name, table, records)


def arrow_sheet(name: str, table: pa.Table, records: str | None) -> Sheet:
    names = distinct(table.column_names)
    table = table.rename_columns(names)
    if records or any(pa.types.is_nested(kind) for kind in table.schema.types):
        rows = table.to_pylist(maps_as_pydicts="lossy")
        return object_sheet(name, list(enumerate(rows, start=1)), [], records)
    columns = {column: _arrow_text(table[column]) for column in names}
    return numbered_sheet(name, columns, len(table))


def _arrow_text(values: Any) -> pa.Array:
    """Returns the values as text. Whole floats, such as ids with a gap, are written in full."""
    values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    if not pa.types.is_floating(values.type):
        return values.cast(pa.large_string())
    values = pc.if_else(pc.is_nan(values), None, values)
    whole = pc.and_(pc.equal(pc.trunc(values), values), pc.less(pc.abs(values), 2.0**53))
    digits = pc.if_else(whole, values, None).cast(pa.int64(), safe=False).cast(pa.large_string())
    return pc.coalesce(digits, values.cast(pa.large_string()))


def frame_sheet(name: str, frame: pd.DataFrame) -> Sheet:
    """Returns the frame as text. An index with a name, or of times, becomes a column."""
    levels = getattr(frame.index, "levels", [frame.index])
    if any(frame.index.names) or any(isinstance(level, pd.DatetimeIndex) for level in levels):
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    names = distinct(map(str, frame.columns))
    columns = {column: _series_text(frame.iloc[:, n]) for n, column in enumerate(names)}
    return numbered_sheet(name, columns, len(frame))


def _series_text(values: pd.Series) -> pa.Array:
    if values.dtype == object:
        return text_array([as_text(value) for value in values])
    if isinstance(values.dtype, pd.PeriodDtype | pd.SparseDtype):
        return _series_text(values.astype(object))
    try:
        return _arrow_text(pa.array(values))
    except (pa.ArrowException, OverflowError):
        return _series_text(values.astype(object))
