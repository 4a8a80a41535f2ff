"""What is proposed for a trade's terms. Every log here is synthetic."""

import numpy as np
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.signals.read import read_signals, signals_before_bars
from ambang_pipelines_tests.cli.test_init_proposals import DAYS, SIDES, SURE, WAVE, log_of


@pytest.mark.parametrize("name", ["PnL", "P&L", "margin", "amount", "target_weight", "leverage"])
def test_what_a_trade_staked_or_made_is_no_confidence(propose, name):
    signals = propose(log_of(action="long", **{name: SURE})).signals
    assert (signals.columns.get("confidence"), signals.means) == (None, "confidence")
    assert propose.asked == []


def test_a_trades_terms_are_found_and_it_is_held_as_its_author_said(propose):
    terms = {"Entry": 90.0, "SL": 85.0, "Target": 99.0, "qty": 5, "PnL": WAVE, "margin": SURE}
    study = propose(log_of(side="long", exit_time=DAYS.strftime("%FT19:00Z"), **terms))
    assert study.signals.columns == {
        "entry_price": "Entry",
        "stop": "SL",
        "take_profit": "Target",
        "size": "qty",
        "outcome": "PnL",
        "closed_at": "exit_time",
    }
    assert (study.horizons[0], propose.asked) == ("own", [])


@pytest.mark.parametrize("columns", [{"entry": 90.0, "stop_loss": SURE / 20}, {"stop_loss": 2}])
def test_a_stop_that_is_no_price_is_not_taken_for_one(propose, columns):
    study = propose(log_of(side="long", **columns))
    assert "stop" not in study.signals.columns and "own" not in study.horizons


@pytest.mark.parametrize(
    ("actions", "sells", "asked"),
    [
        (["buy", "buy", "sell", "sell"] * 10, "close", []),
        (["buy", "sell"] * 18 + ["sell", "buy"] * 2, "close", ["sells"]),
        (["sell", "sell", "buy", "buy"] * 10, "short", []),
        (["long", "long", "short", "short"] * 10, "short", []),
    ],
)
def test_sells_close_where_they_are_of_shares_that_were_bought(propose, actions, sells, asked):
    study = propose(log_of(action=actions, shares=10))
    assert (study.signals.sells, propose.asked) == (sells, asked)
    assert ("own" in study.horizons) == (sells == "close")


def test_rows_that_close_are_exits_but_a_forecast_of_flat_is_none(propose):
    assert propose(log_of(action=["buy", "close"] * 20)).horizons[0] == "own"
    assert "own" not in propose(log_of(action=["up", "flat"] * 20)).horizons


def test_the_end_of_a_candle_is_not_taken_for_the_close_of_a_trade(propose):
    study = propose(log_of(action=SIDES, close_time=DAYS.strftime("%FT16:59:59.999Z")))
    assert (study.signals.columns, propose.asked) == ({"posted_at": "close_time"}, ["posted_at"])
    study = propose(log_of(action=SIDES, close_time=DAYS.strftime("%FT17:00Z")))
    assert (study.signals.columns, propose.asked) == ({"closed_at": "close_time"}, [])


@pytest.mark.parametrize(
    ("levels", "asked"),
    [
        ({"stop_loss_pct": -7, "take_profit_pct": 12.5}, []),
        ({"stop_loss": "7%", "tp": "12.5 %"}, []),
        ({"sl_pct": 0.07, "tp_pct": 0.125}, ["distance_unit"]),
    ],
)
def test_levels_in_per_cent_are_distances_from_the_entry(propose, levels, asked):
    study = propose(log_of(action=SIDES, **levels))
    assert (study.horizons[0], propose.asked) == ("own", asked)
    calls = signals_before_bars(study)
    assert {*zip(calls["own_stop_pct"], calls["own_take_profit_pct"], strict=True)} == {(7, 12.5)}


def test_a_distance_of_zero_is_none_and_one_like_a_price_is_rejected(propose):
    study = propose(log_of(action=SIDES, stop_pct=[0, 180, *[5] * 38]))
    read = read_signals(study)
    assert read.rejected[["line", "reason"]].to_numpy().tolist() == [
        [3, "is no distance under 100%"]
    ]
    assert read.raw["own_stop_pct"].isna().tolist() == [True] + [False] * 38


def test_a_trade_is_held_to_its_first_stop_and_not_to_where_it_trailed(propose):
    study = propose(log_of(action="buy", stop_loss=88 + WAVE, initial_stop=85 + WAVE))
    assert study.signals.columns == {"stop": "initial_stop"}


@pytest.mark.parametrize(
    ("name", "asked"),
    [("target_weight", []), ("weight", []), ("shares", ["means", "confidence", "size"])],
)
def test_holdings_are_held_until_the_next_row(propose, name, asked):
    study = propose(log_of(**{name: SURE}))
    assert (study.signals.means, study.signals.columns["confidence"]) == ("weight", name)
    assert (study.horizons[0], propose.asked) == ("own", asked)


@pytest.mark.parametrize("values", [[1, -1], [1, 1, 0, -1], [0.5, -0.25], ["LONG", "flat"]])
def test_a_position_is_a_holding_and_no_score(propose, values):
    study = propose(log_of(position=np.resize(values, 40)))
    assert (study.signals.means, study.horizons) == ("weight", ("own",))
    assert propose.asked == ["means", "confidence"]


@pytest.mark.parametrize(
    ("actions", "means"), [(["hold"] * 10, "weight"), (["buy", "hold"], "confidence")]
)
def test_shares_that_are_only_ever_held_are_holdings(propose, actions, means):
    study = propose(log_of(action=np.resize(actions, 40), shares=10 + np.arange(40)))
    assert (study.signals.means, study.signals.counts_units) == (means, means == "weight")


@pytest.mark.parametrize(
    ("quantities", "means"), [([10, 5, -12, -3], "score"), ([10, -10, -10, -10], "weight")]
)
def test_signed_shares_are_fills_if_they_sell_what_was_bought(propose, quantities, means):
    study = propose(log_of(qty=np.resize(quantities, 40)))
    assert (study.signals.means, study.horizons, propose.asked[0]) == (means, ("own",), "means")
    signals = signals_before_bars(study)
    assert signals["confidence"].isna().all()
    assert (signals["funnel_stage"] == "closing").sum() == (20 if means == "score" else 0)


@pytest.mark.parametrize("name", ["exposure", "target_pct"])
def test_an_exposure_with_no_side_is_offered_as_a_holding(propose, name):
    assert propose(log_of(**{name: np.resize([12.5, 0], 40)})).signals.means == "weight"


def test_an_entry_beside_an_exit_is_offered_as_a_buy(propose):
    study = propose(log_of(signal=["entry", "exit"] * 20))
    assert (study.signals.directions, study.horizons) == ({"entry": "BULLISH"}, ("own",))


def test_a_log_with_sizes_and_no_call_is_no_crash(propose):
    study = propose(log_of(action="hold", shares=10, confidence=SURE))
    assert set(signals_before_bars(study)["direction"]) == {"NEUTRAL"}


@pytest.mark.parametrize("terms", [{"stop_loss": 88 + WAVE}, {"qty": 10}])
def test_a_position_beside_the_terms_of_a_trade_is_its_side(propose, terms):
    signals = propose(log_of(position=["long", "long", "short", "short"] * 10, **terms)).signals
    assert (signals.means, signals.columns["direction"]) == ("confidence", "position")


def test_weights_that_are_mostly_zero_are_no_sides(propose):
    study = propose(log_of(weight=np.resize([0.2] + [0] * 9, 40)))
    assert (study.signals.means, propose.asked) == ("weight", [])


def test_a_book_that_drops_symbols_is_asked_about_and_the_answer_is_enough(propose):
    log = log_of(weight=SURE, ticker=["V", "MA", "KO", "PEP"] * 10)
    assert (propose(log).signals.omitted, propose.asked) == ("sold", ["omitted"])
    study = propose(log, omitted="held")
    assert (study.signals.means, study.signals.omitted, propose.asked) == ("weight", "held", [])


def test_a_setting_that_goes_against_the_file_is_a_plain_error(propose):
    with pytest.raises(InputError, match="has no sells"):
        propose(log_of(weight=SURE), sells="close")


def test_indicators_in_capitals_are_no_symbols_where_the_bars_are_of_one(propose):
    log = log_of(action="buy", **dict.fromkeys(["RSI", "MACD", "ATR", "ADX"], 200 + WAVE))
    bars = {"KO.csv": log_of(symbol="KO", close=100 + WAVE).drop(columns="ticker")}
    assert propose(log.drop(columns="ticker"), bars).signals.constants == {"symbol": "KO"}


def test_a_position_beside_a_score_leaves_the_score_to_be_judged(propose):
    assert propose(log_of(position=[1, -1] * 20, score=WAVE)).signals.means == "score"


@pytest.mark.parametrize(
    ("columns", "is_asked"),
    [
        ({"action": ["buy", "sell"] * 20}, True),
        ({"action": ["BUY", "hold", "SELL"] * 13 + ["BUY"]}, True),
        ({"action": ["buy", "sell"] * 20, "amount": [1000, 1040] * 20}, True),
        ({"action": ["buy", "buy", "sell", "sell"] * 10, "model": ["a", "b"] * 20}, True),
        ({"action": ["buy", "sell"] * 20, "model": ["a", "b"] * 20}, False),
        ({"action": ["buy", "sell"] * 20, "ticker": ["V", "V", "V", "MA"] * 10}, False),
        ({"action": ["buy", "buy", "buy", "sell"] * 10}, False),
        ({"signal": [1, -1] * 20}, True),
        ({"action": ["up", "down"] * 20}, False),
    ],
)
def test_buys_and_sells_that_come_by_turns_may_be_trades(propose, columns, is_asked):
    study = propose(log_of(**columns))
    assert propose.asked == (["sells"] if is_asked else [])
    assert (study.signals.sells == "close") == (study.horizons[0] == "own") == is_asked


@pytest.mark.parametrize("words", [["long", "short"], ["buy", "sell short"]])
def test_longs_and_shorts_that_come_by_turns_may_each_end_the_other(propose, words):
    study = propose(log_of(action=words * 20))
    assert (propose.asked, study.signals.sells, study.horizons) == (["sells"], "reverse", ("own",))


def test_a_column_that_ambang_adds_is_not_offered_as_a_cut(ambang, tmp_path):
    log_of(action=["buy", "close", "short", "cover"] * 10).to_csv(tmp_path / "a.csv", index=False)
    assert ambang("init", tmp_path / "s", "--signals", tmp_path / "a.csv").exit_code == 0
    assert '# cuts = ["model"]' in (tmp_path / "s/ambang.toml").read_text()


def test_sells_that_are_said_to_be_shorts_are_not_asked_about(propose):
    study = propose(log_of(action=["buy", "sell"] * 20), sells="short")
    assert (propose.asked, "own" in study.horizons) == ([], False)
