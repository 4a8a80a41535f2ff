"""The guards against rare losses. All the data is synthetic."""

import math
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.audit.edge.claims import guard_claim, lopsided_claim
from ambang_pipelines.audit.edge.guards import Positions, earlier_returns, floor_of, lots_of, replay
from ambang_pipelines.audit.edge.pieces import Pieces, find_pieces
from ambang_pipelines.market.market import open_market
from ambang_pipelines.market.risk import ReturnGrid
from ambang_pipelines.market.stamps import MINUTE, to_times
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.audit.advice.desk import desk, of
from ambang_pipelines_tests.audit.edge.books import DAILY, long_bars
from ambang_pipelines_tests.markets import at
from ambang_pipelines_tests.planted import CALENDAR, DAYS, calls, row_of
from ambang_pipelines_tests.studies import of_frames

pytestmark = [
    pytest.mark.filterwarnings("ignore::UserWarning"),
    pytest.mark.usefixtures("foresight_is_no_leak"),
]
CALM = np.resize([0.003, -0.003], 250)
GAINS = np.resize([0.004, 0.006], 40)


def closes_of(**returns):
    """Closes with these returns, beside a benchmark that never moves."""
    prices = {name: 100 * np.cumprod([1, *(1 + its)]) for name, its in returns.items()}
    return pd.DataFrame({"SPY": 100.0} | prices, DAYS[: len(prices["ZA"])])


def bought(before, since, direction="BULLISH", **settings):
    """The tables of a call on ZA for each of the returns `since`."""
    signals = calls(len(before) + np.arange(len(since)), "ZA", 0.9, direction)
    return desk(signals, long_bars(closes_of(ZA=np.r_[before, since])), **settings)


def cut(signals, bars, **settings):
    """The tables, the market, the pieces and the horizon of a study that has one."""
    made, evaluator = of_frames(signals, bars, **settings)
    weighed, audit = made.edge_calls, made.study.audit
    market = open_market(evaluator.open_bars(), made.actions, made.adjustments, audit)
    pieces = find_pieces(weighed, audit.horizons, market.conventions, market.map_symbols)
    return made, market, *pieces.values(), *pieces


def said_of(made, question="calls"):
    return row_of(made.answers, question=question)


def test_gains_that_the_earlier_sessions_do_not_explain_are_a_yes_with_one_interval():
    made = bought(CALM, GAINS)
    test, flat = row_of(made.edge, question="calls"), of(made.following, rule="flat").iloc[0]
    assert (test.verdict, of(made.advice)["action"].item()) == ("positive", "follow")
    assert 0 < test.low_bps == flat["low_bps"] and test.high_bps == flat["high_bps"]
    k = 5 / 45
    q = (0.025**2 * k) ** (1 / 40)
    assert test.bar == pytest.approx(math.sqrt(39 * (1 - q) / (q - k)))
    assert "Every call is on ZA" in said_of(made).text


def test_the_floor_and_the_lopsidedness_agree_with_a_plain_loop():
    rng = np.random.default_rng(0)
    returns = {name: rng.normal(0, 0.01, 330) for name in ("ZA", "ZB", "ZC")}
    closes = closes_of(**returns)
    closes.iloc[:200, 3] = np.nan
    x = closes.pct_change()
    day, symbol = rng.integers(240, 328, 400), rng.choice(list(returns), 400)
    side = [1 if x[s].iloc[d + 1] > -0.005 else -1 for d, s in zip(day, symbol, strict=True)]
    signals = calls(day, symbol, 0.9, np.where(np.array(side) > 0, "BULLISH", "BEARISH"))

    gains, exposure, variance, lean = np.zeros(330), 0.0, 0.0, 0.0
    for t in range(241, 330):
        replayed = np.zeros(len(x[max(t - 250, 0) : t]))
        for d, name, s in zip(day, symbol, side, strict=True):
            if d < t <= d + 2:
                before, sigma = x[name][max(t - 250, 0) : t], x[name][t - 60 : t].std()
                gains[t] += s * x[name].iloc[t] / sigma
                exposure += 1 / sigma / 2
                replayed += s / sigma * before.fillna(0).to_numpy() / math.sqrt(before.count())
                lean += s * np.sign(before).mean()
        variance += (replayed**2).sum()
    test = row_of(desk(signals, long_bars(closes), "2d").edge, question="calls")
    n = test.n_sessions
    z = math.sqrt((n + 5) / n * math.log((n + 5) / (5 * 0.05**2)))
    spread = math.sqrt(2 / 3 * variance + n / 3 * gains[241:].var(ddof=1))
    assert test.floor_bps == pytest.approx(1e4 * (gains.sum() - z * spread) / exposure)
    assert lean / 800 - 1e-9 <= test.lopsided < 0.2


def test_a_calm_spell_after_crashes_is_under_the_floor():
    stormy = np.where(np.arange(250) % 50 == 0, -0.2, CALM)
    made = bought(stormy, GAINS)
    test, advice = row_of(made.edge, question="calls"), of(made.advice).iloc[0]
    assert (test.verdict, test.t > test.bar, pd.isna(test.first_cleared)) == (
        "withheld",
        True,
        True,
    )
    assert test.low_bps == test.floor_bps < 0
    assert re.search(r"under the floor.* About \d+ more days", said_of(made).doubt)
    assert (advice["action"], advice["low_bps"]) == ("unproven", test.low_bps)
    assert "under the floor" in advice["reason"] and "more days" in advice["withheld"]


def test_a_past_that_was_merely_wilder_withholds_nothing():
    # Seven calls in ten are right, on moves of 1%. Until the last quarter before, those were 1.5%.
    before = np.resize([1, -1], 250) * np.where(np.arange(250) < 190, 0.015, 0.01)
    since = np.resize([0.01, -0.01], 100)
    is_right = np.arange(100) % 10 < 7
    made = bought(before, since, np.where((since > 0) == is_right, "BULLISH", "BEARISH"))
    assert row_of(made.edge, question="calls").verdict == "positive"


@pytest.mark.filterwarnings("error")
def test_there_is_no_floor_before_the_first_session():
    tests = pd.DataFrame({"n_sessions": [0, 20], "estimate_bps": [np.nan, 50], "t": np.nan})
    z = math.sqrt(25 / 20 * math.log(25 / (5 * 0.05**2)))
    expected = [np.nan, 50 - z * 3 * math.sqrt(2 / 3)]
    assert list(floor_of(tests, np.array([np.nan, 3]))) == pytest.approx(expected, nan_ok=True)


def test_the_floor_must_clear_the_cost_too():
    # The gain is 50 bps, and the floor about 3.0 × 27 / √40 = 13 below that.
    made = bought(CALM, GAINS, cost_bps=40)
    assert row_of(made.edge, question="calls").verdict == "positive"
    advice = of(made.advice).iloc[0]
    assert (advice["action"], "under the floor" in advice["reason"]) == ("unproven", True)


@pytest.mark.parametrize(("sign", "direction"), [(1, "BULLISH"), (-1, "BEARISH")])
def test_a_premium_whose_loss_is_yet_to_come_is_lopsided(sign, direction):
    made = bought(sign * np.resize([0.004, 0.006], 250), sign * GAINS, direction)
    test = row_of(made.edge, question="calls")
    assert (test.verdict, test.lopsided, pd.isna(test.low_bps)) == ("withheld", 1, True)
    assert re.search("lopsided.* 100% of earlier days.* both sides", test.withheld)
    advice = said_of(made, "advice")
    assert (advice.verdict, "lopsided" in advice.doubt) == ("unproven", True)


def test_a_shared_premium_is_lopsided_though_each_symbols_noise_hides_it():
    noise = np.resize([0.01, -0.01], 310) * np.random.default_rng(0).uniform(0.9, 1.1, 310)
    closes = closes_of(ZA=0.004 + noise, ZB=0.004 - noise)
    signals = calls(np.repeat(range(250, 310), 2), ["ZA", "ZB"] * 60, 0.9)
    test = row_of(desk(signals, long_bars(closes)).edge, question="calls")
    assert (test.verdict, test.floor_bps > 0, test.lopsided) == ("withheld", True, 1)


def test_a_loss_is_never_withheld():
    made = bought(CALM[:0], GAINS, "BEARISH")
    assert row_of(made.edge, question="calls").verdict == "negative"


@pytest.mark.parametrize(
    ("n_flat", "n_before", "verdict"),
    [(0, 18, "withheld"), (0, 19, "positive"), (99, 18, "withheld")],
)
def test_a_yes_takes_sixty_sessions_of_bars_that_move(n_flat, n_before, verdict):
    before, since = np.r_[np.zeros(n_flat), CALM[:n_before]], np.resize([0.01, -0.012], 40)
    sides = np.where(since > 0, "BULLISH", "BEARISH")
    made = bought(before, since, sides)
    test = row_of(made.edge, question="calls")
    assert (test.verdict, test.low_bps > 0) == (verdict, verdict == "positive")
    if verdict == "withheld":
        assert re.search("only 59 days.* earlier bars would allow one", said_of(made).doubt)
        assert "earlier bars would allow one" in said_of(made, "advice").next_step


def test_few_bars_and_a_constant_price_get_plain_statements():
    assert "has 31 days of bars, and a yes takes 60" in said_of(bought([], CALM[:30])).text
    said = said_of(bought(np.zeros(100), np.zeros(30)))
    assert (said.verdict, said.next_step[:14]) == ("undefined", "Check the bars")
    assert said.text == "Can't tell. The price of ZA never moved while a call was open."


@pytest.mark.parametrize(("sign", "direction"), [(1, "BULLISH"), (-1, "BEARISH")])
@pytest.mark.parametrize(("before", "is_lopsided"), [(CALM, False), (CALM + 0.004, True)])
def test_a_claim_of_either_sign_is_held_to_the_guards(sign, direction, before, is_lopsided):
    signals, closes = (
        calls(range(250, 290), "ZA", 0.9, direction),
        closes_of(ZA=np.r_[before, GAINS]),
    )
    made, market, pieces, horizon = cut(signals, long_bars(closes), horizons=["1d"], **DAILY)
    claim = made.edge_calls, pieces, horizon
    guarded = guard_claim(*claim, "calls", market, 0.05, sign)
    assert (guarded.doubt is None, sign * guarded.near_end_bps > 0) == (not is_lopsided,) * 2
    assert (lopsided_claim(*claim, market, sign) is not None) == is_lopsided
    assert guard_claim(*claim, "calls", market, 0.05, sign, least_bps=45).doubt


def alternating(n_symbols):
    """Earlier returns of ±1% by turns, the same for every symbol, on 300 sessions."""
    x = np.tile(np.resize([0.01, -0.01], (300, 1)), n_symbols)
    x = np.pad(x, (0, 1), constant_values=np.nan)
    return ReturnGrid(0, pd.RangeIndex(n_symbols), x, 0 * x, abs(x), 1 + 0 * x, CALENDAR)


@pytest.mark.parametrize(
    ("stretches", "variance"),
    [
        ([(1, 0, 1), (1, 0, 1)], 4),
        ([(1, 0, 0.5), (1, 0.5, 1)], 1),
        ([(1, 0.2, 0.6), (1, 0.4, 0.8)], 0.2 + 4 * 0.2 + 0.2),
        ([(1, 0, 1), (-1, 0.5, 1)], 0.5),
    ],
)
def test_positions_count_together_only_while_both_are_open(stretches, variance):
    side, start, end = np.tile(np.array(stretches, float).T, 2)
    session, symbol = np.array([260, 260, 261, 261]), np.array([0, 1, 0, 1])
    positions = Positions(np.zeros(4, int), session, symbol, side, 100 * side, start, end)
    found = replay([positions], alternating(2), "calls")
    assert list(found["variance"]) == pytest.approx([variance] * 2)


def test_an_hours_call_is_open_for_its_share_of_the_session():
    prices = {f"2025-03-03 {time}": 100.0 for time in ("10:48", "11:48", "16:00")}
    rows = [(name, at(time), p, p) for name in ("XYZ", "SPY") for time, p in prices.items()]
    bars = pd.DataFrame(rows, columns=["symbol", "timestamp", "open", "close"])
    call = {"posted_at": [at("2025-03-03 10:47:30")], "symbol": "XYZ", "direction": "BULLISH"}
    made, _, pieces, horizon = cut(pd.DataFrame(call), bars, horizons=["1h"], resolution="minute")
    earlier = earlier_returns(made.edge_calls, made.daily_returns, CALENDAR)
    (one,) = lots_of(made.edge_calls, pieces, horizon, np.ones(1), np.zeros(1, int), earlier)
    # The night is a quarter, and 78 and 138 of the day's 390 minutes have passed.
    assert (*one.start, *one.end) == pytest.approx((0.4, 0.25 + 0.75 * 138 / 390), abs=1e-4)


def long_calls(n):
    """So many calls for five sessions, on 20 symbols, and their pieces."""
    rng, ones = np.random.default_rng(0), np.ones((n, 5))
    session, never = rng.integers(250, 295, (n, 1)) + np.arange(5), np.zeros(n, bool)
    t0 = to_times(CALENDAR.opens[session[:, 0]] + rng.integers(300, size=n) * MINUTE)
    book = pd.DataFrame({"symbol": rng.integers(20, size=n), "t0": t0, "direction": "BULLISH"})
    return book, Pieces(session, ones, ones, ones, ones, ones, np.full(n, 5), never, never)


def replayed(book, pieces):
    earlier, weights, group = alternating(20), np.ones(len(book)), book["symbol"].to_numpy() % 2
    return replay(lots_of(book, pieces, Horizon("5d"), weights, group, earlier), earlier, "calls")


def test_the_size_of_a_lot_changes_nothing(monkeypatch):
    whole = replayed(*long_calls(200))
    monkeypatch.setattr("ambang_pipelines.audit.edge.guards._LOT_POSITIONS", 150)
    pd.testing.assert_frame_equal(replayed(*long_calls(200)), whole)


def test_the_replay_keeps_little_for_each_call(monkeypatch):
    monkeypatch.setattr("ambang_pipelines.audit.edge.guards._LOT_POSITIONS", 10_000)

    def peak_bytes(n):
        made = long_calls(n)
        tracemalloc.start()
        replayed(*made)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    few, many = peak_bytes(20_000), peak_bytes(40_000)
    # Its five positions would take 280 bytes, and a row of 250 earlier returns 2,000.
    assert (many - few) / 20_000 < 150
