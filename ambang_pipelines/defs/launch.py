"""Running the main job in this process."""

import logging
from pathlib import Path

from ambang_pipelines.defs.build import MAIN_JOB, build_definitions
from ambang_pipelines.defs.instance import open_instance
from ambang_pipelines.defs.resources import StudyResource, range_tags
from ambang_pipelines.defs.steps import steps_of
from ambang_pipelines.errors import AmbangError, InputError
from ambang_pipelines.store.lock import study_lock
from ambang_pipelines.store.tables import is_whole
from ambang_pipelines.study import Study, load_study
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.settings import study_folder
from ambang_pipelines.wording import listing
from ambang_pipelines.workflows.published import record_failure
from ambang_pipelines.workflows.run import open_run

log = logging.getLogger("ambang")

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def launch(
    path: str | Path, *, horizon: str | None = None, draft: bool = False, dask: str | None = None
) -> Study:
    """Materialize every asset and publish, or raise the `AmbangError` that stopped the run."""
    folder = study_folder(path)
    with study_lock(folder):
        try:
            study = load_study(folder)
        except AmbangError as error:
            record_failure(folder / "build", error.problem)
            raise
        horizons = _horizons_to_run(study, horizon, draft=draft)
        resource = StudyResource.of(study).model_copy(update={"draft": draft, "dask": dask})
        job = build_definitions(study).resolve_job_def(MAIN_JOB)
        with open_instance(folder) as instance:
            try:
                job.execute_in_process(
                    instance=instance,
                    run_config=_QUIET | {"resources": {"study": {"config": _config(resource)}}},
                    tags=range_tags(horizons[0], horizons[-1]) if study.signals else None,
                )
            except Exception as error:
                raise _cause_of(error, study, horizons, draft=draft) from None
    return study


def _config(resource: StudyResource) -> dict[str, object]:
    return {"folder": resource.folder, "draft": resource.draft, "dask": resource.dask}


def _horizons_to_run(study: Study, horizon: str | None, *, draft: bool) -> tuple[str, ...]:
    """One horizon, if the others are up to date. Old and new are never published together."""
    if horizon is None:
        return study.horizons
    try:
        name = Horizon.parse(horizon).name
    except ValueError as error:
        raise InputError(f"--horizon: {error}") from None
    if name not in study.horizons or not study.signals:
        raise InputError(
            f"The study does not mark {name}.",
            f'Add "{name}" to horizons under [audit] in ambang.toml, then run this again.',
        )
    tables = [table for step in steps_of(study) for table in step.tables if table.by_horizon]
    with open_run(study.model_copy(update={"compute": type(study.compute)()}), draft=draft) as run:
        stale = [
            other
            for other in study.horizons
            if other != name
            and not all(
                run.is_current(table, other)
                and is_whole(run.folder, run.current_parts(table, [other])[0])
                for table in tables
            )
        ]
    if stale:
        log.warning(f"{listing(stale)} would be out of date, so every horizon is computed.")
    return study.horizons if stale else (name,)


def _cause_of(
    error: Exception, study: Study, horizons: tuple[str, ...], *, draft: bool
) -> BaseException:
    """Our own error behind Dagster's, if there is one."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, AmbangError):
            return cause
        cause = cause.__cause__ or cause.__context__
    if type(error).__name__ == "DagsterAssetCheckFailedError":
        with open_run(study, draft=draft) as run:
            run.verify(horizons)
    return error
