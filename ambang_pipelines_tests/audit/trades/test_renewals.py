"""A holding that carries on from row to row pays the cost on what it adds. All is synthetic."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import ambang_pipelines as ambang
from ambang_pipelines.audit.edge.renewals import traded_shares
from ambang_pipelines_tests.planted import CALENDAR, DAYS, row_of, walks
from ambang_pipelines_tests.studies import of_frames

OWN = {"horizons": ["own"], "benchmark": "none", "prices": "adjusted"}


def holdings(weights, sessions=None, symbol="ZA", **columns):
    """A row before the open of each session."""
    days = DAYS[: len(weights)] if sessions is None else DAYS[sessions]
    rows = {"posted_at": days.strftime("%FT12:00Z"), "symbol": symbol, "weight": weights}
    return pd.DataFrame(rows | columns)


def bars_at(prices, resolution="daily"):
    """Each session stands at one price."""
    bars = pd.DataFrame({"symbol": "ZA", "timestamp": DAYS[: len(prices)], "close": prices})
    if resolution == "closes":
        return bars, {"resolution": "daily"}
    if resolution != "daily":
        opens = pd.to_datetime(CALENDAR.opens[CALENDAR.session_from(bars["timestamp"])], utc=True)
        step = 1 if resolution == "minute" else 30
        bars = pd.concat(
            bars.assign(timestamp=opens + pd.Timedelta(minutes=n)) for n in range(0, 390, step)
        )
    return bars.assign(open=bars["close"]), {"resolution": resolution}


def calls_of(log, prices, resolution="daily", **settings):
    bars, how = bars_at(prices, resolution)
    made, _ = of_frames(log, bars, **OWN | how | {"means": "weight"} | settings)
    return made.edge_calls


def traded(calls, is_taken=True):
    return traded_shares(calls, np.broadcast_to(is_taken, len(calls))).tolist()


@pytest.mark.parametrize("resolution", ["daily", "closes", "minute", "30m"])
def test_only_what_is_added_to_the_grown_position_is_traded(resolution):
    calls = calls_of(
        holdings([0.1, 0.2, 0.1, -0.1, -0.1]), [100, 110, 110, 100, 96, 96], resolution
    )
    # 0.1 grows to 0.11 of the 0.2. A cut adds nothing, and a short of 0.1 shrinks to 0.096.
    assert traded(calls) == approx([1, 0.45, 0, 1, 0.04])


def test_shares_are_valued_at_their_price_and_state_no_confidence():
    in_shares = {"columns": {"confidence": "weight", "size": "weight"}}
    calls = calls_of(holdings([10, 10, 40]), [100, 110, 90, 90], **in_shares)
    assert calls["trade_value"].tolist() == approx([1000, 1100, 3600])
    assert traded(calls) == approx([1, 0, 0.75])
    assert calls["confidence"].isna().all()


def test_a_position_that_was_closed_or_ran_out_is_bought_again():
    prices = 100 + np.arange(10) % 2
    assert traded(calls_of(holdings([0.1, 0, 0.1]), prices)) == [1, 1]
    assert traded(calls_of(holdings([0.1, 0.1], [0, 6]), prices, max_hold="2d")) == [1, 1]


def test_no_source_keeps_what_another_held():
    log = holdings([0.1, 0, 0.1], [0, 1, 1], model=["a", "a", "b"])
    assert traded(calls_of(log, [100, 101, 100])) == [1, 1]


def test_a_rule_that_passed_over_a_row_buys_the_next_one_whole():
    calls = calls_of(holdings([0.1, 0.2, 0.2]), [100, 100, 100, 101])
    assert traded(calls) == approx([1, 0.5, 0])
    assert traded(calls, [False, True, True])[1:] == approx([1, 0])


def steady_gains(weights, **settings):
    """Ten stocks that go 5 bps a day the way of their weights, which change sign every 50 days."""
    closes, sessions, logs = walks(400, [1] * 10, seed=1, noise=0.002), np.arange(99, 399), []
    for n, symbol in enumerate(closes.columns[1:]):
        sides = np.resize([1, -1] if n % 2 else [-1, 1], 6).repeat(50)
        closes.loc[DAYS[sessions + 1], symbol] *= np.exp(5e-4 * sides.cumsum())
        logs.append(holdings(sides * np.resize(weights, 300), sessions, symbol))
    return ambang.evaluate(pd.concat(logs), closes, bars={"prices": "adjusted"}, **settings)


def test_a_book_that_is_logged_daily_and_seldom_traded_pays():
    result = steady_gains([0.1], logged_live=True)
    test = row_of(result.table("edge"), question="calls")
    flat = row_of(result.table("following"), rule="flat")
    (advice,) = result.advice.itertuples()

    assert test.high_bps < 10
    # 6 of 299 rows buy it all. The others buy back a fall, on average 0.4 of a move of 0.63%.
    assert test.traded_share == approx(6 / 299 + 0.4 * 0.0063, rel=0.03)
    assert flat.net_bps == approx(test.estimate_bps - 10 * test.traded_share)
    assert row_of(result.table("forward_following"), rule="flat").net_bps == approx(flat.net_bps)
    assert advice.action == "follow"
    affordable = (flat.low_bps + 10 * test.traded_share) / test.traded_share
    step = row_of(result.answers, question="advice").next_step
    (named,) = re.findall(r"costs under ([\d.]+)%", step)
    assert float(named) == approx(affordable / 100, abs=0.001)
    said = row_of(result.answers, question="calls")
    assert "paid" in said.text and f"on the {test.traded_share:.0%} that changed" in said.text


@pytest.mark.parametrize(("weights", "has_threshold"), [([0.1], False), ([0.1, 0.11], True)])
def test_equal_weights_have_no_boldest_half_to_follow(weights, has_threshold):
    result = steady_gains(weights, logged_live=True)
    assert "Follow every call" in str(result)
    assert ("walk_forward" in set(result.table("following")["rule"])) == has_threshold
    assert ("boldest" in str(result)) == has_threshold
    assert ("same weight" in row_of(result.answers, question="gate").text) != has_threshold


def rising_book(**settings):
    """Weights of 1% to 3% in turn, in a stock that gains 1% a day, so the weight ranks alike."""
    bars, how = bars_at(100 * 1.01 ** np.arange(122))
    log = holdings(np.resize([0.01, 0.03, 0.03, 0.02], 120))
    return of_frames(log, bars, **OWN | how | {"means": "weight", "max_hold": "1d"} | settings)[0]


def paid_by_loop(calls, gate):
    """The mean share traded by a rule that takes the matured calls at or above `gate`."""
    shares, held = [], 0.0
    for call in calls.itertuples():
        is_taken = call.confidence >= gate
        if is_taken and call.own_status == "ok":
            shares.append(max(1 - held / call.trade_weight, 0))
        held = 1.01 * call.trade_weight * is_taken
    return np.mean(shares)


def test_each_threshold_pays_on_what_its_own_holdings_add():
    made = rising_book()
    assert len(made.thresholds) > 3
    for row in made.thresholds.itertuples():
        assert row.mean_bps == approx(100)
        assert row.net_bps == approx(100 - 10 * paid_by_loop(made.edge_calls, row.gate))


def test_the_threshold_is_learned_at_the_cost_that_holdings_pay():
    """At 150 bps a round trip every row would lose, and the fewest rows would lose the least."""
    thresholds = rising_book(cost_bps=150).thresholds
    chosen = thresholds[thresholds["chosen"]].iloc[0]
    assert chosen["net_bps"] > 0 and chosen["share"] > 0.9


def test_the_worth_of_a_threshold_is_net_of_what_was_traded():
    made = rising_book(gate=0.5)
    paid, worth = paid_by_loop(made.edge_calls, 0.5), made.worth.set_index("estimand")["estimate"]
    assert paid < 0.6
    assert worth["gate_net_bps"] == approx(100 - 10 * paid)
    assert worth["break_even_cost_bps"] == approx(100 / paid)


def test_a_frame_of_weights_by_date_and_symbol_is_the_log_of_its_cells():
    closes = walks(130, [1, 1], seed=2)
    wide = pd.DataFrame({"ZA": np.resize([0.5, 0.4, 0], 60), "ZB": -0.3}, DAYS[65:125])
    log = wide.rename_axis("date").melt(var_name="symbol", value_name="weight", ignore_index=False)
    settings = {"means": "weight", "bars": {"prices": "adjusted"}}
    found = ambang.evaluate(wide, closes, **settings).table("edge")
    assert row_of(found, question="calls").n_calls == 100
    pd.testing.assert_frame_equal(found, ambang.evaluate(log, closes, **settings).table("edge"))


def test_the_table_of_sources_says_what_the_cost_was_paid_on(tmp_path):
    steady_gains([0.1]).save_report(tmp_path / "report.html")
    (note,) = re.findall("what one made after [^<]*", (tmp_path / "report.html").read_text())[:1]
    assert "0.10% on the 2% that changed" in note


def test_a_book_with_its_sales_left_out_gives_the_answer_of_one_that_has_them():
    closes, weights = walks(130, [1, 1], seed=2), np.resize([0.5, 0.5, 0], 60)
    sessions = np.arange(65, 125)
    with_zeros = pd.concat([holdings(weights, sessions), holdings([0.3] * 60, sessions, "ZB")])
    listed, bars = with_zeros[with_zeros["weight"] > 0], {"prices": "adjusted"}
    with pytest.raises(ambang.InputError, match="omitted='sold'"):
        ambang.evaluate(listed, closes, bars=bars)
    pd.testing.assert_frame_equal(
        ambang.evaluate(listed, closes, bars=bars, omitted="sold").table("edge"),
        ambang.evaluate(with_zeros, closes, bars=bars).table("edge"),
    )


def test_the_same_gains_do_not_pay_if_the_book_is_sold_every_other_day():
    result = steady_gains([0.1, 0])
    assert row_of(result.table("edge"), question="calls").traded_share == 1
    assert result.advice["action"].item() == "avoid"


def test_at_a_fixed_horizon_each_row_is_a_round_trip():
    edge = steady_gains([0.1], horizons=["own", "1d"]).table("edge")
    shares = edge[edge["question"] == "calls"].set_index("horizon")["traded_share"]
    assert shares["own"] < 0.03 and shares["1d"] == 1
