"""The Dagster instance under `STUDY/.dagster`, which `ambang run` and `ambang ui` share."""

from pathlib import Path

import dagster as dg

from ambang_pipelines.store.files import write_atomically

_SETTINGS = """\
telemetry:
  enabled: false
"""


def dagster_home(folder: Path) -> Path:
    """The instance's folder, made if need be. Hold the study's lock."""
    home = folder / ".dagster"
    if not (home / "dagster.yaml").exists():
        write_atomically(home / "dagster.yaml", _SETTINGS.encode())
    return home


def open_instance(folder: Path) -> dg.DagsterInstance:
    return dg.DagsterInstance.from_config(str(dagster_home(folder)))
