from datetime import date, timedelta

import numpy as np
import pytest

from ambang_pipelines.monitor.findings import findings_of
from ambang_pipelines.monitor.overview import WAIT, monitor_steps, monitors_grid
from ambang_pipelines.monitor.tables import AMENDMENTS, CURRENT_READINGS, GATE
from ambang_pipelines.store.results import Results
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.monitor.desk import (
    Desk,
    equity_frame,
    evening_of,
    returns_with,
    sessions,
)


def finding_of(desk):
    check = desk.check()
    return findings_of(load_study(desk.folder), check.readings, check.gate, check.amendments)[0]


@pytest.mark.parametrize(
    ("returns", "settings", "answer", "tone", "words"),
    [
        (returns_with(-1.33, 61), {}, "Can't tell yet.", "unknown", "until 203"),
        (returns_with(-1.33, 61, 1), {"min_power": 0}, "Can't tell (OK only", "unknown", "is 8%"),
        (returns_with(9, 30), {}, "Too early to tell.", "unknown", "mark of 2025-04-01"),
        (np.full(70, 0.001), {}, "Can't tell yet.", "unknown", "do not vary"),
        ([], {}, "Too early to tell.", "unknown", "0 live returns"),
        (returns_with(-8, 85), {}, "Failing (DEGRADED).", "bad", "1 strike; 2 retire it"),
        (returns_with(-8, 105), {}, "RETIRE.", "bad", "ambang amend"),
        (returns_with(-8, 85), {"reference_sharpe": None}, "Losing", "bad", "below zero"),
        (returns_with(8, 130), {}, "Holding up (OK).", "good", "above zero"),
        (returns_with(8, 130), {"max_drawdown": 0.001}, "OK, but in doubt.", "unknown", "drawdown"),
        (
            returns_with(0, 70),
            {"reference_sharpe": None},
            "Can't tell.",
            "unknown",
            "no reference",
        ),
        (returns_with(0, 70), {"reference_sharpe": -0.2}, "Can't tell.", "unknown", "can never"),
        (returns_with(0, 70), {"reference_sharpe": 0.1}, "Can't tell yet", "unknown", " years."),
    ],
)
def test_each_state_in_plain_words(tmp_path, returns, settings, answer, tone, words):
    finding = finding_of(Desk(tmp_path).settle(**settings).mark(returns))
    assert finding.answer.startswith(answer)
    assert finding.tone == tone
    assert words in finding.detail


def test_a_good_curve_that_has_stopped_is_no_reassurance(tmp_path):
    desk = Desk(tmp_path).settle().mark(returns_with(8, 130))
    desk.now = evening_of("2025-09-02")
    finding = finding_of(desk)
    assert finding.tone == "unknown"
    assert "The last mark is of 2025-07-14, 35 trading days ago." in finding.detail
    assert finding.numbers[-1] == "go-live is shut: it needs fresh marks"


def test_a_curve_that_has_stopped_forecasts_no_date(tmp_path):
    desk = Desk(tmp_path).settle().mark(returns_with(9, 30))
    desk.now = evening_of("2025-09-02")
    detail = finding_of(desk).detail
    assert "a first verdict takes 60." in detail and "more returns: about 6.4 years." in detail


@pytest.mark.parametrize(
    ("n_returns", "settings", "day"),
    [
        (30, {"sequential": True, "min_live_trading_days": 60}, f"{sessions(127)[-1]:%F}"),
        (30, {"not_before": date(2026, 3, 2)}, "2026-03-02"),
        (140, {"min_live_trading_days": 60}, f"{sessions(141)[-1] + timedelta(weeks=4):%F}"),
    ],
    ids=["the bound's first look", "a start date", "no wait"],
)
def test_a_monitor_that_may_not_go_live_gets_a_date(tmp_path, n_returns, settings, day):
    check = Desk(tmp_path).settle(**settings).mark(returns_with(0.5, n_returns)).check()
    frames = {CURRENT_READINGS: check.readings, GATE: check.gate, AMENDMENTS: check.amendments}
    results = Results(load_study(tmp_path), frames.__getitem__)
    assert day in monitor_steps(results)[WAIT] and day in monitors_grid(results, 1).rows[0][-1]


def test_a_market_that_never_closes_has_days_and_no_trading_days(tmp_path):
    marks = equity_frame(returns_with(2, 20), calendar="24/7")
    desk = Desk(tmp_path).settle(calendar="24/7").mark(marks)
    desk.now += timedelta(days=9)
    desk.run()
    assert "9 days ago" in desk.warnings and "9 days ago" in finding_of(desk).detail
    assert desk.gate().required["fresh_data"] == "at most 5 days old"
