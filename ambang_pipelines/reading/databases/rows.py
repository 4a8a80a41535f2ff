"""From an open database to a `Sheet`: which table, the limits, and the cells as text."""

import re
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

import pyarrow as pa

from ambang_pipelines.collector import sweeping_rarely
from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.names import distinct
from ambang_pipelines.reading.ambiguity import ambiguity, under
from ambang_pipelines.reading.sheet import Sheet, as_text, check_shape, numbered_sheet, text_array
from ambang_pipelines.reading.unpack import MAX_BYTES
from ambang_pipelines.wording import listing

MAX_ROWS = 2_000_000
MAX_SECONDS = 60
# How long to wait for a server's greeting, or for a writer to let go.
WAIT_SECONDS = 5

# Batches start small, and grow only while they are light: one cell may hold megabytes.
_FEWEST_IN_BATCH, _MOST_IN_BATCH, _LIGHT_BYTES = 16, 2**14, 2**24
_FREQTRADE = {"trades", "orders", "pairlocks"}
# What a table for each section tends to be called, best first. They only choose an example.
_USUAL_NAMES = {
    "signals": ("signal|decision|call|predict|forecast", "trade"),
    "positions": ("fill|execution|position", "trade|order"),
    "monitor": ("equity|curve|nav", "balance|portfolio|account|return"),
}

Fetch = Callable[[int], Sequence[Sequence[Any]]]
"""Returns up to so many further rows, and none at the end."""


class Connection(Protocol):
    """An open database that can only be read."""

    def tables(self) -> dict[str, str]:
        """Returns each table's and view's name, with how SQL spells it."""

    def in_order(self, table: str) -> str:
        """Returns what follows the table in a SELECT, to get its rows as they were added."""

    def run(self, sql: str) -> tuple[list[str], Fetch]:
        """Returns the columns of the result, and its rows. With no result, there is no column."""


@dataclass(frozen=True)
class Request:
    """What to read from the database called `name`, as the settings of `section` say."""

    name: str
    table: str | None
    query: str | None
    section: str

    def failure(self, cause: object) -> InputError:
        """Returns the error for a statement that the database refused, in its own words."""
        words = str(cause).strip().partition("\n")[0].rstrip(".")
        if not self.query:
            mend = "Check that it is whole and that you may read it."
            return InputError(f"{self.name} can't be read: {words}.", mend)
        return InputError(
            f"{self.name}: the query failed: {words}.",
            f"Mend query{under(self.section)}. It must be one SELECT, as the database is open for "
            "reading only.",
        )

    def beyond(self, limit: str) -> InputError:
        return InputError(
            f"{self.name}: the result is beyond the limit of {limit}.",
            f"Select fewer rows or columns with query{under(self.section)}.",
        )

    def too_slow(self) -> InputError:
        return self.beyond(f"{MAX_SECONDS} seconds")


@sweeping_rarely()
def read_rows(connection: Connection, request: Request) -> Sheet:
    """Returns the rows of the query or the table, each with its number as its line."""
    deadline = time.monotonic() + MAX_SECONDS
    names, fetch = connection.run(request.query or _whole_table(connection, request))
    if not names:
        raise request.failure("it gives no result")
    names = distinct(names)
    chunks = [[text_array([])] for _ in names]
    n_rows, n_bytes, batch_size = 0, 0, _FEWEST_IN_BATCH
    while rows := fetch(batch_size):
        batch = [_as_text(values) for values in zip(*rows, strict=True)]
        batch_bytes = sum(column.nbytes for column in batch)
        n_rows, n_bytes = n_rows + len(rows), n_bytes + batch_bytes
        _check_size(request, n_rows, len(names), n_bytes)
        if time.monotonic() > deadline:
            raise request.too_slow()
        for chunk, column in zip(chunks, batch, strict=True):
            chunk.append(column)
        if batch_bytes < _LIGHT_BYTES:
            batch_size = min(2 * batch_size, _MOST_IN_BATCH)
    columns = {name: pa.concat_arrays(chunk) for name, chunk in zip(names, chunks, strict=True)}
    return numbered_sheet(request.name, columns, n_rows)


def _whole_table(connection: Connection, request: Request) -> str:
    """Returns the SELECT of the table. It is counted first, so one too large is refused at once."""
    tables = connection.tables()
    table = _chosen(tables, request)
    _, fetch = connection.run(f"SELECT COUNT(*) FROM {tables[table]}")
    _check_size(request, fetch(2)[0][0], 1, 0)
    return f"SELECT * FROM {tables[table]} {connection.in_order(table)}"


def _chosen(tables: Collection[str], request: Request) -> str:
    """Returns the table that is named, in any case, or else the only one that can be meant."""
    if not tables:
        raise InputError(f"{request.name} has no table.", "Check that it is the bot's database.")
    if request.table:
        alike = [name for name in tables if name.lower() == request.table.lower()]
        if request.table in alike or len(alike) == 1:
            return request.table if request.table in alike else alike[0]
        raise InputError(
            f'{request.name} has no table "{request.table}".',
            f"Mend table{under(request.section)}. {suggest(request.table, sorted(tables))}",
        )
    if len(tables) == 1:
        return next(iter(tables))
    if request.section in ("signals", "positions") and _FREQTRADE.issubset(tables):
        return "trades"
    names = sorted(tables)
    patterns = _USUAL_NAMES[request.section.partition(".")[0]]
    likely = (name for pattern in patterns for name in names if re.search(pattern, name.lower()))
    choices = listing((f'"{name}"' for name in names), most=20)
    raise ambiguity(
        f"{request.name} has several tables: {choices}.",
        "Say which",
        {"table": next(likely, names[0])},
        request.section,
    )


def _check_size(request: Request, n_rows: int, n_columns: int, n_bytes: int) -> None:
    if n_rows > MAX_ROWS:
        raise request.beyond(f"{MAX_ROWS:,} rows")
    if n_bytes > MAX_BYTES:
        raise request.beyond(f"{MAX_BYTES // 2**30} GiB")
    check_shape(request.name, n_rows, n_columns)


def _as_text(values: Sequence[Any]) -> pa.Array:
    """Returns the cells as a CSV file would hold them. SQLite lets one column mix its types."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return text_array(values)
    if kinds == {int}:
        with suppress(OverflowError):
            return pa.array(values, pa.int64()).cast(pa.large_string())
    return text_array([as_text(value) for value in values])
