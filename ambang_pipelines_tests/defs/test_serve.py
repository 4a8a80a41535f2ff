"""What `ambang ui` does before Dagster starts."""

import os
import runpy
import subprocess
import sys

import dagster as dg
import pytest
from dagster._core.definitions.definitions_load_context import (
    DefinitionsLoadContext,
    DefinitionsLoadType,
)
from dagster._core.definitions.run_request import InstigatorType
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteRepositoryOrigin
from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    SensorInstigatorData,
)
from dagster._core.test_utils import create_run_for_test

from ambang_pipelines import InputError
from ambang_pipelines.defs.instance import FROM_COMMAND, open_instance
from ambang_pipelines.defs.serve import prepare_ui, serve_ui
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.studies import edit, free_port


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


def test_nothing_that_waits_in_a_studys_history_is_launched(ran):
    backfill = PartitionBackfill(
        "waiting",
        BulkActionStatus.REQUESTED,
        False,
        {},
        0.0,
        serialized_asset_backfill_data="",
        asset_selection=[dg.AssetKey("markouts")],
    )
    origin = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("other"), "__repository__")
    with open_instance(ran) as instance:
        queued = create_run_for_test(
            instance,
            status=dg.DagsterRunStatus.QUEUED,
            remote_job_origin=origin.get_job_origin("main"),
        )
        instance.add_backfill(backfill)
        prepare(ran)
        assert instance.get_run_by_id(queued.run_id).status == dg.DagsterRunStatus.CANCELED
        assert instance.get_backfill("waiting").status == BulkActionStatus.CANCELED


@pytest.mark.parametrize(
    ("load", "is_a_run"), [("INITIALIZATION", False), ("RECONSTRUCTION", True)]
)
def test_only_a_run_that_meets_a_typo_is_said_to_have_stopped(ran, monkeypatch, load, is_a_run):
    edit(ran / "ambang.toml", "gate =", "gaet =")
    monkeypatch.setenv("AMBANG_STUDY", str(ran))
    context = DefinitionsLoadContext(DefinitionsLoadType[load])
    monkeypatch.setattr(DefinitionsLoadContext, "_instance", context)
    with pytest.raises(InputError, match="gaet"):
        runpy.run_module("ambang_pipelines.definitions")
    assert ("A later run stopped" in (ran / "build/report.html").read_text()) == is_a_run
    assert (ran / "build/failure.txt").exists() == is_a_run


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
