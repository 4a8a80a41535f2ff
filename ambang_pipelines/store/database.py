"""DuckDB views over a manifest's files."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import duckdb

from ambang_pipelines.store.files import replacing
from ambang_pipelines.store.manifest import Manifest

Connect = Callable[[], AbstractContextManager[duckdb.DuckDBPyConnection]]

DATABASE = "ambang.duckdb"
# No extension is ever downloaded, and times never take the machine's zone.
CONFIG: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}


def connect() -> duckdb.DuckDBPyConnection:
    """A private database in memory. No step ever opens a shared file."""
    connection = duckdb.connect(":memory:", config=CONFIG)
    connection.execute("SET TimeZone = 'UTC'")
    return connection


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def quote_path(path: Path) -> str:
    """A file's name as SQL. DuckDB reads it as a glob, so wildcards are put in brackets."""
    return quote_text("".join(f"[{c}]" if c in "[*?" else c for c in path.as_posix()))


def create_views(connection: duckdb.DuckDBPyConnection, folder: Path, manifest: Manifest) -> None:
    """One view per table."""
    statements = []
    for table in dict.fromkeys(part.table for part in manifest.parts.values()):
        files = ", ".join(quote_path(folder / part.file) for part in manifest.parts_of(table))
        statements.append(
            f"CREATE VIEW {quote_name(table)} AS "
            f"SELECT * FROM read_parquet([{files}], hive_partitioning = false)"
        )
    connection.execute(";".join(["BEGIN", *statements, "COMMIT"]))


def write_database(folder: Path, manifest: Manifest) -> None:
    """Replace `ambang.duckdb`. A client that has the old one open keeps its old, whole tables."""
    with replacing(folder / DATABASE) as scratch, duckdb.connect(scratch, config=CONFIG) as db:
        create_views(db, folder, manifest)
