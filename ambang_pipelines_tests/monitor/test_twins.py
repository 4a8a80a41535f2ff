"""One strategy under several names."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines_tests.monitor.desk import RECOVERY, Desk, equity_frame, returns_with, sessions
from ambang_pipelines_tests.studies import record_bytes

JULY = date(2025, 7, 1)
BETA = {"name": "beta", "path": "copy.csv", "since": JULY}
LATER = equity_frame(RECOVERY).query("date >= '2025-07-01'")
RETURNS = LATER.assign(change=LATER["equity"].pct_change()).dropna()
SHUT = {"rules_unchanged", "retire_streak"}


def returns_file(changes):
    return pd.DataFrame({"date": RETURNS["date"], "return": changes})


DISGUISES = {
    "trimmed": LATER,
    "per share": LATER.assign(equity=(LATER["equity"] / 37).round(2)),
    "levered, less a fee": returns_file(2 * RETURNS["change"] - 0.0001),
    "without its worst days": returns_file(RETURNS["change"].where(RETURNS["change"] > -0.01, 0)),
    "weekly": LATER[::5],
    "a session early": LATER.assign(date=sessions(len(LATER), date(2025, 6, 30))),
}


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path).settle().mark(LATER, "copy.csv").mark(RECOVERY)
    desk.run()
    return desk


def test_a_later_part_of_the_same_file_is_a_twin(desk):
    desk.settle(BETA | {"path": "curve.csv", "where": "date >= '2025-07-01'"})
    assert desk.failing("beta") == SHUT
    assert "had verdicts before, as alpha" in desk.gate("beta").note["rules_unchanged"]


def test_a_twin_is_known_whatever_its_file_or_scale_even_once_the_first_is_gone(desk):
    desk.settle(**BETA).amend("alpha")
    (desk.folder / "curve.csv").unlink()
    for disguise, marks in DISGUISES.items():
        assert desk.mark(marks, "copy.csv").failing("beta") >= SHUT, disguise


def test_a_curve_that_is_only_correlated_is_no_twin(desk):
    other = RETURNS["change"] + 0.2 * returns_with(0, len(RETURNS), seed=5)
    assert np.corrcoef(other, RETURNS["change"])[0, 1] > 0.97
    assert desk.settle(BETA).mark(returns_file(other), "copy.csv").check("beta").passed


def test_an_accepted_twin_keeps_the_retire_until_it_is_lifted_for_that_twin(desk):
    desk.settle(BETA).amend()
    assert desk.failing("beta") == {"retire_streak"}
    assert "since 2025-05-30 as alpha" in desk.gate("beta").note["retire_streak"]
    desk.amend("beta", "a new model since July")
    assert (desk.check("beta").passed, desk.failing("alpha")) == (True, {"retire_streak"})


def test_renaming_a_monitor_does_not_shed_its_record(desk):
    desk.settle(**BETA).amend("beta")
    assert "verdicts for alpha" in desk.gate("beta").note["rules_unchanged"]
    desk.amend("alpha")
    assert desk.failing("beta") == {"retire_streak"}
    assert "DEGRADED" in desk.check("beta").amendments.set_index("strategy").verdicts_seen["alpha"]


def test_going_back_to_an_earlier_name_does_not_shed_it_either(tmp_path):
    desk = Desk(tmp_path).settle().mark(RECOVERY[:50])
    desk.check()
    desk.settle(name="beta").amend()
    desk.mark(RECOVERY).check()
    desk.settle(since=JULY).amend(why="back again")
    assert desk.failing() == {"retire_streak"}


@pytest.mark.parametrize("look", [Desk.check, Desk.run])
def test_renaming_a_monitor_and_renaming_it_back_leaves_things_as_before(tmp_path, look):
    desk = Desk(tmp_path).settle().mark(returns_with(4, 130))
    gate, records = desk.check().gate, record_bytes(tmp_path)
    look(desk.settle(name="beta"))
    assert desk.failing("beta") == {"rules_unchanged"}
    assert desk.settle().check().gate.equals(gate)
    assert record_bytes(tmp_path) == records


def test_an_older_monitor_that_is_pointed_at_a_retired_curve_is_its_twin(tmp_path):
    desk = Desk(tmp_path).settle(BETA).mark(RECOVERY)
    assert desk.mark(returns_with(5, 305, seed=2), "copy.csv").check("beta").passed
    desk.mark(LATER, "copy.csv").amend()
    assert desk.failing("beta") == {"retire_streak"}


def test_two_views_of_a_curve_from_the_start_and_a_new_curve_later_are_no_shopping(tmp_path):
    second = {"name": "beta", "min_power": 0.5}
    desk = Desk(tmp_path).settle(second).mark(returns_with(4, 130))
    desk.check("alpha")
    desk.mark(returns_with(5, 130, seed=2), "new.csv")
    assert desk.settle(second, {"name": "gamma", "path": "new.csv"}).check().passed


def test_a_ledger_of_format_1_has_twins_by_its_curve_of_today(desk):
    assert desk.store_as_format_1().settle(BETA).failing("beta") == SHUT


def test_a_twin_that_format_1_let_in_is_not_changed_by_the_upgrade(tmp_path):
    strong = equity_frame(returns_with(4, 130))
    desk = Desk(tmp_path).settle().mark(strong)
    desk.check()
    desk.settle(beta := {"name": "beta", "path": "copy.csv"})
    desk.mark(strong.assign(equity=strong["equity"] * 2), "copy.csv").amend()
    desk.settle(beta).check()
    (tmp_path / "records/amendments.jsonl").unlink()
    (tmp_path / "records/heads.json").unlink()
    assert desk.failing("beta") == {"rules_unchanged"}
    assert desk.store_as_format_1().check().passed
