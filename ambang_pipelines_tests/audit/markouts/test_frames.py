"""`compute_markouts`, and the properties that hold for any market."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ambang_pipelines import InputError, compute_markouts, read_table
from ambang_pipelines_tests.markets import daily, mark

DAYS = list(pd.bdate_range("2026-03-02", "2026-03-27").strftime("%Y-%m-%d"))
PRICE = st.floats(80, 120).map(lambda price: round(price, 2))
# A session can be missing.
SERIES = st.dictionaries(st.sampled_from(DAYS), st.tuples(PRICE, PRICE), min_size=12).map(daily)
PRICES = st.fixed_dictionaries({"SPY": SERIES, "A": SERIES, "B": SERIES})
SIGNALS = st.lists(
    st.tuples(
        st.sampled_from("ABC"),
        st.builds("{} {}:00".format, st.sampled_from(DAYS), st.sampled_from(["08", "12", "20"])),
        st.sampled_from(["BULLISH", "BEARISH"]),
    ),
    min_size=4,
    max_size=12,
)
RETURNS = ["signed_bps", "adjusted_bps"]


def marked(signals, prices, actions=()):
    return mark(signals, prices, ["close", "1d", "5d"], actions, resolution="daily")


@settings(max_examples=20)
@given(SIGNALS, PRICES, st.sampled_from(["A", "SPY"]), st.sampled_from(DAYS), st.floats(0.05, 20))
def test_a_split_in_both_prices_and_actions_changes_no_return(signals, prices, symbol, day, ratio):
    split = {t: np.divide(p, ratio if t >= day else 1) for t, p in prices[symbol].items()}
    dividend = [("B", DAYS[7], "dividend", 1.5)]
    before = marked(signals, prices, dividend)
    after = marked(signals, prices | {symbol: split}, [*dividend, (symbol, day, "split", ratio)])
    assert after["status"].equals(before["status"])
    np.testing.assert_allclose(after[RETURNS], before[RETURNS], atol=1e-8)


@settings(max_examples=20)
@given(SIGNALS, PRICES)
def test_flipping_every_direction_negates_every_return(signals, prices):
    other = {"BULLISH": "BEARISH", "BEARISH": "BULLISH"}
    flipped = [(symbol, time, other[direction]) for symbol, time, direction in signals]
    np.testing.assert_array_equal(
        marked(flipped, prices)[RETURNS], -marked(signals, prices)[RETURNS]
    )


@pytest.fixture(scope="module")
def frames(small_reference):
    bars = {file.stem: pd.read_parquet(file) for file in (small_reference / "bars").iterdir()}
    signals, actions = (pd.read_csv(small_reference / f"{n}.csv") for n in ("signals", "actions"))
    return signals, bars, actions


def test_frames_give_the_table_that_a_run_does(frames, small_reference):
    table = read_table(small_reference, "markouts")
    computed = compute_markouts(*frames, benchmark="ZMKT")
    pd.testing.assert_frame_equal(computed[table.columns], table, check_exact=True)
    assert set(computed["source"]) == {"scout", "parrot"}


@settings(max_examples=3)
@given(seed=st.integers(0, 99))
def test_the_order_of_rows_changes_nothing(frames, small_reference, seed):
    signals, bars, actions = frames
    long = pd.concat(each.assign(symbol=symbol) for symbol, each in bars.items())
    shuffled = [each.sample(frac=1, random_state=seed) for each in (signals, long, actions)]
    table = read_table(small_reference, "markouts")
    computed = compute_markouts(*shuffled, benchmark="ZMKT")
    pd.testing.assert_frame_equal(computed[table.columns], table, check_exact=True)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"horizons": ["1w"]}, "is not a horizon"),
        ({"prices": "clean"}, "prices='clean'"),
        ({"session_close": "official"}, "needs a study"),
        ({}, "no bars for the benchmark, SPY"),
    ],
)
def test_a_bad_argument_is_explained(frames, arguments, said):
    with pytest.raises(InputError, match=said):
        compute_markouts(*frames, **arguments)


def test_a_position_that_is_reversed_every_other_day_is_held_for_two():
    days = pd.bdate_range("2025-07-07", "2025-08-29").union(
        pd.bdate_range("2025-09-02", periods=10)
    )
    opens = 100 + np.random.default_rng(0).normal(size=len(days)).cumsum().round(2)
    bars = pd.DataFrame({"symbol": "A", "date": days, "open": opens, "close": opens + 0.3})
    log = pd.DataFrame({"date": days[:48:2], "symbol": "A", "side": ["long", "short"] * 12})
    how = {"horizons": ["own"], "resolution": "daily", "benchmark": "none", "prices": "adjusted"}

    with pytest.raises(InputError, match='sells = "reverse"'):
        compute_markouts(log, bars, **how)
    with pytest.warns(UserWarning):
        found = compute_markouts(log, bars, sells="reverse", **how)

    entries = opens[1:49:2]
    gains = np.resize([1e4, -1e4], 23) * (entries[1:] / entries[:-1] - 1)
    np.testing.assert_allclose(found["signed_bps"][:23], gains)
    assert found["status"].tolist() == ["ok"] * 23 + ["pending"]
