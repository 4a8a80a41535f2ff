"""A SQLite file, which a bot may be writing.

It is only ever opened through SQLite. Closing a plain handle would drop the locks that the same
process holds on it, and a bot may call `evaluate` itself.
"""

import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ambang_pipelines.errors import InputError
from ambang_pipelines.names import quote_name
from ambang_pipelines.reading.databases import rows
from ambang_pipelines.reading.databases.rows import Fetch, Request, read_rows
from ambang_pipelines.reading.sheet import Sheet

_MOST_ROW_MIB = 16
# A file system's clock may tick this seldom, so a newer file could change again unnoticed.
_SETTLED_SECONDS = 2
_STEPS_BETWEEN_LOOKS = 100_000


@dataclass(frozen=True)
class _Sqlite:
    connection: sqlite3.Connection

    def tables(self) -> dict[str, str]:
        listed = self.connection.execute(
            "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
        )
        return {name: quote_name(name) for (name,) in listed if not name.startswith("sqlite_")}

    def in_order(self, table: str) -> str:
        return "NOT INDEXED"

    def run(self, sql: str) -> tuple[list[str], Fetch]:
        cursor = self.connection.execute(sql)
        return [column[0] for column in cursor.description or ()], cursor.fetchmany


def is_sqlite(file: Path) -> bool:
    """Returns whether SQLite takes the file for its own, even if for a damaged one."""
    try:
        with closing(_connect(file, immutable=True)) as connection:
            # SQLite takes an empty file for a database with no page.
            return connection.execute("PRAGMA page_count").fetchone()[0] > 0
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_CORRUPT


def read_sqlite(file: Path, request: Request) -> Sheet:
    """Returns the rows as of the last commit.

    A file at rest is read with no lock. That leaves no -wal file beside it, and works in a folder
    that can't be written. If a writer comes meanwhile, it is read again in the ordinary way.
    """
    state = _state_at_rest(file)
    if state:
        try:
            sheet = _read(file, request, immutable=True)
        except InputError:
            if _state_at_rest(file) == state:
                raise
        else:
            if _state_at_rest(file) == state:
                return sheet
    return _read(file, request, immutable=False)


def _state_at_rest(file: Path) -> tuple[int, int] | None:
    """Returns the file's size and time, or None if there is any sign of a writer."""
    stat = file.stat()
    has_journal = any(Path(f"{file.resolve()}-{end}").exists() for end in ("wal", "journal"))
    if has_journal or time.time() - stat.st_mtime < _SETTLED_SECONDS:
        return None
    return stat.st_size, stat.st_mtime_ns


def _read(file: Path, request: Request, *, immutable: bool) -> Sheet:
    deadline = time.monotonic() + rows.MAX_SECONDS
    try:
        with closing(_connect(file, immutable=immutable)) as connection:
            connection.execute("PRAGMA query_only = ON")
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MOST_ROW_MIB * 2**20)
            connection.set_authorizer(_authorize)
            connection.set_progress_handler(
                lambda: time.monotonic() > deadline, _STEPS_BETWEEN_LOOKS
            )
            return read_rows(_Sqlite(connection), request)
    except sqlite3.Error as error:
        raise _explained(error, request, is_late=time.monotonic() > deadline) from None


def _connect(file: Path, *, immutable: bool) -> sqlite3.Connection:
    address = f"{file.resolve().as_uri()}?mode=ro&immutable={int(immutable)}"
    return sqlite3.connect(address, uri=True, timeout=rows.WAIT_SECONDS, isolation_level=None)


def _authorize(action: int, *_: str | None) -> int:
    """Denies ATTACH, which opens another file, and PRAGMA, which may act on the whole process."""
    is_refused = action in (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_PRAGMA)
    return sqlite3.SQLITE_DENY if is_refused else sqlite3.SQLITE_OK


def _explained(error: sqlite3.Error, request: Request, *, is_late: bool) -> BaseException:
    code = getattr(error, "sqlite_errorcode", None)
    if code == sqlite3.SQLITE_INTERRUPT:
        # Ctrl-C arrives in the progress handler, and SQLite reports it in the same way.
        return request.too_slow() if is_late else KeyboardInterrupt()
    if code == sqlite3.SQLITE_TOOBIG:
        return request.beyond(f"{_MOST_ROW_MIB} MiB for one row")
    if code == sqlite3.SQLITE_BUSY:
        return InputError(
            f"{request.name} has been locked by a writer for {rows.WAIT_SECONDS} seconds.",
            "Run again. After PRAGMA journal_mode = WAL in the bot, neither waits for the other.",
        )
    return request.failure(error)
