"""A file as chunks of bounded size, so that its length never sets the memory needed.

A chunk that a program wrote is parsed by DuckDB, straight into numbers. Any other goes through the
general reader as text, which gives the same values and a reason for each cell it can't read.
"""

import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.ingest.database import SharedDatabase
from ambang_pipelines.market.ingest.plan import Plan
from ambang_pipelines.market.stamps import Indices
from ambang_pipelines.reading import Cells, FileHead, cells_of
from ambang_pipelines.reading.archives import Member, refusing_damage
from ambang_pipelines.reading.read import read_sheet
from ambang_pipelines.reading.sheet import Sheet
from ambang_pipelines.reading.unpack import Content, content_of
from ambang_pipelines.store.database import quote_path, quote_text
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.study.inputs import Reading

CHUNK_ROWS = 2**19
BLOCK_BYTES = 2**24
_LINE = re.compile(rb"[^\r\n]*(\r\n?|\n|\Z)")

_CSV_OPTIONS = (
    "auto_detect = false, header = false, compression = 'none', hive_partitioning = false, "
    "nullstr = ['', 'null'], buffer_size = 4194304"
)
_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?"
# Times leave DuckDB as text: its own casts drop an offset, or take a missing one for UTC.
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
    """A file of bars, with all that is known of it before its rows are read."""

    member: Member
    head: FileHead
    plan: Plan
    settings: BarSettings
    section: str

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def as_text(self) -> bool:
        """Whether the settings ask for something that only the general reader does."""
        settings, plan = self.settings, self.plan
        absent = not {*plan.time, *plan.numbers} <= set(self.head.columns)
        fills = plan.symbol is not None and bool(settings.constants)
        return bool(settings.where or settings.decimal == "," or absent or fills)


def chunks_of(opened: Opened, database: SharedDatabase) -> Iterable[Chunk]:
    head, flat = opened.head, not opened.settings.records
    if flat and head.format == "csv" and not re.match("utf.(16|32)", str(head.encoding)):
        return _csv_chunks(opened, database)
    if flat and head.format == "parquet" and not head.compression:
        return _parquet_chunks(opened)
    return [_sheet_chunk(read_sheet(content_of(opened.member), opened.settings), 0, opened)]


def frame_chunk(frame: pd.DataFrame, opened: Opened) -> Chunk:
    """A frame in memory, whose columns are those of `opened.head`."""
    with suppress(pa.ArrowException):
        return _table_chunk(pa.Table.from_pandas(frame, preserve_index=False), 0, opened)
    return _text_chunk(cells_of(frame, opened.name, opened.settings), opened)


def _csv_chunks(opened: Opened, database: SharedDatabase) -> Iterator[Chunk]:
    """In blocks, so that an odd row slows only its own block, and every row has its line."""
    skipped, top, done = opened.head.skip_lines, b"", 0
    for n, block in enumerate(_whole_lines(opened.member)):
        if n == 0:
            top = b"".join(line[0] for line in islice(_LINE.finditer(block), skipped))
            block = block[len(top) :]
        if (table := _parse_clean(block, opened, database)) is not None:
            yield Chunk(table, np.arange(len(table)) + skipped + done + 1, {})
            done += len(table)
        elif block:
            content = Content(opened.name, top + block)
            yield _sheet_chunk(read_sheet(content, opened.settings), done, opened)
            done += len(content.data.splitlines()) - skipped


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


def _parse_clean(block: memoryview, opened: Opened, database: SharedDatabase) -> pa.Table | None:
    """None unless every line is a row with a time, and every number is one."""
    head, plan = opened.head, opened.plan
    if not block or opened.as_text or head.decimal != "." or head.separator == " ":
        return None
    # By position, as DuckDB takes two names that differ in case for one.
    ids = {name: f"c{n}" for n, name in enumerate(head.columns)}
    numbers, texts = plan.numbers, [*plan.time, *filter(None, [plan.symbol])]
    types = {ids[name]: "DOUBLE" if name in numbers else "VARCHAR" for name in ids}
    with _on_disk(block, opened) as (path, skip), suppress(duckdb.Error, pa.ArrowInvalid):
        table = database.query(
            f"SELECT {', '.join(ids[name] for name in [*texts, *numbers])} "
            f"FROM read_csv({quote_path(path)}, {_CSV_OPTIONS}, skip = {skip}, columns = {types}, "
            f"delim = {quote_text(str(head.separator))}, force_not_null = {[*map(ids.get, texts)]})"
        ).rename_columns([*texts, *numbers])
        # DuckDB passes over an empty line in silence, which would move the lines after it.
        n_lines = np.count_nonzero(np.frombuffer(block[:-1], np.uint8) == ord("\n")) + 1
        if len(table) != n_lines or table[0].index("").as_py() >= 0:
            return None
        if len(plan.time) > 1 or opened.settings.ignore_offsets:
            return table
        kinds = (kind for form, kind in _TIME_TYPES.items() if form.fullmatch(table[0][0].as_py()))
        return table.set_column(0, texts[0], table[0].cast(next(kinds, pa.string())))
    return None


@contextmanager
def _on_disk(block: memoryview, opened: Opened) -> Iterator[tuple[Path, int]]:
    """A file of just these rows, and the lines above them. A small plain file is its own."""
    member, skip = opened.member, opened.head.skip_lines
    if not member.compression and skip <= 1 and member.file.stat().st_size < BLOCK_BYTES:
        yield member.file, skip
        return
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "block").write_bytes(block)
        yield Path(scratch, "block"), 0


def _parquet_chunks(opened: Opened) -> Iterator[Chunk]:
    """By Arrow: DuckDB cuts times with a zone to microseconds."""
    done, path = 0, opened.member.file
    with (
        refusing_damage(opened.name),
        pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file,
    ):
        for batch in file.iter_batches(CHUNK_ROWS, use_threads=False):
            table = pa.Table.from_batches([batch])
            if len(opened.head.columns) == table.num_columns:
                table = table.rename_columns(list(opened.head.columns))
            yield _table_chunk(table, done, opened)
            done += len(table)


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
