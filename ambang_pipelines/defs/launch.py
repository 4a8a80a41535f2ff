"""A run, as the command and the Python API start one."""

import logging
from datetime import UTC, datetime
from pathlib import Path

from ambang_pipelines.alerts.telling import tell_of_run, telling_of_errors
from ambang_pipelines.defs.unchanged import standing_tables
from ambang_pipelines.market.holidays.finding import study_with_holidays
from ambang_pipelines.market.holidays.tables import HOLIDAYS
from ambang_pipelines.report.run_sections import warning_texts
from ambang_pipelines.store.lock import study_lock
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.store.published import open_published, record_nothing_changed
from ambang_pipelines.store.results import Results
from ambang_pipelines.study.settings import Study, load_study, study_folder
from ambang_pipelines.warnings import warn

log = logging.getLogger("ambang")


def run(
    study: str | Path,
    *,
    horizon: str | None = None,
    draft: bool = False,
    dask: str | None = None,
    quick: bool = False,
) -> None:
    """Run the study in this folder, as `ambang run` does. `read_table` then has its results.

    A `quick` run makes only the tables that the first screen, the records and the alerts need.
    Raises `CheckFailed` where the command exits with 1, and `InputError` where it exits with 2.
    Warnings and progress go to the logger named "ambang".
    """
    launch(study, horizon=horizon, draft=draft, dask=dask, quick=quick)


def launch(
    path: str | Path,
    *,
    horizon: str | None = None,
    draft: bool = False,
    dask: str | None = None,
    quick: bool = False,
) -> Results:
    """Bring every table up to date, and return what is published."""
    folder = study_folder(path)
    with study_lock(folder):
        with telling_of_errors(folder):
            study = load_study(folder)
        is_plain = horizon is None and dask is None
        now = datetime.now(UTC)
        tables = standing_tables(study, now, draft=draft, quick=quick) if is_plain else None
        if tables:
            record_nothing_changed(study.build, now)
            log.info("Nothing has changed since the last run")
            results = _results(study, tables)
            warn(*warning_texts(results))
            tell_of_run(study, tables.manifest.run_id)
            return results

        log.info("Starting Dagster")
        from ambang_pipelines.defs.execution import execute

        execute(study, horizon=horizon, draft=draft, dask=dask, quick=quick)
        return _results(study, open_published(folder))


def _results(study: Study, tables: Tables) -> Results:
    observing = study_with_holidays(study, tables.read(HOLIDAYS))
    return Results(observing, tables.read, tables.manifest.draft, bool(tables.manifest.skipped))
