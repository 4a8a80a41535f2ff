import numpy as np
import pytest
from scipy import integrate, signal, stats

from ambang_pipelines.stats.sequential import sequential_lows


@pytest.mark.parametrize("phi", [-0.4, 0.0, 0.5, 0.99])
@pytest.mark.parametrize("n", [126, 400])
def test_at_the_bound_the_mixture_integrates_to_forty(phi, n):
    noise = np.random.default_rng(3).standard_normal(400)
    whole = signal.lfilter([1], [1, -phi], noise) / 100 + 0.001
    low, returns = sequential_lows(whole, 252)[n - 1], whole[:n]

    centred = returns - returns.mean()
    lag = np.clip(centred[1:] @ centred[:-1] / (centred @ centred), 0, 0.9)
    total = n * (returns.mean() / returns.std(ddof=1) - low / np.sqrt(252))
    total /= np.sqrt((1 + lag) / (1 - lag))
    prior = stats.halfnorm(scale=126**-0.5)
    mixture, _ = integrate.quad(lambda x: np.exp(x * total - n * x * x / 2) * prior.pdf(x), 0, 2)
    assert mixture == pytest.approx(1 / 0.025, rel=1e-6)


def test_there_is_no_bound_before_126_returns():
    lows = sequential_lows(np.random.default_rng(0).normal(0.01, 0.01, 130), 252)
    assert np.isnan(lows[:125]).all()
    assert (lows[125:] > 0).all()


@pytest.mark.parametrize("steady", [0.0, 0.001])
def test_there_is_no_bound_without_variance(steady):
    assert np.isnan(sequential_lows(np.full(250, steady), 252)).all()
