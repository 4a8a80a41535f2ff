"""The headline: one answer for a study, however many horizons it looks at.

1. Each of m horizons may spend 5% / m of false alarms (Bonferroni).
2. A horizon makes a claim only where both intervals at that level, and the placebo, agree on it.
3. Otherwise it says what size of effect it could have detected, or what it is too short for.
4. The headline is the verdict on ρ of the horizon that says most.
5. `skill` is withheld while a price is in doubt, or calls with no markout could overturn it.
6. `own` has no placebo and leaves out the open trades, so its verdict is `undefined`.

The gate's mean is judged alike, but is no part of the headline.
"""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.withholding import late_exit_doubt, price_doubt
from ambang_pipelines.audit.ranks import labels
from ambang_pipelines.audit.ranks.labels import MIXED, REVERSE_SKILL, RHO, SKILL, VERDICTS
from ambang_pipelines.audit.ranks.placebo import lead_needed
from ambang_pipelines.audit.ranks.resampling import MIN_BLOCKS, MIN_OWN_SESSIONS, Estimate
from ambang_pipelines.audit.ranks.statistics import by_horizon_and_estimand, stored_estimates
from ambang_pipelines.audit.ranks.tables import PlaceboRow, StatisticRow
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.wording import sentences

ALPHA = 0.05
POWER = 0.8
MIN_INDEPENDENT_SHIFTS = 10


def judge_study(
    statistics: pd.DataFrame,
    resamples: pd.DataFrame,
    placebo: pd.DataFrame,
    horizons: Sequence[Horizon],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns `headline` and `headline_tests`, from the far tails of the draws of `statistics`."""
    estimates, alpha = stored_estimates(statistics, resamples), ALPHA / len(horizons)
    rows, moved = map(by_horizon_and_estimand, (statistics, placebo))
    keys = [(horizon, estimand) for horizon in horizons for estimand in labels.ESTIMANDS]
    tests = pd.DataFrame(_judge(k[0], rows[k], estimates[k], moved[k], alpha) for k in keys)
    return find_headline(tests), tests


def withhold_in_doubt(
    tests: pd.DataFrame,
    markouts: pd.DataFrame,
    late_exits: pd.DataFrame,
    assumptions: pd.DataFrame,
    gate: float,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns `headline` and `headline_tests`, with each `skill` that is in doubt withheld."""
    tests = tests.astype({"withheld": "str"})
    for row, test in tests[tests["verdict"] == SKILL].iterrows():
        of_ranks = test["estimand"] == RHO
        calls = markouts[markouts["horizon"] == test["horizon"]]
        calls = calls if of_ranks else calls[calls["confidence"] >= gate]
        margin = min(test["cluster_low"], test["block_low"])
        exits = late_exit_doubt(calls, late_exits, margin, of_ranks=of_ranks)
        doubt = sentences(price_doubt(assumptions), exits)
        if doubt:
            tests.loc[row, ["verdict", "withheld"]] = [labels.WITHHELD, doubt]
    return find_headline(tests), tests


def find_headline(tests: pd.DataFrame) -> pd.DataFrame:
    """Returns the `headline` table, from `headline_tests`."""
    rho = [row for row in tests.to_dict("records") if row["estimand"] == RHO]
    shown = min(rho, key=_how_little_it_says)
    if {SKILL, REVERSE_SKILL} <= {row["verdict"] for row in rho}:
        shown["verdict"] = MIXED
    return pd.DataFrame([shown]).drop(columns="estimand").assign(n_horizons=len(rho))


def _judge(
    horizon: Horizon, statistic: StatisticRow, estimate: Estimate, placebo: PlaceboRow, alpha: float
) -> dict[str, Any]:
    label = estimate.label(1 - alpha)
    window = horizon.window + 1
    shifts_needed = max(round(1 / alpha) - 1, MIN_INDEPENDENT_SHIFTS * window)
    # The real book must stand out from the moved ones, and on the side that the intervals name.
    p_value = max(placebo.p_value, placebo.overlap_p_value)
    stands_out = p_value <= alpha * (1 + 1e-9)
    lead = estimate.value - placebo.placebo_mean
    cases = (
        (label == labels.UNDEFINED or horizon.is_own, labels.UNDEFINED),
        (label == labels.TOO_FEW_SESSIONS, labels.TOO_SHORT),
        (placebo.n_shifts < shifts_needed, labels.NO_PLACEBO),
        (label == labels.POSITIVE and stands_out and lead > 0, SKILL),
        (label == labels.NEGATIVE and stands_out and lead < 0, REVERSE_SKILL),
    )
    verdict = next((verdict for applies, verdict in cases if applies), labels.NO_EVIDENCE)
    could_claim = verdict in (SKILL, REVERSE_SKILL, labels.NO_EVIDENCE)
    return {
        "horizon": horizon,
        "estimand": statistic.estimand,
        "verdict": verdict,
        "n": estimate.n,
        "coverage": statistic.coverage,
        "estimate": estimate.value,
        "level": 1 - alpha,
        **estimate.intervals(1 - alpha),
        "p_value": p_value,
        "detectable": _detectable(estimate, placebo, alpha) if could_claim else np.nan,
        "n_sessions": estimate.n_sessions,
        "sessions_needed": max(MIN_BLOCKS * statistic.block_sessions, MIN_OWN_SESSIONS),
        "n_shifts": placebo.n_shifts,
        "shifts_needed": shifts_needed,
        "withheld": None,
    }


def _detectable(estimate: Estimate, placebo: PlaceboRow, alpha: float) -> float:
    """Returns the highest bar that a claim must clear, plus 0.84 of the largest standard error."""
    z = NormalDist().inv_cdf
    error = max(float(np.nanstd(values)) for values in (estimate.by_cluster, estimate.by_block))
    bar = max(
        z(1 - alpha / 2) * error, lead_needed(alpha, placebo.placebo_sd, placebo.independent_shifts)
    )
    return float(bar + z(POWER) * max(error, placebo.placebo_sd))


def _how_little_it_says(test: dict[str, Any]) -> tuple[float, float]:
    """Returns a key to sort the tests by.

    Claims by their size in standard errors, then the most sensitive test, then the longest.
    """
    verdict = test["verdict"]
    if verdict in (SKILL, REVERSE_SKILL):
        return 0, test["detectable"] / abs(test["estimate"])
    if verdict == labels.NO_EVIDENCE:
        return VERDICTS.index(verdict), test["detectable"]
    return VERDICTS.index(verdict), -test["n_sessions"] / test["sessions_needed"]
