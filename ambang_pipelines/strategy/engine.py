"""The rules' decision on every snapshot at once.

1. Each rule holds, fails or lacks its field.
2. Snapshots that agree on every rule share one case, which is decided and worded once.
3. A group with a missing field is unknown, whatever its other conditions say.
4. The side comes from the groups alone; the adjustments move only the confidence.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ambang_pipelines.market.stamps import Flags, Indices
from ambang_pipelines.study.rules import HIGHEST, LOWEST, Rule, Strategy

FAILS, HOLDS, MISSING = 0, 1, 2
States = NDArray[np.int8]

# The first that applies gives the side.
GROUNDS = (
    ("LONG", "Every condition for LONG holds."),
    ("NO_TRADE", "LONG can't be judged, so there is no trade."),
    ("SHORT", "LONG does not hold, and every condition for SHORT does."),
    ("NO_TRADE", "LONG does not hold and SHORT can't be judged, so there is no trade."),
    ("NO_TRADE", "No side has all its conditions, so there is no trade."),
)


@dataclass(frozen=True, eq=False)
class Cases:
    """The distinct cases. `of_snapshot` indexes them, and `ground` indexes `GROUNDS`."""

    of_snapshot: Indices
    states: States
    ground: Indices
    degraded: Flags
    points: NDArray[np.int64]

    @property
    def confidence(self) -> NDArray[np.int64]:
        return np.clip(self.points, LOWEST, HIGHEST)


def decide(strategy: Strategy, snapshots: pd.DataFrame) -> Cases:
    case, states = _distinct(np.array([_state(rule, snapshots) for rule in strategy.rules]))
    parts = np.array([rule.part for rule in strategy.rules])
    long, short = _group(states[parts == "long"]), _group(states[parts == "short"])
    applies = [long == HOLDS, long == MISSING, short == HOLDS, short == MISSING]
    deltas = np.array([rule.delta for rule in strategy.rules], dtype=np.int64)
    return Cases(
        of_snapshot=case,
        states=states,
        ground=np.select(applies, range(len(applies)), len(applies)),
        degraded=(long == MISSING) | (short == MISSING),
        points=strategy.base_confidence + deltas @ (states == HOLDS),
    )


def _state(rule: Rule, snapshots: pd.DataFrame) -> States:
    values = snapshots.get(rule.condition.key)
    if values is None or values.isna().all():
        return np.full(len(snapshots), MISSING, dtype=np.int8)
    return np.where(values.isna(), MISSING, rule.condition.holds_for(values)).astype(np.int8)


def _group(states: States) -> Indices:
    """Returns whether the group holds, fails or is missing in each case.

    A group that was left out never holds.
    """
    holds = (states == HOLDS).all(axis=0) & (len(states) > 0)
    return np.select([(states == MISSING).any(axis=0), holds], [MISSING, HOLDS], FAILS)


def _distinct(states: States) -> tuple[Indices, States]:
    """Returns, from `states[rule, snapshot]`, each snapshot's case, and `states[rule, case]`."""
    case = np.zeros(states.shape[1], dtype=np.intp)
    for of_rule in states:
        case = pd.factorize(3 * case + of_rule, sort=True)[0]
    distinct = np.empty((len(states), case.max(initial=-1) + 1), dtype=np.int8)
    distinct[:, case] = states
    return case, distinct
