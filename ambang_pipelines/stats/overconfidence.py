"""Tests of what calls claim against what they achieve, which may be read every day.

1. Each day with calls gives Y = Σ (claimed − hit), and t is the one-sample t of Y over n days.
2. The variance of ΣY is taken as at least Σ claimed · (1 − claimed), that of honest, independent
   calls. Otherwise a run of hits at 95% would have no variance, and prove underconfidence.
3. A call's window touches H of the days, and calls that share a day's move err together. That
   raises the variance at most H times, so the bar is √H times Lai's (see `stats.anytime`).
4. Calls that claim over a half can all be right for as long as one move lasts, and their Y then
   hardly varies. So for underconfidence, Lai's bar is that of n / H observations, not of n.
5. The bar allows 5% of false alarms on each side, shared among the tests that are read together.
6. *Skill* is tested alike. Y sums (base − hit)² − (claimed − hit)², where the base is the calls'
   own hit rate, and its variance is at least that of hits that come at the base rate.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ambang_pipelines.stats.anytime import anytime_bar
from ambang_pipelines.stats.bootstrap import Floats
from ambang_pipelines.stats.calibration import FEWEST_CALLS, FEWEST_DAYS, Calls

ALPHA = 0.10
# A claim of certainty gets the variance of one of 99%.
_LEAST_VARIANCE = 0.99 * 0.01


def calibration_tests(calls: Calls, n_tests: int = 1) -> dict[str, float]:
    """Returns the columns `gap_t`, `gap_bar`, `skill_t` and `skill_bar`: NaN with no calls."""
    gap_t, gap_bar = _latest(*running_gap_tests(calls, n_tests))
    skill_t, skill_bar = _latest(*running_skill_tests(calls, n_tests))
    return {"gap_t": gap_t, "gap_bar": gap_bar, "skill_t": skill_t, "skill_bar": skill_bar}


def chance_test(calls: Calls, chance: Floats) -> dict[str, float]:
    """Returns the columns `chance_t` and `chance_bar`. Calls that beat `chance` have t above 0."""
    t, bar = _latest(*running_gap_tests(replace(calls, confidence=chance)))
    return {"chance_t": -t, "chance_bar": bar}


def chance_tests_apart(*groups: Calls) -> list[dict[str, float]]:
    """Returns each of two groups' `chance_test` against one rate that lies between their hit rates.

    The groups differ if they clear their bars on opposite sides. Were their true rates the same,
    one of the two tests would then have erred, wherever the rate between them was put. It is put
    nearer to the larger group's, so that both have about the same power.
    """
    rates, sizes = [group.hit.mean() for group in groups], [len(group.hit) for group in groups]
    between = np.average(rates, weights=np.sqrt(sizes))
    return [chance_test(group, np.full(len(group.hit), between)) for group in groups]


def running_gap_tests(calls: Calls, n_tests: int = 1) -> tuple[Floats, Floats]:
    """Returns t and the bar on its side after each day with calls: NaN while they are too few."""
    claimed = calls.confidence
    t = _running_t(calls, claimed - calls.hit, np.maximum(claimed * (1 - claimed), _LEAST_VARIANCE))
    return t, _running_bar(calls, n_tests, by_windows=t <= 0)


def running_skill_tests(calls: Calls, n_tests: int = 1) -> tuple[Floats, Floats]:
    """Returns the same for skill, with the whole record's hit rate as the base on every day."""
    claimed, base = calls.confidence, calls.hit.sum() / max(len(calls.hit), 1)
    leads = (base - calls.hit) ** 2 - (claimed - calls.hit) ** 2
    t = _running_t(calls, leads, 4 * (claimed - base) ** 2 * base * (1 - base))
    return t, _running_bar(calls, n_tests, by_windows=False)


def _running_t(calls: Calls, terms: Floats, least_variances: Floats) -> Floats:
    """Returns the t of the days' sums of `terms` so far. It is 0 where every term is."""
    # Adding in the order of the values keeps the order of the rows out of the last digit.
    order = np.lexsort((calls.hit, calls.confidence))
    day = np.unique(calls.day[order], return_inverse=True)[1]
    sums, least = (np.bincount(day, values[order]) for values in (terms, least_variances))
    n, total = np.arange(1.0, len(sums) + 1), np.cumsum(sums)
    observed = (n * np.cumsum(sums**2) - total**2) / np.maximum(n - 1, 1)
    spread = np.sqrt(np.maximum(observed, np.cumsum(least)))
    return total / np.where(spread > 0, spread, np.inf)


def _running_bar(calls: Calls, n_tests: int, *, by_windows: NDArray[np.bool_] | bool) -> Floats:
    """Returns the bar after each day. Where it goes `by_windows`, it counts n / H observations."""
    n_calls = np.cumsum(np.unique(calls.day, return_counts=True)[1])
    n = np.arange(1.0, len(n_calls) + 1)
    observations = np.where(by_windows, np.maximum(n / calls.days_touched, 1), n)
    bar = np.sqrt(calls.days_touched) * anytime_bar(observations, ALPHA / n_tests)
    is_enough = (n >= FEWEST_DAYS) & (n_calls >= FEWEST_CALLS)
    return np.where(is_enough & np.isfinite(bar), bar, np.nan)


def _latest(t: Floats, bar: Floats) -> tuple[float, float]:
    return (float(t[-1]), float(bar[-1])) if len(t) else (np.nan, np.nan)
