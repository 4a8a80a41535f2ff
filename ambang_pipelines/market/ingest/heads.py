"""A file's header and first row.

`read_head` costs more than parsing a day's bars, and a folder can hold 50,000 days. So what
a program plainly wrote is known by its first two lines, or by its schema.
"""

import re
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ambang_pipelines.reading import FileHead, read_head
from ambang_pipelines.reading.archives import Member
from ambang_pipelines.reading.names import distinct
from ambang_pipelines.reading.unpack import Content, content_of
from ambang_pipelines.study.inputs import Reading

_HEADED = re.compile(
    rb"([A-Za-z][\w ]*(?:,[A-Za-z][\w ]*){4,})\r?\n([\w.,:+ -]*,\d+\.\d[\w.,:+ -]*)\r?\n"
)
_WHOLE_NUMBERS = re.compile(rb"()(\d+(?:,\d+){5})\r?\n")


def head_of(member: Member, reading: Reading) -> FileHead:
    start = content_of(member, 2**12)
    is_parquet = start.binary_format == "parquet" and not start.compression
    plain = _of_parquet(member.file) if is_parquet else _of_lines(start)
    return plain if plain and not reading.records else read_head(member, reading)


def _of_lines(start: Content) -> FileHead | None:
    if not (lines := _HEADED.match(start.data) or _WHOLE_NUMBERS.match(start.data)):
        return None
    header, row = (
        tuple(cell.strip() for cell in line.decode().split(",")) for line in lines.groups()
    )
    headers = (header,) if lines[1] else ()
    if headers and len(header) != len(row):
        return None
    columns = tuple(distinct(header if headers else [""] * len(row)))
    return FileHead(
        "csv", start.compression, columns, headers, (row,), "utf-8", ",", ".", len(headers)
    )


def _of_parquet(file: Path) -> FileHead | None:
    with suppress(pa.ArrowException, OSError, ValueError), pq.ParquetFile(file) as parquet:
        schema = parquet.schema_arrow
        first = next(parquet.iter_batches(1, use_threads=False), None)
        if first and not any(pa.types.is_nested(kind) for kind in schema.types):
            columns = tuple(distinct(schema.names))
            row = tuple(column.cast(pa.string())[0].as_py() or "" for column in first.columns)
            return FileHead("parquet", None, columns, (columns,), (row,))
    return None
