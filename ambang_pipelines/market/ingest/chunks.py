"""A file as chunks of bounded size, so that its length never sets the memory needed.

A chunk that a program wrote is parsed by Arrow, straight into numbers. Any other goes through the
general reader as text, which gives the same values and a reason for each cell it can't read.

DuckDB's `read_csv` in Arrow's place makes ingest 1.4 times slower, and 3 times on small files.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.currencies import currency_in
from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.column_map import ColumnMap
from ambang_pipelines.market.stamps import Indices
from ambang_pipelines.reading import Cells, Column, FileHead, cells_of
from ambang_pipelines.reading.archives import BLOCK_BYTES, Member, refusing_damage
from ambang_pipelines.reading.read import read_sheet
from ambang_pipelines.reading.sheet import Sheet
from ambang_pipelines.reading.unpack import Content, content_of
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.study.inputs import Reading

CHUNK_ROWS = 2**19
_LINE = re.compile(rb"[^\r\n]*(\r\n?|\n|\Z)")

_BLANKS = ["", "null", "NaN", "nan"]
_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?"
_TIME_TYPES = {
    re.compile(_ISO + r"(Z|[-+]\d\d:?\d\d))"): pa.timestamp("ns", "UTC"),
    re.compile(_ISO + ")?"): pa.timestamp("ns"),
    re.compile(r"\d{1,8}|\d{10}|\d{13}|\d{16}|\d{19}"): pa.int64(),
}


@dataclass(frozen=True, eq=False)
class Chunk:
    """The mapped columns of some rows: those of numbers as floats, the others as they came.

    `unreadable` holds the text of the cells that should be numbers and are not.
    `faults` are the line and the reason of rows that are broken as a whole.
    `currencies` are those that the cells of dividends name.
    `open_line` is the file's last line, if it has no line end and may still be being written.
    """

    table: pa.Table
    lines: Indices
    unreadable: dict[str, pd.Series]
    n_filtered: int = 0
    faults: tuple[tuple[int, str], ...] = ()
    currencies: dict[str, pd.Series] = field(default_factory=dict)
    open_line: int | None = None


@dataclass(frozen=True, eq=False)
class SourceTable:
    """A file of bars, with how to read it, and the account that its rows are added to."""

    member: Member
    head: FileHead
    mapping: ColumnMap
    settings: BarSettings
    section: str
    calendar: Calendar
    account: Account
    now: int

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def is_end_stamped(self) -> bool:
        """Whether each time marks the end of its bar, by the setting or by the file's own word."""
        return "close" in (self.settings.stamp, self.mapping.stamp)

    @property
    def zone(self) -> str | None:
        """The zone of times with no offset."""
        return self.settings.timezone or self.mapping.layout.zone

    @property
    def as_text(self) -> bool:
        """Whether the settings ask for something that only the general reader does."""
        settings, mapping = self.settings, self.mapping
        absent = not {*mapping.time, *mapping.numbers} <= set(self.head.columns)
        fills = mapping.symbol is not None and bool(settings.constants)
        return bool(settings.where or settings.decimal == "," or absent or fills)


def chunks_of(source: SourceTable) -> Iterable[Chunk]:
    head, flat = source.head, not source.settings.records
    if flat and head.format == "csv" and not re.match("utf.(16|32)", str(head.encoding)):
        return _csv_chunks(source)
    if flat and head.format == "parquet" and not head.compression:
        return _parquet_chunks(source)
    return [_sheet_chunk(read_sheet(content_of(source.member), source.settings), 0, source)]


def frame_chunk(frame: pd.DataFrame, source: SourceTable) -> Chunk:
    """Returns a frame in memory, whose columns are those of `source.head`."""
    # Arrow refuses a sparse column with a TypeError.
    with suppress(pa.ArrowException, TypeError):
        return _table_chunk(pa.Table.from_pandas(frame, preserve_index=False), 0, source)
    return _text_chunk(cells_of(frame, source.name, source.settings), source)


def _csv_chunks(source: SourceTable) -> Iterator[Chunk]:
    """Yields the file in blocks, so that an odd row slows only its own block."""
    skipped, top, done = source.head.skip_lines, b"", 0
    for n, block in enumerate(_whole_lines(source.member)):
        if n == 0:
            top = b"".join(line[0] for line in islice(_LINE.finditer(block), skipped))
            block = block[len(top) :]
        table = _parse_clean(block, source)
        if table is not None:
            chunk = Chunk(table, np.arange(len(table)) + skipped + done + 1, {})
            done += len(table)
        elif block:
            content = Content(source.name, top + block)
            chunk = _sheet_chunk(read_sheet(content, source.settings), done, source)
            done += len(content.data.splitlines()) - skipped
        else:
            continue
        yield chunk if block[-1] in b"\r\n" else replace(chunk, open_line=skipped + done)


def _whole_lines(member: Member) -> Iterator[memoryview]:
    rest = b""
    for data in member.blocks(BLOCK_BYTES):
        block, is_last = rest + data, len(data) < BLOCK_BYTES
        end = len(block) if is_last else max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
        if not end:
            raise InputError(
                f"{member.name} has a line longer than {BLOCK_BYTES:,} characters.",
                "Save the file with one row on each line.",
            )
        yield memoryview(block)[:end]
        rest = block[end:]
    yield memoryview(rest)


def _parse_clean(block: memoryview, source: SourceTable) -> pa.Table | None:
    """Returns the block's table, or None unless each line has a time and sound numbers."""
    head, mapping = source.head, source.mapping
    if not block or source.as_text or head.decimal != "." or head.separator == " ":
        return None
    types = dict.fromkeys(mapping.numbers, pa.float64()) | dict.fromkeys(mapping.time, pa.string())
    if len(mapping.time) == 1 and not source.settings.ignore_offsets:
        first = head.first_row.get(mapping.time[0], "")
        kinds = (kind for form, kind in _TIME_TYPES.items() if form.fullmatch(first))
        types[mapping.time[0]] = next(kinds, pa.string())
    if mapping.symbol:
        types[mapping.symbol] = pa.dictionary(pa.int32(), pa.string())
    try:
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(block)),
            csv.ReadOptions(column_names=head.columns, use_threads=False),
            csv.ParseOptions(delimiter=head.separator, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=_BLANKS
            ),
        )
    except pa.ArrowInvalid:
        return None
    times = table[mapping.time[0]]
    blank = times.null_count or (times.type == pa.string() and times.index("").as_py() >= 0)
    return None if blank else table


def _parquet_chunks(source: SourceTable) -> Iterator[Chunk]:
    done, path = 0, source.member.file
    with (
        refusing_damage(source.name),
        pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file,
    ):
        for batch in file.iter_batches(CHUNK_ROWS, use_threads=False):
            table = pa.Table.from_batches([batch])
            if len(source.head.columns) == table.num_columns:
                table = table.rename_columns(list(source.head.columns))
            yield _table_chunk(table, done, source)
            done += len(table)


def _table_chunk(table: pa.Table, done: int, source: SourceTable) -> Chunk:
    mapping, lines = source.mapping, np.arange(len(table)) + done + 1
    if source.as_text or not all(_is_number(table[name].type) for name in mapping.numbers):
        frame = table.to_pandas(ignore_metadata=True)
        cells = cells_of(frame, source.name, source.settings)
        return _text_chunk(placed(cells, lines, source.section), source)
    columns = {name: _floats(table[name]) for name in mapping.numbers}
    columns |= {name: table[name] for name in filter(None, (*mapping.time, mapping.symbol))}
    return Chunk(pa.table(columns), lines, {})


def _is_number(kind: pa.DataType) -> bool:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null)
    return any(test(kind) for test in tests)


def _floats(values: Any) -> Any:
    """Singles and decimals go by way of their digits: a direct cast can miss the nearest float."""
    if values.type == pa.float32() or pa.types.is_decimal(values.type):
        values = values.cast(pa.string())
    return values.cast(pa.float64(), safe=False)


def sheet_cells(sheet: Sheet, reading: Reading, section: str, done: int = 0) -> Cells:
    """Returns a sheet that starts `done` lines further down its file than its own lines say."""
    flat = reading.model_copy(update={"records": None})
    cells = cells_of(pd.DataFrame(sheet.columns), sheet.name, flat)
    cells = replace(cells, places=cells.places.assign(decimal=sheet.decimal))
    return placed(cells, np.asarray(sheet.lines, dtype=np.intp) + done, section)


def placed(cells: Cells, lines: Indices, section: str) -> Cells:
    """Cells made from a frame, with the file's line for each of the frame's rows."""
    places = cells.places.assign(source_line=lines[cells.places["source_line"].to_numpy() - 1])
    return replace(cells, places=places, section=section)


def _sheet_chunk(sheet: Sheet, done: int, source: SourceTable) -> Chunk:
    chunk = _text_chunk(sheet_cells(sheet, source.settings, source.section, done), source)
    faults = tuple((line + done, f"the row {reason}") for line, _, reason in sheet.faults)
    n_notes = len(sheet.notes) * len(source.mapping.series)
    return replace(chunk, faults=faults, n_filtered=chunk.n_filtered + n_notes)


def _text_chunk(cells: Cells, source: SourceTable) -> Chunk:
    mapping, lines = source.mapping, cells.places["source_line"].to_numpy()
    columns, unreadable = {}, {}
    for name in mapping.numbers:
        parsed = _column(cells, name).numbers()
        columns[name] = pa.array(parsed.values.to_numpy(float))
        unreadable[name] = parsed.column.text[parsed.reasons.notna()]
    for name in filter(None, (*mapping.time, mapping.symbol)):
        columns[name] = pa.array(_column(cells, name).text)
    paid = filter(None, (series.columns.get("dividend") for series in mapping.series))
    currencies = {name: currency_in(_column(cells, name).text) for name in paid}
    n_filtered = cells.filtered * len(mapping.series)
    return Chunk(pa.table(columns), lines, unreadable, n_filtered, currencies=currencies)


def _column(cells: Cells, name: str) -> Column:
    """Returns the column, or a blank one: the reader drops one with no name and no values."""
    return cells.find(name) or cells.blank(name)
