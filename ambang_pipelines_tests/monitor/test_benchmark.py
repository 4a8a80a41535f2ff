"""A curve against its benchmark. The returns are synthetic."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress

from ambang_pipelines.errors import InputError
from ambang_pipelines.monitor.findings import findings_of
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.monitor.desk import Desk, equity_frame, evening_of, returns_with
from ambang_pipelines_tests.studies import evaluated

INDEX = returns_with(4, 250)
LAGGING = INDEX - 0.03 / 252 + returns_with(0, 250, seed=1) / 20
LEADING = 0.8 * INDEX + returns_with(9, 250, seed=2) / 2
FILE = {"path": "index.csv"}


def desk_with(folder, returns, index=None, **settings):
    desk = Desk(folder).settle(**{"benchmark": FILE} | settings)
    return desk.mark(INDEX if index is None else index, "index.csv").mark(returns)


def finding_of(desk):
    made = desk.run()
    tables = (made[name] for name in ("current_readings", "gate", "amendments"))
    return findings_of(load_study(desk.folder), *tables)[0]


@pytest.mark.parametrize("returns", [LAGGING, INDEX - 0.03 / 252], ids=["noisy", "exact"])
def test_a_curve_that_lags_its_index_fails_that_criterion_alone(tmp_path, returns):
    desk = desk_with(tmp_path, returns)
    assert desk.failing() == {"beats_benchmark"}
    finding = finding_of(desk)
    assert (finding.answer, finding.tone) == ("OK, but not shown to beat its benchmark.", "unknown")
    ours, theirs = np.prod(1 + returns) - 1, np.prod(1 + INDEX) - 1
    assert f"It made {ours:+.1%}, and index.csv made {theirs:+.1%}." in finding.detail


def test_a_curve_that_leads_passes_with_the_alpha_and_beta_of_a_regression(tmp_path):
    desk = desk_with(tmp_path, LEADING, risk_free=0.04)
    assert desk.failing() == set()
    row, fit = desk.reading(), linregress(INDEX - 0.04 / 252, LEADING - 0.04 / 252)
    excess = LEADING - INDEX
    assert (row.beta, row.alpha) == pytest.approx((fit.slope, 252 * fit.intercept))
    assert row.excess_sharpe == pytest.approx(excess.mean() / excess.std(ddof=1) * 252**0.5)
    assert row.benchmark_sharpe == pytest.approx(4 - 0.04 / 0.01 / 252**0.5)
    assert finding_of(desk).tone == "good"


@pytest.mark.parametrize(("sequential", "passes"), [(False, True), (True, False)])
def test_the_bound_is_the_monitors_own_choice(tmp_path, sequential, passes):
    desk = desk_with(tmp_path, INDEX + returns_with(2.6, 250, seed=3) / 4, sequential=sequential)
    assert desk.gate().loc["beats_benchmark", "passed"] == passes


def test_a_missing_date_is_spanned_so_that_leaving_out_the_indexs_best_days_gains_nothing(tmp_path):
    best = 1 + np.argsort(INDEX[:-1])[-30:]
    desk = desk_with(tmp_path, LAGGING, equity_frame(INDEX).drop(best))
    row = desk.reading()
    assert (row.n_compared, row.benchmark_return) == (220, pytest.approx(np.prod(1 + INDEX) - 1))
    assert "its benchmark, index.csv, lacks 30 dates of the live curve" in desk.warnings
    assert "beats_benchmark" in desk.failing()


@pytest.mark.parametrize(("kept", "passes"), [(246, True), (245, False), (0, False)])
def test_a_benchmark_that_stops_early_shuts_the_gate(tmp_path, kept, passes):
    index = equity_frame(INDEX)[:kept] if kept else equity_frame(INDEX[:9], date(2020, 1, 2))
    row = desk_with(tmp_path, LEADING, index).gate().loc["beats_benchmark"]
    assert row.passed == passes
    assert (f"index.csv lacks {251 - kept} dates of the curve" in row.note) != passes


def test_a_benchmark_of_returns_must_have_every_date(tmp_path):
    returns = equity_frame(INDEX)[1:].assign(**{"return": INDEX}).drop(columns="equity")
    assert desk_with(tmp_path, LEADING, returns).reading().n_compared == 249
    with pytest.raises(InputError, match="no return for 1 date of alpha's curve, from 2025-01-06"):
        desk_with(tmp_path, LEADING, returns.drop(2)).run()


def test_of_a_vendors_bars_the_adjusted_close_is_read(tmp_path):
    bars = equity_frame(INDEX).rename(columns={"equity": "Adj Close"}).assign(Close=100, Volume=1)
    row = desk_with(tmp_path, LEADING, bars).reading()
    assert row.benchmark_return == pytest.approx(np.prod(1 + INDEX) - 1)


@pytest.mark.parametrize(("last_day", "made"), [(7, 0.04), (8, 0.15), (10, 0.31)])
def test_a_mark_is_compared_with_a_coin_as_of_that_marks_own_day(tmp_path, last_day, made):
    """The 7th is a Friday. A mark of the Saturday joins its session, and sees Saturday's price."""
    days = pd.date_range("2025-03-03", "2025-03-11")
    coin = pd.DataFrame({"date": days, "close": [100, 101, 102, 103, 104, 115, 130, 131, 132]})
    marked = days[(days.day <= 7) | (days.day == last_day)]
    curve = pd.DataFrame({"date": marked, "equity": 1000 + np.arange(len(marked))})
    desk = desk_with(tmp_path, curve, coin, since=date(2025, 3, 3))
    desk.now = evening_of("2025-03-12")
    assert desk.reading().benchmark_return == pytest.approx(made)


@pytest.mark.parametrize("mark", [40, 248], ids=["in the ledger", "after its last row"])
def test_an_edit_to_the_benchmarks_file_is_a_revision_until_it_is_amended(tmp_path, mark):
    desk, index = desk_with(tmp_path, LEADING), equity_frame(INDEX)
    assert desk.check().passed
    index.loc[mark, "equity"] *= 0.99
    assert desk.mark(index, "index.csv").failing() == {"history_unchanged"}
    day = f"{index['date'][mark]:%Y-%m-%d}"
    assert desk.amend()[0]["changes"] == [f"its benchmark was revised on {day}"]
    assert desk.mark(index.drop(7), "index.csv").failing() == {"history_unchanged"}
    assert desk.mark(index, "index.csv").check().passed


def test_a_benchmark_that_a_dividend_rescales_or_that_fills_a_gap_is_not_revised(tmp_path):
    index = equity_frame(INDEX)
    desk_with(tmp_path, LEADING[:200], index[:201].drop(50)).check()
    for factor in (0.0991, 0.0984):
        adjusted = index.assign(equity=(index["equity"] * factor).round(2))
        assert desk_with(tmp_path, LEADING, adjusted).check().passed


@pytest.mark.parametrize("eased", [None, "none", {"path": "curve.csv"}])
def test_dropping_or_swapping_the_benchmark_is_a_change_of_rules(tmp_path, eased):
    desk = desk_with(tmp_path, LAGGING)
    desk.run()
    assert "rules_unchanged" in desk.settle(benchmark=eased).failing()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"benchmark": "SPY"}, "is a symbol, and there is no .bars."),
        ({"benchmark": {"timezone": "UTC"}}, "give a symbol"),
        ({"benchmark": FILE, "path": None}, "net of the benchmark under .audit. already"),
    ],
)
def test_a_benchmark_that_cannot_be_had_is_refused(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        load_study(Desk(tmp_path).settle(**settings).folder)


def with_bars(folder, **settings):
    """SPY's raw closes fall by a dividend of 2% on their 100th day."""
    desk = Desk(folder).settle(**settings).mark(LAGGING)
    bars = equity_frame(INDEX).rename(columns={"equity": "close"}).assign(symbol="SPY")
    paid = {"symbol": "SPY", "ex_date": bars["date"][100], "type": "dividend"}
    pd.DataFrame([paid | {"value": 0.02 * bars["close"][99]}]).to_csv(folder / "actions.csv")
    bars.loc[100:, "close"] *= 0.98
    bars.to_csv(folder / "bars.csv", index=False)
    with (folder / "ambang.toml").open("a") as file:
        file.write(
            '\n[bars]\npath = "bars.csv"\nresolution = "daily"\n[actions]\npath = "actions.csv"'
        )
    return desk


def test_the_audits_benchmark_is_shown_with_its_dividends_and_leaves_the_gate_alone(tmp_path):
    made = evaluated(tmp_path, "gate", draft=False, now=with_bars(tmp_path).now)
    (row,) = made.current_readings.itertuples()
    assert (row.benchmark, row.gate_passed) == ("SPY", True)
    assert row.benchmark_return == pytest.approx(np.prod(1 + INDEX) - 1)
    assert "beats_benchmark" not in set(made.gate["criterion"])


@pytest.mark.whole_run
def test_the_gate_takes_a_symbols_closes_from_the_last_run(tmp_path, ambang):
    desk = with_bars(tmp_path, benchmark="spy").mark(LEADING)
    assert "run `ambang run`" in desk.gate().loc["beats_benchmark", "note"]
    assert ambang("run", tmp_path).exit_code == 0
    assert desk.failing() == set()
    assert "The faint line is its benchmark." in (tmp_path / "build/report.html").read_text()


def test_a_symbol_that_the_bars_lack_is_named(tmp_path):
    with pytest.raises(InputError, match="benchmark QQQ, and the bars have no such symbol"):
        evaluated(tmp_path, "gate", now=with_bars(tmp_path, benchmark="QQQ").now)
