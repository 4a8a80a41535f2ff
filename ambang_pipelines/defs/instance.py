"""The Dagster instance under `STUDY/.dagster`, which `ambang run` and `ambang ui` share."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import dagster as dg
from alembic.script import ScriptDirectory
from cachetools import cached
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus
from dagster._core.instance.ref import InstanceRef
from dagster._core.scheduler.instigation import SensorInstigatorData, TickStatus

from ambang_pipelines.defs.event_log import OpenEventLog
from ambang_pipelines.store.files import write_atomically
from ambang_pipelines.store.lock import study_lock

# Tags the runs of `ambang run`. Each holds the study's lock from its start to its end.
FROM_COMMAND = {"ambang/from": "command"}
LOCATION = "ambang"
_FROM_UI = {"dagster/code_location": LOCATION}
_KILLED = "The process was killed."

_SETTINGS = f"""\
# Ambang writes this file again whenever it differs.
telemetry:
  enabled: false
nux:
  enabled: false
# The UI starts one run at a time. The command's runs don't count: one that was killed would block
# the queue, and the study's lock keeps the others apart.
run_queue:
  dequeue_interval_seconds: 1
  tag_concurrency_limits:
    - {{key: dagster/code_location, value: {LOCATION}, limit: 1}}
# The terminal gets warnings and errors. The UI has the events.
python_logs:
  python_log_level: WARNING
retention:
  schedule:
    purge_after_days: 30
  sensor:
    purge_after_days: 7
""".encode()


def dagster_home(folder: Path) -> Path:
    """Returns the instance's folder.

    A new one is made aside, so that a crash leaves none half made.

    Its settings are always ours. A study may come with others, which could name code to import.
    """
    home, scratch = folder / ".dagster", folder / ".dagster.new"
    settings = home / "dagster.yaml"
    if not settings.is_file():
        with study_lock(folder):
            if not settings.is_file():
                for leftover in (home, scratch):
                    shutil.rmtree(leftover, ignore_errors=True)
                write_atomically(scratch / settings.name, _SETTINGS)
                write_atomically(scratch / ".gitignore", b"*\n")
                dg.DagsterInstance.from_config(str(scratch)).dispose()
                scratch.rename(home)
    if settings.read_bytes() != _SETTINGS:
        write_atomically(settings, _SETTINGS)
    return home


@contextmanager
def migrations_read_once() -> Iterator[None]:
    """Dagster reads its fifty migrations anew, twice for each database that it makes or opens."""
    by_folder: dict[str, ScriptDirectory] = {}
    once = cached(by_folder, key=lambda config: config.get_main_option("script_location"))
    with patch.object(ScriptDirectory, "from_config", once(ScriptDirectory.from_config)):
        yield


@migrations_read_once()
def open_instance(folder: Path) -> dg.DagsterInstance:
    """Returns the instance, with the command's dead runs closed. Hold the study's lock."""
    home = dagster_home(folder)
    event_log = {
        "module": OpenEventLog.__module__,
        "class": OpenEventLog.__name__,
        "config": {"base_dir": str(home / "history" / "runs")},
    }
    # Capturing the terminal would put a second process between the command and its user.
    no_capture = {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    }
    overrides = {"event_log_storage": event_log, "compute_logs": no_capture}
    reference = InstanceRef.from_dir(str(home), overrides=overrides)
    instance = dg.DagsterInstance.from_ref(reference)
    for run in _unfinished(instance, FROM_COMMAND):
        instance.report_run_failed(run, _KILLED)
    return instance


def close_dead_ui_runs(home: Path) -> None:
    """End all that an earlier UI left unfinished.

    Its runs would hold up the queue for ever. What waits to be launched may have come with someone
    else's study, and name any folder or scheduler.
    """
    with dg.DagsterInstance.from_config(str(home)) as instance:
        killed = _unfinished(instance, _FROM_UI)
        for run in killed:
            instance.report_run_failed(run, _KILLED)
        queued = instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.QUEUED]))
        for run in queued:
            instance.report_run_canceled(run, "The UI was stopped before the run began.")
        requested = BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED])
        for backfill in instance.get_backfills(filters=requested):
            instance.update_backfill(backfill.with_status(BulkActionStatus.CANCELED))

        unanswered = {run.tags.get("dagster/sensor_name") for run in [*killed, *queued]}
        for state in instance.all_instigator_state():
            # The daemon would take up the requests of such a tick again.
            unfinished = [TickStatus.STARTED, TickStatus.FAILURE]
            instance.purge_ticks(
                state.instigator_origin_id, state.selector_id, time.time(), unfinished
            )
            # A sensor asks only once for each change, and this one got no answer.
            if state.instigator_name in unanswered:
                instance.update_instigator_state(state.with_data(SensorInstigatorData()))


def _unfinished(instance: dg.DagsterInstance, tags: dict[str, str]) -> Sequence[dg.DagsterRun]:
    names = ("NOT_STARTED", "STARTING", "STARTED", "CANCELING")
    return instance.get_runs(
        dg.RunsFilter(statuses=[dg.DagsterRunStatus[name] for name in names], tags=tags)
    )
