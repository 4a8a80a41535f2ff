import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import spearmanr

from ambang_pipelines.stats.bootstrap import (
    Mean,
    Spearman,
    Sums,
    percentile_interval,
    resample,
    resampled_sums,
    sums_by_run,
)
from ambang_pipelines.stats.draws import Draws
from ambang_pipelines.stats.ranks import (
    levels_of,
    ranks_in,
    spearman,
    spearman_by_counting,
    spearman_of_each,
)
from ambang_pipelines_tests.stats.counts import matrix

pytestmark = pytest.mark.filterwarnings("ignore::scipy.stats.ConstantInputWarning")


def sample(rows, x_levels, y_levels, units):
    rng = np.random.default_rng(rows)
    x = rng.integers(x_levels, size=rows)
    y = rng.integers(y_levels, size=rows) + x * (y_levels // 10) - y_levels // 2
    return x / x_levels, y / 7, rng.integers(units, size=rows)


@pytest.mark.parametrize(
    ("rows", "x_levels", "y_levels", "units", "block"),
    [
        (300, 3, 12, 80, 1),
        (300, 10, 200, 45, 10),
        (200, 10**6, 10**6, 200, 1),
        (200, 10**6, 2, 31, 4),
        (4, 2, 3, 6, 1),
    ],
)
def test_the_kernels_equal_scipy_on_expanded_resamples(rows, x_levels, y_levels, units, block):
    x, y, unit = sample(rows, x_levels, y_levels, units)
    draws = Draws(units, 5, 130, block)
    rho, mean = resample(draws, [Spearman.of(x, y, unit), Mean.of(y, unit)])

    expanded = [(x.repeat(counts[unit]), y.repeat(counts[unit])) for counts in matrix(draws)]
    plain_rho = [spearmanr(a, b).statistic if len(a) > 1 else np.nan for a, b in expanded]
    assert rho == approx(plain_rho, abs=1e-12, nan_ok=True)
    assert mean == approx([b.mean() if len(b) else np.nan for _, b in expanded], nan_ok=True)


@pytest.mark.parametrize("rows", [2**15 - 1, 2**15, 60_000])
def test_no_sum_overflows_on_either_side_of_the_narrow_kernels_limit(rows):
    x, y = np.arange(rows) > 50, np.random.default_rng(0).normal(size=rows)
    draws, unit = Draws(rows, 5, 1), np.arange(rows)
    (copies,) = matrix(draws)
    [[rho]] = resample(draws, [Spearman.of(x, y, unit)])
    assert rho == approx(spearmanr(x.repeat(copies), y.repeat(copies)).statistic, abs=1e-12)


def test_a_quarter_of_a_million_rows_stay_accurate():
    x, y, unit = sample(250_000, 10, 10**5, 1000)
    draws = Draws(1000, 5, 1)
    copies = matrix(draws)[0, unit]
    [[rho]] = resample(draws, [Spearman.of(x, y, unit)])
    assert rho == approx(spearmanr(x.repeat(copies), y.repeat(copies)).statistic, abs=1e-10)


def test_threads_and_pickling_change_no_bit():
    x, y, unit = sample(300, 10, 200, 45)
    work = Draws(45, 5, 5000), [Spearman.of(x, y, unit), Mean.of(y, unit)]

    def elsewhere(function, items):
        return reversed([pickle.loads(pickle.dumps(function))(item) for item in items[::-1]])

    with ThreadPoolExecutor(4) as threads:
        for pool in (threads.map, elsewhere):
            assert np.array_equal(resample(*work, pool), resample(*work))


@pytest.mark.parametrize(("units", "block"), [(1, 1), (7, 1), (18, 3), (4, 10), (365, 15)])
def test_a_few_units_are_summed_to_the_kernels_very_bits(units, block):
    draws = Draws(units, 2**64 + 5, 1100, block)
    values = np.random.default_rng(0).normal(size=(units, 4))
    values[:, 1:3] = (1000 * values[:, 1:3]).round()
    (compiled,) = resample(draws, [Sums(np.arange(units, dtype=np.uint32), values)])
    assert (resampled_sums(draws, values) == compiled).all()
    by_run = sums_by_run(draws, values)
    assert (by_run[:, 1:3] == compiled[:, 1:3]).all()
    assert by_run == approx(compiled, rel=0, abs=1e-11)


def test_sums_are_the_counts_times_the_values():
    draws, values = Draws(60, 1, 200, block=3), np.random.default_rng(0).normal(size=(60, 3))
    assert resampled_sums(draws, values) == approx(matrix(draws) @ values)
    with pytest.raises(ValueError, match="each of 60 units"):
        resampled_sums(draws, values[1:])


@pytest.mark.parametrize("level", [0.95, 0.9875])
def test_an_interval_leaves_out_what_is_undefined(level):
    values = np.random.default_rng(0).normal(size=777)
    expected = np.quantile(values, [(1 - level) / 2, (1 + level) / 2])
    assert percentile_interval(np.append(values, [np.nan] * 50), level) == approx(expected)
    assert np.isnan(percentile_interval(np.full(3, np.nan))).all()


def test_three_confidences_get_average_ranks():
    # The ranks are 1.5, 1.5, 3.5, 3.5, 5.5, 5.5 against 1, 3, 2, 5, 4, 6: 12 / √(16 × 17.5).
    assert spearman([6, 6, 7, 7, 8, 8], [1, 3, 2, 5, 4, 6]) == approx(12 / 280**0.5)


AWKWARD = st.sampled_from([np.nan, 0.0, -0.0, 1e-45, -1e-45, 1.0, -1.0, 1.0000001, -3e38])


@given(st.lists(st.tuples(st.integers(0, 3), AWKWARD, st.floats(-9, 9, width=32)), max_size=40))
def test_each_sample_is_ranked_over_its_own_values(rows):
    x, *samples = np.array(rows, dtype=np.float32).reshape(-1, 3).T
    found = spearman_of_each(levels_of(x), np.array(samples))
    levels = np.nan_to_num([pd.Series(y).rank(method="dense") for y in samples]).astype(np.uint32)
    np.testing.assert_array_equal(spearman_by_counting(levels_of(x), levels), found)
    for rho, y in zip(found, samples, strict=True):
        held = ~np.isnan(y)
        plain = spearmanr(x[held], y[held]).statistic if held.sum() > 1 else np.nan
        assert rho == approx(plain, abs=1e-12, nan_ok=True)


@pytest.mark.parametrize(
    ("rows", "x_levels", "copies"),
    [(60_000, 100, 1), (20_000, 2, 9), (40_000, 10_000, 60)],
    ids=["32 bits hold it", "the levels' sums overflow", "the cubes overflow"],
)
def test_rho_is_right_whether_or_not_32_bits_hold_its_sums(rows, x_levels, copies):
    x, y, _ = sample(rows, x_levels, 10**9, rows)
    counts = np.zeros((1, rows, 64), np.uint8)
    counts[0, :, 0] = times = np.random.default_rng(0).integers(2 * copies + 1, size=rows)
    expected = spearmanr(x.repeat(times), y.repeat(times)).statistic
    assert Spearman.of(x, y, np.arange(rows))(counts)[0] == approx(expected, abs=1e-12)


@given(st.lists(st.tuples(st.integers(-2, 2), st.sampled_from([0.0, -0.0, 1.0, -3.5, np.nan]))))
def test_ranks_in_cells_are_those_of_pandas(rows):
    frame = pd.DataFrame(rows, columns=["cell", "value"], dtype=float)
    lowest, average = ranks_in(frame["cell"], frame["value"])
    by_cell = frame.groupby("cell")["value"]
    np.testing.assert_array_equal(lowest, by_cell.rank(method="min"))
    np.testing.assert_array_equal(average, by_cell.rank())
