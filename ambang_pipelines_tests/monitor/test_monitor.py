"""From a file to the current reading."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.stats.sharpe import estimate_sharpe
from ambang_pipelines_tests.monitor.desk import (
    SINCE,
    Desk,
    equity_frame,
    evening_of,
    returns_with,
    sessions,
)


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path).settle()


def dated(days, **columns):
    return pd.DataFrame({"date": pd.to_datetime([f"2025-01-{day:02}" for day in days]), **columns})


def live_returns(desk):
    return desk.run()["curves"].query("part == 'live'")["period_return"].dropna().tolist()


def test_69_marks_give_68_returns_and_the_dates_ahead(desk):
    since = date(2026, 6, 11)
    reading = desk.settle(since=since).mark(equity_frame(returns_with(-1, 68), since)).reading()
    assert (reading.n_live, reading.live_sharpe) == (68, pytest.approx(-1))
    assert reading.powered_on == sessions(69 + reading.returns_needed, since)[-1]
    assert "2026-12-10" in desk.gate().note["min_live_trading_days"]
    assert desk.warnings == ""


def test_a_return_dated_since_is_live(desk):
    frame = pd.DataFrame({"date": sessions(61), "return": returns_with(-1.33, 61)})
    reading = desk.mark(frame).reading()
    assert (reading.n_live, reading.verdict) == (61, "UNDERPOWERED")


def test_the_risk_free_rate_is_annual(desk):
    returns = returns_with(0, 250) + 0.0005
    reading = desk.settle(risk_free=0.04).mark(returns).reading()
    assert reading.live_sharpe == pytest.approx(0.54, abs=0.005)


@pytest.mark.parametrize(
    "curve",
    [dated([2, 3, 6], equity=[1, 0.9, 0.75]), dated([3, 6], **{"return": ["-10%", "-16.6667%"]})],
)
def test_the_drawdown_counts_from_the_starting_value(desk, curve):
    assert desk.mark(curve).reading().max_drawdown == pytest.approx(0.25, abs=1e-6)


def test_a_deposit_is_no_return_and_a_withdrawal_no_drawdown(desk):
    desk.mark(dated([2, 3, 6], equity=[100, 1101, 601], flow=[100, 1000, -500]))
    assert live_returns(desk) == pytest.approx([0.01, 0])
    assert desk.reading().max_drawdown == 0


def test_a_jump_with_no_flow_is_reported(desk):
    desk.mark([*returns_with(0, 20), 0.4]).run()
    assert "jumps by +40% on 2025-02-04" in desk.warnings


def test_a_flow_that_cannot_fit_stops(desk):
    with pytest.raises(
        InputError, match=r'curve.csv, line 3: the equity does not move with "flow"'
    ):
        desk.mark(dated([2, 3], equity=[100, 101], flow=[100, 110])).run()


@pytest.mark.parametrize("values", [{"equity": [1e-300, 1e300]}, {"return": [0.01, 1e200]}])
def test_a_value_that_would_overflow_stops(desk, values):
    with pytest.raises(InputError, match="beyond belief by 2025-01-03"):
        desk.settle(return_unit="fraction").mark(dated([2, 3], **values)).run()


def test_a_gap_is_reported_and_not_filled(desk):
    desk.mark(dated([2, 3, 8], equity=[100, 101, 111.1]))
    assert live_returns(desk) == pytest.approx([0.01, 0.1])
    assert "no mark on 2 live sessions (before 2025-01-08)" in desk.warnings


def test_weekly_marks_are_not_annualized_as_daily_ones(desk):
    frame = equity_frame(returns_with(1, 70, periods=252 / 5))
    reading = desk.mark(frame.assign(date=sessions(351)[::5])).reading()
    assert reading.live_sharpe == pytest.approx(1)
    assert "every 5.0 sessions" in desk.warnings


def test_a_repeated_weekend_mark_adds_no_flat_day(desk):
    desk.mark(dated([2, 3, 4, 5, 6], equity=[100, 110, 110, 110, 121]))
    assert live_returns(desk) == pytest.approx([0.1, 0.1])
    assert "closed" not in desk.warnings


def test_weekend_moves_are_kept_and_reported(desk):
    desk.mark(dated([3, 4, 6], **{"return": [0.01, 0.02, 0.03]}))
    assert live_returns(desk) == pytest.approx([1.01 * 1.02 - 1, 0.03])
    assert 'set calendar = "24/7"' in desk.warnings


def test_a_market_that_never_closes_has_365_periods(desk):
    frame = equity_frame(returns_with(2, 100, periods=365), calendar="24/7")
    tables = desk.settle(calendar="24/7").mark(frame).run()
    reading = tables["current_readings"].iloc[0]
    assert (reading.n_live, reading.live_sharpe) == (100, pytest.approx(2))
    assert tables["verdicts"]["date"].dt.day.tolist() == [31, 28, 31]
    assert desk.warnings == ""


def test_the_reference_is_the_lower_end_of_the_in_sample_interval(desk):
    before = returns_with(4, 200)
    parts = [equity_frame(before, date(2024, 1, 2)), equity_frame(returns_with(0, 30))]
    reading = desk.settle(reference_sharpe=None).mark(pd.concat(parts)).reading()
    assert reading.reference_sharpe == pytest.approx(estimate_sharpe(before, 252).low)
    assert (reading.reference_from, reading.n_live) == ("in_sample", 30)
    assert reading.live_sharpe == pytest.approx(0, abs=1e-9), "the step between scales is no return"


def test_a_backtest_gives_the_reference_from_before_since_alone(desk):
    before = returns_with(4, 251)
    backtest = equity_frame([*before, *returns_with(-9, 40)], date(2024, 1, 2))
    desk.settle(reference_sharpe=None, backtest="b.csv", columns={"equity": "worth"})
    desk.mark(backtest.rename(columns={"equity": "worth"}), "b.csv")
    reading = desk.mark(equity_frame(np.zeros(9)).rename(columns={"equity": "worth"})).reading()
    assert reading.reference_sharpe == pytest.approx(estimate_sharpe(before, 252).low)
    assert "leaves out 40 marks from 2025-01-02" in desk.warnings


def test_a_backtest_of_the_live_period_stops(desk):
    desk.settle(reference_sharpe=None, backtest="curve.csv").mark(returns_with(1, 30))
    with pytest.raises(InputError, match="no mark before 2025-01-02"):
        desk.run()


@pytest.mark.parametrize(("days_later", "warned"), [(5, False), (6, True)])
def test_the_run_warns_when_marks_stop_arriving(desk, days_later, warned):
    desk.mark(returns_with(1, 30)).now = evening_of(sessions(31 + days_later)[-1])
    assert desk.reading().stale_sessions == days_later
    assert ("marks have stopped arriving" in desk.warnings) == warned
    assert ("fresh_data" in desk.failing()) == warned


def test_marks_from_the_future_count_for_nothing(desk):
    desk.mark(returns_with(5, 200)).now = evening_of("2025-01-17")
    assert desk.reading().n_live == 10
    assert desk.records() == []
    assert "fresh_data" in desk.failing()


def test_a_mark_is_in_the_future_until_its_day_has_begun_somewhere(desk):
    desk.mark(dated([6, 7, 8], equity=[100, 101, 102]))
    for now, n_live in (("2025-01-07 09:59Z", 1), ("2025-01-07 10:00Z", 2)):
        desk.now = pd.Timestamp(now)
        assert desk.reading().n_live == n_live


def test_a_sunday_that_is_yet_to_come_does_not_join_its_friday(desk):
    desk.mark(dated([2, 3, 5], **{"return": [0.01, 0.02, 0.03]})).now = evening_of("2025-01-03")
    assert live_returns(desk) == [0.01, 0.02]
    assert "fresh_data" in desk.failing()


@pytest.mark.parametrize(
    "text", ["date,equity\n", "date,return\n", "date,equity\n2024-12-31,100\n"]
)
def test_a_strategy_that_is_not_live_yet_has_a_reading(desk, text):
    (desk.folder / "curve.csv").write_text(text)
    reading = desk.reading()
    assert (reading.verdict, reading.n_live, reading.gate_passed) == ("INSUFFICIENT_DATA", 0, False)
    assert reading.first_verdict_on == sessions(61)[-1]
    assert f"no mark on or after since, {SINCE}" in desk.warnings


def test_the_six_real_curves_match_pandas(copy_real):
    desk = Desk(copy_real("llm-desk"), now=evening_of("2026-06-01"))
    files = sorted((desk.folder / "equity").iterdir())
    first, *others = (
        {"name": file.stem, "path": f"equity/{file.name}", "since": date(2026, 4, 9)}
        for file in files
    )
    tables = desk.settle(*others, **first).run()
    assert len(files) == 6
    assert len(tables["verdicts"]) == 12
    for file, reading in zip(files, tables["current_readings"].itertuples(), strict=True):
        equity = pd.read_json(file, lines=True).groupby("date")["total_value"].last()
        returns = equity["2026-04-09":].pct_change().dropna()
        assert reading.n_live == len(returns)
        assert reading.live_sharpe == pytest.approx(returns.mean() / returns.std() * 252**0.5)
