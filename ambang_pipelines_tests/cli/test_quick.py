"""The early answer, `--quick`, `--json` and `ambang gate --source`. All the data is synthetic."""

import json

import duckdb
import pandas as pd
import pytest

from ambang_pipelines import InputError, read_table
from ambang_pipelines.audit.ranks import assets as ranks
from ambang_pipelines_tests.audit.forward.bot import earned_at_1d, skilled_log
from ambang_pipelines_tests.planted import Planted, walks
from ambang_pipelines_tests.studies import copy_study, edit

pytestmark = pytest.mark.usefixtures("foresight_is_no_leak")
CLOSES = walks(70, [1, 1, 1], seed=21)


@pytest.fixture(scope="module")
def quick(ambang, tmp_path_factory):
    """A study of a skilled source and a coin, after a quick run, and what that printed."""
    log = skilled_log(CLOSES, range(22, 62), right=0.97).assign(model="sage")
    coin = skilled_log(CLOSES, range(22, 62), right=0.5).assign(model="coin")
    side = 1 if log["direction"][0] == "BULLISH" else -1
    golden = log[:1][["symbol", "posted_at", "direction"]].assign(
        horizon="1d",
        status="ok",
        signed_bps=side * 1e4 * (CLOSES["ZA"].iloc[23] / CLOSES["ZA"].iloc[21] - 1),
        adjusted_bps=1e4 * earned_at_1d(CLOSES, log)[0],
    )
    both = pd.concat([log, coin[1:]]).drop(columns="post_external_id")
    study = Planted(tmp_path_factory.mktemp("quick")).write(CLOSES, both, golden=golden)
    result = ambang("run", study.set(signals="logged_live = true").folder, "--quick")
    assert result.exit_code == 0, result.output
    return study.folder, result.stdout


@pytest.mark.whole_run
def test_a_quick_run_gives_the_answer_and_what_it_skipped_says_so(ambang, quick, tmp_path):
    study, said = quick
    assert "sage" in said and "follow" in set(read_table(study, "advice")["action"])
    assert "quick run" in (study / "build/report.html").read_text()
    with pytest.raises(InputError, match="skipped the table statistics"):
        read_table(study, "statistics")
    result = ambang("query", study, "select count(*) from statistics")
    assert (result.exit_code, "--quick" in result.stderr) == (2, True)
    with (
        duckdb.connect(study / "build/ambang.duckdb", read_only=True) as database,
        pytest.raises(duckdb.Error, match="skipped"),
    ):
        database.sql("select count(*) from statistics").fetchall()
    assert ambang("freeze", study, "--out", tmp_path / "package").exit_code == 1


def test_json_is_one_object_with_the_tables_rows(ambang, quick):
    said = json.loads(ambang("run", quick[0], "--quick", "--json").stdout)
    assert (said["verified"], said["monitors"], "239 calls" in said["reading"]) == (True, [], True)
    actions = {row["source"]: row["action"] for row in said["advice"]}
    assert (actions["sage"], actions["coin"], None in actions) == ("follow", "unproven", True)
    assert {"question", "text", "next_step"} <= set(said["answers"][0])


@pytest.mark.parametrize("command", [["run"], ["gate"], ["audit"]])
def test_a_failure_is_json_too(ambang, tmp_path, command):
    result = ambang(*command, tmp_path / "nothing", "--json")
    assert (result.exit_code, "nothing" in json.loads(result.stdout)["error"]) == (2, True)


@pytest.mark.whole_run
def test_audit_prints_nothing_but_its_object(ambang, quick, tmp_path):
    inputs = [quick[0] / "signals.csv", "--bars", quick[0] / "bars.csv", "--set", "bars.prices=raw"]
    inputs += ["--set", 'bars.skip_checks=["opens"]']
    result = ambang("audit", *inputs, "--out", tmp_path / "study", "--quick", "--json")
    said = json.loads(result.stdout)
    assert (said["verified"], said["quick"]) == (False, True)
    assert "promising" in {row["action"] for row in said["advice"]}
    assert ambang("gate", tmp_path / "study", "--source", "sage").exit_code == 1


def test_the_gate_of_a_source_opens_only_on_follow_in_a_run_that_is_up_to_date(
    ambang, quick, tmp_path
):
    study = copy_study(quick[0], tmp_path / "study")
    exits = [ambang("gate", study, "--source", name).exit_code for name in ("sage", "coin", "sag")]
    assert exits == [0, 1, 2]
    assert json.loads(ambang("gate", study, "--source", "sage", "--json").stdout)["passed"]
    edit(study / "ambang.toml", "logged_live = true", "")
    result = ambang("gate", study, "--source", "sage")
    assert (result.exit_code, "out of date" in result.stdout) == (1, True)


@pytest.mark.whole_run
def test_a_whole_run_prints_the_answer_before_the_further_checks(
    ambang, quick, tmp_path, monkeypatch
):
    def stop(*_):
        raise InputError("The bootstrap was reached.")

    monkeypatch.setattr(ranks, "find_statistics", stop)
    result = ambang("run", copy_study(quick[0], tmp_path / "study"))
    assert (result.exit_code, "The bootstrap was reached" in result.stderr) == (2, True)
    assert "sage" in result.stdout and "Next" in result.stdout


@pytest.mark.whole_run
def test_a_quick_run_never_shows_an_earlier_runs_tables_as_current(ambang, ran):
    edit(ran / "ambang.toml", "gate = 0.85", "gate = 0.9")
    assert ambang("run", ran, "--quick").exit_code == 0
    with pytest.raises(InputError, match="skipped"):
        read_table(ran, "worth")
    assert ambang("run", ran).exit_code == 0
    assert len(read_table(ran, "worth"))
