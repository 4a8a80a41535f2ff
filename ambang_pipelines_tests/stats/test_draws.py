import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom, chisquare

import ambang_pipelines
from ambang_pipelines.stats.draws import Draws
from ambang_pipelines_tests.stats.counts import matrix

STEP = 0x9E3779B97F4A7C15


def mix(state):
    state %= 2**64
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    state = (state ^ state >> 27) * 0x94D049BB133111EB % 2**64
    return state ^ state >> 31


def plain_counts(units, seed, block, resample):
    """One resample, in Python's own integers."""
    chunk, lane = divmod(resample, 64)
    key = mix(mix(seed + STEP) + (chunk + 1) * STEP)
    drawn = []
    for pair in range(units):
        bits = mix(key + (64 * pair + lane + 1) * STEP)
        for half in divmod(bits, 2**32):
            drawn += [((half * units >> 32) + step) % units for step in range(block)]
    return np.bincount(drawn[:units], minlength=units)


def test_the_plain_generator_is_splitmix64():
    assert [mix(STEP), mix(2 * STEP)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@pytest.mark.parametrize(
    ("units", "block"), [(1, 1), (2, 1), (7, 1), (40, 1), (40, 10), (47, 10), (33, 10), (4, 10)]
)
@pytest.mark.parametrize("seed", [0, 20260822, 2**64 + 5])
def test_draws_are_those_of_the_plain_generator(units, block, seed):
    counts = matrix(Draws(units, seed, 1100, block))
    assert counts.shape == (1100, units)
    assert (counts.sum(axis=1) == units).all()
    for resample in (0, 63, 64, 1099):
        assert counts[resample].tolist() == plain_counts(units, seed, block, resample).tolist()


def test_counts_are_binomial_and_resamples_unrelated():
    counts = matrix(Draws(200, 1, 2000))
    expected = np.append(binom.pmf(range(5), 200, 1 / 200), binom.sf(4, 200, 1 / 200))
    assert chisquare(np.bincount(counts.clip(max=5).ravel()), expected * counts.size).pvalue > 0.001
    for other in (np.roll(counts, 1, 0), np.roll(counts, 64, 0), matrix(Draws(200, 2, 2000))):
        assert abs(np.corrcoef(counts.ravel(), other.ravel())[0, 1]) < 0.006


def test_blocks_draw_the_ends_as_often_as_the_middle():
    assert matrix(Draws(47, 1, 10_000, block=10)).mean(axis=0) == pytest.approx(1, abs=0.04)


def test_more_resamples_keep_the_earlier_ones():
    assert (matrix(Draws(9, 3, 2000))[:100] == matrix(Draws(9, 3, 100))).all()


def test_the_kernels_compile_where_no_cache_can_be_written(tmp_path):
    package = tmp_path / "ambang_pipelines"
    source = Path(ambang_pipelines.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in a folder's place stops even root, whom permissions do not.
    blocked = package / "stats" / "__pycache__"
    blocked.touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked / "cache"))
    script = (
        "from ambang_pipelines_tests.stats.counts import *; print(matrix(Draws(5, 1))[0].tolist())"
    )
    env = os.environ | homes | {"PYTHONPATH": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert result.stdout.strip() == str(plain_counts(5, 1, 1, 0).tolist()), result.stderr
    assert not list(tmp_path.rglob("*.nbi"))
