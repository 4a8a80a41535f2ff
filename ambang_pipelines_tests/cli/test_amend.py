import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines_tests.monitor.desk import Desk, returns_with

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


def test_a_reason_is_required(desk):
    with pytest.raises(InputError, match="--why is empty"):
        desk.amend("beta", " ")
