"""Synthetic random walks, and the prices that people derive from such. No rule has an edge."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines import InputError, evaluate
from ambang_pipelines.report.summary import first_summary
from ambang_pipelines.strategy.findings import strategy_findings
from ambang_pipelines_tests.planted import DAYS
from ambang_pipelines_tests.strategy.examples import run_steps

RNG, SHAPE = np.random.default_rng(5), (130, 7)
SYMBOLS = ["SPY", *(f"S{n}" for n in range(6))]
NIGHTS, SESSIONS = (
    pd.DataFrame(RNG.normal(0, sd, SHAPE), DAYS[:130], SYMBOLS) for sd in (0.01, 0.015)
)
CLOSES = 100 * np.exp((NIGHTS + SESSIONS).cumsum())
OPENS = CLOSES / np.exp(SESSIONS)
AVERAGES = CLOSES.rolling(5, min_periods=1).mean()
FILLED = CLOSES.mask(RNG.random(SHAPE) < [0, *[0.3] * 6]).ffill().bfill()


def bars(opens, closes):
    both = pd.DataFrame({"open": opens.stack(), "close": closes.stack()}).round(2)
    return both.rename_axis(["date", "symbol"]).reset_index()


def heikin_ashi():
    closes, opens = (OPENS + CLOSES) / 2, OPENS.copy()
    for day in range(1, len(opens)):
        opens.iloc[day] = (opens.iloc[day - 1] + closes.iloc[day - 1]) / 2
    return bars(opens, closes)


def judged(scores, prices, hour=19, **settings):
    """Each stock is bought or sold by its score, by default shortly before that day's close."""
    scores = scores.drop(columns="SPY").iloc[60:-2].stack().rename_axis(["time", "symbol"])
    sides = scores[scores != 0].gt(0).map({True: "buy", False: "sell"}).rename("side").reset_index()
    calls = sides.assign(time=sides["time"].dt.tz_localize("UTC") + pd.Timedelta(hours=hour))
    return evaluate(calls, prices, horizons=["1d"], bars={"prices": "adjusted", **settings})


def verdict(result):
    return result.table("edge").query("question == 'calls'")["verdict"].item()


@pytest.mark.parametrize(
    ("prices", "said", "check"),
    [
        (heikin_ashi(), "Heikin-Ashi", "averages"),
        (bars(OPENS * 1.02, CLOSES), r"opens about (1\.9|2\.\d)% above", "opens"),
        (bars(OPENS / 1.02, CLOSES), "below its last close", "opens"),
    ],
)
def test_opens_that_nobody_traded_at_are_asked_about(prices, said, check):
    with pytest.raises(InputError, match=f"(?s){said}.*{check}"):
        judged(SESSIONS, prices)
    assert judged(SESSIONS, prices, skip_checks=[check]).table("price_doubts").empty


@pytest.mark.parametrize(
    ("scores", "prices", "said", "check"),
    [
        (AVERAGES.diff().shift(), AVERAGES, "look like averages", "averages"),
        (CLOSES - FILLED, FILLED, "repeat the day before", "quotes"),
    ],
)
def test_no_yes_rests_on_closes_that_lag_the_market(scores, prices, said, check):
    assert verdict(judged(scores, prices, skip_checks=[check])) == "positive"
    result = judged(scores, prices)
    assert verdict(result) == "withheld" and set(result.advice["action"]) == {"unproven"}
    screen = " ".join(str(result).split())
    assert screen.count(said) == screen.count(f'skip_checks = ["{check}"]') == 1
    assert "ambang.toml" not in screen


def test_closes_that_mostly_repeat_are_stated_though_no_call_gains_by_them():
    stale = CLOSES.mask(np.random.default_rng(6).random(SHAPE) < 0.7).ffill().bfill()
    assumed = judged(stale - CLOSES - 1e-9, stale).table("assumptions").set_index("kind")
    assert "repeat the day before" in assumed["text"]["repeats"]
    assert not assumed["withholds"]["repeats"]


def test_filled_closes_withhold_nothing_from_calls_that_do_not_gain_by_them():
    tomorrow = FILLED.pct_change().shift(-1).where(FILLED.diff() != 0, 0)
    assert verdict(judged(tomorrow, FILLED)) == "positive"


@pytest.mark.parametrize(
    "prices",
    [CLOSES, bars(OPENS, CLOSES), bars(CLOSES.shift().bfill(), CLOSES)],
    ids=["closes", "bars", "opens that come after the calls"],
)
def test_traded_prices_raise_no_doubt(prices):
    assert judged(SESSIONS, prices).table("assumptions").empty


def test_a_stock_that_gains_every_night_and_keeps_it_raises_no_doubt():
    growth = 1.01 ** np.arange(len(CLOSES))[:, None]
    assert judged(SESSIONS, bars(OPENS * growth, CLOSES * growth)).table("price_doubts").empty


def test_a_long_rally_is_no_average():
    rally = np.exp(0.04 * np.clip(np.arange(len(CLOSES)) - 70, 0, None))[:, None]
    assert judged(SESSIONS, CLOSES * rally).table("price_doubts").empty


@pytest.mark.parametrize("rounding", [0, 0.004])
def test_no_yes_rests_on_entering_overnight_at_a_copy_of_the_last_close(rounding):
    copied = bars(CLOSES.shift().bfill() + rounding * np.sign(SESSIONS), CLOSES)
    news = NIGHTS.where(NIGHTS.abs() > 0.003, 0)
    assert verdict(judged(news, bars(OPENS, CLOSES), hour=12)) == "no_evidence"
    assert verdict(judged(news, copied, hour=12, skip_checks=["opens"])) == "positive"
    result = judged(news, copied, hour=12)
    assert verdict(result) == "withheld" and "copy the close before" in str(result)


def test_prices_that_never_move_neither_blame_the_calls_nor_their_confidence():
    times = DAYS[60:120].tz_localize("UTC") + pd.Timedelta(hours=19)
    calls = pd.DataFrame({"time": times, "symbol": "S0", "side": "buy"})
    calls["confidence"] = np.resize([0.6, 0.9], len(calls))
    result = evaluate(calls, 0 * CLOSES + 100, horizons=["1d"])
    assert result.advice["action"].tolist() == ["wait"]
    assert "Overconfident" not in str(result) and "Check the bars" in str(result)


@pytest.mark.parametrize(("skipped", "is_withheld"), [("[]", True), ('["averages"]', False)])
def test_a_rule_that_follows_averages_is_not_found_to_beat_chance(tmp_path, skipped, is_withheld):
    prices = bars(AVERAGES, AVERAGES).eval("high = close + 0.1\nlow = close - 0.1")
    prices.to_csv(tmp_path / "bars.csv", index=False)
    (tmp_path / "follow.toml").write_text(
        'name = "follow"\nbase_confidence = 60\nhorizon_hours = 24\n'
        'long = ["return_1d_pct > 0.5"]\nshort = ["return_1d_pct < -0.5"]\n'
    )
    (tmp_path / "ambang.toml").write_text(
        f'[bars]\npath = "bars.csv"\nresolution = "daily"\nskip_checks = {skipped}\n'
        '[strategies]\npath = "follow.toml"\n'
    )
    results = run_steps(tmp_path).results
    (finding,) = strategy_findings(results)
    assert ("Give prices that were traded" in first_summary(results).headline) == is_withheld
    assert ("Better than chance" in finding.answer) != is_withheld
    assert ("look like averages" in finding.detail) == is_withheld


@pytest.mark.parametrize(
    "gap", [slice(80), slice(70, 85), slice(100, None)], ids=["unlisted", "halted", "delisted"]
)
def test_a_long_gap_that_was_filled_gives_what_the_gap_gives(gap):
    gapped = CLOSES.copy()
    gapped.iloc[gap, 1] = np.nan
    clean, filled = (judged(SESSIONS, prices) for prices in (gapped, gapped.ffill().bfill()))
    assert clean.table("markouts")["adjusted_bps"].isna().any()
    pd.testing.assert_frame_equal(filled.table("markouts"), clean.table("markouts"))
    assert filled.table("bar_sources")["n_empty"].sum() == gapped.isna().sum().sum()


@pytest.mark.parametrize(
    "closes",
    [CLOSES["S0"].mask(CLOSES.index.isin(DAYS[70:79])), CLOSES["S0"][::15], CLOSES["S0"][:15]],
    ids=["a short run", "often unchanged", "few moves"],
)
def test_repeats_that_may_have_traded_are_kept(closes):
    prices = CLOSES.assign(S0=closes).ffill()
    assert judged(SESSIONS, prices).table("bar_sources")["n_empty"].sum() == 0
