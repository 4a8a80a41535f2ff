"""The edge test of following a source: every call, or those above its walk-forward gate.

That gate is known before a call is entered, so it is one more weight, and choosing it needs no
correction. It takes the α of `gate`, and following every call takes that of `calls`. So those
have one interval here and in `edge`, and the same guards.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.learning import LearnedGates
from ambang_pipelines.audit.advice.rules import FollowRule, rules_of
from ambang_pipelines.audit.advice.tables import FLAT, FOLLOWING, LEARNED_GATE
from ambang_pipelines.audit.answer import GATE
from ambang_pipelines.audit.edge.gains import (
    ALPHA,
    ALPHA_SHARES,
    guarded_columns,
    sessions_for_interval,
)
from ambang_pipelines.audit.edge.pieces import Pieces
from ambang_pipelines.audit.edge.verdicts import shape_of_gains, wins_small
from ambang_pipelines.audit.edge.withholding import rare_loss_doubts
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.risk import ReturnGrid
from ambang_pipelines.stats.anytime import first_finite_bar
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon

WEIGHED = (FLAT, LEARNED_GATE)
# About the spread of SPY, with no fee.
_LEAST_COST_BPS = 0.2
_NET_OF_COST = [
    "estimate_bps",
    "low_bps",
    "high_bps",
    "cautious_low_bps",
    "floor_bps",
    "unguarded_low_bps",
]


def require_cost_in_bps(cost_bps: float) -> None:
    """Stops at a cost that looks like a fraction or a percentage, as it would flatter the calls.

    The settings themselves allow it, so that a package with such a cost still opens.
    """
    if 0 < cost_bps < _LEAST_COST_BPS:
        raise InputError(
            f"cost_bps = {cost_bps:g} under [audit] is less than any market charges.",
            "It is in hundredths of a per cent, so write 10 for 0.10%. For no cost, write 0.",
        )


def running_following(
    calls: pd.DataFrame,
    rules: Iterable[FollowRule],
    earlier: ReturnGrid,
    n_horizons: int,
    cost_bps: float,
) -> Iterator[tuple[FollowRule, float, pd.DataFrame]]:
    """Yields each rule that is weighed, its α, and its net test after every session."""
    for rule in rules:
        if rule.name not in WEIGHED:
            continue
        alpha = ALPHA * ALPHA_SHARES[GATE] / n_horizons / len(rule.grouping.names)
        taken = calls.assign(gated=rule.weights > 0)
        group = rule.grouping.codes
        tests = guarded_columns(taken, rule.pieces, rule.horizon, GATE, group, earlier, alpha)
        paid = cost_bps * tests["traded_share"]
        tests |= {name: tests[name] - paid for name in _NET_OF_COST}
        yield rule, alpha, pd.DataFrame(tests | {"net_bps": tests["estimate_bps"]})


def find_following(
    calls: pd.DataFrame,
    learned: LearnedGates,
    pieces: Mapping[Horizon, Pieces],
    earlier: ReturnGrid,
    audit: AuditSettings,
    n_horizons: int,
) -> pd.DataFrame:
    """Returns the `following` table of calls that take part, whose α `n_horizons` share.

    A source has its row even if a rule has yet to take a call of it.
    """
    gates, thresholds = learned
    rules = rules_of(calls, gates, pieces)
    tests = _latest(running_following(calls, rules, earlier, n_horizons, audit.cost_bps))
    is_gain = (tests["net_bps"] > 0) & (tests["n_sessions"] >= tests["sessions_needed"])
    tests = tests.assign(**_guards_that_decide(tests), skewed=wins_small(tests) & is_gain)
    chosen = thresholds.loc[thresholds["chosen"], ["source", "horizon", "gate", "share"]]
    chosen = chosen.rename(columns={"share": "gate_share"})
    tests = FOLLOWING.typed(tests).merge(chosen.assign(rule=LEARNED_GATE), "left")
    return FOLLOWING.typed(tests[list(FOLLOWING.columns)])


def _latest(running: Iterable[tuple[FollowRule, float, pd.DataFrame]]) -> pd.DataFrame:
    """Returns a row for each rule and each of its sources, with the last test that it has had."""
    keys: list[dict[str, Any]] = []
    sessions, owners = [], []
    for rule, alpha, tests in running:
        sessions.append(tests)
        owners.append(len(keys) + tests["group"].to_numpy())
        needed = max(sessions_for_interval(rule.pieces.n_accruing), first_finite_bar(alpha))
        key = {"horizon": rule.horizon, "rule": rule.name, "alpha": alpha}
        keys += [key | {"source": name, "sessions_needed": needed} for name in rule.grouping.names]
    every = pd.concat(sessions).assign(owner=np.concatenate(owners)).reset_index(drop=True)
    by_owner = every.groupby("owner")
    last = every.assign(**shape_of_gains(by_owner)).drop_duplicates("owner", keep="last")
    return pd.DataFrame(keys).join(last.set_index("owner")).fillna({"n_calls": 0, "n_sessions": 0})


def _guards_that_decide(tests: pd.DataFrame) -> dict[str, list[str | None]]:
    """Returns `doubt` and `remedy`, for the tests that a guard keeps from clearing the cost."""
    unguarded = tests["unguarded_low_bps"]
    # A guard that takes away the interval's lower end stands in the way of any gain.
    has_lost_its_end = unguarded.notna() & tests["low_bps"].isna() & (tests["net_bps"] > 0)
    decides = (unguarded > 0) | has_lost_its_end
    doubts = rare_loss_doubts(tests.assign(floor_bps=tests["floor_bps"].where(decides)))
    return {
        "doubt": [doubt.why if doubt else None for doubt in doubts],
        "remedy": [doubt.remedy if doubt else None for doubt in doubts],
    }
