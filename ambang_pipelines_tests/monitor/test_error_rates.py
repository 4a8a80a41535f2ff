"""A small run of `benchmarks.monitor`, with bars that leave room for its simulation error."""

from dataclasses import astuple

import pytest

from ambang_pipelines.stats.sharpe import estimate_sharpe
from ambang_pipelines_tests.benchmarks import monitor as benchmark

SHAPES = list(benchmark.SHAPES)[:3]


def test_the_simulation_estimates_as_the_package_does():
    paths = benchmark.simulate("normal", 1.0, 2, 90, seed=0)
    for path, found in zip(paths, benchmark.estimates(paths), strict=True):
        assert astuple(found) == pytest.approx(astuple(estimate_sharpe(path, 252)))


@pytest.mark.parametrize("shape", list(benchmark.SHAPES))
def test_the_simulated_returns_have_the_stated_sharpe(shape):
    returns = benchmark.simulate(shape, 1.1, 1000, 500, seed=0)
    assert returns.mean() / returns.std() * 252**0.5 == pytest.approx(1.1, abs=0.1)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_stated_power_is_not_flattering(shape):
    for cell in benchmark.power_cells(shape, 800, lengths=[126]):
        assert cell["stated"] - cell["observed"] <= 0.05
        assert cell["negative_ok"] == 0


@pytest.mark.parametrize("shape", list(benchmark.SHAPES))
def test_the_default_gate_rarely_passes_a_strategy_with_no_edge(shape):
    assert benchmark.anytime_rate(shape, 0, 800) <= 0.06


def test_the_default_gate_passes_over_a_third_of_sound_strategies():
    assert benchmark.anytime_rate("normal", 1.1, 1000) >= 0.35


@pytest.mark.whole_run
def test_monthly_looks_at_a_fixed_bound_pass_far_more_than_one_look_would():
    assert 0.07 < benchmark.monthly_rates("normal", 0, 400)["fixed_bound"] < 0.16
