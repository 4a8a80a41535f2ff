"""Exits at `own`, against a plain loop, an independent backtester and computed cases."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.stamps import MINUTE, to_times
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines_tests.audit.trades.desk import CALENDAR, FIRST, Desk, before, daily, one

SESSIONS, MAX_HOLD, SPLIT_DAY = 8, 3, 4
MINUTES = {"minute": 1, "30m": 30, "daily": 390, "closes": 390}


class Bar(NamedTuple):
    session: int
    start: int
    tradable_at: int
    open: float
    high: float
    low: float
    close: float


def random_bars(rng, resolution):
    """Prices lie on a coarse grid, so that they often equal a level, and they jump at an open."""
    bars, price, length = [], 200.0, MINUTES[resolution]
    for session in range(SESSIONS):
        opens, closes = CALENDAR.opens[FIRST + session], CALENDAR.closes[FIRST + session]
        for start in range(opens, closes, length * MINUTE):
            steps = rng.integers(-3, 4, 4) * (rng.random(4) < max(length / 200, 0.02))
            path = price + steps.cumsum()
            price = path[-1]
            path = path / 2 if session >= SPLIT_DAY else path
            if resolution == "closes":
                bars.append(Bar(session, start, closes, *[path[-1]] * 4))
            else:
                bars.append(Bar(session, start, start, path[0], path.max(), path.min(), path[-1]))
    return bars


def as_stored(bars, resolution):
    """Intraday bars gain a wild one before each open, which no order may see."""
    wild = {
        Bar(bar.session, CALENDAR.opens[FIRST + bar.session] - 60 * MINUTE, 0, 150, 900, 1, 150)
        for bar in bars
        if MINUTES[resolution] < 390
    }
    rows = pd.DataFrame(sorted([*bars, *wild]))
    prices = (rows[name].to_numpy(float) for name in ("close", "open", "high", "low"))
    return Bars("XYZ", rows["start"].to_numpy(), *prices)


def random_call(rng, bars):
    near = bars[rng.integers(len(bars) - 1)]
    posted_at = near.start + int(rng.integers(-2, 3)) * 30 * 10**9
    side, tick = rng.choice([1, -1]), 0.5 if near.session >= SPLIT_DAY else 1.0
    call = {"posted_at": to_times([posted_at])[0], "direction": {1: "BULLISH", -1: "BEARISH"}[side]}
    for name, way, chance in (("stop", -1, 0.7), ("take_profit", 1, 0.7), ("limit", -0.5, 0.3)):
        level = near.open + side * way * tick * rng.integers(-1, 8)
        call[name] = level if rng.random() < chance else np.nan
    for name in ("stop_pct", "take_profit_pct"):
        call[name] = rng.uniform(0.2, 3) if rng.random() < 0.5 else np.nan
    held = pd.Timedelta(minutes=int(rng.choice([0, 1, 45, 400, 2000, 6000])))
    call["closed_at"] = call["posted_at"] + held if rng.random() < 0.5 else pd.NaT
    return call | {"day": near.session}


def plain_trade(call, bars, has_range):
    """Returns how one call ends and its signed bps, a bar at a time, in the shares of day 0."""
    side = 1 if call["direction"] == "BULLISH" else -1
    shares = 2 if call["day"] >= SPLIT_DAY else 1
    stop, target, limit = (side * shares * call[n] for n in ("stop", "take_profit", "limit"))
    closed_at = np.inf if pd.isna(call["closed_at"]) else call["closed_at"].value
    later = [bar for bar in bars if bar.tradable_at > call["posted_at"].value]
    a_session = sum(bar.session == 0 for bar in bars)

    paid = entered = None
    for n, bar in enumerate(later):
        shares = side * (2 if bar.session >= SPLIT_DAY else 1)
        opened, closed = shares * bar.open, shares * bar.close
        worst, best = sorted([shares * bar.low, shares * bar.high])
        fills_limit = False
        if paid is None:
            if bar.tradable_at > closed_at or n == a_session:
                return "not_filled", None
            if worst > limit:
                continue
            fills_limit, entered = not np.isnan(limit), bar.session
            paid = limit if opened > limit else opened
            if paid <= stop or paid >= target:
                return "not_filled", None
            if np.isnan(stop):
                stop = paid - abs(paid) * call["stop_pct"] / 100
            if np.isnan(target):
                target = paid + abs(paid) * call["take_profit_pct"] / 100
        elif bar.tradable_at > closed_at:
            return "closed", opened / paid

        if opened <= stop:
            return "stop", opened / paid
        if opened >= target and not fills_limit:
            return "take_profit", opened / paid
        if worst <= stop:
            return "stop", stop / paid
        if best >= target and not fills_limit:
            return "take_profit", target / paid
        ends_session = n + 1 == len(later) or later[n + 1].session > bar.session
        if ends_session and bar.session == entered + MAX_HOLD:
            return "time", closed / paid
    if paid is None and later:
        # The first bar that is still to come may be too late for the limit.
        to_come = (CALENDAR.opens if has_range else CALENDAR.closes)[FIRST + SESSIONS]
        if len(later) >= a_session or closed_at < to_come:
            return "not_filled", None
    return ("pending", None) if paid is None else ("open", None)


def random_desk(seed, resolution):
    rng = np.random.default_rng(seed)
    bars = random_bars(rng, resolution)
    calls = [random_call(rng, bars) for _ in range(40)]
    split = [("XYZ", CALENDAR.dates[FIRST + SPLIT_DAY], "split", 2.0)]
    return calls, bars, {"resolution": resolution, "actions": split, "max_hold": f"{MAX_HOLD}d"}


@pytest.mark.parametrize("resolution", MINUTES)
@settings(max_examples=5, deadline=None)
@given(seed=st.integers(0, 10**6))
def test_exits_agree_with_a_plain_loop(resolution, seed):
    calls, bars, options = random_desk(seed, resolution)
    trades = Desk(calls, as_stored(bars, resolution), **options).trades()
    for call, trade in zip(calls, trades.to_dict("records"), strict=True):
        ending, ratio = plain_trade(call, bars, resolution != "closes")
        assert (trade["exit_reason"] or trade["status"]) == ending, call
        side = 1 if call["direction"] == "BULLISH" else -1
        expected = np.nan if ratio is None else 1e4 * side * (ratio - 1)
        assert trade["signed_bps"] == pytest.approx(expected, abs=1e-6, nan_ok=True), call


@pytest.mark.parametrize("resolution", ["30m", "daily"])
@settings(max_examples=4, deadline=None)
@given(seed=st.integers(0, 10**6), day=st.integers(2, SESSIONS - 2))
def test_nothing_after_an_exit_changes_a_trade(resolution, seed, day):
    calls, bars, options = random_desk(seed, resolution)
    early = [bar for bar in bars if bar.session <= day]
    then = Desk(calls, as_stored(early, resolution), **options).trades()
    now = Desk(calls, as_stored(bars, resolution), **options).trades()
    names = ["status", "t0", "t0_price_raw", "exit_at", "signed_bps", "exit_reason", "ambiguous"]
    names += ["best_bps", "worst_bps"]
    over = then["status"].isin(["ok", "not_filled"])
    assert over.any()
    pd.testing.assert_frame_equal(then.loc[over, names], now.loc[over, names], check_exact=True)


@pytest.mark.filterwarnings("ignore")
def test_stops_and_take_profits_agree_with_backtesting_py():
    from backtesting import Backtest, Strategy

    rng = np.random.default_rng(0)
    paths = 100 * np.exp(rng.normal(0, 0.007, 4 * 300).cumsum()).reshape(-1, 4)
    frame = pd.DataFrame(
        {"Open": paths[:, 0], "High": paths.max(1), "Low": paths.min(1), "Close": paths[:, -1]},
        CALENDAR.dates[FIRST : FIRST + 300],
    )
    calls = {}
    for day in range(2, 250):
        side, close = rng.choice([1, -1]), paths[day - 1, -1]
        stop, target = close * (1 + side * np.array([-1, 1]) * rng.uniform(0.02, 0.05, 2))
        direction = {1: "BULLISH", -1: "BEARISH"}[side]
        calls[day] = {"posted_at": before(day), "direction": direction}
        calls[day] |= {"stop": stop, "take_profit": target}

    class Follower(Strategy):
        def init(self):
            pass

        def next(self):
            if len(self.data) in calls:
                call = calls[len(self.data)]
                order = self.buy if call["direction"] == "BULLISH" else self.sell
                order(size=1, sl=call["stop"], tp=call["take_profit"], tag=len(self.data))

    theirs = Backtest(frame, Follower, cash=1e9, hedging=True).run()["_trades"].set_index("Tag")
    ours = Desk(calls.values(), daily(*frame.to_numpy()), max_hold="300d").trades()
    ours = ours.set_axis(list(calls)).query("status == 'ok'")
    theirs = theirs.loc[ours.index]

    assert len(ours) > 230
    assert ours["exit_reason"].value_counts().min() > 80
    np.testing.assert_allclose(ours["t0_price"], theirs["EntryPrice"], rtol=1e-12)
    np.testing.assert_allclose(ours["exit_price"], theirs["ExitPrice"], rtol=1e-12)
    np.testing.assert_allclose(ours["signed_bps"], 1e4 * theirs["ReturnPct"], atol=1e-6)


@pytest.mark.parametrize(
    "levels", [{"stop": 95, "take_profit": 110}, {"stop_pct": 5, "take_profit_pct": 10}]
)
@pytest.mark.parametrize("high", [111, 110])
def test_the_example_of_the_manual(levels, high):
    bars = daily((100, 103, 98, 102), (102, high, 101, 108))
    trade = one(levels, bars)
    assert (trade["exit_reason"], trade["ambiguous"]) == ("take_profit", False)
    figures = trade[["signed_bps", "best_bps", "worst_bps", "risk_bps"]].tolist()
    assert figures == pytest.approx([1000, 1000, -200, 500])


def test_a_distance_is_from_the_price_paid_though_the_bars_allow_for_a_later_split():
    split = [("XYZ", CALENDAR.dates[FIRST + 1], "split", 2.0)]
    bars = daily(50, (50, 51, 47, 48))
    trade = one({"stop_pct": 4}, bars, prices="split_adjusted", actions=split)
    assert trade[["exit_reason", "exit_price"]].tolist() == ["stop", 48]


@pytest.mark.parametrize(
    ("bar", "ending"),
    [
        ((100, 111, 94, 100), ("stop", True, 95)),
        ((112, 113, 94, 100), ("take_profit", False, 112)),
        ((90, 111, 89, 100), ("stop", False, 90)),
    ],
)
def test_a_bar_that_reaches_both_levels(bar, ending):
    trade = one({"stop": 95, "take_profit": 110}, daily(100, bar))
    assert tuple(trade[["exit_reason", "ambiguous", "exit_price"]]) == ending


def test_the_benchmark_has_no_share_in_the_fall_that_fills_a_limit():
    stock, index = daily((100, 100, 90, 90), 90), daily((50, 50, 45, 45), 45, symbol="SPY")
    trade = one({"limit": 90}, stock, index, benchmark="SPY", max_hold="1d")
    assert trade[["t0_price", "signed_bps", "adjusted_bps"]].tolist() == [90, 0, 0]


def test_a_level_follows_a_split_that_the_bars_allow_for_already():
    split = [("XYZ", CALENDAR.dates[FIRST + 2], "split", 2.0)]
    bars = daily(50, (50, 50, 47, 48), 48)
    trade = one({"stop": 95}, bars, prices="split_adjusted", actions=split)
    assert (trade["exit_reason"], trade["signed_bps"]) == ("stop", pytest.approx(-500))


def test_a_dividend_is_earned_and_moves_no_level():
    dividend = [("XYZ", CALENDAR.dates[FIRST + 1], "dividend", 4.0)]
    trade = one({"stop": 95}, daily(100, (96, 96, 94, 96)), actions=dividend)
    assert trade["signed_bps"] == pytest.approx(1e4 * (95 / 96 - 1))


def test_a_calls_own_horizon_ends_it_before_max_hold():
    calls = [{"horizon": "1d"}, {"horizon": "5d"}]
    trades = Desk(calls, daily(100, 101, 102, 103), max_hold="2d").trades()
    assert trades["exit_price"].tolist() == [101, 102]
    assert set(trades["exit_reason"]) == {"time"}


def test_a_close_with_no_bar_gets_no_return():
    trade = one({"closed_at": before(1)}, daily(100, None, 80))
    assert (trade["status"], trade["exit_reason"]) == ("missing_exit_bar", "closed")
    assert trade[["signed_bps", "exit_price", "best_bps"]].isna().all()


def test_a_call_that_is_closed_in_parts_earns_each_by_its_share():
    call = {"parts": f'[["{before(1):%Y-%m-%dT%H:%M:%S}Z", 0.25]]', "closed_at": before(2)}
    assert one(call, daily(100, 120, 90))["signed_bps"] == pytest.approx(2000 / 4 - 1000 * 3 / 4)
    assert one(call, daily(100, 120))["exit_reason"] == "open"
    too_soon = call | {"posted_at": before(1)}
    assert one(too_soon, daily(100, 120, 90))["signed_bps"] == pytest.approx(-2500)


def test_quotes_leave_at_the_first_price_at_or_beyond_a_level():
    at = CALENDAR.opens[FIRST] + np.arange(4) * MINUTE
    quotes = Bars("XYZ", at, np.array([100.0, 96, 93, 120]))
    trade = one({"stop": 95, "take_profit": 110}, quotes, resolution="quotes")
    assert tuple(trade[["exit_reason", "exit_price"]]) == ("stop", 93)


@pytest.mark.parametrize(
    ("call", "why", "message"),
    [
        ({"stop": 105}, "beyond_stop", "the stop is on the wrong side"),
        ({"direction": "BEARISH", "stop": 95}, "beyond_stop", "the stop is on the wrong side"),
        ({"take_profit": 95}, "beyond_take_profit", "the take-profit is on the wrong side"),
        ({"stop": 0.02}, "other_units", "seems to be in other units"),
        ({"stop": 9500, "take_profit": 11_000}, "other_units", "seems to be in other units"),
        ({"closed_at": before(0)}, "closed_first", "came before a follower could enter"),
    ],
)
def test_terms_that_cant_be_followed_get_a_message_and_no_number(call, why, message):
    with collecting_warnings(silent=True) as warnings:
        trade = one(call, daily(100, 110, 90), max_hold="1d")
    (warning,) = warnings
    assert message in warning
    assert "log.csv, line 2" in warning
    assert (trade["status"], trade["unfilled"]) == ("not_filled", why)
    assert trade[["t0_price", "exit_at", "signed_bps", "best_bps", "worst_bps"]].isna().all()


def test_bars_with_no_high_or_low_trade_only_at_prices_that_they_have():
    bars = replace(daily(100, (99, 99, 90, 92)), high=None, low=None)
    with collecting_warnings(silent=True) as warnings:
        trade = one({"stop": 95}, bars)
    assert trade["exit_price"] == 92
    assert "The bars of XYZ have no high or low" in warnings[0]


def test_levels_on_bars_that_are_adjusted_for_dividends_are_told():
    with collecting_warnings(silent=True) as warnings:
        one({"stop": 95}, daily(100, 100), prices="adjusted")
    assert "adjusted for dividends" in warnings[0]


def test_a_max_hold_that_the_bars_cant_mark_is_refused():
    with pytest.raises(InputError, match='max_hold = "5d"'):
        one({}, daily(100, 100), max_hold="4h")
