"""Synthetic accounts with no edge, into which money is paid."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.monitor.findings import findings_of
from ambang_pipelines.monitor.jumps import jumps_in
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.monitor.desk import Desk, lean_returns, returns_with, sessions

N = 400
DAYS = sessions(N + 1)
MONTHS, WEEKS = DAYS.to_period("M"), DAYS.to_period("W")
IS_NEW_WEEK = ~WEEKS.duplicated()
PAYDAYS = {
    "the first of a month": ~MONTHS.duplicated(),
    "the last": ~MONTHS.duplicated(keep="last"),
    "the 15th": ~(DAYS - pd.Timedelta(days=14)).to_period("M").duplicated(),
    "every other week": IS_NEW_WEEK & (IS_NEW_WEEK.cumsum() % 2 == 0),
}
WHENEVER = np.random.default_rng(3).random(N + 1) < 0.05


def account(is_payday, share):
    """Each deposit is this share of the equity before it."""
    paid = share * is_payday[1:]
    equity = 1000 * np.cumprod([1, *(1 + returns_with(0, N) + paid)])
    return pd.DataFrame({"date": DAYS, "equity": equity})


def marks_of(returns, flow=np.nan):
    days = sessions(len(returns) + 1)[1:]
    return pd.DataFrame({"date": days, "equity": 1.0, "flow": flow, "period_return": returns})


@pytest.mark.parametrize(
    ("is_payday", "share"),
    [*((days, 0.035) for days in PAYDAYS.values()), (WHENEVER, 0.07)],
    ids=[*PAYDAYS, "whenever"],
)
def test_deposits_that_pass_for_an_edge_keep_the_gate_shut(tmp_path, is_payday, share):
    desk = Desk(tmp_path).settle()
    assert desk.mark(account(is_payday, share)).failing() == {"jumps_explained"}
    assert 'add columns = { flow = "..." }' in desk.gate().note["jumps_explained"]


def test_a_reading_that_rests_on_deposits_is_in_doubt_though_the_gate_is_shut_anyway(tmp_path):
    desk = Desk(tmp_path).settle(max_drawdown=0.001)
    tables = desk.mark(account(PAYDAYS["every other week"], 0.035)).run()
    read = (tables[name] for name in ("current_readings", "gate", "amendments"))
    (finding,) = findings_of(load_study(tmp_path), *read)
    assert (finding.answer, finding.tone) == ("OK, but in doubt.", "unknown")
    assert desk.failing() == {"max_drawdown", "jumps_explained"}


def test_the_jumps_are_the_paydays_and_no_others():
    is_payday = PAYDAYS["every other week"][1:]
    found = jumps_in(marks_of(returns_with(0, N) + 0.04 * is_payday))
    assert found["date"].tolist() == DAYS[1:][is_payday].tolist()


def test_a_curve_that_states_its_flows_is_believed():
    returns = returns_with(0, N) + 0.04 * PAYDAYS["the last"][1:]
    assert len(jumps_in(marks_of(returns)))
    assert jumps_in(marks_of(returns, flow=[50, *[0] * (N - 1)])).empty


def test_true_gains_with_fat_tails_are_hardly_ever_taken_for_deposits():
    curves = 0.001 + 0.005 * np.random.default_rng(4).standard_t(4, (300, N))
    assert sum(len(jumps_in(marks_of(returns))) > 0 for returns in curves) <= 3


def test_a_rule_that_trades_on_one_day_of_the_week_has_no_payday():
    assert jumps_in(marks_of((0.004 + returns_with(0, N)) * IS_NEW_WEEK[1:])).empty


def test_the_frequent_large_gains_of_tight_stops_are_no_deposits():
    assert jumps_in(marks_of(lean_returns(8, N))).empty
