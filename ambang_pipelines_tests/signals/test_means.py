"""What each kind of number becomes. Expected values are worked out in the tests."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ambang_pipelines import InputError, compute_markouts
from ambang_pipelines.signals.derived import percentiles_so_far
from ambang_pipelines.signals.price_targets import KnownPrices
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines_tests.studies import bars_of_frames, signals_of_frame

DAYS = pd.bdate_range("2025-03-03", "2025-03-21").strftime("%Y-%m-%d")
UP, DOWN, FLAT = "BULLISH", "BEARISH", "NEUTRAL"


def log(**columns):
    """A call on AAA each evening, unless the columns say otherwise."""
    frame = pd.DataFrame(columns)
    usual = {"posted_at": DAYS[: len(frame)] + "T22:00:00Z", "symbol": "AAA"}
    return frame.assign(**{name: usual[name] for name in usual if name not in columns})


def read(frame, audit=None, prices=None, **settings):
    with collecting_warnings(silent=True) as told:
        signals = signals_of_frame(frame, SignalSettings(**settings), audit, prices)
    return signals.sort_values("source_line", ignore_index=True), " ".join(told)


def bars(closes=range(100, 115), days=DAYS):
    """AAA opens a half below each close."""
    stock = pd.DataFrame({"timestamp": days, "close": np.array(closes, float)})
    return {
        "AAA": stock.assign(open=stock["close"] - 0.5),
        "SPY": pd.DataFrame({"timestamp": DAYS, "open": 500.0, "close": 500.0}),
    }


def targets(frame, held=None, actions=None, **keywords):
    keywords = {"resolution": "daily", "horizons": ["1d"]} | keywords
    return compute_markouts(frame, held or bars(), actions, means="price_target", **keywords)


def test_a_chance_of_a_rise_is_turned_to_the_side_that_it_calls():
    signals, _ = read(log(prob_up=[0.7, 0.2, 0.5]), means="chance_up")
    assert signals["direction"].tolist() == [UP, DOWN, FLAT]
    assert signals["confidence"][:2].tolist() == [0.7, 0.8]
    assert signals["logged_number"].tolist() == [0.7, 0.2, 0.5]


def test_a_named_direction_overrules_the_chance():
    signals, _ = read(log(prob_up=[45, 70, 30], side=["long", "short", "short"]), means="chance_up")
    assert signals["direction"].tolist() == [UP, DOWN, DOWN]
    assert signals["confidence"].tolist() == [0.45, 0.3, 0.7]


@pytest.mark.parametrize("chances", [[0.6, 1.4, 0.3], [3, 10, 7], [0.6, 0.7] * 7 + [1.2]])
def test_chances_above_1_stop_the_run(chances):
    with pytest.raises(InputError, match="no chance can be"):
        read(log(prob_up=chances), means="chance_up")


def test_a_stray_chance_above_1_is_rejected_and_never_called_a_scale():
    frame = log(prob_up=[0.6] * 39 + [1.2], posted_at="2025-03-03T22:00:00Z", n=range(40))
    signals, told = read(frame, means="chance_up")
    assert len(signals) == 39
    assert "line 40" in told
    assert "above 1, which no chance can be" in told


def test_a_chance_of_a_rise_that_is_read_as_confidence_is_told():
    frame = log(side=["up", "down"] * 6, confidence=[0.6, 0.4] * 6)
    assert 'means = "chance_up"' in read(frame, means="confidence")[1]
    assert "chance_up" not in read(frame, means="chance_up")[1]


@pytest.mark.parametrize(("means", "name"), [("score", "score"), ("forecast_return", "forecast")])
def test_a_score_is_as_sure_as_its_size_is_among_its_sources_calls_so_far(means, name):
    frame = log(**{name: [0.02, -0.04, 0, 0.09, 0.01, 0.04]}, model=[*"aaabaa"])
    signals, _ = read(frame, means=means)
    assert signals["direction"].tolist() == [UP, DOWN, FLAT, UP, UP, UP]
    expected = [0.5, 1.5 / 2, np.nan, 0.5, 0.5 / 3, 3 / 4]
    np.testing.assert_allclose(signals["confidence"], expected)
    assert signals["logged_number"].tolist() == frame[name].tolist()


def test_the_fast_percentile_is_the_plain_one():
    rng = np.random.default_rng(1)
    sizes, source, at = (rng.integers(0, n, 400) for n in (12, 3, 60))
    earlier = [sizes[(source == source[i]) & (at <= at[i])] for i in range(400)]
    plain = [np.mean((e < x) + (e == x) / 2) for e, x in zip(earlier, sizes, strict=True)]
    np.testing.assert_allclose(percentiles_so_far(sizes.astype(float), source, at), plain)


def test_a_factor_is_ranked_among_the_calls_that_share_its_entry(prices):
    posts = ["2025-03-03T22:00:00Z"] * 2 + ["2025-03-04T02:00:00Z"] * 3 + ["2025-03-04T22:00Z"] * 2
    frame = log(factor=[9, 7, 5, 3, 1, 2, 1], symbol=[*"ABCDEAB"], posted_at=posts)
    signals, told = read(frame, prices=prices, means="factor")
    assert signals["direction"].tolist() == [UP, UP, FLAT, DOWN, DOWN, UP, DOWN]
    np.testing.assert_allclose(signals["confidence"], [0.8, 0.4, 0, 0.4, 0.8, 0.5, 0.5])
    assert not told
    assert "no other of their source" in read(log(factor=[1, 2]), prices=prices, means="factor")[1]


@pytest.mark.parametrize(
    "steps",
    [
        ["Strong Buy", "buy", "Hold", "SELL", "strong_sell"],
        ["Buy", "Overweight", "Hold", "Underweight", "Sell"],
    ],
)
def test_five_steps_are_scores_from_2_to_minus_2(steps):
    signals, _ = read(log(rating=steps), means="score")
    assert signals["logged_number"].tolist() == [2, 1, 0, -1, -2]
    assert signals["direction"].tolist() == [UP, UP, FLAT, DOWN, DOWN]


@pytest.mark.parametrize(
    ("name", "written", "bps"),
    [("forecast", 0.012, 120), ("forecast", "1.2%", 120), ("move_pct", 0.2, 20), ("x_bps", 9, 9)],
)
def test_a_forecast_is_kept_in_basis_points(name, written, bps):
    frame = log(**{name: [written]})
    signals, _ = read(frame, means="forecast_return", columns={"confidence": name})
    assert signals["forecast_bps"].item() == pytest.approx(bps)


NUMBERS = {
    "chance_up": st.sampled_from([0.1, 0.4, 0.5, 0.8]),
    "score": st.sampled_from(["buy", "strong buy", "overweight", "sell", "underweight", "hold"]),
    "factor": st.integers(-3, 3),
    "forecast_return": st.sampled_from([-0.7, -0.01, 0, 0.01, 0.02, 3]),
    "price_target": st.integers(95, 115),
}


@pytest.fixture(scope="module")
def prices():
    held, actions, _ = bars_of_frames(bars(), resolution="daily")
    return KnownPrices(held, actions, AuditSettings())


@pytest.mark.parametrize("means", NUMBERS)
@settings(max_examples=4, derandomize=True)
@given(data=st.data())
def test_no_confidence_depends_on_a_later_call(prices, means, data):
    row = st.tuples(st.sampled_from(list(DAYS[:6])), st.sampled_from("ab"), NUMBERS[means])
    rows = data.draw(st.lists(row, min_size=20, max_size=40))
    whole = pd.DataFrame(rows, columns=["posted_at", "model", "confidence"]).reset_index(names="n")
    whole["symbol"] = "AAA"
    early = whole["posted_at"] <= whole["posted_at"].sort_values().iloc[len(whole) // 2]
    then, now = (read(frame, prices=prices, means=means)[0] for frame in (whole[early], whole))
    said = ["signal_id", "direction", "confidence"]
    pd.testing.assert_frame_equal(then[said], now.loc[early, said].reset_index(drop=True))


def test_a_target_is_measured_from_the_last_close_before_it():
    # The first is posted during the session that closes at 101.
    frame = log(price_target=[100.5, 100.5], posted_at=["2025-03-04T20:59Z", "2025-03-04T21:00Z"])
    marked = targets(frame)
    assert marked["reference_price"].tolist() == [100, 101]
    assert marked["direction"].tolist() == [UP, DOWN]
    np.testing.assert_allclose(marked["forecast_bps"], [50, -5000 / 101])


@pytest.mark.parametrize(("resolution", "known"), [("minute", 101), ("5m", 101), ("quotes", 102)])
def test_a_bar_that_has_not_ended_is_no_known_price(resolution, known):
    step = {"minute": "1min"}.get(resolution, "5min")
    times = pd.date_range("2025-03-04T14:30Z", "2025-03-04T20:55Z", freq=step)
    prices = 100.0 + np.minimum(np.arange(len(times)), 5)
    held = dict.fromkeys(
        ["AAA", "SPY"], pd.DataFrame({"timestamp": times, "open": prices, "close": prices})
    )
    frame = log(price_target=[110], posted_at=[times[2] + pd.Timedelta(seconds=30)])
    marked = targets(frame, held, resolution=resolution, horizons=["1h"])
    assert marked["reference_price"].item() == known


@pytest.mark.parametrize(
    ("prices", "closes"),
    [
        ("raw", [100] * 5 + [50] * 3 + [49] * 7),
        ("split_adjusted", [50] * 8 + [49] * 7),
        ("adjusted", [49] * 15),
    ],
)
def test_a_target_is_in_the_prices_of_its_day(prices, closes):
    actions = pd.DataFrame(
        {"symbol": "AAA", "ex_date": DAYS[[5, 8]], "type": ["split", "dividend"], "value": [2, 1]}
    )
    # The second is posted on the morning of the split, before any price that shows it.
    posts = ["2025-03-04T22:00Z", "2025-03-10T12:00Z", "2025-03-14T22:00Z"]
    frame = log(price_target=[110, 55, 53.9], posted_at=posts)
    marked = targets(frame, bars(closes), actions, prices=prices, dividends="as_paid")
    np.testing.assert_allclose(marked["forecast_bps"], 1000)


def test_a_target_far_above_adjusted_bars_with_no_actions_is_no_buy():
    # It is 10% under the 100 of its day, and a later split has halved the price twice.
    frame = log(price_target=[90], posted_at=["2025-03-04T22:00Z"])
    with pytest.raises(InputError, match="adjusted, and no action is listed"):
        targets(frame, bars([25] * 15), prices="adjusted")


def test_a_target_with_no_earlier_price_gets_a_message_and_no_number():
    frame = log(price_target=[120, 120], posted_at=["2025-03-03T12:00Z", "2025-03-04T12:00Z"])
    with pytest.warns(UserWarning, match="1 price target has no earlier price.*line 1"):
        assert targets(frame)["reference_price"].tolist() == [100]
    with pytest.raises(InputError, match="no earlier price"):
        targets(frame[:1])


def test_a_target_in_another_unit_is_told():
    with pytest.warns(UserWarning, match="The first is 10500 for AAA at 100"):
        targets(log(price_target=[10_500]))
    with warnings.catch_warnings(action="error"):
        targets(log(price_target=[105]))


def test_moving_the_start_changes_no_confidence():
    frame, audit = log(score=[3, 1, 2]), AuditSettings(start=pd.Timestamp(DAYS[2]).date())
    assert read(frame, audit, means="score")[0]["confidence"][2] == 0.5


@pytest.mark.parametrize("setting", [{"signed": True}, {"confidence_scale": 10}])
def test_a_setting_that_a_score_has_no_use_for_is_refused(setting):
    with pytest.raises(ValueError, match="Remove"):
        SignalSettings(means="score", **setting)


def test_a_factors_calls_that_wait_for_one_long_bar_share_its_entry():
    hours = pd.date_range("2025-03-04T14:30Z", "2025-03-04T20:30Z", freq="1h")
    held = dict.fromkeys(
        ["A", "B", "SPY"], pd.DataFrame({"timestamp": hours, "open": 9, "close": 9})
    )
    frame = log(factor=[1, 2], symbol=[*"AB"], posted_at=["2025-03-04T14:40Z", "2025-03-04T15:10Z"])
    marked = compute_markouts(frame, held, means="factor", resolution="1h", horizons=["1h"])
    assert marked["direction"].tolist() == [DOWN, UP]
