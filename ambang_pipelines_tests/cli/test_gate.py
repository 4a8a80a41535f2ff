"""`ambang gate` and `ambang amend`, on the real clock."""

from datetime import UTC, datetime, timedelta

import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.monitor.gate_check import check_gate
from ambang_pipelines.store.published import record_failure
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.monitor.desk import Desk, equity_frame, evening_of, returns_with
from ambang_pipelines_tests.monitor.feed import Feed, closes_with
from ambang_pipelines_tests.studies import LAST_DAY, edit, record_bytes

pytestmark = pytest.mark.usefixtures("foresight_is_no_leak")


@pytest.fixture
def up_to_today(tmp_path):
    since = datetime.now(UTC).date() - timedelta(days=130)

    def settle(sharpe, **settings):
        desk = Desk(tmp_path).settle(since=since, calendar="24/7", **settings)
        return desk.mark(equity_frame(returns_with(sharpe, 130), since, "24/7")).folder

    return settle


def test_the_exit_code_follows_the_gate_through_a_change_and_its_amendment(ambang, up_to_today):
    opened = ambang("gate", study := up_to_today(6))
    assert (opened.exit_code, opened.stdout.splitlines()[0]) == (0, "alpha: GO")

    shut = ambang("gate", up_to_today(6, reference_sharpe=0.5), "alpha")
    assert (shut.exit_code, shut.stdout.splitlines()[0]) == (1, "alpha: NO GO")
    assert "FAIL  rules_unchanged" in shut.stdout

    amended = ambang("amend", study, "--why", "[bold]costs[/bold] were left out")
    assert "reference_sharpe from 1.1 to 0.5" in amended.stdout
    reopened = ambang("gate", study)
    assert reopened.exit_code == 0
    assert "Why: [bold]costs[/bold] were left out" in reopened.stdout


def test_a_retired_strategy_is_called_so(ambang, up_to_today):
    result = ambang("gate", up_to_today(-9))
    assert (result.exit_code, result.stdout.splitlines()[0]) == (1, "alpha: RETIRE")


@pytest.mark.parametrize("command", [["gate"], ["amend", "--why", "x"]])
def test_an_unknown_name_or_a_missing_curve_is_bad_input(ambang, up_to_today, command):
    study = up_to_today(1)
    assert ambang(*command, study, "beta").exit_code == 2
    (study / "curve.csv").unlink()
    result = ambang(*command, study)
    assert (result.exit_code, "curve.csv: no such file" in result.stderr) == (2, True)


def failing(study):
    """The criteria about records and runs that fail, by strategy."""
    gate = check_gate(load_study(study), None, evening_of(LAST_DAY)).gate
    of_records = gate["criterion"].isin(["rules_unchanged", "history_unchanged", "verified_run"])
    failed = gate[of_records & ~gate["passed"]]
    return failed.groupby("strategy")["criterion"].agg(set).to_dict()


def test_stale_tables_shut_the_gated_curve_and_a_failed_run_shuts_every_one(ran):
    before = record_bytes(ran)
    assert failing(ran).keys() <= {"broken"}
    edit(ran / "ambang.toml", "resamples = 600", "resamples = 700")
    assert "verified_run" in failing(ran)["gated"]
    assert "verified_run" not in failing(ran).get("broken", ())
    record_failure(ran / "build", "A golden case failed.")
    assert all("verified_run" in failing(ran)[name] for name in ("gated", "broken"))
    assert record_bytes(ran) == before


@pytest.mark.whole_run
def test_another_confidence_gate_can_be_amended_before_the_run(ambang, ran):
    edit(ran / "ambang.toml", "gate = 0.85", "gate = 0.6")
    assert "rules_unchanged" in failing(ran)["gated"]
    assert "audit.gate from 0.85 to 0.6" in ambang("amend", ran, "--why", "too few calls").stdout
    assert failing(ran)["gated"] == {"verified_run", "history_unchanged"}
    assert ambang("run", ran, "--quick").exit_code == 0
    assert "gated" not in failing(ran)


@pytest.mark.whole_run
def test_an_amendment_before_the_run_accepts_no_marks_that_it_could_not_see(ambang, tmp_path):
    feed = Feed(tmp_path, closes=closes_with([-0.008] * 110)).settle().supply()
    assert ambang("run", tmp_path, "--quick").exit_code == 0
    feed.closes.iloc[30, 1] += 1
    with pytest.raises(InputError, match="would lift the RETIRE of alpha, whose marks may have"):
        feed.supply().amend()
    feed.settle("max_stale_sessions = 6").amend()
    assert feed.failing_in_run() >= {"history_unchanged", "retire_streak"}
