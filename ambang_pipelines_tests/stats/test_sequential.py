import numpy as np
import pytest
from scipy import signal, stats

from ambang_pipelines.stats.sequential import sequential_bound, sequential_lows


@pytest.mark.parametrize("skew", [-1, 1])
@pytest.mark.parametrize("phi", [-0.4, 0.0, 0.5, 0.99])
@pytest.mark.parametrize(("n", "periods"), [(800, 252), (1000, 365)])
def test_the_bound_is_the_sharpe_ratio_less_walds_line(skew, phi, n, periods):
    noise = skew * (np.random.default_rng(3).exponential(size=1000) - 1)
    whole = signal.lfilter([1], [1, -phi], noise) / 100 + 0.001
    excess = whole[:n] - 0.0002

    centred = excess - excess.mean()
    lag = np.clip(centred[1:] @ centred[:-1] / (centred @ centred), 0, 0.9)
    line = 0.625 + 2.4 * (1 + lag) / (1 - lag) * periods / n + 0.05 * max(-stats.skew(excess), 0)
    low = excess.mean() / excess.std(ddof=1) * periods**0.5 - line
    bound = sequential_bound(whole[:n], periods, 0.0002)
    assert (bound.low, bound.line) == pytest.approx((low, line))
    assert sequential_lows(whole, periods, 0.0002)[n - 1] == pytest.approx(low)


@pytest.mark.parametrize(
    ("days", "periods", "first_look"),
    [
        ([-1, 3], 252, 126),
        ([-1, -1, 2, 2, 2], 252, 126),
        ([-1, 2, 2], 252, 756),
        ([0, 0, 0, -1, 2, 2], 252, 756),
        ([-1, 2, 2], 365, 756),
        ([-1, 2, 2], 52, 156),
    ],
    ids=["half", "60%", "67%", "67% of those that move", "24/7", "weekly"],
)
def test_the_bound_waits_and_for_longer_if_over_60_per_cent_are_gains(days, periods, first_look):
    returns = np.resize(days, 800) / 100
    lows = sequential_lows(returns, periods)
    assert np.isnan(lows[: first_look - 1]).all()
    assert (lows[first_look - 1 :] > 0).all()
    assert sequential_bound(returns[: first_look - 1], periods).low is None
    assert sequential_bound(returns[:first_look], periods).low > 0


@pytest.mark.parametrize("steady", [0.0, 0.001])
def test_there_is_no_bound_without_variance(steady):
    assert np.isnan(sequential_lows(np.full(800, steady), 252)).all()
    assert sequential_bound(np.full(800, steady), 252).low is None
