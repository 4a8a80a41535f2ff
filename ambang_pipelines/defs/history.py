"""Keeping Dagster's history of a study small. It holds no table and no record."""

import shutil
from contextlib import suppress
from pathlib import Path

import dagster as dg
from dagster._core.storage.event_log import SqlEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable

# A run's events take about 2 MB.
KEPT_RUNS = 50
# A long history is cleared over several runs, so that none of them waits long.
_DELETED_AT_ONCE = 50
_ENDED = [dg.DagsterRunStatus[name] for name in ("SUCCESS", "FAILURE", "CANCELED")]


def forget_old_runs(instance: dg.DagsterInstance, folder: Path) -> None:
    """Delete all but the latest `KEPT_RUNS` of the runs that have ended. Hold the study's lock.

    The instance of a user's own deployment is left alone.
    """
    home = folder / ".dagster"
    if instance.is_ephemeral or Path(instance.root_directory).resolve() != home.resolve():
        return
    latest_first = instance.get_run_ids(dg.RunsFilter(statuses=_ENDED))
    for run_id in latest_first[KEPT_RUNS:][-_DELETED_AT_ONCE:]:
        instance.delete_run(run_id)
        _forget_checks(instance, run_id)

    # Dagster empties a deleted run's database, and leaves the file as large as it was.
    databases, outputs = [*home.glob("history/runs/*-*.db*")], [*home.glob("storage/*-*")]
    kept = set(instance.get_run_ids())
    for file in databases:
        if file.name.partition(".")[0] not in kept:
            # Windows can't delete an open file. A later run will.
            with suppress(OSError):
                file.unlink()
    for output in outputs:
        if output.name not in kept:
            shutil.rmtree(output, ignore_errors=True)


def _forget_checks(instance: dg.DagsterInstance, run_id: str) -> None:
    """Dagster keeps the results of a deleted run's checks, and has no call that deletes them."""
    storage, checks = instance.event_log_storage, AssetCheckExecutionsTable
    assert isinstance(storage, SqlEventLogStorage)
    with storage.index_connection() as connection:
        connection.execute(checks.delete().where(checks.c.run_id == run_id))
