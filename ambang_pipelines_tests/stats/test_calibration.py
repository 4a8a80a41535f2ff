import numpy as np
import pytest
from model_diagnostics.scoring import SquaredError, decompose
from scipy.stats import binomtest
from sklearn.isotonic import IsotonicRegression
from statsmodels.api import OLS

from ambang_pipelines.stats.calibration import Calls, Resampling, band_of, reliability, score
from ambang_pipelines_tests.benchmarks.strategy import interval_coverage


def calls_of(confidence, hit, day=None, window=1):
    day = np.arange(len(hit)) if day is None else np.asarray(day)
    made = np.datetime64("2024-01-01") + day
    confidence = np.broadcast_to(confidence, len(hit)).astype(float)
    return Calls.of(confidence, np.asarray(hit, bool), made, made + window, Resampling(1, 500))


@pytest.mark.parametrize(("seed", "decimals"), [(0, 1), (1, 2), (2, 9)])
def test_the_decomposition_agrees_with_model_diagnostics(seed, decimals):
    rng = np.random.default_rng(seed)
    confidence = rng.random(700).round(decimals)
    hit = rng.random(700) < confidence**2
    calls = calls_of(confidence, hit)
    (ours,) = score([calls])
    theirs = decompose(hit.astype(float), confidence, scoring_function=SquaredError()).row(
        0, named=True
    )
    for name in ("miscalibration", "discrimination", "uncertainty"):
        assert ours[name] == pytest.approx(theirs[name], abs=1e-12)
    assert ours["brier"] == pytest.approx(theirs["score"], abs=1e-12)
    assert ours["skill"] == pytest.approx(1 - theirs["score"] / theirs["uncertainty"])
    curve = reliability(calls)
    fitted = IsotonicRegression().fit(confidence, hit).predict(curve.confidence)
    np.testing.assert_allclose(curve.calibrated, fitted, atol=1e-12)


def test_certainty_that_is_always_right_scores_zero_in_the_top_band():
    (found,) = score([calls_of(1.0, [True] * 200)])
    assert (found["brier"], found["hit_rate"]) == (0, 1)
    assert np.isnan([found["skill"], found["skill_low"], found["skill_high"]]).all()
    # No miss was seen, which does not rule one out.
    low = binomtest(200, 200).proportion_ci(method="wilson").low
    assert (found["hit_low"], found["brier_high"]) == pytest.approx((low, 1 - low))
    edges = np.array([0, 0.05, 0.6, 0.695, 0.1 + 0.6, 0.9, 1.0])
    assert list(band_of(edges)) == ["0-9", "0-9", "60-69", "60-69", "70-79", "90-100", "90-100"]


def test_copies_of_a_call_on_its_own_day_do_not_narrow_the_interval():
    hit = np.repeat(np.random.default_rng(3).random(40) < 0.5, 5)
    (once,), (copied,) = (
        score([calls_of(0.6, np.tile(hit, n), np.tile(np.arange(200), n))]) for n in (1, 50)
    )
    assert copied["n"] == 10_000
    assert (copied["hit_low"], copied["hit_high"]) == (once["hit_low"], once["hit_high"])


def test_a_large_group_from_one_day_is_small_and_counts_as_one_call():
    day = np.r_[np.arange(300), [7] * 500]
    calls = calls_of(0.6, np.ones(800), day)
    every, crash, none = score([calls, calls.only(day == 7), calls.only(day < 0)])
    assert (every["small"], crash["small"], crash["n_days"]) == (False, True, 1)
    assert crash["hit_low"] == pytest.approx(binomtest(1, 1).proportion_ci(method="wilson").low)
    assert none == {"n": 0, "n_days": 0, "small": True}


def test_long_windows_take_more_days():
    hit = np.arange(200) % 2
    assert [score([calls_of(0.5, hit, window=w)])[0]["small"] for w in (5, 20)] == [False, True]


def test_the_order_of_the_calls_changes_no_bit():
    rng = np.random.default_rng(4)
    calls = calls_of(rng.random(3000), rng.random(3000) < 0.5, rng.integers(0, 200, 3000))
    assert score([calls]) == score([calls.only(rng.permutation(3000))])


def test_intervals_cover_the_truth_where_independence_would_not():
    coverage = interval_coverage(days=250, window=5, studies=80)
    assert coverage["hit_rate"] >= 0.88 and coverage["brier"] >= 0.88
    assert coverage["as if independent"] < 0.5


@pytest.mark.parametrize(("days", "window"), [(15, 0), (17, 1), (23, 5)])
def test_from_fifteen_days_a_small_group_is_clustered_by_its_window(days, window):
    rng = np.random.default_rng(days)
    day = np.repeat(np.arange(days), rng.integers(40, 90, days))
    hit = rng.random(len(day)) < rng.uniform(0.3, 0.7, days)[day]
    (found,) = score([calls_of(0.7, hit, day, window)])
    fit = OLS(hit.astype(float), np.ones(len(hit))).fit(
        cov_type="cluster", cov_kwds={"groups": day // max(window, 1)}, use_t=True
    )
    assert found["small"]
    assert [found["hit_low"], found["hit_high"]] == pytest.approx(fit.conf_int()[0])


def test_a_clustered_interval_takes_fifteen_days_and_is_never_narrower_than_wilsons():
    def width(days, window=1):
        hit, day = np.tile([True, False], 10 * days), np.repeat(np.arange(days), 20)
        (found,) = score([calls_of(0.7, hit, day, window)])
        return found["hit_high"] - found["hit_low"]

    wilsons = binomtest(150, 300).proportion_ci(method="wilson")
    assert width(15) == pytest.approx(wilsons.high - wilsons.low)
    assert min(width(14), width(25, window=20)) > 0.8
