import numpy as np
import pytest
from scipy.stats import ttest_1samp

from ambang_pipelines.stats.anytime import GainSums, anytime_bar


def sums_of(p, d):
    return GainSums(*(np.array([each.sum()]) for each in (p * 0 + 1, p, d, p * p, p * d, d * d)))


def test_the_bar_is_where_the_mixtures_likelihood_ratio_reaches_one_over_alpha():
    n = np.array([15.0, 20, 40, 60, 756])
    bar = anytime_bar(n, 0.05)
    assert bar == pytest.approx([3.88, 3.52, 3.20, 3.15, 3.34], abs=0.005)
    k = 5 / (n + 5)
    assert np.sqrt(k * ((n - 1 + bar**2) / (n - 1 + k * bar**2)) ** n) == pytest.approx(20)
    assert np.isinf(anytime_bar(np.array([1.0, 5]), 0.05)).all()


def test_chance_crosses_it_under_one_time_in_twenty_however_often_it_is_read():
    gains = np.random.default_rng(0).normal(size=(2000, 500))
    n, p, pp = np.arange(1.0, 501), gains.cumsum(axis=1), (gains**2).cumsum(axis=1)
    t = np.abs(GainSums(n, p, n, pp, p, n).t())[:, 14:]
    assert (t > anytime_bar(n[14:], 0.05)).any(axis=1).mean() < 0.05 < (t > 2.15).any(axis=1).mean()


def test_the_intervals_ends_are_the_ratios_that_just_reach_the_bar():
    rng = np.random.default_rng(1)
    d = rng.gamma(3, size=40)
    p = 0.3 * d + rng.normal(size=40)
    low, high = sums_of(p, d).interval(np.array([3.2]))
    assert [ttest_1samp(p - end * d, 0).statistic for end in (low, high)] == pytest.approx(
        [3.2, -3.2]
    )
    one_large = np.append(np.full(39, 1e-3), 50)
    assert np.isnan(sums_of(p, one_large).interval(np.array([3.2]))).all()
