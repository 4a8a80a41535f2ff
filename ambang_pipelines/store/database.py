"""DuckDB, set up the same way everywhere, and quoting that keeps a user's text out of the SQL."""

from pathlib import Path
from typing import Any

import duckdb

from ambang_pipelines.names import quote_text

# No extension is ever downloaded, and times never take the machine's zone.
CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False}


def connect() -> duckdb.DuckDBPyConnection:
    """Returns a private database in memory. No step ever opens a shared file."""
    connection = duckdb.connect(":memory:", config=CONFIG)
    connection.execute("SET TimeZone = 'UTC'")
    return connection


def quote_path(path: Path) -> str:
    """Returns a file's name as SQL. DuckDB reads it as a glob, so wildcards are put in brackets."""
    return quote_text("".join(f"[{c}]" if c in "[*?" else c for c in path.as_posix()))
