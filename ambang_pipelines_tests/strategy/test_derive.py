from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import talib

from ambang_pipelines.market.bars import FIELDS, Bars, BarsInMemory
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import MINUTE
from ambang_pipelines.strategy.grading import grade
from ambang_pipelines.strategy.snapshot_sources import derive_snapshots
from ambang_pipelines.strategy.tables import SNAPSHOTS, fields_of
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.markets import at
from ambang_pipelines_tests.strategy.examples import receipts_of, strategy_of

CALENDAR = get_calendar("XNYS")
FIRST = int(CALENDAR.session_from("2024-01-02"))
NEVER = 2**62


def walk(stamps, seed=1):
    rng = np.random.default_rng(seed)
    close = 100 * np.exp(np.cumsum(rng.normal(0, 0.01, len(stamps))))
    high, low = (
        close * (1 + 0.01 * rng.random(len(close))),
        close * (1 - 0.01 * rng.random(len(close))),
    )
    return Bars("XYZ", np.asarray(stamps), close, close, high, low, 1e3 * rng.random(len(close)))


def daily(n):
    return walk(CALENDAR.opens[FIRST : FIRST + n])


def minutes(n):
    """A bar before the open, three in regular hours, the closing minute and one after it."""
    opens, closes = CALENDAR.opens[FIRST : FIRST + n], CALENDAR.closes[FIRST : FIRST + n]
    day = [opens - MINUTE, opens, opens + 99 * MINUTE, closes - MINUTE, closes, closes + MINUTE]
    return walk(np.column_stack(day).ravel())


def only(bars, rows):
    return Bars(bars.symbol, **{name: getattr(bars, name)[rows] for name in ("at", *FIELDS)})


def split(bars, session, ratio):
    after = np.where(bars.at >= CALENDAR.day_starts([CALENDAR.dates[FIRST + session]])[0], ratio, 1)
    prices = {name: getattr(bars, name) / after for name in FIELDS[:4]}
    return replace(bars, **prices, volume=bars.volume * after)


def derive(bars, resolution="daily", actions=(), now=NEVER):
    source = BarsInMemory({"XYZ": bars}, resolution)
    market = Market(source, Conventions.of(AuditSettings(), source, audited=False))
    rows = [("XYZ", CALENDAR.dates[FIRST + session], *rest) for session, *rest in actions]
    listed = pd.DataFrame(rows, columns=["symbol", "ex_date", "type", "value"])
    listed["ex_date"] = pd.to_datetime(listed["ex_date"])
    market = market.adjusted_by(market.adjustments(listed), listed)
    return SNAPSHOTS.conform(derive_snapshots(market, ["XYZ"], now))


def test_minute_bars_give_the_indicators_of_their_regular_hours():
    bars = minutes(260)
    found = derive(bars, "minute")
    regular = {name: getattr(bars, name).reshape(-1, 6)[:, 1:4] for name in FIELDS}
    high, low = regular["high"].max(axis=1), regular["low"].min(axis=1)
    close, volume = regular["close"][:, -1].copy(), pd.Series(regular["volume"].sum(axis=1))
    expected = {
        "price": close,
        "atr14": talib.ATR(high, low, close, 14),
        "rsi14": talib.RSI(close, 14),
        **{f"sma{n}_distance_pct": 100 * (close / talib.SMA(close, n) - 1) for n in (20, 50, 200)},
        **{f"return_{n}d_pct": talib.ROC(close, n) for n in (1, 5, 20)},
        "volatility20_pct": talib.STDDEV(talib.ROC(close, 1), 20) * np.sqrt(20 / 19),
        "relative_volume": volume / talib.SMA(volume, 20).shift(),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-8, err_msg=name)
    assert set(fields_of(found)) == {*expected, "regime", "phase"}
    assert {at("2024-01-02 16:00"), at("2024-07-03 13:00")} < set(found.taken_at)


def test_regime_and_phase_follow_volatility_and_trend():
    wobble = np.resize([1.0, -1.0], 40)
    returns = np.concatenate(
        [0.005 + wobble * np.linspace(0.01, 0.005, 40), 0.05 * wobble, wobble / 1e3 - 0.01]
    )
    close = 100 * np.cumprod(1 + returns)
    found = derive(Bars("XYZ", daily(120).at, close, close, close, close))
    assert found.loc[[39, 65, 119], ["regime", "phase"]].values.tolist() == [
        ["calm", "uptrend"],
        ["volatile", "range"],
        ["calm", "downtrend"],
    ]
    assert (found.phase.first_valid_index(), found.regime.first_valid_index()) == (20, 29)


@pytest.mark.parametrize("resolution", ["minute", "daily"])
def test_no_later_bar_split_or_dividend_changes_a_snapshot_by_a_bit(resolution):
    bars = split((minutes if resolution == "minute" else daily)(260), 30, 3)
    earlier = [(30, "split", 3), (40, "dividend", 0.31)]
    for session in (10, 30, 41, 220):
        cut = bars.until(CALENDAR.closes[FIRST + session] - 1)
        then = derive(cut, resolution, [each for each in earlier if each[0] <= session])
        changed = split(bars, session + 1, 7)
        # From the closing minute on, nothing was known at the close.
        changed.close[len(cut) :] *= 1.01
        later = [(session + 1, "split", 7), (session + 1, "dividend", 0.07), (250, "dividend", 0.1)]
        today = derive(changed, resolution, earlier + later)
        assert len(then) == session + 1
        pd.testing.assert_frame_equal(then, today.iloc[: len(then)], check_exact=True)


def test_a_split_moves_no_indicator_and_no_outcome():
    plain, halved = derive(daily(60)), derive(split(daily(60), 40, 4), actions=[(40, "split", 4)])
    shares = np.where(np.arange(60) >= 40, 4, 1)
    restated = halved.assign(price=halved.price * shares, atr14=halved.atr14 * shares)
    pd.testing.assert_frame_equal(restated[fields_of(plain)], plain[fields_of(plain)])

    rules = strategy_of(["rsi14 < 50"], ["rsi14 > 55"], hours=100)
    ours, theirs = (grade(receipts_of(rules, s), s, restate=True) for s in (halved, plain))
    assert ours.result.equals(theirs.result)
    np.testing.assert_allclose(ours.move * shares[ours.index], theirs.move)


def test_a_session_that_is_not_over_has_no_snapshot():
    bars = minutes(3)
    assert len(derive(only(bars, slice(15)), "minute")) == 2
    assert len(derive(only(bars, slice(16)), "minute")) == 3
    nearly = replace(bars, at=bars.at - 5 * MINUTE * (np.arange(18) == 15))
    assert len(derive(only(nearly, slice(16)), "minute")) == 2
    assert len(derive(nearly, "minute")) == 3
    assert len(derive(daily(3), now=at("2024-01-04 15:00").value)) == 2
    assert derive(only(bars, slice(2)), "minute").empty


def test_a_session_with_no_price_near_its_close_is_missing():
    found = derive(only(minutes(3), np.arange(18) != 9), "minute")
    assert list(found.taken_at) == [at("2024-01-02 16:00"), at("2024-01-04 16:00")]
    assert found.return_1d_pct.isna().all()


def test_closes_alone_leave_the_atr_missing():
    bars = daily(40)
    last = derive(Bars("XYZ", bars.at, bars.close), "closes").iloc[-1]
    assert last[["atr14", "relative_volume"]].isna().all()
    assert last[["rsi14", "regime", "phase"]].notna().all()


def test_a_reused_ticker_is_no_move_and_starts_afresh():
    found = derive(only(split(daily(140), 100, 1 / 16), np.r_[0:30, 110:140]))
    outcomes = grade(receipts_of(strategy_of(["price > 0"]), found), found, restate=True)
    assert outcomes.result[29] == "not_evaluable" and "series broke" in outcomes.note[29]
    assert outcomes.result[28] != "not_evaluable" != outcomes.result[50]
    assert found.atr14[30:].first_valid_index() == 44
