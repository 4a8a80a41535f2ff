"""How a log was read, and the checks against its own record. All the data is synthetic."""

import json

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines import evaluate
from ambang_pipelines.cli.json_output import run_object

DAYS = pd.bdate_range("2025-03-03", periods=31)
HOURS = pd.date_range("2025-03-03", periods=600, freq="h", tz="UTC")


def bars_at(times, symbol, gaps):
    steps = np.random.default_rng(7).normal(0, [gaps, 0.01], (len(times), 2))
    opens, closes = (100 * np.exp(steps.ravel().cumsum())).reshape(-1, 2).T
    prices = {"open": opens, "high": np.fmax(opens, closes), "low": np.fmin(opens, closes)}
    return pd.DataFrame({"timestamp": times, "symbol": symbol, **prices, "close": closes})


DAILY, HOURLY = bars_at(DAYS.strftime("%F"), "V", 0.01), bars_at(HOURS, "BTC/USD", 0)
SIDES = np.resize([1, 1, -1, 1, -1], 24)


def forecasts(outcome):
    """Each of the first 24 days has a call, which enters at the next open."""
    log = pd.DataFrame({"date": DAILY.timestamp[:24], "ticker": "V", "side": SIDES})
    return evaluate(log.assign(outcome=outcome), DAILY, horizons=["close"])


def move(start, since, until):
    return (
        DAILY.close[until : until + 24].to_numpy() / DAILY[start][since : since + 24].to_numpy() - 1
    )


def conclusion(result, check):
    return result.table("reading_checks").query("check == @check").dropna(subset="text").iloc[0]


def gap(result):
    return result.table("reading_checks").query("check == 'gap'").set_index("reading").bps


def flowing(text):
    return " ".join(str(text).split())


@pytest.mark.parametrize(
    ("outcome", "reading", "in_doubt"),
    [
        (np.where(move("open", 1, 1) > 0, "up", "down"), "the move to close", False),
        ((SIDES * move("open", 1, 1) > 0).astype(int), "the move to close", False),
        (SIDES * move("open", 1, 6), "the move to 5d", True),
        (-SIDES * move("open", 1, 1), "the opposite side of the move to close", True),
        (move("open", 0, 0), "the move to close of calls made 24 hours earlier", True),
    ],
)
def test_the_reading_that_fits_the_outcomes_is_named(outcome, reading, in_doubt):
    found = conclusion(forecasts(outcome), "outcome")
    assert (found.reading, found.agreement, found.in_doubt) == (reading, 1, in_doubt)


def test_a_log_that_scores_itself_from_before_the_call_shows_what_delay_costs():
    claimed, followed = SIDES * move("close", 0, 1), SIDES * move("open", 1, 1)
    result = forecasts(100 * claimed - 0.05)
    assert "from the last price before the call to close" in conclusion(result, "outcome").reading
    expected = {"claimed": claimed - 5e-4, "follower": followed, "delay": claimed - followed}
    expected = {part: 1e4 * values.mean() for part, values in expected.items()} | {"fees": 5}
    assert gap(result).to_dict() == pytest.approx(expected)


def test_a_log_that_scores_itself_from_its_own_quotes_is_not_said_to_be_in_another_zone():
    prices = HOURLY.close[:60]
    times = HOURS[::4][:60] + pd.Timedelta(seconds=7)
    log = pd.DataFrame({"timestamp": times, "symbol": "BTC/USD", "side": "long", "price": prices})
    log["return_pct"] = 100 * (prices.shift(-1) / prices - 1)
    found = conclusion(evaluate(log, log, horizons=["4h"]), "outcome")
    assert "counted from the last price known" in found.reading
    assert (found.agreement, found.in_doubt) == (1, False)


def test_outcomes_that_nothing_fits_put_the_reading_in_doubt_and_move_no_verdict():
    noise, true = forecasts(np.resize([1, -1], 24)), forecasts(move("open", 1, 1))
    assert "It may be misread." in flowing(noise) and "misread" not in flowing(true)
    for table in ("answers", "advice"):
        pd.testing.assert_frame_equal(noise.table(table), true.table(table))


OPENED = np.arange(20, 560, 18)


def trades(hours_off=0):
    """Longs from one open to that five hours later. Every tenth exit is 1% above its bar."""
    entry, bar = HOURLY.open[OPENED].to_numpy(), HOURLY.iloc[OPENED + 5]
    is_outside = np.arange(len(OPENED)) % 10 == 0
    exit_price = np.where(is_outside, 1.01 * bar.high, bar.open)
    off = pd.Timedelta(hours=hours_off)
    log = {
        "open_time": HOURS[OPENED] + off,
        "close_time": HOURS[OPENED + 5] + off,
        "symbol": "BTC/USD",
        "side": "long",
        "entry_price": entry,
        "exit_price": exit_price,
        "pnl_pct": 100 * (exit_price / entry - 1) - 0.2,
    }
    return pd.DataFrame(log), np.where(is_outside, bar.high, bar.open)


def test_the_gap_to_a_follower_is_split_into_fees_fills_outside_the_bars_and_delay():
    log, in_bars = trades()
    result = evaluate(log, HOURLY, stamp="open")
    fills, inside = (
        1e4 * (price / log.entry_price - 1).mean() for price in (log.exit_price, in_bars)
    )
    opens = HOURLY.open.to_numpy()
    follower = 1e4 * (opens[OPENED + 6] / opens[OPENED + 1] - 1).mean()
    assert gap(result).to_dict() == pytest.approx(
        {"fills": fills, "claimed": fills - 20, "fees": 20, "follower": follower}
        | {"outside": fills - inside, "delay": inside - follower}
    )
    assert "27 of 30 exit prices lie in their bars." in flowing(result)


def test_prices_that_fit_the_bars_of_another_zone_say_so():
    log, _ = trades(hours_off=-5)
    middles = (HOURLY.open + HOURLY.close)[OPENED].to_numpy() / 2
    found = conclusion(evaluate(log.assign(entry_price=middles), HOURLY), "entry_price")
    assert (found.reading, found.agreement, found.in_doubt) == ("the bars 5 hours later", 1, True)


@pytest.mark.parametrize(
    ("other", "is_named"),
    [([None, 2.5], True), ([2.5, None], False), ([None, 0], False), (["hit", "open"], False)],
)
def test_a_second_column_of_stops_is_named_if_some_call_has_no_other(other, is_named):
    log = pd.DataFrame({"date": DAILY.timestamp[:2], "ticker": "V", "side": "buy"})
    log = log.assign(sl=[1.0, None], hard_stop=other)
    result = evaluate(log, DAILY, signals={"columns": {"stop": "sl"}})
    assert ('Not used: "hard_stop".' in flowing(result)) == is_named


def test_every_answer_opens_with_how_a_row_was_read():
    log = pd.DataFrame({"date": DAILY.timestamp[:24], "ticker": "V", "side": -SIDES, "model": "m"})
    result = evaluate(log.assign(trailing_stop_pct=2, colour="red"), DAILY)
    entry, left = DAILY.open[1], DAILY.close[1]
    said = (
        "Each row is a forecast, long or short, held until the first close after its entry. "
        f"For example, m's short of V on 3 Mar enters at {entry:.2f} (4 Mar open) "
        f"and leaves at {left:.2f} (4 Mar close)"
    )
    assert str(result).startswith("Read as") and said in flowing(result)
    assert said.partition(". ")[2].replace("'", "&#39;") in result._repr_html_()
    reading = json.loads(json.dumps(run_object(result._evaluator.results())))["reading"]
    assert said in reading and 'Not used: "trailing_stop_pct".' in reading
    assert "reading_checks" not in result._evaluator.graph.makers


@pytest.mark.parametrize(
    ("horizon", "held", "left"),
    [("1d", "the next day's close", "5 Mar"), ("2d", "the close 2 trading days later", "6 Mar")],
)
def test_a_horizon_in_days_is_said_to_end_where_its_example_does(horizon, held, left):
    log = pd.DataFrame({"date": DAILY.timestamp[:24], "ticker": "V", "side": SIDES})
    said = flowing(evaluate(log, DAILY, horizons=[horizon]))
    assert f"held until {held}" in said
    assert "(4 Mar open)" in said and f"({left} close)" in said
