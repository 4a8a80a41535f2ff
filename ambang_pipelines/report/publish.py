"""Write, audit, publish: the last step of a run.

1. Every table must be current, and every file must match its hash.
2. The inputs are versioned again, and must be as they were before they were read. A bot may
   have written to its own files since: those tables are published, and are out of date at once.
3. The report, the database of views and the manifest are each replaced atomically.
4. Files that neither this generation nor the previous one lists are deleted.
5. A seal lets the next run see that it has nothing to do.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain

import pandas as pd

from ambang_pipelines import progress
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bar_store import prune
from ambang_pipelines.market.holidays.finding import study_with_holidays
from ambang_pipelines.market.holidays.tables import HOLIDAYS
from ambang_pipelines.market.tables import BAR_FILES
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.report.page import render_report
from ambang_pipelines.report.run_sections import WARNINGS, warnings_table
from ambang_pipelines.report.seal import seal
from ambang_pipelines.report.views import DATABASE, write_database
from ambang_pipelines.store.files import PARTIAL, write_atomically
from ambang_pipelines.store.fingerprint import code_version, fingerprint
from ambang_pipelines.store.manifest import (
    PREVIOUS,
    PUBLISHED,
    WORKING,
    Manifest,
    load_manifest,
)
from ambang_pipelines.store.parts import Tables, damaged, is_whole, was_skipped, write_part
from ambang_pipelines.store.published import REPORT, clear_failure
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table
from ambang_pipelines.store.working import WorkingTables
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing

_GROWING = {"signal_files", "position_files", "curve_files", "snapshot_files", "field_files"}


def audited_results(
    working: WorkingTables, tables: Sequence[Table], skipped: Sequence[Table] = ()
) -> Results:
    """Returns the results of `tables`, once they have passed the first two steps above."""
    study, build = working.study, working.folder
    parts = {table: working.current_parts(table, study.horizons) for table in tables}
    overtaken = _overtaken(working)
    warn(*overtaken)
    for part in chain(*parts.values()):
        if not is_whole(build, part):
            raise damaged(build, part)

    def load(table: Table) -> pd.DataFrame:
        if table in skipped:
            raise was_skipped(table.name)
        if table is WARNINGS:
            of_steps = [(part.table, part.warnings) for part in chain(*parts.values())]
            return warnings_table([("answer", overtaken), *of_steps])
        return working.read(table, parts.get(table, []))

    return Results(study_with_holidays(study, load(HOLIDAYS)), load, working.draft, bool(skipped))


def publish(
    working: WorkingTables,
    tables: Sequence[Table],
    run_id: str,
    now: datetime,
    skipped: Sequence[Table] = (),
) -> Tables:
    """Publishes `tables`. Every other table of the catalog is published empty, or as `skipped`."""
    study, build = working.study, working.folder
    # No step is left to use it, and the page needs the room.
    working.kept.clear()
    results = audited_results(working, tables, skipped)
    parts = [part for table in tables for part in working.parts_of(table, study.horizons)]
    others = [
        write_part(build, table, results.load(table), None, draft=working.draft)
        for table in all_tables().values()
        if table not in tables and table not in skipped
    ]
    manifest = Manifest(
        run_id=run_id,
        written_at=now,
        fingerprint=fingerprint(working.versions),
        code_version=code_version(),
        draft=working.draft,
        horizons=study.horizons,
        parts={part.key: part for part in [*parts, *others]},
        skipped=tuple(table.name for table in skipped),
    )
    published = Tables(build, manifest)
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
    # What a quick run skipped may be reused by the next whole one.
    parts += [part for part in working.parts.values() if part.table in manifest.skipped]
    kept = Manifest(parts={part.key: part for part in parts})
    kept.save(build / WORKING)
    clear_failure(build)
    # Windows can't delete an open file. A later run will.
    with suppress(PermissionError):
        _clean_up(published, kept)
        if has_views:
            seal(study)
    progress.report(progress.Published(results))
    return published


def _overtaken(working: WorkingTables) -> list[str]:
    """Returns a warning if a file that a bot writes has changed. Any other change stops the run."""
    growing = {*_GROWING, "market_files"} if working.study.has_own_prices else _GROWING
    moved = working.moved_inputs()
    changed = f"The {listing(name.replace('_', ' ') for name in moved)} changed during the run"
    if not growing.issuperset(moved):
        raise InputError(f"{changed}, so nothing was published.", "Run again once they are still.")
    return [f"{changed}, and these results leave that out. Run again."] if moved else []


def _files(*manifests: Manifest) -> set[str]:
    return {part.file for manifest in manifests for part in manifest.parts.values()}


def _clean_up(published: Tables, working: Manifest) -> None:
    build = published.folder
    previous = load_manifest(build / PREVIOUS) or Manifest()
    kept = {build / file for file in _files(published.manifest, previous, working)}
    unlisted = set((build / "tables").glob("*/*.parquet")) - kept
    for file in [*unlisted, *build.rglob(f".*{PARTIAL}*")]:
        file.unlink(missing_ok=True)
    listed = [published.read(BAR_FILES)]
    with suppress(InputError):
        listed.append(Tables(build, previous).read(BAR_FILES))
    prune(build, listed)
