"""What an asset may ask for beside tables and files. Its parameter is named after the resource."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import dagster as dg
from dagster._core.errors import DagsterExecutionInterruptedError
from pydantic import Field

from ambang_pipelines.errors import InputError, mendable
from ambang_pipelines.stats.pool import Pool, open_pool
from ambang_pipelines.store.lock import study_lock
from ambang_pipelines.store.published import INTERRUPTED, record_failure
from ambang_pipelines.store.working import WorkingTables
from ambang_pipelines.study import Study, load_study
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.trust import require_trust, scheduler_destination

PARTITION = "dagster/partition"
RANGE_START = "dagster/asset_partition_range_start"
RANGE_END = "dagster/asset_partition_range_end"
# A daemon may have loaded the definitions before a horizon was added.
EVERY_HORIZON = "ambang/every_horizon"
# Ctrl-C, or Terminate in the UI.
INTERRUPTS = (KeyboardInterrupt, DagsterExecutionInterruptedError)


class StudyResource(dg.ConfigurableResource):
    """A study folder, and how this run treats it. It is locked from the first step to the last."""

    folder: str = Field(description="The folder that holds ambang.toml.")
    draft: bool = Field(
        default=False, description="Go on without golden cases, and stamp everything UNVERIFIED."
    )
    dask: str | None = Field(default=None, description="The address of a Dask scheduler.")

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[WorkingTables]:
        with as_failure(Path(self.folder)):
            study = load_study(self.folder)
            if self.dask:
                compute = study.compute.model_copy(update={"dask": self.dask})
                study = study.model_copy(update={"compute": compute})
            elif study.compute.dask:
                require_trust(study.folder, scheduler_destination(study.compute.dask))
            with study_lock(study.folder):
                yield WorkingTables(study, draft=self.draft)


def _of_study(function: Callable[[Any], Any]) -> dg.ResourceDefinition:
    return dg.ResourceDefinition(
        function, description=function.__doc__, required_resource_keys={"study"}
    )


@_of_study
def settings(context: Any) -> Study:
    """All of ambang.toml."""
    return context.resources.study.study


@_of_study
def audit(context: Any) -> AuditSettings:
    """[audit] alone: a step that asks for no more is not computed again for other settings."""
    study = context.resources.study.study
    return study.audit.model_copy(update={"horizons": study.horizons})


@_of_study
def horizons(context: Any) -> tuple[Horizon, ...]:
    """The horizons that this run was asked for. The IO manager may add the others."""
    study = context.resources.study.study
    with as_failure(study.folder):
        return _tagged_horizons(study, context.run.tags if context.run else {})


@_of_study
def draft(context: Any) -> bool:
    """Whether this run is a draft."""
    return context.resources.study.draft


@_of_study
def pool(context: Any) -> Iterator[Pool]:
    """This machine's threads, or the Dask cluster."""
    study = context.resources.study.study
    with as_failure(study.folder), open_pool(study.compute) as opened:
        yield opened


@dg.resource
def now() -> datetime:
    """The start of the run. A step that asks for it is computed in every run."""
    return datetime.now(UTC)


@_of_study
def kept(context: Any) -> dict[type, Any]:
    """What several steps would each work out from the same inputs. It lasts for one run."""
    return context.resources.study.kept


RESOURCES = {
    "settings": settings,
    "audit": audit,
    "horizons": horizons,
    "draft": draft,
    "pool": pool,
    "now": now,
    "kept": kept,
}


@contextmanager
def as_failure(folder: Path) -> Iterator[None]:
    """Mark the published tables out of date on any error, and show ours without a traceback."""
    try:
        yield
    except INTERRUPTS:
        record_failure(folder / "build", INTERRUPTED)
        raise
    except (dg.DagsterError, dg.Failure):
        raise
    except Exception as error:
        known = mendable(error)
        record_failure(folder / "build", str(known) if known else repr(error))
        if known is None:
            raise
        raise dg.Failure(str(known), allow_retries=False) from known


def range_tags(first: str, last: str) -> dict[str, str]:
    """Returns the tags with which one run covers a range of horizons."""
    return {RANGE_START: first, RANGE_END: last}


def _tagged_horizons(study: Study, tags: Mapping[str, str]) -> tuple[Horizon, ...]:
    """Returns those that a run's tags name, in the study's order.

    With no tag, it is all of them.
    """
    names = study.horizons
    if EVERY_HORIZON in tags:
        return names
    first = tags.get(PARTITION, tags.get(RANGE_START, names[0]))
    last = tags.get(PARTITION, tags.get(RANGE_END, names[-1]))
    missing = {first, last} - set(names)
    if missing:
        raise InputError(
            f"The horizon {missing.pop()} is not among those of ambang.toml.",
            "Add it to horizons under [audit], and reload the definitions.",
        )
    return names[names.index(first) : names.index(last) + 1]
