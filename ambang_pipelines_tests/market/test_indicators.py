import numpy as np
import pytest
import talib

from ambang_pipelines.market import indicators


@pytest.mark.parametrize("n", [1, 14, 15, 16, 600])
def test_atr_rsi_and_averages_agree_with_ta_lib(n):
    rng = np.random.default_rng(n)
    close = 100 * np.exp(np.cumsum(rng.normal(0, 0.02, n)))
    high, low = close * (1 + 0.01 * rng.random(n)), close * (1 - 0.01 * rng.random(n))
    for ours, theirs in (
        (indicators.atr(high, low, close), talib.ATR(high, low, close, 14)),
        (indicators.rsi(close), talib.RSI(close, 14)),
        (indicators.moving_average(close, 20), talib.SMA(close, 20)),
    ):
        np.testing.assert_allclose(ours, theirs, rtol=1e-12)


def test_atr_is_wilders_smoothing_and_no_plain_mean():
    ranges = np.array([2.0] * 15 + [16, 2])
    close = np.full(17, 100.0)
    found = indicators.atr(close + ranges / 2, close - ranges / 2, close)
    # A plain mean of the last 14 would stay at 3.
    assert found[14:] == pytest.approx([2, 3, (3 * 13 + 2) / 14])


def test_a_price_that_never_moved_has_no_rsi():
    assert np.isnan(indicators.rsi(np.full(30, 10.0))).all()
    assert indicators.rsi(np.arange(1.0, 30))[-1] == 100


def test_no_return_spans_a_missing_session():
    close, sessions = np.array([100.0, 110, 121]), np.array([0, 2, 3])
    np.testing.assert_allclose(indicators.return_over(close, sessions, 1), [np.nan, np.nan, 0.1])
    np.testing.assert_allclose(indicators.return_over(close, sessions, 2), [np.nan, 0.1, np.nan])


def test_relative_volume_leaves_its_own_session_out_of_the_mean():
    found = indicators.relative_volume(np.array([0.0, 0, 10, 30, 60]), period=2)
    np.testing.assert_allclose(found, [np.nan, np.nan, np.nan, 6, 3])
