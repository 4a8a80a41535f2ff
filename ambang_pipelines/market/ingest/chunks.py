"""A file as chunks of bounded size, so that its length never sets the memory needed.

A chunk that a program wrote is parsed by Arrow, straight into numbers. Any other goes through the
general reader as text, which gives the same values and a reason for each cell it can't read.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.ingest.plan import Plan
from ambang_pipelines.market.ingest.streams import blocks_of
from ambang_pipelines.market.stamps import Indices
from ambang_pipelines.reading import Cells, FileHead, cells_of
from ambang_pipelines.reading.read import read_sheet
from ambang_pipelines.reading.sheet import Sheet
from ambang_pipelines.reading.unpack import Content, unpack
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.study.inputs import Reading

CHUNK_ROWS = 2**19

_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?"
_TIME_TYPES = {
    re.compile(_ISO + r"(Z|[-+]\d\d:?\d\d))"): pa.timestamp("ns", "UTC"),
    re.compile(_ISO + ")?"): pa.timestamp("ns"),
    re.compile(r"\d{1,8}|\d{10}|\d{13}|\d{16}|\d{19}"): pa.int64(),
}


@dataclass(frozen=True, eq=False)
class Chunk:
    """The planned columns of some rows: those of numbers as floats, the others as they came.

    `unreadable` holds the text of the cells that should be numbers and are not.
    `faults` are the line and the reason of rows that are broken as a whole.
    """

    table: pa.Table
    lines: Indices
    unreadable: dict[str, pd.Series]
    n_filtered: int = 0
    faults: tuple[tuple[int, str], ...] = ()


@dataclass(frozen=True, eq=False)
class Opened:
    """A file that is ready to be read. `name` is how messages call it."""

    file: Path
    name: str
    head: FileHead
    plan: Plan
    settings: BarSettings
    section: str

    @property
    def as_text(self) -> bool:
        """Whether the settings ask for something that only the general reader does."""
        settings, plan = self.settings, self.plan
        absent = not {*plan.time, *plan.numbers} <= set(self.head.columns)
        fills = plan.symbol is not None and bool(settings.constants)
        return bool(settings.where or settings.decimal == "," or absent or fills)


def chunks_of(opened: Opened) -> Iterator[Chunk]:
    head, records = opened.head, opened.settings.records
    if (
        head.format == "csv"
        and not records
        and not str(head.encoding).startswith(("utf-16", "utf-32"))
    ):
        return _csv_chunks(opened)
    if head.format == "parquet" and not records and not head.compression:
        return _parquet_chunks(opened)
    sheets = (read_sheet(content, opened.settings) for content in unpack(opened.file, opened.name))
    return (_sheet_chunk(sheet, 0, opened) for sheet in sheets)


def frame_chunk(frame: pd.DataFrame, opened: Opened) -> Chunk:
    """A frame in memory, whose columns are those of `opened.head`."""
    with suppress(pa.ArrowException):
        return _table_chunk(pa.Table.from_pandas(frame, preserve_index=False), 0, opened)
    return _text_chunk(cells_of(frame, opened.name, opened.settings), opened)


def _csv_chunks(opened: Opened) -> Iterator[Chunk]:
    skipped, top, done = opened.head.skip_lines, b"", 0
    parse = _csv_parser(opened)
    for n, block in enumerate(blocks_of(opened.file, opened.name, opened.head.compression)):
        if n == 0:
            lines = re.finditer(rb"\r\n?|\n|\Z", block)
            ends = [0, *(end.end() for _, end in zip(range(skipped), lines, strict=False))]
            top, block = bytes(block[: ends[-1]]), block[ends[-1] :]
        if not len(block):
            continue
        if (table := parse(block)) is not None:
            yield Chunk(table, np.arange(len(table)) + skipped + done + 1, {})
            done += len(table)
        else:
            content = Content(opened.name, top + bytes(block))
            yield _sheet_chunk(read_sheet(content, opened.settings), done, opened)
            done += len(content.data.splitlines()) - skipped


def _csv_parser(opened: Opened) -> Callable[[memoryview], pa.Table | None]:
    """Gives None for a block with anything odd in it."""
    head, plan = opened.head, opened.plan
    if opened.as_text or head.decimal != "." or not head.rows or head.separator == " ":
        return lambda _: None
    first = dict(zip(head.columns, head.rows[0], strict=False))
    types = dict.fromkeys(plan.numbers, pa.float64()) | dict.fromkeys(plan.time, pa.string())
    if len(plan.time) == 1 and not opened.settings.ignore_offsets:
        cell = first.get(plan.time[0], "")
        kinds = (kind for form, kind in _TIME_TYPES.items() if form.fullmatch(cell))
        types[plan.time[0]] = next(kinds, pa.string())
    if plan.symbol:
        types[plan.symbol] = pa.dictionary(pa.int32(), pa.string())
    read = partial(
        csv.read_csv,
        parse_options=csv.ParseOptions(delimiter=head.separator, ignore_empty_lines=False),
        convert_options=csv.ConvertOptions(
            column_types=types, include_columns=list(types), null_values=["", "null", "NaN", "nan"]
        ),
        read_options=csv.ReadOptions(column_names=head.columns, use_threads=False),
    )

    def parse(block: memoryview) -> pa.Table | None:
        with suppress(pa.ArrowInvalid):
            table = read(pa.BufferReader(pa.py_buffer(block)))
            if not _any_blank(table[plan.time[0]]):
                return table
        return None

    return parse


def _any_blank(times: pa.ChunkedArray) -> bool:
    """An empty line, which is no row."""
    return bool(times.null_count or (times.type == pa.string() and times.index("").as_py() >= 0))


def _parquet_chunks(opened: Opened) -> Iterator[Chunk]:
    done = 0
    try:
        with pq.ParquetFile(opened.file, pre_buffer=False, buffer_size=2**20) as file:
            for batch in file.iter_batches(CHUNK_ROWS, use_threads=False):
                table = pa.Table.from_batches([batch])
                if len(opened.head.columns) == table.num_columns:
                    table = table.rename_columns(list(opened.head.columns))
                yield _table_chunk(table, done, opened)
                done += len(table)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{opened.name} can't be read: {str(error).splitlines()[0].rstrip('.')}.",
            "Check that it is whole, or save it again.",
        ) from None


def _table_chunk(table: pa.Table, done: int, opened: Opened) -> Chunk:
    plan, lines = opened.plan, np.arange(len(table)) + done + 1
    if opened.as_text or not all(_is_number(table[name].type) for name in plan.numbers):
        frame = table.to_pandas(ignore_metadata=True)
        cells = cells_of(frame, opened.name, opened.settings)
        return _text_chunk(placed(cells, lines, opened.section), opened)
    columns = {name: _floats(table[name]) for name in plan.numbers}
    columns |= {name: table[name] for name in filter(None, (*plan.time, plan.symbol))}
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
    """A sheet that starts `done` lines further down its file than its own lines say."""
    flat = reading.model_copy(update={"records": None})
    cells = cells_of(pd.DataFrame(sheet.columns), sheet.name, flat)
    cells = replace(cells, places=cells.places.assign(decimal=sheet.decimal))
    return placed(cells, np.asarray(sheet.lines, dtype=np.intp) + done, section)


def placed(cells: Cells, lines: Indices, section: str) -> Cells:
    """Cells made from a frame, with the file's line for each of the frame's rows."""
    places = cells.places.assign(source_line=lines[cells.places["source_line"].to_numpy() - 1])
    return replace(cells, places=places, section=section)


def _sheet_chunk(sheet: Sheet, done: int, opened: Opened) -> Chunk:
    chunk = _text_chunk(sheet_cells(sheet, opened.settings, opened.section, done), opened)
    faults = tuple((line + done, f"the row {reason}") for line, _, reason in sheet.faults)
    return replace(chunk, faults=faults)


def _text_chunk(cells: Cells, opened: Opened) -> Chunk:
    plan, lines = opened.plan, cells.places["source_line"].to_numpy()
    columns, unreadable = {}, {}
    for name in plan.numbers:
        parsed = _column(cells, name).numbers()
        columns[name] = pa.array(parsed.values.to_numpy(float))
        unreadable[name] = parsed.column.text[parsed.reasons.notna()]
    for name in filter(None, (*plan.time, plan.symbol)):
        columns[name] = pa.array(_column(cells, name).text)
    return Chunk(pa.table(columns), lines, unreadable, cells.filtered * len(plan.series))


def _column(cells: Cells, name: str) -> Any:
    """The reader drops a column with no name and no values."""
    if cells.find(name) is None:
        cells = replace(cells, frame=cells.frame.assign(**{name: pd.Series(dtype="str")}))
    return cells.column(name)
