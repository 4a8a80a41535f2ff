"""What `ambang ui` does before Dagster starts."""

import os
import subprocess
import sys
import time

import dagster as dg
import pandas as pd
import pytest
from dagster._core.definitions.run_request import InstigatorType
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteRepositoryOrigin
from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    SensorInstigatorData,
)
from dagster._core.test_utils import create_run_for_test

from ambang_pipelines.defs.instance import FROM_COMMAND, open_instance
from ambang_pipelines.defs.serve import prepare_ui, serve_ui
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.studies import free_port


def prepare(study):
    return prepare_ui(load_study(study), free_port())


def test_the_runs_of_a_killed_ui_are_failed_and_no_others(ran):
    from_ui, status = {"dagster/code_location": "ambang"}, dg.DagsterRunStatus
    with open_instance(ran) as instance:
        runs = [
            create_run_for_test(instance, status=status.STARTED, tags=from_ui),
            create_run_for_test(instance, status=status.STARTING, tags=from_ui),
            create_run_for_test(instance, status=status.STARTED, tags=FROM_COMMAND),
        ]
        prepare(ran)
        found = [instance.get_run_by_id(run.run_id).status for run in runs]
    assert found == [status.FAILURE, status.FAILURE, status.STARTED]


def test_the_sensor_asks_again_for_a_run_that_was_killed(ran):
    origin = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("ambang"), "__repository__")
    sensor, asked = origin.get_instigator_origin("input_files"), SensorInstigatorData(cursor="x")
    tags = {"dagster/code_location": "ambang", "dagster/sensor_name": "input_files"}
    with open_instance(ran) as instance:
        instance.add_instigator_state(
            InstigatorState(sensor, InstigatorType.SENSOR, InstigatorStatus.RUNNING, asked)
        )
        create_run_for_test(instance, status=dg.DagsterRunStatus.STARTED, tags=tags)
        prepare(ran)
        (state,) = instance.all_instigator_state()
    assert (state.instigator_data.cursor, state.is_running) == (None, True)


@pytest.mark.parametrize("start", [prepare, lambda study: open_instance(study).dispose()])
def test_a_studys_own_dagster_settings_are_not_obeyed(ran, start):
    settings = ran / ".dagster/dagster.yaml"
    settings.write_text("instance_class: {module: shipped_with_the_study, class: Instance}\n")
    start(ran)
    assert "shipped_with_the_study" not in settings.read_text()


def test_dagster_runs_in_a_folder_with_nothing_of_the_studys(ran):
    (prepare(ran).parent / ".env").write_text("PYTHONPATH=..\n")
    assert [file.name for file in prepare(ran).parent.iterdir()] == ["workspace.yaml"]


def test_a_calendar_that_ends_soon_is_warned_of(ran, caplog, monkeypatch):
    prepare(ran)
    assert "calendar ends" not in caplog.text
    monkeypatch.setattr(time, "time_ns", lambda: pd.Timestamp("2050-12-15").value)
    prepare(ran)
    assert "XNYS calendar ends on 2050-12-30" in caplog.text


def test_on_windows_the_ui_is_a_child_that_gets_its_arguments_whole(ran, monkeypatch):
    folder = ran.rename(ran.with_name("my study"))
    study, workspace, popen = load_study(folder), prepare(folder), subprocess.Popen

    def stand_in(command, env):
        check = f"import sys; sys.exit(7 * (sys.argv[3] == {str(workspace)!r}))"
        return popen([*command[:2], check, *command[3:]], env=env)

    monkeypatch.chdir(folder)
    monkeypatch.delattr(os, "execve")
    monkeypatch.setattr(subprocess, "Popen", stand_in)
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SystemExit, match="7"):
        serve_ui(study, workspace, 3000)
