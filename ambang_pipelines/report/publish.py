"""Write, audit, publish: the last step of a run.

1. Every table must be current, and every file must match its hash.
2. The inputs are versioned again, and must be as they were before they were read.
3. The report, the database of views and the manifest are each replaced atomically.
4. Files that neither this generation nor the previous one lists are deleted.
5. A seal lets the next run see that it has nothing to do.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bar_store import prune
from ambang_pipelines.market.holidays.finding import study_with_holidays
from ambang_pipelines.market.holidays.tables import HOLIDAYS
from ambang_pipelines.market.tables import BAR_FILES
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.report.page import render_report
from ambang_pipelines.report.run_sections import WARNINGS
from ambang_pipelines.report.seal import seal
from ambang_pipelines.report.views import DATABASE, create_views, write_database
from ambang_pipelines.store.database import Connect, quote_name
from ambang_pipelines.store.files import PARTIAL, write_atomically
from ambang_pipelines.store.fingerprint import code_version, fingerprint
from ambang_pipelines.store.manifest import (
    PREVIOUS,
    PUBLISHED,
    WORKING,
    Manifest,
    load_manifest,
)
from ambang_pipelines.store.parts import Tables, damaged, is_whole, write_part
from ambang_pipelines.store.published import REPORT, clear_failure
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table
from ambang_pipelines.store.working import WorkingTables
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing


def publish(
    working: WorkingTables, tables: Sequence[Table], run_id: str, now: datetime, connect: Connect
) -> Tables:
    """Publish `tables`. Every other table of the catalog is published empty."""
    study, build = working.study, working.folder
    parts = [part for table in tables for part in working.current_parts(table, study.horizons)]
    _require_unmoved(working)
    for part in parts:
        if not is_whole(build, part):
            raise damaged(build, part)

    warnings = dict.fromkeys((part.table, text) for part in parts for text in part.warnings)
    frames = {table: table.empty() for table in all_tables().values() if table not in tables}
    frames[WARNINGS] = WARNINGS.conform(pd.DataFrame(list(warnings), columns=["source", "message"]))
    others = [write_part(build, *each, None, draft=working.draft) for each in frames.items()]
    manifest = Manifest(
        run_id=run_id,
        written_at=now,
        fingerprint=fingerprint(working.versions),
        code_version=code_version(),
        draft=working.draft,
        horizons=study.horizons,
        parts={part.key: part for part in [*parts, *others]},
    )
    published = Tables(build, manifest)
    _audit_views(published, connect)
    results = Results(
        study_with_holidays(study, published.read(HOLIDAYS)),
        lambda table: working.read(table, manifest.parts_of(table.name)),
        working.draft,
    )
    page = render_report(results, manifest)

    last = load_manifest(build / PUBLISHED)
    if last and _files(last) != _files(manifest):
        last.save(build / PREVIOUS)
    has_views = False
    try:
        write_database(published)
        has_views = True
    except PermissionError:
        warn(
            f"{build / DATABASE} is open in another program, so it still shows the last run's "
            "tables. Close it and run again. `ambang query` and the report are up to date."
        )
    write_atomically(build / REPORT, page.encode())
    manifest.save(build / PUBLISHED)
    Manifest(parts={part.key: part for part in parts}).save(build / WORKING)
    clear_failure(build)
    # Windows can't delete an open file. A later run will.
    with suppress(PermissionError):
        _clean_up(published)
        if has_views:
            seal(study)
    return published


def _require_unmoved(working: WorkingTables) -> None:
    before = working.versions
    working.look_at_files_again()
    if moved := [name for name in before if before[name] != working.versions[name]]:
        raise InputError(
            f"The {listing(name.replace('_', ' ') for name in moved)} changed during the run, "
            "so nothing was published.",
            "Run again once they are still.",
        )


def _audit_views(tables: Tables, connect: Connect) -> None:
    """SQL must see the rows that were written, no more and no fewer."""
    manifest = tables.manifest
    names = {part.table for part in manifest.parts.values() if part.rows}
    with connect() as connection:
        create_views(connection, tables, names)
        for name in names:
            ((seen,),) = connection.sql(f"SELECT count(*) FROM {quote_name(name)}").fetchall()
            if seen != (written := sum(part.rows for part in manifest.parts_of(name))):
                raise RuntimeError(f"The view {name} has {seen} rows, and {written} were written.")


def _files(manifest: Manifest) -> set[str]:
    return {part.file for part in manifest.parts.values()}


def _clean_up(published: Tables) -> None:
    build = published.folder
    previous = load_manifest(build / PREVIOUS) or Manifest()
    kept = {build / file for file in _files(published.manifest) | _files(previous)}
    unlisted = set((build / "tables").glob("*/*.parquet")) - kept
    for file in [*unlisted, *build.rglob(f".*{PARTIAL}*")]:
        file.unlink(missing_ok=True)
    listed = [published.read(BAR_FILES)]
    with suppress(InputError):
        listed.append(Tables(build, previous).read(BAR_FILES))
    prune(build, listed)
