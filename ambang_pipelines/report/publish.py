"""Write, audit, publish: the last step of a run.

1. Every table must come from this run's fingerprint, and every file must match its hash.
2. The golden cases are compared once more, over every horizon.
3. The report, the database of views and the manifest are each replaced atomically.
4. Files that neither this generation nor the previous one lists are deleted.
"""

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd

from ambang_pipelines.audit.golden.tables import GOLDEN_CASES
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bar_store import prune
from ambang_pipelines.market.tables import BAR_FILES
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.report.page import render_report
from ambang_pipelines.report.views import create_views, write_database
from ambang_pipelines.schemas.run import WARNINGS
from ambang_pipelines.store.database import quote_name
from ambang_pipelines.store.files import PARTIAL, write_atomically
from ambang_pipelines.store.fingerprint import code_version
from ambang_pipelines.store.manifest import (
    PREVIOUS,
    PUBLISHED,
    WORKING,
    Manifest,
    Part,
    load_manifest,
    part_key,
)
from ambang_pipelines.store.parts import Tables, load_part, write_part
from ambang_pipelines.store.published import REPORT, clear_failure
from ambang_pipelines.store.run import Run
from ambang_pipelines.store.table import Table


def publish(run: Run, tables: Sequence[Table]) -> Tables:
    """Publish `tables`. Every other table of the catalog is published empty."""
    study, build = run.study, run.folder
    if study.signals:
        comparison = run.verify(study.horizons)
        run.warn(*run.golden.warnings(comparison))
        run.write((GOLDEN_CASES, comparison.cases))
        tables = [*tables, GOLDEN_CASES]
    parts = [part for table in tables for part in run.current_parts(table, study.horizons)]
    for part in parts:
        load_part(build, part)

    warnings = dict.fromkeys((part.table, text) for part in parts for text in part.warnings)
    run.write((WARNINGS, pd.DataFrame(list(warnings), columns=["source", "message"])))
    parts += run.current_parts(WARNINGS, ())
    made = {part.table for part in parts}
    parts += [_empty(run, table) for name, table in all_tables().items() if name not in made]

    manifest = Manifest(
        run_id=run.run_id,
        written_at=run.now,
        fingerprint=run.fingerprint,
        code_version=code_version(),
        draft=run.draft,
        horizons=study.horizons,
        parts={part_key(part.table, part.horizon): part for part in parts},
    )
    published = Tables(build, manifest)
    _audit_views(run, published)
    page = render_report(study, published)

    last = load_manifest(build / PUBLISHED)
    if last and _files(last) != _files(manifest):
        last.save(build / PREVIOUS)
    write_database(published)
    write_atomically(build / REPORT, page.encode())
    manifest.save(build / PUBLISHED)
    Manifest(parts={key: run.parts[key] for key in manifest.parts if key in run.parts}).save(
        build / WORKING
    )
    clear_failure(build)
    _clean_up(published)
    return published


def _empty(run: Run, table: Table) -> Part:
    file, sha256 = write_part(run.folder, table, table.empty(), None, draft=run.draft)
    return Part(table=table.name, file=file, sha256=sha256, rows=0, fingerprint=run.fingerprint)


def _audit_views(run: Run, tables: Tables) -> None:
    """SQL must see the rows that were written, no more and no fewer."""
    manifest = tables.manifest
    names = {part.table for part in manifest.parts.values() if part.rows}
    with run.duckdb() as connection:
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
