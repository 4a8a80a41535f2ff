"""Runs as the UI and the daemon start them, and the history that they leave."""

import dagster as dg
import pandas as pd
import pytest
from dagster._core.test_utils import create_run_for_test

from ambang_pipelines import read_table
from ambang_pipelines.defs.build import UI_JOB, build_definitions
from ambang_pipelines.defs.history import forget_old_runs
from ambang_pipelines.defs.instance import dagster_home, open_instance
from ambang_pipelines.study import load_study


def launch(study, **options):
    job = build_definitions(load_study(study)).resolve_job_def(UI_JOB)
    return job.execute_in_process(**options)


@pytest.mark.whole_run
def test_one_horizon_after_the_log_has_grown_computes_them_all(ran):
    before = read_table(ran, "markouts").groupby("horizon").size()
    log = pd.read_csv(ran / "signals.csv", dtype=str)
    call = log[(log["symbol"] == "ZALFA") & (log["direction"] == "BULLISH")].head(1)
    ids = {name: "new" for name in log if name.endswith("_id")}
    call = call.assign(posted_at="2025-02-12T15:07:11Z", **ids)
    pd.concat([log, call]).to_csv(ran / "signals.csv", index=False)

    result = launch(ran, partition_key="1d")
    assert read_table(ran, "markouts").groupby("horizon").size().equals(before + 1)
    shown = {event.partition for event in result.asset_materializations_for_node("markouts")}
    assert shown == {"1h", "close", "1d", "5d"}


@pytest.mark.whole_run
def test_only_the_latest_runs_are_kept_and_none_floods_the_terminal(small, monkeypatch, capfd):
    monkeypatch.setattr("ambang_pipelines.defs.history.KEPT_RUNS", 1)
    home, log = dagster_home(small), [dg.AssetKey("raw_signals")]
    with dg.DagsterInstance.from_config(str(home)) as instance:
        waiting = create_run_for_test(instance).run_id
        first = launch(small, instance=instance, asset_selection=log).run_id
        (home / "storage" / first / "compute_logs").mkdir(parents=True, exist_ok=True)
        later = [launch(small, instance=instance, asset_selection=log).run_id for _ in range(2)]
        assert set(instance.get_run_ids()) == {waiting, *later}
        events = instance.fetch_materializations(log[0], limit=9).records
        assert {event.run_id for event in events} == set(later)
    assert [*home.rglob(f"{first}*")] == []
    assert (home / "history" / "runs" / f"{later[0]}.db").exists()
    assert "DEBUG" not in "".join(capfd.readouterr())


def test_a_run_of_the_command_is_forgotten_with_its_checks(ran, monkeypatch):
    monkeypatch.setattr("ambang_pipelines.defs.history.KEPT_RUNS", 0)
    golden = dg.AssetCheckKey(dg.AssetKey("markouts"), "golden")
    with open_instance(ran) as instance:
        history = instance.event_log_storage.get_asset_check_execution_history
        assert len(history(golden, limit=9)) == 1
        forget_old_runs(instance, ran)
        assert (instance.get_run_ids(), history(golden, limit=9)) == ([], [])
    assert [*(ran / ".dagster/history/runs").glob("*-*")] == []


def test_dagsters_own_storage_reads_a_run_of_the_command(ran):
    with dg.DagsterInstance.from_config(str(dagster_home(ran))) as instance:
        (run_id,) = instance.get_run_ids()
        events = instance.all_logs(run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
    assert dg.AssetKey("answers") in {event.dagster_event.asset_key for event in events}


def test_an_assets_record_is_that_of_its_latest_materialization(ran):
    key = dg.AssetKey("answers")
    with open_instance(ran) as instance:
        for said in ("first", "second"):
            instance.report_runless_asset_event(dg.AssetMaterialization(key, said))
            (record,) = instance.get_asset_records([key])
            assert record.asset_entry.last_materialization.asset_materialization.description == said
