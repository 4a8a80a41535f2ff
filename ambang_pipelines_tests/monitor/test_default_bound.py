"""The go-live bound of a monitor that leaves `sequential` alone. The curves are synthetic."""

import numpy as np
import pytest

from ambang_pipelines.monitor.findings import findings_of
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.monitor.desk import Desk, lean_returns, returns_with

PREMIUMS = np.resize([0.002, 0.001, 0.002, -0.001], 130)


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path).settle(sequential=None)


@pytest.mark.parametrize(("sharpe", "failing"), [(5.3, set()), (5.25, {"forward_sharpe_lower"})])
def test_the_gate_opens_on_the_line(desk, sharpe, failing):
    # 0.625 + 2.4 × 252 / 130 = 5.277
    assert desk.mark(lean_returns(sharpe, 130)).failing() == failing
    assert "a Sharpe ratio above 5.28 today" in desk.gate().note["forward_sharpe_lower"]


def test_fewer_live_days_do_not_bring_the_first_look_forward(desk):
    desk.settle(sequential=None, min_live_trading_days=20).mark(lean_returns(9, 125))
    assert desk.failing() == {"forward_sharpe_lower"}
    assert "starts at 126 returns" in desk.gate().note["forward_sharpe_lower"]


def test_a_seller_of_insurance_waits_and_is_told_why_and_how_long(desk):
    made = desk.mark(PREMIUMS).run()
    assert desk.failing() == {"forward_sharpe_lower"}
    tables = (made[name] for name in ("current_readings", "gate", "amendments"))
    (finding,) = findings_of(load_study(desk.folder), *tables)
    assert "not yet enough to go live. It gains on 75.4% of the days" in finding.detail
    assert "waits for 756 returns: 626 more" in finding.detail


@pytest.mark.parametrize(
    ("lead", "passes"),
    [(lean_returns(5.3, 130), True), (lean_returns(5.25, 130), False), (PREMIUMS, False)],
    ids=["above", "below", "insurance"],
)
def test_the_lead_over_a_benchmark_is_held_to_the_same_line(desk, lead, passes):
    index = returns_with(1, 130)
    desk.settle(sequential=None, benchmark={"path": "index.csv"}).mark(index, "index.csv")
    assert desk.mark(index + lead).gate().passed["beats_benchmark"] == passes
