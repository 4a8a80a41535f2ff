"""What a large study approximates agrees with the full method, and says that it is approximate."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import spearmanr

from ambang_pipelines.audit.ranks.labels import INTERVAL_ENDS
from ambang_pipelines.audit.ranks.resampling import Average, Rho
from ambang_pipelines.stats.ranks import levels_of, spearman_pseudovalues
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.planted import Planted, calls, sample_of, walks


@pytest.mark.parametrize("levels", [3, 10**6])
def test_pseudovalues_are_those_of_scipys_jackknife(levels):
    rng, n = np.random.default_rng(levels), 1500
    x = rng.integers(levels, size=n) / levels
    y = (2 * x + rng.normal(size=n)).round(1)
    rho = spearmanr(x, y).statistic
    left_out = np.array([spearmanr(np.delete(x, i), np.delete(y, i))[0] for i in range(60)])
    found = spearman_pseudovalues(levels_of(x), levels_of(y))
    assert found.mean() == approx(rho)
    assert found[:60] == approx(n * rho - (n - 1) * left_out, abs=0.01)


def test_a_constant_side_has_no_pseudovalue():
    assert np.isnan(spearman_pseudovalues(np.zeros(5, int), np.arange(5))).all()


def test_the_intervals_agree_with_full_resampling_on_clustered_calls_with_good_and_bad_days():
    rng, bets = np.random.default_rng(0), 12_000
    session, confidence = rng.integers(200, size=bets), rng.integers(50, 100, bets) / 100
    slope = 60 + 150 * rng.normal(size=200)
    bps = slope[session] * (confidence - 0.75) + 100 * rng.standard_t(4, bets)
    row = np.repeat(np.arange(bets), rng.integers(1, 4, bets))
    full = sample_of(session[row], confidence[row], bps[row], cluster_id=row)
    full = replace(full, audit=AuditSettings(gate=0.8, resamples=4000))

    def estimates(sample):
        asked = [Rho(), Rho(where=sample.gated), Average(where=sample.gated), Average()]
        *others, gate, mean = sample.resampler.estimate(asked)
        return [*others, gate, gate - mean]

    for exact, quick in zip(
        estimates(full), estimates(replace(full, approximate=True)), strict=True
    ):
        assert (quick.value, quick.n, quick.n_clusters) == (exact.value, exact.n, exact.n_clusters)
        assert quick.approximate and not exact.approximate
        ends = exact.intervals()
        for scheme in ("cluster", "block"):
            width = ends[f"{scheme}_high"] - ends[f"{scheme}_low"]
            for end in (f"{scheme}_low", f"{scheme}_high"):
                assert quick.intervals()[end] == approx(ends[end], abs=0.06 * width)


def test_the_setting_decides_and_the_tables_say_so(tmp_path):
    rng, closes = np.random.default_rng(1), walks(500, [1.0] * 6, seed=1)
    session, symbol = np.divmod(np.arange(2400), 6)
    signals = calls(70 + session, closes.columns[1:][symbol], rng.integers(50, 100, 2400) / 100)
    study, names = Planted(tmp_path).write(closes, signals), ("statistics", "placebo", "beta")

    def tables(limit):
        made = study.set(f"approximate_above = {limit}").run(*names)
        return [made[name] for name in (*names, "placebo_shifts")]

    statistics, placebo, beta, shifts = tables(2400)
    same_statistics, sampled, quick_beta, some_shifts = tables(2399)
    pd.testing.assert_frame_equal(same_statistics, statistics)
    assert not beta["approximate"].any() and quick_beta["approximate"].all()
    assert quick_beta["estimate"].tolist() == beta["estimate"].tolist()
    ends = list(INTERVAL_ENDS)
    width = (beta["block_high"] - beta["block_low"]).to_numpy()[:, None]
    # Two runs of 500 resamples differ by about 4% of a width at each end.
    assert (np.abs(quick_beta[ends] - beta[ends]).to_numpy() < 0.15 * width).all()

    assert set(placebo["shift_step"]) == {1} and set(sampled["shift_step"]) == {2}
    every_other = shifts[shifts["shift_sessions"] % 2 == 0].reset_index(drop=True)
    pd.testing.assert_frame_equal(some_shifts, every_other)
    assert sampled["p_value"].tolist() == approx(placebo["p_value"].tolist(), abs=0.05)
    assert sampled["independent_shifts"].tolist() == approx(placebo["independent_shifts"], abs=1)
