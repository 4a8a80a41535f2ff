"""Rows from a database: a SQLite or DuckDB file, or a server whose URL is in the environment.

1. Each kind is opened so that the database itself refuses to change, and a file's also refuses to
   reach any other file. No SQL is inspected.
2. The rows come from one statement, so they are of one moment, whatever a bot is writing.
3. They are read once for each loaded study, and kept in its `Inputs`. So every step of a run sees
   the rows that were versioned, and the run publishes although more have come since.
4. The version is a hash of those rows, and never of the file: a write-ahead log leaves the file as
   it was, and a write to another table changes nothing that was read.
"""

import hashlib
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading.databases import server
from ambang_pipelines.reading.databases.duckdb_file import is_duckdb, open_duckdb
from ambang_pipelines.reading.databases.rows import Request, read_rows
from ambang_pipelines.reading.databases.sqlite_file import is_sqlite, read_sqlite
from ambang_pipelines.reading.sheet import Sheet
from ambang_pipelines.study import Study
from ambang_pipelines.study.inputs import DatabaseSettings
from ambang_pipelines.study.paths import Inputs, match_files, shown
from ambang_pipelines.study.trust import database_destination, require_trust

__all__ = ["as_csv", "database_rows", "is_database", "rows_hashes", "study_rows"]


def database_rows(
    inputs: Inputs, settings: DatabaseSettings, section: str = "signals"
) -> dict[str, Sheet]:
    """Returns the rows of each database that the settings name, by its name.

    It is empty if they name only other files. A second call with these `inputs` reads nothing.
    """
    selection = settings.selection
    if selection not in inputs.databases:
        inputs.databases[selection] = _read_all(inputs.folder, settings, section)
    return inputs.databases[selection]


def study_rows(study: Study, asset: str | None = None) -> list[Sheet]:
    """Returns the rows of each database behind one asset of files, or behind all of them."""
    return [
        sheet
        for source in study.database_inputs()
        if asset in (None, source.asset)
        for sheet in database_rows(study.inputs, source.settings, source.section).values()
    ]


def rows_hashes(sheets: list[Sheet]) -> list[tuple[str, str]]:
    """Returns each database's name, with the SHA-256 of its rows."""
    return [(sheet.name, hashlib.sha256(as_csv(sheet)).hexdigest()) for sheet in sheets]


def as_csv(sheet: Sheet) -> bytes:
    """Returns the rows as a CSV file. Rows that are added later only lengthen it."""
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.table(dict(sheet.columns)), sink)
    return sink.getvalue().to_pybytes()


def is_database(file: Path) -> bool:
    """Returns whether the file is SQLite's or DuckDB's, by its content."""
    return file.is_file() and (is_sqlite(file) or is_duckdb(file))


def _read_all(folder: Path, settings: DatabaseSettings, section: str) -> dict[str, Sheet]:
    def request(name: str) -> Request:
        return Request(name, settings.table, settings.query, section)

    if settings.database_env:
        require_trust(folder, database_destination(settings))
        name = str(settings.path)
        return {name: _read_url(folder, settings.database_env, request(name))}
    files = match_files(folder, settings.path) if settings.path else []
    names = {shown(folder, file): file for file in files if is_database(file)}
    return {name: _read_file(file, request(name)) for name, file in names.items()}


def _read_file(file: Path, request: Request) -> Sheet:
    if is_sqlite(file):
        return read_sqlite(file, request)
    with open_duckdb(file, request) as connection:
        return read_rows(connection, request)


def _read_url(folder: Path, variable: str, request: Request) -> Sheet:
    url = server.url_in(variable, request)
    if url.get_backend_name() not in ("sqlite", "duckdb"):
        return server.read_server(url, request)
    file = folder / (url.database or "")
    if not is_database(file):
        raise InputError(
            f"{request.name} names {file}, which is no database file.",
            "A relative path starts at the study's folder. An absolute one follows four slashes.",
        )
    return _read_file(file, request)
