"""Running the main job in this process."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy.exc import DatabaseError

from ambang_pipelines.alerts.telling import telling_of_errors
from ambang_pipelines.defs.build import MAIN_JOB, QUICK_JOB, build_definitions
from ambang_pipelines.defs.instance import FROM_COMMAND, open_instance
from ambang_pipelines.defs.steps import Graph
from ambang_pipelines.errors import AmbangError, InputError, mendable
from ambang_pipelines.progress import RunBegun, report
from ambang_pipelines.report.assets import QUICK
from ambang_pipelines.store.published import INTERRUPTED, record_failure
from ambang_pipelines.store.resources import INTERRUPTS, range_tags
from ambang_pipelines.store.working import WorkingTables
from ambang_pipelines.study import Study
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.wording import listing

log = logging.getLogger("ambang")


def execute(
    study: Study, *, horizon: str | None, draft: bool, dask: str | None, quick: bool
) -> None:
    """Materialize every asset, or those of a `quick` run. Hold the study's lock."""
    folder = study.folder
    with telling_of_errors(folder):
        job = build_definitions(study).resolve_job_def(QUICK_JOB if quick else MAIN_JOB)
    horizons = _horizons_to_run(study, horizon, draft=draft)
    config = {
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        "resources": {"study": {"config": {"folder": str(folder), "draft": draft, "dask": dask}}},
    }
    tags = FROM_COMMAND | (range_tags(horizons[0], horizons[-1]) if study.signals else {})
    if quick:
        tags |= {QUICK: "true"}
    try:
        with open_instance(folder) as instance, _sigterm_kept():
            # The golden check is no step that reports.
            report(RunBegun(len(job.nodes) - bool(study.signals)))
            job.execute_in_process(config, instance=instance, tags=tags)
    except INTERRUPTS:
        record_failure(study.build, INTERRUPTED)
        log.warning("The run was interrupted. The records and the last good tables are whole.")
        raise KeyboardInterrupt from None
    except Exception as error:
        stop = _stop_behind(error, folder)
        if stop is None:
            raise
        with telling_of_errors(folder):
            raise stop from None


@contextmanager
def _sigterm_kept() -> Iterator[None]:
    """Dagster leaves SIGTERM with SIGINT's handler, so a background job would ignore it."""
    before = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if before not in (None, signal.getsignal(signal.SIGTERM)):
            signal.signal(signal.SIGTERM, before)


def _horizons_to_run(study: Study, horizon: str | None, *, draft: bool) -> tuple[str, ...]:
    """Returns one horizon, if the others are up to date.

    Old and new are never published together.
    """
    if horizon is None:
        return study.horizons
    try:
        name = Horizon(horizon).among(study.horizons)
    except ValueError as error:
        raise InputError(f"--horizon: {error}") from None
    if name not in study.horizons or not study.signals:
        raise InputError(
            f"The study does not mark {name}.",
            f'Add "{name}" to horizons under [audit] in ambang.toml, then run this again.',
        )
    # New bars or new receipts would outdate the others in the middle of the run.
    if study.fetch or study.signals.strategy:
        return study.horizons
    tables = Graph.of(study).tables
    others = [other for other in study.horizons if other != name]
    stale = WorkingTables(study, draft=draft).stale_horizons(tables, others)
    if stale:
        log.warning(f"{listing(stale)} would be out of date, so every horizon is computed.")
    return study.horizons if stale else (name,)


def _stop_behind(
    error: BaseException | None, folder: Path, seen: tuple[BaseException, ...] = ()
) -> AmbangError | None:
    """Returns what the user can mend, behind the errors that Dagster wrapped it in."""
    # Dagster raises a step's error again while handling its own, so the chain can be a ring.
    if error is None or error in seen:
        return None
    if isinstance(error, DatabaseError):
        return InputError(
            f"Dagster can't keep its history in {folder / '.dagster'}: {error.orig}.",
            "Free some space if the disk is full. Otherwise delete that folder: "
            "it holds no table and no record.",
        )
    if isinstance(error, AmbangError):
        return error
    cause = error.__cause__ or error.__context__
    return _stop_behind(cause, folder, (*seen, error)) or mendable(error)
