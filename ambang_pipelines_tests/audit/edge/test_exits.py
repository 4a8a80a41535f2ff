"""Gaps, halts and missing exits, and the verdicts that are withheld on a doubt."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines import compute_edge
from ambang_pipelines.audit.edge.answers import edge_answers
from ambang_pipelines.audit.edge.calls import find_calls
from ambang_pipelines.audit.edge.caveats import coverage_answer
from ambang_pipelines.audit.edge.pieces import find_pieces
from ambang_pipelines.audit.edge.verdicts import judge_edge
from ambang_pipelines.audit.edge.withholding import late_exit_doubt
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.ranks.headline import withhold_in_doubt
from ambang_pipelines.market.market import open_market
from ambang_pipelines.market.tables import BAR_FILES
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.audit.edge.books import DAILY, long_bars, sessions_of, with_earlier
from ambang_pipelines_tests.audit.edge.test_gains import minute_bars, pooled
from ambang_pipelines_tests.audit.preregistration.claims import claim, lock
from ambang_pipelines_tests.audit.ranks.headlines import horizon, judge
from ambang_pipelines_tests.markets import at, flat
from ambang_pipelines_tests.planted import DAYS, Planted, calls, row_of, sample_of
from ambang_pipelines_tests.studies import of_frames

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
UNSETTLED = pd.DataFrame(
    {"text": ["Bars go by their start."], "remedy": ["State stamp."], "withholds": [True]}
)


def last_test(prices, horizon="1d", direction="BULLISH"):
    """The test of one call on ZA at the first close, beside a flat benchmark."""
    closes = pd.DataFrame({"SPY": 100.0, "ZA": prices, "ZB": 10.0}, DAYS[: len(prices)])
    found = sessions_of(calls([0], "ZA", 0.9, direction), long_bars(closes), [horizon])
    return pooled(found, "calls", horizon).iloc[-1]


def test_a_piece_across_a_gap_carries_the_exposure_of_the_gap():
    test = last_test([100, 100, np.nan, np.nan, np.nan, 102], "5d")
    assert (test.estimate_bps, test.mean_bps) == pytest.approx((200, 200))


@pytest.mark.parametrize(
    ("silent", "resumes_at", "direction", "bps"),
    [
        (2, 70, "BULLISH", -3000),
        (2, 70, "BEARISH", 3000),
        (8, 10, "BULLISH", -9000),
        (8, 900, "BEARISH", -10_000),
    ],
)
def test_a_call_is_held_until_trading_resumes(silent, resumes_at, direction, bps):
    test = last_test([100, *[np.nan] * silent, resumes_at, 55], direction=direction)
    assert test.estimate_bps == pytest.approx(bps)
    assert (test.session, test.n_no_exit) == (DAYS[silent + 1], 0)


def test_a_gain_across_a_broken_series_is_not_believed():
    test = last_test([100, 101, *[np.nan] * 8, 900], "3d")
    assert (test.gain, test.n_no_exit) == (pytest.approx(0.01 / 0.02), 1)


@pytest.mark.parametrize(
    ("horizon", "resumes", "day"),
    [("1h", "03 14:00", 3), ("1h", "04 15:50", 4), ("close", "04 15:50", 4)],
)
def test_a_halt_within_the_day_is_no_exit(horizon, resumes, day):
    stock = {"2025-03-03 10:01": 100.0, "2025-03-03 10:10": 101.0, f"2025-03-{resumes}": 80.0}
    stock |= flat("2025-03-05", "2025-03-05", 90.0)
    call = {"posted_at": [at("2025-03-03 10:00:30")], "symbol": "XYZ", "direction": "BULLISH"}
    found = sessions_of(pd.DataFrame(call), minute_bars(stock), [horizon], resolution="minute")
    (test,) = pooled(found, "calls", horizon).itertuples()
    assert (test.estimate_bps, test.session.day) == (pytest.approx(-2000), day)


def test_a_counted_call_whose_bars_are_gone_takes_part_with_no_pieces():
    closes = pd.DataFrame({"SPY": 100.0, "ZA": [np.nan, 10, 11, 12]}, DAYS[:4])
    signals = calls([0, 0], ["ZA", "ZB"], 0.9)
    made, evaluator = of_frames(signals, long_bars(closes), horizons=["2d"], **DAILY)
    audit, ids = made.study.audit, set(made.sources["signal_id"])
    found = find_calls(made.markouts, made.sources, audit, counted=ids)
    market = open_market(evaluator.open_bars(), made.actions, made.adjustments, audit)
    cut = find_pieces(found, audit.horizons, market.conventions, market.map_symbols)
    assert list(found["role"]) == ["takes_part"] * 2
    assert np.isnan(cut["2d"].stock).all() and not cut["2d"].no_exit.any()


def steady(sessions=40):
    """Two stocks that gain 40 and 60 bps by turns, and a buy of each at every close."""
    prices = 100 * np.cumprod(1 + np.resize([0.004, 0.006], sessions))
    closes = pd.DataFrame({"SPY": 100.0, "ZA": prices, "ZB": prices}, DAYS[:sessions])
    return closes, calls(np.repeat(range(sessions - 1), 2), ["ZA", "ZB"] * (sessions - 1), 0.9)


def on_closes(folder, closes, signals):
    study = Planted(folder).write(closes, signals)
    long_bars(with_earlier(closes)).to_csv(folder / "bars.csv", index=False)
    return study


def test_the_advice_and_the_replay_take_the_crash_after_a_halt(tmp_path):
    closes, signals = steady()
    closes.loc[DAYS[20:30], "ZB"] = np.nan
    closes.loc[DAYS[30:40], "ZB"] = closes["ZB"].iloc[19] / 10
    signals = signals[(signals["symbol"] == "ZA") | (signals.index < 40)]
    made = on_closes(tmp_path, closes, signals).set().run("advice", "portfolio", "late_exits")

    moves = closes.pct_change()
    earned = [*moves["ZA"][1:], *moves["ZB"][1:20], -0.9]
    assert row_of(made.edge, question="calls").mean_bps == pytest.approx(1e4 * np.mean(earned))
    assert not made.advice["action"].isin(["follow", "promising"]).any()
    assert row_of(made.portfolio, rule="flat").max_drawdown > 0.4
    assert list(made.late_exits["held_bps"]) == pytest.approx([-9000])


def test_a_symbol_that_never_resumes_withholds_a_yes_and_a_hypothesis(tmp_path, ambang):
    closes, signals = steady()
    closes.loc[DAYS[30:40], "ZB"] = np.nan
    study = on_closes(tmp_path, closes, signals)
    lock(ambang, study.set(more=claim("pays", estimand="calls")))
    made = study.run("edge", "hypotheses", "late_exits")

    test = row_of(made.edge, question="calls")
    assert (test.verdict, test.n_no_exit) == ("withheld", 1)
    assert test.cautious_low_bps < 0 < test.low_bps
    assert list(made.late_exits["charge_bps"]) == [3000]
    assert row_of(made.hypotheses, name="pays").verdict == "withheld"


def own_quotes(n_lost, days=30):
    """Four calls a day. The first `n_lost` losers of a day are never quoted again."""
    rng, quotes, rows = np.random.default_rng(0), [], []
    for day in pd.date_range("2025-03-01 10:00Z", periods=days):
        for n, move in enumerate([-0.008, -0.008, 0.008, 0.008] * rng.uniform(0.5, 1.5, 4)):
            symbol = f"C{'ABCD'[n]}/USDT"
            rows.append((day, symbol, "buy"))
            quotes.append((symbol, day + pd.Timedelta(minutes=1), 100.0))
            if n >= n_lost:
                quotes.append((symbol, day + pd.Timedelta(minutes=62), 100 * (1 + move)))
    quotes.append(("CA/USDT", day + pd.Timedelta(days=1), 100.0))
    return compute_edge(
        pd.DataFrame(rows, columns=["posted_at", "symbol", "direction"]),
        pd.DataFrame(quotes, columns=["symbol", "timestamp", "price"]),
        horizons=["1h"],
        calendar="24/7",
        benchmark="none",
        resolution="quotes",
    )


def test_a_log_that_never_quotes_its_losers_again_gets_no_yes():
    edge = own_quotes(n_lost=2, days=70)
    test = row_of(edge, question="calls")
    assert (test.verdict, test.n_no_exit) == ("withheld", 140)
    assert test.cautious_low_bps < 0 < test.low_bps
    phrases = Phrases(AuditSettings())
    (said,) = (each for each in edge_answers(edge, phrases, "1h") if each.question == "calls")
    assert (said.short, said.tone) == ("Can't tell.", "unknown")
    assert "140 calls are due and have no exit price" in said.doubt
    assert said.next_step.startswith("Risk no money")
    entered = pd.DataFrame({"role": ["takes_part"] * 280})
    (coverage,) = coverage_answer(entered, edge, BAR_FILES.empty(), phrases, "1h")
    assert ("140 of 280 calls have no exit" in coverage.short, coverage.horizon) == (True, "1h")


def test_with_every_exit_the_cautious_bound_is_the_bound():
    test = row_of(own_quotes(n_lost=0), question="calls")
    assert (test.verdict, test.n_no_exit, test.cautious_low_bps) == ("no_evidence", 0, test.low_bps)


def test_one_late_price_does_not_withhold_a_clear_result():
    closes, signals = steady()
    closes.loc[DAYS[39], "ZB"] = np.nan
    edge = compute_edge(signals, long_bars(with_earlier(closes)), horizons=["1d"], **DAILY)
    test = row_of(edge, question="calls")
    assert (test.verdict, test.n_no_exit) == ("positive", 1)
    assert 0 < test.cautious_low_bps < test.low_bps


@pytest.mark.parametrize(
    ("direction", "withholds", "verdict"),
    [("BULLISH", True, "withheld"), ("BULLISH", False, "positive"), ("BEARISH", True, "negative")],
)
def test_an_unsettled_assumption_withholds_only_a_yes(direction, withholds, verdict):
    closes, signals = steady(20)
    bars = long_bars(with_earlier(closes))
    sessions = sessions_of(signals.assign(direction=direction), bars, ["1d"])
    one_call = {
        "source": [None],
        "symbol": "ZA",
        "role": "takes_part",
        "weight": 0.0,
        "gated": True,
    }
    edge = judge_edge(
        pd.DataFrame(one_call), sessions, ["1d"], UNSETTLED.assign(withholds=withholds)
    )
    test = row_of(edge, question="calls")
    assert test.verdict == verdict
    assert (test.withheld == "Bars go by their start. State stamp.") == (verdict == "withheld")


def ranked(n_late):
    """100 calls whose outcomes follow their confidences, but the surest `n_late` fell in a halt."""
    bps = np.where(np.arange(100) < 100 - n_late, np.arange(100.0), np.nan)
    markouts = sample_of(range(100), np.linspace(0.5, 1, 100), bps).markouts
    late = markouts.loc[np.isnan(bps), ["signal_id", "horizon"]]
    return markouts, late.assign(held_bps=-500.0, charge_bps=0.0)


@pytest.mark.parametrize(
    ("n_late", "withholds", "verdict"),
    [(1, False, "skill"), (20, False, "withheld"), (0, True, "withheld")],
)
def test_the_rank_test_claims_no_skill_on_a_doubt(n_late, withholds, verdict):
    _, tests = judge(horizon("1d", 0.3))
    assumptions = UNSETTLED.assign(withholds=withholds)
    headline, _ = withhold_in_doubt(tests, *ranked(n_late), assumptions, 0.8)
    assert headline["verdict"].item() == verdict


def test_late_exits_overturn_a_mean_only_if_they_take_its_margin():
    # The mean falls from 44.5 to (90 × 44.5 − 10 × 500) / 100 = −9.95, which is 54.45 less.
    assert late_exit_doubt(*ranked(10), 54.4, of_ranks=False)
    assert not late_exit_doubt(*ranked(10), 54.5, of_ranks=False)
    assert not late_exit_doubt(*ranked(10), 1, of_ranks=False, sign=-1)
