"""The study as a Dagster resource: it holds the lock from a run's first step to its last."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import dagster as dg
from dagster_duckdb import DuckDBResource
from duckdb import DuckDBPyConnection
from pydantic import Field, PrivateAttr

from ambang_pipelines.errors import InputError, mendable
from ambang_pipelines.store.database import CONFIG
from ambang_pipelines.store.published import record_failure
from ambang_pipelines.store.run import Run, open_run
from ambang_pipelines.study import Study, load_study

PARTITION = "dagster/partition"
RANGE_START = "dagster/asset_partition_range_start"
RANGE_END = "dagster/asset_partition_range_end"
# A daemon may have loaded the definitions before a horizon was added.
EVERY_HORIZON = "ambang/every_horizon"


class StudyResource(dg.ConfigurableResource):
    """A study folder, and how this run treats it."""

    folder: str = Field(description="The folder that holds ambang.toml.")
    draft: bool = Field(
        default=False, description="Go on without golden cases, and stamp everything UNVERIFIED."
    )
    dask: str | None = Field(default=None, description="The address of a Dask scheduler.")
    duckdb: DuckDBResource

    _run: Run = PrivateAttr()

    @classmethod
    def of(cls, study: Study) -> Self:
        database = DuckDBResource(database=":memory:", connection_config=CONFIG)
        return cls(folder=str(study.folder), duckdb=database)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        with _as_failure(Path(self.folder)):
            study = load_study(self.folder)
            if self.dask:
                compute = study.compute.model_copy(update={"dask": self.dask})
                study = study.model_copy(update={"compute": compute})
            with open_run(
                study,
                draft=self.draft,
                horizons=_horizons(study, context.run.tags if context.run else {}),
                run_id=context.run.run_id if context.run else None,
                duckdb=self._connect,
            ) as self._run:
                yield self

    @contextmanager
    def working(self, log: logging.Logger) -> Iterator[Run]:
        """The run, for one step. Its warnings reach Dagster's log, and its errors the UI."""
        relay = _Relay(log)
        logging.getLogger("ambang").addHandler(relay)
        try:
            with _as_failure(Path(self.folder)):
                yield self._run
        finally:
            logging.getLogger("ambang").removeHandler(relay)

    @contextmanager
    def _connect(self) -> Iterator[DuckDBPyConnection]:
        with self.duckdb.get_connection() as connection:
            connection.execute("SET TimeZone = 'UTC'")
            yield connection


def range_tags(first: str, last: str) -> dict[str, str]:
    """The tags with which one run covers a range of horizons."""
    return {RANGE_START: first, RANGE_END: last}


def _horizons(study: Study, tags: Mapping[str, str]) -> tuple[str, ...]:
    """The horizons that a run's tags name. With none, it is all of them."""
    names = study.horizons
    if EVERY_HORIZON in tags:
        return names
    first = tags.get(RANGE_START, tags.get(PARTITION, names[0]))
    last = tags.get(RANGE_END, tags.get(PARTITION, names[-1]))
    if missing := {first, last} - set(names):
        raise InputError(
            f"The horizon {missing.pop()} is not among those of ambang.toml.",
            "Add it to horizons under [audit], and reload the definitions.",
        )
    return names[names.index(first) : names.index(last) + 1]


class _Relay(logging.Handler):
    def __init__(self, target: logging.Logger) -> None:
        super().__init__(logging.WARNING)
        self.target = target

    def emit(self, record: logging.LogRecord) -> None:
        self.target.warning(record.getMessage())


@contextmanager
def _as_failure(folder: Path) -> Iterator[None]:
    """Mark the published tables out of date on any error, and show ours without a traceback."""
    try:
        yield
    except (dg.DagsterError, dg.Failure):
        raise
    except Exception as error:
        known = mendable(error)
        record_failure(folder / "build", known.problem if known else repr(error))
        if known is None:
            raise
        raise dg.Failure(str(known), allow_retries=False) from known
