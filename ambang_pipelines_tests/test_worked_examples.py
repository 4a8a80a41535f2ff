"""The product gives the figures of the example that opens each of the manual's method pages.

All the data is made up. Each figure was computed from its page's formula, and must be on the page.
"""

import re
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.audit.advice.deciding import Circumstances, advise
from ambang_pipelines.audit.advice.learning import LEVELS, Outcomes, Record
from ambang_pipelines.audit.advice.tables import FOLLOWING
from ambang_pipelines.audit.why.plan import find_plan
from ambang_pipelines.audit.why.rivals import Gains
from ambang_pipelines.audit.why.testing import judge_gains
from ambang_pipelines.evaluation.statistics import compute_statistics
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.monitor.verdict import from_summary, judge
from ambang_pipelines.stats.anytime import anytime_bar
from ambang_pipelines.stats.sequential import sequential_bound
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines_tests.audit.forward.bot import note_calls
from ambang_pipelines_tests.strategy import examples
from ambang_pipelines_tests.studies import ROOT, evaluated, of_frames

CALENDAR = audit_calendar(AuditSettings())


def page_states(page, *figures):
    text = " ".join((ROOT / "docs" / page).read_text().split())
    return all(figure in text for figure in figures)


def block_of(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


def daily_bars(**symbols):
    """Returns bars from Monday 13 January 2025 on, of each day's (open, high, low, close)."""
    days = pd.bdate_range("2025-01-13", periods=5).strftime("%Y-%m-%d")
    rows = [
        (symbol, day, *prices)
        for symbol, its in symbols.items()
        for day, prices in zip(days, its, strict=True)
    ]
    return pd.DataFrame(rows, columns=["symbol", "date", "open", "high", "low", "close"])


def calls_of(symbols, sides="buy", at="2025-01-14T16:07:00Z", **others):
    return pd.DataFrame({"posted_at": at, "symbol": symbols, "side": sides} | others)


def with_moments(n, mean, deviation):
    """Returns `n` values with that mean and sample deviation, no skew and no positive lag."""
    return mean + deviation * np.sqrt((n - 1) / n) * np.resize([1, -1], n)


XYZ = [(99, 100, 98, 99), (99, 101, 98, 100), (100, 102, 98, 101), (101, 111, 100, 103)]
SPY = [(499, 501, 498, 500), (500, 502, 498, 501), (500, 504, 499, 502), (502, 506, 501, 505)]
BARS = daily_bars(XYZ=[*XYZ, (104, 105, 103, 104)], SPY=[*SPY, (505, 507, 504, 506)])


def write_study(folder, calls):
    calls.to_csv(folder / "calls.csv", index=False)
    BARS.to_csv(folder / "bars.csv", index=False)
    (folder / "ambang.toml").write_text(
        '[signals]\npath = "calls.csv"\n[bars]\npath = "bars.csv"\nresolution = "daily"\n'
        '[audit]\nhorizons = ["1d"]\n'
    )


def test_the_priced_call_and_its_golden_case(tmp_path):
    write_study(tmp_path, calls_of(["XYZ"]))
    (tmp_path / "golden.csv").write_text(block_of("audit.md", "csv"))
    made = evaluated(tmp_path, "golden_cases", draft=False)
    (markout,) = made.markouts.itertuples()
    assert (markout.signed_bps, markout.adjusted_bps) == pytest.approx((300, 200))
    assert len(made.golden_cases) == 1
    assert page_states("audit.md", "100.00", "103.00", "500 to 505", "200 bps")


def test_the_trade_leaves_at_its_take_profit():
    terms = {"stop": "sl", "take_profit": "tp"}
    calls = calls_of(["XYZ"], sl=95, tp=110)
    made, _ = of_frames(calls, BARS, resolution="daily", horizons=["own"], columns=terms)
    (trade,) = made.trades.itertuples()
    figures = trade.signed_bps, trade.r_multiple, trade.best_bps, trade.worst_bps
    assert (trade.exit_reason, figures) == ("take_profit", pytest.approx((1000, 2, 1000, -200)))
    assert page_states("trades.md", "at 95", "at 110", "is 98", "is 111", "+10%", "−2%")


def test_a_sessions_gain_and_exposure():
    days = pd.DatetimeIndex(CALENDAR.dates[CALENDAR.dates >= np.datetime64("2025-01-02")][:32])
    bars = []
    for symbol, sigma, move in [("A", 0.02, 0.01), ("B", 0.01, -0.005), ("C", 0.02, -0.03)]:
        closes = 100 * np.cumprod([1, *(1 + with_moments(30, 0, sigma)), 1 + move])
        opens = [100, *closes[:-1]]
        bars.append(pd.DataFrame({"symbol": symbol, "date": days, "open": opens, "close": closes}))
    calls = calls_of(["A", "B", "C"], ["buy", "buy", "sell"], f"{days[-1]:%Y-%m-%d}T12:00:00Z")
    settings = {"resolution": "daily", "horizons": ["close"], "benchmark": "none"}
    made, _ = of_frames(calls, pd.concat(bars), **settings)
    (session,) = made.edge_sessions.query("question == 'calls'").itertuples()
    assert (session.gain, session.exposure, session.estimate_bps) == pytest.approx((1.5, 200, 75))
    assert page_states("edge.md", "P = 1.5", "D = 200", "0.75%")


def test_sixty_sessions_pass_the_boundary():
    gains = with_moments(60, 0.8, 1.55)[None]
    (test,) = judge_gains(gains, np.full_like(gains, 200), 0.025).itertuples()
    assert (test.verdict, round(test.t, 1), round(test.bar, 2)) == ("positive", 4.0, 3.42)
    assert np.round([test.low_bps, test.estimate_bps, test.high_bps]).tolist() == [6, 40, 74]
    assert anytime_bar(np.array([15, 250]), 0.025).round(2).tolist() == [4.49, 3.43]
    assert page_states("edge.md", "t = 4.0", "0.06% to 0.74%", "4.49", "3.42", "3.43")


@pytest.mark.parametrize(
    ("low", "high", "is_forward", "action"),
    [
        (15, 65, True, "follow"),
        (15, 65, False, "promising"),
        (6, 74, True, "unproven"),
        (-40, 5, True, "avoid"),
    ],
)
def test_the_advice_holds_the_interval_to_the_cost(low, high, is_forward, action):
    net = {"low_bps": low - 10, "high_bps": high - 10, "net_bps": (low + high) / 2 - 10}
    sizes = {"n_calls": 180, "n_sessions": 60, "sessions_needed": 15, "skewed": False}
    row = {"source": "gpt", "horizon": "1d", "rule": "flat", "cautious_low_bps": low - 10}
    tests = pd.DataFrame([row | net | sizes]).reindex(
        columns=[*FOLLOWING.columns, "helps", "never_moved"]
    )
    forward = tests if is_forward else tests[:0]
    advice = advise(pd.Series(["gpt"]), tests, forward, Circumstances(AuditSettings()))
    assert advice["action"].tolist() == [action]
    assert page_states("advice.md", f"{low / 100:.2f}% to {high / 100:.2f}%".replace("-", "−"))


def test_the_learned_threshold_and_chances():
    level, hit = np.repeat([60, 90], [60, 40]), np.repeat([1.0, 0, 1, 0], [27, 33, 26, 14])
    before = np.zeros(100, int)
    record = Record.before(
        np.array([1]), Outcomes(LEVELS[level], level, before, before, hit, 200 * hit - 100)
    )
    assert record.best_gates()[-1] == 0.9
    assert record.chances()[-1, [60, 90]].round(2).tolist() == [0.48, 0.58]
    assert page_states("advice.md", "27", "26", "48%", "58%")


def test_the_run_up_before_a_buy():
    bars = daily_bars(XYZ=[(100, 100, 100, 100)] * 2 + [(101, 102, 100, 101)] * 3)
    bars = pd.concat([bars, daily_bars(SPY=[(500,) * 4] * 2 + [(501, 502, 500, 501)] * 3)])
    made, _ = of_frames(calls_of(["XYZ"], at="2025-01-15T13:00:00Z"), bars, resolution="daily")
    assert made.run_ups["run_up_bps"].tolist() == pytest.approx([80])
    assert page_states("why.md", "101", "0.2%", "0.8%")


def test_the_pair_and_the_plan():
    gains = Gains(Horizon("1d"), np.array([0]), np.array([[1.5], [0.25]]), np.array([[200], [100]]))
    assert np.ravel(gains.gaps(0, 1)) == pytest.approx([0.5, 100])
    sessions = pd.DataFrame({"gain": with_moments(60, 0.8, 1.55), "exposure": 200.0})
    names = {"source": None, "question": "calls", "horizon": "1d"}
    plan = find_plan(sessions.assign(**names, session=pd.Timestamp("2025-01-14")), 1, CALENDAR)
    assert plan.set_index("edge_bps").loc[[10, 20], "sessions"].tolist() == [1185, 275]
    assert page_states("why.md", "0.50%", "1,185", "275")


def test_five_calls_rank_well_and_prove_nothing():
    markouts = pd.DataFrame(
        {"confidence": [0.5, 0.6, 0.7, 0.8, 0.9], "adjusted_bps": [-40, 10, -20, 30, 90]}
    ).assign(symbol="XYZ", direction="BULLISH", horizon="1d")
    markouts["t0"] = pd.date_range("2025-01-13 14:30", periods=5, tz="UTC")
    rho, mean = compute_statistics(markouts, gate=0.8, resamples=100).itertuples()
    assert (rho.estimate, mean.estimate) == pytest.approx((0.9, 60))
    assert rho.label == "too_few_sessions"
    assert page_states("statistics.md", "ρ = 0.9", "60 bps")


def test_a_good_year_is_not_yet_enough_to_go_live():
    monitor = MonitorSettings(name="gpt", path="equity.csv", since=date(2026, 1, 2))
    reading = judge(from_summary(252, 1.5, 252), 1.1, monitor)
    assert (reading.verdict, round(reading.power, 2)) == ("UNDERPOWERED", 0.19)
    bounds = [
        sequential_bound(with_moments(n, 0.015 / np.sqrt(252), 0.01), 252) for n in (252, 690, 692)
    ]
    assert bounds[0].line == pytest.approx(3.025)
    assert [bound.low > 0 for bound in bounds] == [False, False, True]
    assert page_states("monitor.md", "−0.5 to 3.5", "19%", "3.03", "692")


def test_a_call_is_forward_if_it_was_seen_in_time(tmp_path):
    seen = {"tuesday": (14, 20), "wednesday": (15, 23), "friday": (17, 23)}
    calls = calls_of("XYZ", source=list(seen))
    for n, moment in enumerate(seen.values(), start=1):
        write_study(tmp_path, calls[:n])
        note_calls(tmp_path, datetime(2025, 1, *moment, tzinfo=UTC))
    forward = evaluated(tmp_path).forward_calls
    assert dict(zip(forward["source"], forward["session"].dt.day_name(), strict=True)) == {
        "tuesday": "Wednesday",
        "wednesday": "Thursday",
    }
    assert page_states("forward.md", "Tuesday at 11:07", "Wednesday's open", "Thursday's open")


def test_the_rule_strategys_receipt_is_graded(tmp_path):
    fields = {"atr14": 2.0, "relative_volume": 2.0}
    lines = [examples.line(0, 100.0, fields=fields), examples.line(1, 101.5, 50, fields=fields)]
    made = examples.run_steps(
        examples.write_study(tmp_path, lines, strategy=block_of("strategies.md", "toml"))
    )
    receipt = made.receipts.iloc[0]
    assert (receipt.side, receipt.confidence, made.outcomes["result"][0]) == ("LONG", 70, "correct")
    assert examples.total(made.calibration, "directional", "oversold").brier == pytest.approx(0.09)
    assert page_states("strategies.md", "of 70", "101.5", "0.09")


def test_a_second_hypothesis_raises_the_boundary():
    assert anytime_bar(np.array(60), np.array([0.05, 0.025])).round(2).tolist() == [3.15, 3.42]
    assert page_states("preregistration.md", "t = 3.3", "3.15", "3.42")
