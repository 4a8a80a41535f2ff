from datetime import date

import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.store.records import Records
from ambang_pipelines_tests.monitor.desk import (
    RECOVERY,
    Desk,
    as_format_1,
    equity_frame,
    returns_with,
)

RETIRED = {"name": "beta", "path": "collapse.csv"}


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path).settle(RETIRED).mark(returns_with(4, 105))
    desk.mark(returns_with(-8, 105), "collapse.csv").check()
    return desk


def test_amending_one_strategy_does_not_revive_another(desk):
    assert [row["strategy"] for row in desk.settle(RETIRED, min_days=70).amend()] == ["alpha"]
    assert "retire_streak" in desk.failing("beta")


def test_giving_the_command_twice_records_it_once_and_revives_nothing(desk):
    desk.settle(RETIRED, min_days=70).amend()
    assert desk.amend() == []
    assert desk.amend("alpha") == []
    assert "retire_streak" in desk.failing("beta")


def test_with_no_change_the_retired_strategy_is_meant_and_then_none_is(desk):
    (row,) = desk.amend()
    assert (row["strategy"], row["lifted_retire"]) == ("beta", True)
    with pytest.raises(InputError, match="could be about alpha and beta"):
        desk.amend(why="something else")


def test_a_change_that_only_the_user_knows_of_can_be_recorded(desk):
    assert desk.amend("alpha", "a new prompt")[0]["changes"] == []
    assert desk.gate().value["rules_unchanged"] == "amended"


def test_a_removed_monitor_shuts_every_gate_until_it_is_amended(desk):
    desk.settle().run()
    assert "verdicts for beta, with no [[monitor]] now" in desk.warnings
    assert "rules_unchanged" in desk.failing()
    assert [row["strategy"] for row in desk.amend()] == ["beta"]
    assert "rules_unchanged" not in desk.failing()


@pytest.fixture
def recovered(tmp_path):
    desk = Desk(tmp_path).settle().mark(RECOVERY)
    assert desk.failing() == {"retire_streak"}
    return desk


def test_accepting_a_corrected_mark_leaves_the_retire_for_an_amendment_of_its_own(recovered):
    marks = equity_frame(RECOVERY)
    marks.loc[7, "equity"] += 0.01
    (accepted,) = recovered.mark(marks).amend(why="a cent")
    assert accepted["changes"] == ["the marks up to 2025-01-31 were revised"]
    assert recovered.amend(why="a cent") == []
    assert recovered.failing() == {"retire_streak"}
    (lift,) = recovered.amend(why="the model was replaced")
    assert lift["changes"] == ["the RETIRE of 2025-05-30 was lifted"]
    assert recovered.check().passed


@pytest.mark.parametrize(
    "eased", [{"retire_streak": 99}, {"reference_sharpe": -9}, {"since": date(2025, 7, 1)}]
)
def test_accepting_an_eased_rule_leaves_the_retire(recovered, eased):
    recovered.settle(**eased).amend()
    assert recovered.failing() == {"retire_streak"}


def test_a_limit_that_was_raised_before_the_second_strike_counts(tmp_path):
    Desk(tmp_path).settle().mark(RECOVERY[:85]).check()
    (desk := Desk(tmp_path).settle(retire_streak=9).mark(RECOVERY[:85])).amend()
    assert desk.mark(RECOVERY).check().passed


@pytest.mark.parametrize("eased", [{"reference_sharpe": -9}, {"min_days": 120}])
def test_accepting_an_eased_rule_leaves_an_imported_retire(tmp_path, eased):
    strikes = [("2024-06-28", "DEGRADED", 70, -6.0), ("2024-08-30", "DEGRADED", 110, -6.0)]
    desk = Desk(tmp_path).settle(import_ledger="old.jsonl").old_ledger(*strikes)
    desk.mark(returns_with(4, 130)).check()
    desk.settle(import_ledger="old.jsonl", **eased).amend()
    assert desk.failing() == {"retire_streak"}


def test_an_amendment_that_may_be_meant_for_a_removal_lifts_nothing(desk):
    desk.settle(**RETIRED)
    with pytest.raises(InputError, match="removal of alpha has no amendment"):
        desk.amend("beta")


def test_an_amendment_of_format_1_that_raised_the_limit_still_ends_the_retire(recovered):
    recovered.settle(retire_streak=99).amend()
    assert recovered.store_as_format_1().check().passed


def test_an_amendment_of_format_1_that_accepted_and_lifted_still_does_both(recovered):
    (row,) = recovered.settle(min_days=70).amend()
    (recovered.folder / "records/amendments.jsonl").unlink()
    (recovered.folder / "records/heads.json").unlink()
    both = as_format_1(row) | {"lifted_retire": True}
    Records(recovered.folder / "records").append("amendments", [both], ["number"])
    assert recovered.store_as_format_1().check().passed


def test_a_reason_is_required(desk):
    with pytest.raises(InputError, match="--why is empty"):
        desk.amend("beta", " ")
