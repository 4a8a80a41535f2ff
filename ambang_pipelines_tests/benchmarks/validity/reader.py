"""Someone who reads a study every evening, and remembers the first claim."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ambang_pipelines.audit.edge.gains import ALPHA, clears_bar
from ambang_pipelines.audit.edge.verdicts import has_verdict
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.stats.anytime import anytime_bar
from ambang_pipelines_tests.benchmarks.validity.markets import AUDIT

POOLED = "all"
TEST = ["source", "question", "horizon"]


def first_claims(sessions: pd.DataFrame) -> pd.DataFrame:
    """For each test of `edge_sessions`, the session, from 1, on which it first made a claim.

    `claimed` is the product's. `alone` has the whole 5% to itself, and `fixed` is the usual t-test,
    with its 5% split over the horizons. Those two have no guards. NaN is never.
    """
    day = audit_calendar(AUDIT).session_from(sessions["session"])
    n, horizons = sessions["n_sessions"].to_numpy(float), sessions["horizon"].nunique()
    lengths, length = np.unique(n, return_inverse=True)
    bars = {
        "alone": anytime_bar(n, ALPHA),
        "fixed": stdtrit(lengths - 1, 1 - ALPHA / 2 / horizons)[length],
    }
    cleared = {
        name: np.where(clears_bar(sessions.assign(bar=bar)), day - day.min() + 1, np.nan)
        for name, bar in bars.items()
    }
    cleared["claimed"] = np.where(has_verdict(sessions), day - day.min() + 1, np.nan)
    tests = sessions[TEST].fillna({"source": POOLED}).assign(**cleared)
    return tests.groupby(TEST, as_index=False, sort=False).min()


def first_yes(tests: pd.DataFrame) -> pd.DataFrame:
    """Returns, for each `group` of `guarded_tests`, the session of its first yes, or NaN.

    `guarded` is the product's, and `unguarded` goes by the bar alone.
    """
    n_sessions = tests["n_sessions"].where(tests["estimate_bps"] > 0)
    found = {
        "guarded": n_sessions.where(has_verdict(tests)),
        "unguarded": n_sessions.where(clears_bar(tests)),
    }
    return pd.DataFrame(found).groupby(tests["group"]).min().reset_index()
