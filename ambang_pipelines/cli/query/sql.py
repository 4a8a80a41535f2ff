"""SQL over the published tables."""

import re
from contextlib import suppress
from pathlib import Path

import duckdb
import pyarrow as pa

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.report.views import create_views, view_names
from ambang_pipelines.store.database import connect
from ambang_pipelines.store.parts import Tables, load_part, was_skipped
from ambang_pipelines.study import SETTINGS_FILE, load_study

_CATALOG_WORDS = ("show", "pragma", "information_schema", "duckdb_views", "duckdb_columns")
_READS = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN)


def words_of(sql: str) -> set[str]:
    """Returns the statement's words, among which are the names of the tables that it reads."""
    return set(re.findall(r"\w+", sql.lower()))


def run_query(tables: Tables, sql: str) -> pa.Table:
    """Returns the result of one statement that only reads."""
    # A damaged table should spoil no query but its own, so only those that are named get a view.
    words, names = words_of(sql), view_names(tables)
    if words.isdisjoint(_CATALOG_WORDS):
        names &= words
    for name in tables.manifest.skipped:
        if re.search(rf'\b(from|join)\s+"?{name}\b', sql, re.IGNORECASE):
            raise was_skipped(name)
    for part in tables.manifest.parts.values():
        if part.table in names:
            load_part(tables.folder, part)

    with connect() as connection:
        create_views(connection, tables, names)
        try:
            statements = connection.extract_statements(sql)
            if len(statements) != 1 or statements[0].type not in _READS:
                raise InputError(
                    "`ambang query` runs one statement, and it may only read.",
                    'Try: "select * from statistics". To save a result, use --out.',
                )
            return connection.sql(sql).to_arrow_table()
        except duckdb.Error as error:
            raise _explained(error, tables) from None


def _explained(error: duckdb.Error, tables: Tables) -> InputError:
    missing = re.search(r"Table with name \"?(.+?)\"? does not exist", str(error))
    if missing:
        names = sorted(view_names(tables))
        return InputError(f'There is no table "{missing[1]}".', suggest(missing[1], names))
    return InputError(f"The query failed. {error}")


def save_result(tables: Tables, text: str, path: Path) -> None:
    """Write a result anywhere but over the study's own files."""
    folder, target = tables.folder.parent, path.resolve()
    protected = [folder / SETTINGS_FILE, folder / "records", tables.folder / "tables"]
    with suppress(InputError):
        study = load_study(folder)
        protected += [*study.bar_files(), *study.other_files()]
    if any(target.is_relative_to(own.resolve()) for own in protected):
        raise InputError(f"{path} belongs to the study, and is never overwritten.", "Name another.")
    path.write_bytes(text.encode())
