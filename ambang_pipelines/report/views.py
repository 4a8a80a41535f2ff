"""DuckDB views over a manifest's files."""

from collections import Counter
from collections.abc import Iterable

import duckdb

from ambang_pipelines.market.bar_store import Kind, files_at
from ambang_pipelines.market.bars import FIELDS
from ambang_pipelines.market.tables import BAR_FILES
from ambang_pipelines.names import quote_name, quote_text
from ambang_pipelines.store.database import CONFIG, quote_path
from ambang_pipelines.store.files import replacing
from ambang_pipelines.store.parts import Tables, was_skipped

DATABASE = "ambang.duckdb"
_BARS: dict[str, Kind] = {"bars": "bars", "daily_bars": "daily_bars"}


def view_names(tables: Tables) -> set[str]:
    return {part.table for part in tables.manifest.parts.values()} | {
        *_BARS,
        *tables.manifest.skipped,
    }


def create_views(
    connection: duckdb.DuckDBPyConnection, tables: Tables, names: Iterable[str]
) -> None:
    """A view of each of these tables, and of the bars where the study has some."""
    selects = {name: _select(tables, name) for name in sorted(names)}
    views = [f"CREATE VIEW {quote_name(name)} AS {sql}" for name, sql in selects.items() if sql]
    connection.execute(";".join(["BEGIN", *views, "COMMIT"]))


def write_database(tables: Tables) -> None:
    """Replace `ambang.duckdb`. A client that has the old one open keeps its old, whole tables."""
    with (
        replacing(tables.folder / DATABASE) as scratch,
        duckdb.connect(scratch, config=CONFIG) as db,
    ):
        create_views(db, tables, view_names(tables))
        _audit_views(db, tables)
        # Closing would do this too, but would swallow a full disk.
        db.execute("CHECKPOINT")


def _audit_views(connection: duckdb.DuckDBPyConnection, tables: Tables) -> None:
    """SQL must see the rows that were written, no more and no fewer."""
    written = Counter[str]()
    for part in tables.manifest.parts.values():
        written[part.table] += part.rows
    filled = [name for name, rows in written.items() if rows]
    if not filled:
        return
    counts = (f"SELECT {quote_text(name)}, count(*) FROM {quote_name(name)}" for name in filled)
    for name, seen in connection.execute(" UNION ALL ".join(counts)).fetchall():
        if seen != written[name]:
            raise RuntimeError(f"The view {name} has {seen} rows, not {written[name]}.")


def _select(tables: Tables, name: str) -> str | None:
    if name in _BARS:
        return _select_bars(tables, _BARS[name])
    if name in tables.manifest.skipped:
        message = quote_text(" ".join(str(was_skipped(name)).splitlines()))
        return f"SELECT 1 AS skipped WHERE error({message})"
    parts = tables.manifest.parts_of(name)
    files = ", ".join(quote_path(tables.folder / part.file) for part in parts)
    return f"SELECT * FROM read_parquet([{files}], hive_partitioning = false)"


def _select_bars(tables: Tables, kind: Kind = "bars") -> str | None:
    """Returns a SELECT of every stored bar, unadjusted, or None if there is none."""
    rows = tables.read(BAR_FILES)
    places = rows["file"][rows["kind"] == kind]
    files = [quote_path(tables.folder / file) for place in places for file in files_at(place)]
    if not files:
        return None
    return (
        f"SELECT symbol, time::TIMESTAMPTZ AS time, {', '.join(FIELDS)} "
        f"FROM read_parquet([{', '.join(files)}], hive_partitioning = false)"
    )
