import math

import numpy as np
import pandas as pd
import pytest
from arch.bootstrap import CircularBlockBootstrap

from ambang_pipelines.stats.sharpe import draws_for, estimate_sharpe, sharpe_ratio
from ambang_pipelines_tests.stats.counts import matrix


def plain_sharpe(returns):
    return returns.mean() / returns.std(ddof=1) * np.sqrt(252)


def test_the_ratio_uses_the_sample_deviation():
    assert sharpe_ratio(np.array([0.01, 0.02, 0.03]), 4) == pytest.approx(4.0)


@pytest.mark.parametrize(
    "returns",
    [
        np.full(250, 0.001),
        np.zeros(250),
        pd.Series(1e5 * 1.001 ** np.arange(251)).round(2).pct_change().dropna().to_numpy(),
        np.array([0.01]),
        np.empty(0),
    ],
    ids=["steady", "flat", "steady but rounded to cents", "one", "none"],
)
def test_returns_with_no_variance_have_no_sharpe(returns):
    found = estimate_sharpe(returns, 252)
    assert found.n == len(returns)
    assert all(math.isnan(each) for each in (found.estimate, found.low, found.high))


def test_a_handful_of_returns_has_a_ratio_but_no_interval():
    found = estimate_sharpe(np.array([0.01, 0.02, 0.015, 0.03]), 252)
    assert found.estimate > 0
    assert math.isnan(found.low)


def test_the_interval_is_that_of_the_resamples_written_out():
    returns = np.random.default_rng(1).standard_t(4, 61) / 100
    draws = draws_for(61)
    ratios = [plain_sharpe(np.repeat(returns, counts)) for counts in matrix(draws)]
    found = estimate_sharpe(returns, 252)
    assert (draws.block, len(ratios)) == (4, 10_000)
    assert (found.low, found.high) == pytest.approx(np.percentile(ratios, [2.5, 97.5]))
    assert found.bootstrap_error == pytest.approx(np.std(ratios, ddof=1))


@pytest.mark.parametrize("gains", [1, 2, 3])
def test_a_few_gains_among_flat_days_are_not_shown_to_be_above_zero(gains):
    returns = np.zeros(126)
    returns[np.arange(gains) * 40] = 0.01
    assert estimate_sharpe(returns, 252).low == 0


def test_the_interval_of_real_returns_agrees_with_arch(real):
    returns = pd.read_csv(real / "as-saved/returns_headerless.csv.gz", header=None)[1].to_numpy()
    peer = CircularBlockBootstrap(11, returns, seed=1)
    expected = peer.conf_int(plain_sharpe, reps=10_000, method="percentile").ravel()
    found = estimate_sharpe(returns, 252)
    assert found.estimate == pytest.approx(plain_sharpe(returns))
    # Two sets of 10,000 draws differ by about 0.015 at each end.
    assert (found.low, found.high) == pytest.approx(expected, abs=0.04)
