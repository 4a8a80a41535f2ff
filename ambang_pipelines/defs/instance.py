"""The Dagster instance under `STUDY/.dagster`, which `ambang run` and `ambang ui` share."""

import shutil
from pathlib import Path

import dagster as dg
from dagster._core.instance.ref import InstanceRef

from ambang_pipelines.defs.event_log import OpenEventLog
from ambang_pipelines.store.lock import study_lock

# Tags the runs of `ambang run`. Each holds the study's lock from its start to its end.
FROM_COMMAND = {"ambang/from": "command"}

_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
# A study takes one run at a time.
concurrency:
  runs:
    max_concurrent_runs: 1
"""


def dagster_home(folder: Path) -> Path:
    """The instance's folder. A new one is made aside, so that a crash leaves none half made."""
    home, scratch = folder / ".dagster", folder / ".dagster.new"
    if (home / "dagster.yaml").exists():
        return home
    with study_lock(folder):
        if not (home / "dagster.yaml").exists():
            for leftover in (home, scratch):
                shutil.rmtree(leftover, ignore_errors=True)
            scratch.mkdir()
            (scratch / "dagster.yaml").write_text(_SETTINGS)
            (scratch / ".gitignore").write_text("*\n")
            dg.DagsterInstance.from_config(str(scratch)).dispose()
            scratch.rename(home)
    return home


def open_instance(folder: Path) -> dg.DagsterInstance:
    """The instance, with the command's dead runs closed. Hold the study's lock."""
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
    unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
    for run in instance.get_runs(dg.RunsFilter(statuses=unfinished, tags=FROM_COMMAND)):
        instance.report_run_failed(run, "The process was killed.")
    return instance
