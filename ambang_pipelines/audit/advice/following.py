"""The edge test of following a source: every call, or those above its walk-forward gate.

That gate is known before a call is entered, so it is one more weight, and choosing it needs no
correction. The two rules share the α that `calls` has to itself in `edge`.
"""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.learning import learn_gates
from ambang_pipelines.audit.advice.rules import FollowRule, rules_of
from ambang_pipelines.audit.advice.tables import FLAT, FOLLOWING, LEARNED_GATE
from ambang_pipelines.audit.answer import GATE
from ambang_pipelines.audit.edge.gains import ALPHA, session_gains, sessions_for_interval, so_far
from ambang_pipelines.audit.edge.pieces import Pieces
from ambang_pipelines.audit.edge.verdicts import shape_of_gains, wins_small
from ambang_pipelines.stats.anytime import first_finite_bar
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon

WEIGHED = (FLAT, LEARNED_GATE)


def running_following(
    calls: pd.DataFrame, rules: Iterable[FollowRule], n_horizons: int, cost_bps: float
) -> Iterator[tuple[FollowRule, float, pd.DataFrame]]:
    """Each rule that is weighed, its α, and its test after every session, net of the cost."""
    for rule in (each for each in rules if each.name in WEIGHED):
        alpha = ALPHA / len(WEIGHED) / n_horizons / len(rule.grouping.names)
        taken = calls.assign(gated=rule.weights > 0)
        gains = session_gains(taken, rule.pieces, GATE, rule.grouping.codes)
        tests = so_far(gains, GATE, rule.pieces.session.shape[1], alpha)
        net = tests[["estimate_bps", "low_bps", "high_bps", "cautious_low_bps"]] - cost_bps
        yield rule, alpha, tests.assign(**net.rename(columns={"estimate_bps": "net_bps"}))


def find_following(
    calls: pd.DataFrame,
    markouts: pd.DataFrame,
    pieces: Mapping[Horizon, Pieces],
    audit: AuditSettings,
    n_horizons: int,
) -> pd.DataFrame:
    """Returns the `following` table of calls that take part, whose α `n_horizons` share.

    A source has its row even if a rule has yet to take a call of it.
    """
    gates, thresholds = learn_gates(calls, markouts, audit)
    rules, found = rules_of(calls, gates, pieces), []
    for rule, alpha, tests in running_following(calls, rules, n_horizons, audit.cost_bps):
        by_group = tests.groupby("group")
        last = by_group.tail(1).assign(**shape_of_gains(by_group))
        groups = pd.DataFrame({"group": np.arange(len(rule.grouping.names))})
        last = groups.merge(last, "left").fillna({"n_calls": 0, "n_sessions": 0})
        needed = max(sessions_for_interval(rule.pieces.session.shape[1]), first_finite_bar(alpha))
        skewed = wins_small(last) & (last["net_bps"] > 0) & (last["n_sessions"] >= needed)
        found.append(rule.labelled(last).assign(alpha=alpha, sessions_needed=needed, skewed=skewed))
    chosen = thresholds.loc[thresholds["chosen"], ["source", "horizon", "gate"]]
    tests = FOLLOWING.typed(pd.concat(found)).merge(chosen.assign(rule=LEARNED_GATE), "left")
    return FOLLOWING.typed(tests[list(FOLLOWING.columns)])
