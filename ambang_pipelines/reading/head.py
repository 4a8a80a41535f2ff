"""A look at the start of one file, without reading the rest."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ambang_pipelines.reading.archives import Member, members
from ambang_pipelines.reading.delimited import (
    find_decimal,
    find_separator,
    split_cells,
    split_lines,
)
from ambang_pipelines.reading.header import SAMPLE_ROWS, find_header, is_units
from ambang_pipelines.reading.read import read_sheet
from ambang_pipelines.reading.sheet import Sheet, text_column
from ambang_pipelines.reading.typed import arrow_sheet
from ambang_pipelines.reading.unpack import Content, content_of, is_json
from ambang_pipelines.reading.web_pages import is_page
from ambang_pipelines.study.inputs import Reading

_FIRST_BYTES = 2**16


@dataclass(frozen=True)
class FileHead:
    """What a file looks like.

    format: "csv" (any separator), "json" (or JSON Lines), "html", "parquet", "arrow" or "xlsx".
    compression: None, "gz", "zip", "bz2", "xz" or "zst".
    columns: the names that `read_cells` gives; column1, column2... where there is no header.
    header: the header's rows as written: none, one or several.
    rows: the first rows of data, as text. One may be shorter or longer than `columns`.
    decimal: "." or ","; None if the first rows leave doubt.
    skip_lines: the lines before the first row of data: titles, empty lines and the header.
    """

    format: str
    compression: str | None
    columns: tuple[str, ...]
    header: tuple[tuple[str, ...], ...]
    rows: tuple[tuple[str, ...], ...]
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = "."
    skip_lines: int = 0

    @property
    def first_row(self) -> dict[str, str]:
        """The cells of the first row of data, by column."""
        return dict(zip(self.columns, self.rows[0] if self.rows else (), strict=False))

    def frame(self) -> pd.DataFrame:
        """Returns `rows` under `columns`, for `cells_of`."""
        width = len(self.columns)
        rows = [[*row, *[""] * width][:width] for row in self.rows]
        return pd.DataFrame(rows, columns=list(self.columns), dtype="str")


def read_head(
    file: Path | Member, reading: Reading | None = None, name: str | None = None
) -> FileHead:
    """CSV and Parquet are known from their first rows. JSON and workbooks are read whole.

    A path stands for its first member.
    """
    reading, name = reading or Reading(), name or file.name
    found = members(file, name) if isinstance(file, Path) else [file]
    if not found:
        return FileHead("csv", "zip", (), (), ())
    member = found[0]
    start = content_of(member, _FIRST_BYTES)
    if start.binary_format == "parquet" and not start.compression:
        try:
            with pq.ParquetFile(member.file) as parquet:
                batch = next(parquet.iter_batches(SAMPLE_ROWS), None)
                table = pa.Table.from_batches([batch] if batch else [], parquet.schema_arrow)
            return _of_sheet("parquet", None, arrow_sheet(name, table, reading.records))
        except (pa.ArrowException, OSError):
            pass  # Reading it whole, below, says what is wrong with it.
    kind = start.binary_format
    if kind is None:
        text, encoding = start.decode(reading.encoding)
        kind = "html" if is_page(text) else "json" if is_json(text) else None
        if kind is None:
            if not start.whole and text.count("\n") < 20:
                # A wide table needs more bytes to show its first rows.
                n_lines = text.count("\n")
                start = content_of(member, (40 // n_lines if n_lines > 1 else 64) * _FIRST_BYTES)
                text, encoding = start.decode(reading.encoding)
            if not start.whole and len(text) - max(map(text.rfind, "\r\n")) > 32 * _FIRST_BYTES:
                # A line that has no end in sight must be measured, and not passed over.
                start = content_of(member)
                text, encoding = start.decode(reading.encoding)
            return _of_text(start, text, encoding)
    sheet = read_sheet(content_of(member), reading)
    return _of_sheet(kind, start.compression, sheet)


def _of_text(start: Content, text: str, encoding: str) -> FileHead:
    lines = split_lines(start.name, text)
    lines = (lines if start.whole else lines[:-1])[: 2 * SAMPLE_ROWS]
    separator = find_separator(lines)
    grid = split_cells(lines, separator)
    layout, decimal = find_header(grid.rows), find_decimal(grid, separator)
    rows = grid.rows[layout.start :][:SAMPLE_ROWS]
    rows = rows[1:] if len(rows) > 1 and is_units(rows[0]) else rows
    return FileHead(
        "csv",
        start.compression,
        tuple(layout.names),
        layout.header,
        tuple(tuple(cell.strip() for cell in row) for row in rows),
        encoding,
        separator,
        "." if decimal == "" else decimal,
        grid.lines[layout.start] - 1 if rows else len(lines),
    )


def _of_sheet(kind: str, compression: str | None, sheet: Sheet) -> FileHead:
    columns = (text_column(text[:SAMPLE_ROWS]).fillna("") for text in sheet.columns.values())
    rows = tuple(zip(*columns, strict=True))
    return FileHead(kind, compression, tuple(sheet.columns), sheet.header, rows)
