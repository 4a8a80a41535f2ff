import numpy as np
import pytest
from scipy.stats import ttest_1samp

from ambang_pipelines.stats.overconfidence import calibration_tests, chance_test
from ambang_pipelines_tests.benchmarks import overconfidence as benchmark
from ambang_pipelines_tests.stats.test_calibration import calls_of


@pytest.mark.parametrize(("window", "n_tests"), [(0, 1), (5, 12)])
def test_t_is_that_of_each_days_gap_and_the_bar_grows_with_the_overlap(window, n_tests):
    hit = np.random.default_rng(0).random(60) < 0.5
    found = calibration_tests(
        calls_of(0.8, np.repeat(hit, 3), np.repeat(np.arange(60), 3), window), n_tests
    )
    k = 5 / 65
    q = ((0.1 / n_tests) ** 2 * k) ** (1 / 60)
    assert found["gap_t"] == pytest.approx(ttest_1samp(0.8 - hit, 0).statistic)
    assert found["gap_bar"] == pytest.approx(((window + 1) * 59 * (1 - q) / (q - k)) ** 0.5)


def test_underconfidence_counts_overlapping_windows_as_one_observation():
    found = calibration_tests(calls_of(0.6, [True] * 60, window=5))
    k = 5 / 15
    q = (0.1**2 * k) ** (1 / 10)
    assert found["gap_bar"] == pytest.approx((6 * 9 * (1 - q) / (q - k)) ** 0.5)


def test_a_run_of_hits_at_95_per_cent_proves_nothing_and_one_of_misses_does():
    hits, misses = (
        calibration_tests(calls_of(0.95, [hit] * 40, window=0)) for hit in (True, False)
    )
    assert hits["gap_t"] == pytest.approx(-40 * 0.05 / (40 * 0.95 * 0.05) ** 0.5)
    assert abs(hits["gap_t"]) < hits["gap_bar"] < misses["gap_t"]


@pytest.mark.parametrize(("days", "calls_a_day"), [(14, 10), (29, 1)])
def test_there_is_no_bar_under_15_days_or_30_calls(days, calls_a_day):
    day = np.repeat(np.arange(days), calls_a_day)
    assert np.isnan(calibration_tests(calls_of(0.9, day < 0, day))["gap_bar"])


def test_skill_is_tested_on_each_days_lead_over_the_base_rate():
    rng = np.random.default_rng(0)
    claimed = rng.choice([0.3, 0.8], 60)
    hit = rng.random(60) < claimed
    found = calibration_tests(
        calls_of(np.repeat(claimed, 3), np.repeat(hit, 3), np.repeat(np.arange(60), 3), 0)
    )
    leads = (hit.mean() - hit) ** 2 - (claimed - hit) ** 2
    k = 5 / 65
    q = (0.1**2 * k) ** (1 / 60)
    assert found["skill_t"] == pytest.approx(ttest_1samp(leads, 0).statistic)
    assert found["skill_bar"] == pytest.approx((59 * (1 - q) / (q - k)) ** 0.5)


def test_stating_the_base_rate_every_time_has_no_lead():
    assert calibration_tests(calls_of(0.5, [True, False] * 20))["skill_t"] == 0


def test_hits_beyond_chance_have_a_positive_t():
    found = chance_test(calls_of(0.9, [True] * 40, window=0), np.full(40, 0.2))
    assert found["chance_t"] == pytest.approx(40 * 0.8 / (40 * 0.2 * 0.8) ** 0.5)


def test_a_daily_reader_of_honest_calls_is_rarely_alarmed():
    ever = benchmark.alarms_of(benchmark.HONEST["all long, stocks move together"], 100).notna()
    assert ever.mean().max() <= 0.05
