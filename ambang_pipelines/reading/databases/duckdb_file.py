"""A DuckDB file, read from a private copy.

A writer locks every reader out of the file, and a reader would lock the bot out. The copy, with its
write-ahead log, is what a crash would have left, and DuckDB recovers its last commit.
"""

import glob
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ambang_pipelines.errors import InputError
from ambang_pipelines.names import quote_name
from ambang_pipelines.reading.databases import rows
from ambang_pipelines.reading.databases.rows import Connection, Fetch, Request

if TYPE_CHECKING:
    import duckdb

# The three blocks that open the file. Each checkpoint writes its number there.
_HEADER_BYTES = 3 * 4096
_CONFIG: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_persistent_secrets": False,
    "memory_limit": "2GB",
    # With more, the rows of a join or a grouping come in another order each time.
    "threads": 1,
}


@dataclass(frozen=True)
class _Duckdb:
    connection: "duckdb.DuckDBPyConnection"

    def tables(self) -> dict[str, str]:
        listed = self.connection.sql(
            "SELECT table_catalog, table_schema, table_name FROM information_schema.tables"
        ).fetchall()
        tables = {}
        for catalog, schema, table in listed:
            name = table if schema == "main" else f"{schema}.{table}"
            tables[name] = ".".join(map(quote_name, (catalog, schema, table)))
        return tables

    def in_order(self, table: str) -> str:
        return ""

    def run(self, sql: str) -> tuple[list[str], Fetch]:
        result = self.connection.execute(sql)
        columns = result.description or []
        is_narrow = [str(kind) == "FLOAT" for _, kind, *_ in columns]

        def fetch_widened(size: int) -> list[list[Any]]:
            return [list(map(_widened, row, is_narrow)) for row in result.fetchmany(size)]

        return [name for name, *_ in columns], fetch_widened if any(is_narrow) else result.fetchmany


def is_duckdb(file: Path) -> bool:
    try:
        return _header(file)[8:12] == b"DUCK"
    except OSError:
        return False


@contextmanager
def open_duckdb(file: Path, request: Request) -> Iterator[Connection]:
    """Yields a copy of the file, open for reading, which can reach no other file or address."""
    import duckdb  # Slow to import, and most logs are no database.

    with tempfile.TemporaryDirectory(prefix="ambang-") as scratch:
        copy = _copied(file.resolve(), Path(scratch), request)
        try:
            with duckdb.connect(copy, read_only=True, config=_CONFIG) as connection:
                connection.execute("SET TimeZone = 'UTC'; SET lock_configuration = true")
                timer = threading.Timer(rows.MAX_SECONDS, connection.interrupt)
                timer.start()
                try:
                    yield _Duckdb(connection)
                finally:
                    timer.cancel()
        except duckdb.InterruptException:
            raise request.too_slow() from None
        except duckdb.Error as error:
            raise request.failure(str(error).replace(str(copy), request.name)) from None


def _widened(value: Any, is_narrow: bool) -> Any:
    """Returns the value, where a FLOAT's 0.8 is 0.8 and not 0.800000012."""
    return float(str(np.float32(value))) if is_narrow and value is not None else value


def _copied(file: Path, scratch: Path, request: Request) -> Path:
    """Returns a copy that no checkpoint came in the middle of. The log may grow meanwhile."""
    deadline = time.monotonic() + rows.WAIT_SECONDS
    while True:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        # A checkpoint removes the log.
        with suppress(FileNotFoundError):
            state = _state(file)
            for part in (file, *_logs(file)):
                shutil.copyfile(part, folder / part.name)
            if _state(file) == state:
                return folder / file.name
        shutil.rmtree(folder)
        if time.monotonic() > deadline:
            raise InputError(
                f"{request.name} was rewritten during each attempt to copy it.",
                "Run again. If the bot reconnects for each row, let it keep its connection open.",
            )


def _state(file: Path) -> object:
    logs = {log: log.stat().st_ino for log in _logs(file)}
    return file.stat().st_mtime_ns, _header(file), logs


def _logs(file: Path) -> list[Path]:
    """Returns the write-ahead log, and the second one that is kept during a checkpoint."""
    return sorted(file.parent.glob(f"{glob.escape(file.name)}.wal*"))


def _header(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(_HEADER_BYTES)
