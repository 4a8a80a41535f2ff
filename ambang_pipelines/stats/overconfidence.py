"""A test of whether calls claim more, or less, than they achieve, which may be read every day.

1. Each day with calls gives Y = Σ (claimed − hit), and t is the one-sample t of Y over n days.
2. The variance of ΣY is taken as at least Σ claimed · (1 − claimed), that of honest, independent
   calls. Otherwise a run of hits at 95% would have no variance, and prove underconfidence.
3. A call's window touches H of the days, and calls that share a day's move err together. That
   raises the variance at most H times, so the bar is √H times Lai's (see `stats.anytime`).
4. Calls that claim over a half can all be right for as long as one move lasts, and their Y then
   hardly varies. So for underconfidence, Lai's bar is that of n / H observations, not of n.
5. The bar allows 5% of false alarms on each side, shared among the tests that are read together.
"""

import numpy as np

from ambang_pipelines.stats.anytime import anytime_bar
from ambang_pipelines.stats.bootstrap import Floats
from ambang_pipelines.stats.calibration import FEWEST_CALLS, FEWEST_DAYS, Calls

ALPHA = 0.10
# A claim of certainty gets the variance of one of 99%.
_LEAST_VARIANCE = 0.99 * 0.01


def gap_test(calls: Calls, n_tests: int = 1) -> dict[str, float]:
    """Returns the columns `gap_t` and `gap_bar`. Both are NaN with no calls."""
    if not len(calls.hit):
        return {"gap_t": np.nan, "gap_bar": np.nan}
    t, bar = running_gap_tests(calls, n_tests)
    return {"gap_t": float(t[-1]), "gap_bar": float(bar[-1])}


def running_gap_tests(calls: Calls, n_tests: int = 1) -> tuple[Floats, Floats]:
    """Returns t and the bar on its side after each day with calls: NaN while they are too few."""
    # Adding in the order of the values keeps the order of the rows out of the last digit.
    order = np.lexsort((calls.hit, calls.confidence))
    claimed, day = calls.confidence[order], np.unique(calls.day[order], return_inverse=True)[1]
    gaps = np.bincount(day, claimed - calls.hit[order])
    n, total = np.arange(1.0, len(gaps) + 1), np.cumsum(gaps)

    observed = (n * np.cumsum(gaps**2) - total**2) / np.maximum(n - 1, 1)
    honest = np.cumsum(np.bincount(day, np.maximum(claimed * (1 - claimed), _LEAST_VARIANCE)))
    observations = np.where(total > 0, n, np.maximum(n / calls.days_touched, 1))
    bar = np.sqrt(calls.days_touched) * anytime_bar(observations, ALPHA / n_tests)
    is_enough = (n >= FEWEST_DAYS) & (np.cumsum(np.bincount(day)) >= FEWEST_CALLS)
    t = total / np.sqrt(np.maximum(observed, honest))
    return t, np.where(is_enough & np.isfinite(bar), bar, np.nan)
