"""The advice for each source: the first that applies.

1. `wait`: no horizon has sessions enough for an interval.
2. `follow`: at some horizon an interval lies above the cost. Of several horizons, the one that
   assures most. If both rules pay there, the gate: it is the lowest where every call has paid.
3. `avoid`: at every horizon every interval lies below the cost.
4. `unproven`.
"""

from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.tables import (
    ADVICE,
    AVOID,
    BY_CONFIDENCE,
    FLAT,
    FOLLOW,
    LEARNED_GATE,
    UNPROVEN,
    WAIT,
)
from ambang_pipelines.audit.edge.tables import CONFIDENCE, POSITIVE
from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.stats.anytime import anytime_bar
from ambang_pipelines.wording import count

TEN_YEARS = 2520
RARE_LOSSES = "Small wins with rare large losses would look like this too."
_FIGURES = ("horizon", "n_calls", "n_sessions", "net_bps", "low_bps", "high_bps", "skewed")
Row = dict[str, Any]


def advise(
    following: pd.DataFrame,
    thresholds: pd.DataFrame,
    edge: pd.DataFrame,
    cost_bps: float,
    *,
    altered: bool = False,
) -> pd.DataFrame:
    """A row for every source of `edge`, whether or not any call of it was priced."""
    chosen = thresholds.loc[thresholds["chosen"], ["source", "horizon", "gate"]]
    helps = edge[(edge["question"] == CONFIDENCE) & (edge["verdict"] == POSITIVE)]
    tests = following.merge(chosen.assign(rule=LEARNED_GATE), "left")
    tests = tests.merge(helps[["source", "horizon"]].assign(helps=True), "left")
    by_source = dict(iter(tests.groupby(tests["source"].fillna(""))))
    costs = f"after a cost of {cost_bps:g} bps" if cost_bps else "with no cost counted"
    rows = []
    for source in edge["source"].drop_duplicates():
        own = by_source.get("" if pd.isna(source) else source, tests[:0])
        row = _decide(own, costs)
        where = own["horizon"] == row["horizon"] if row["action"] == FOLLOW else True
        sizing = BY_CONFIDENCE if (own["helps"].notna() & where).any() else FLAT
        rows.append({"source": source, "sizing": sizing, "altered": altered} | row)
    return ADVICE.of_rows(rows)


def _decide(tests: pd.DataFrame, costs: str) -> Row:
    if not (tests["n_sessions"] >= tests["sessions_needed"]).any():
        return _wait(tests)
    if len(paid := tests[tests["low_bps"] > 0]):
        there = paid[paid["horizon"] == _highest(paid, paid["low_bps"]).horizon]
        return _follow(_highest(there, there["rule"] == LEARNED_GATE), costs)
    # Where each call has its own horizon, a source may use only some.
    tests = tests[tests.groupby("horizon")["n_calls"].transform("max") > 0]
    every_call = tests[tests["rule"] == FLAT]
    shown = _highest(every_call, (every_call["low_bps"] - every_call["high_bps"]).fillna(-np.inf))
    if (tests["high_bps"] < 0).all():
        gated = " No gate that was chosen in advance mended that." * (len(tests) > len(every_call))
        return _row(AVOID, shown, f"{_earned(shown, costs)}. It lost at every horizon.{gated}")
    return _unproven(tests, shown, costs)


def _wait(tests: pd.DataFrame) -> Row:
    if not tests["n_sessions"].any():
        reason = "None of its calls that take part has a return yet."
        return {"action": WAIT, "reason": reason, "n_calls": 0, "n_sessions": 0, "skewed": False}
    soonest = _highest(tests, tests["n_sessions"] - tests["sessions_needed"])
    more = soonest.sessions_needed - soonest.n_sessions
    reason = f"It has {count(soonest.n_sessions, 'session')}, and advice takes {more:,} more."
    return _row(WAIT, soonest, reason) | {"more_sessions": more}


def _follow(test: Any, costs: str) -> Row:
    reason = f"{_earned(test, costs)}."
    if test.rule == LEARNED_GATE:
        reason += f" That gate, chosen each day from earlier calls, is now {test.gate:g}."
    if test.skewed:
        reason += f" {RARE_LOSSES}"
    return _row(FOLLOW, test, reason) | {"gate": test.gate}


def _unproven(tests: pd.DataFrame, shown: Any, costs: str) -> Row:
    said = [f"{_earned(shown, costs)}."]
    said += ["That is a loss, but not every gate and horizon is ruled out."] * (shown.high_bps < 0)
    gated = tests[(tests["rule"] == LEARNED_GATE) & (tests["horizon"] == shown.horizon)]
    if len(gated := gated.dropna(subset="high_bps")):
        said.append(f"Above its best gate, at most {bps(gated['high_bps'].item())}.")

    # A gain settles it as soon as one test shows it, and a loss only once they all do.
    more = pd.Series([*map(_sessions_to_settle, tests.itertuples())], tests.index)
    gains = more[tests["net_bps"] > 0]
    needed = gains.min() if len(gains) else more.max()
    if np.isfinite(needed):
        needed = max(int(float(f"{needed:.2g}")), 1)
        about = f"about {count(needed, 'more session')} would show"
        said.append(
            f"If the best-looking gate and horizon held, {about} a gain."
            if len(gains)
            else f"At this rate, {about} a loss."
        )
    elif tests["low_bps"].notna().all():
        said.append("At this rate, ten more years would not settle it.")
    return _row(UNPROVEN, shown, " ".join(said)) | {
        "more_sessions": needed if np.isfinite(needed) else None
    }


def _sessions_to_settle(test: Any) -> float:
    """Until the interval, which narrows as bar / √n, leaves out zero. Infinite past ten years."""
    if pd.isna(test.low_bps):
        return np.inf
    reach = test.net_bps - test.low_bps if test.net_bps > 0 else test.high_bps - test.net_bps
    n = test.n_sessions + np.arange(TEN_YEARS + 1.0)
    width = anytime_bar(n, test.alpha) / np.sqrt(n)
    settled = np.flatnonzero(reach * width / width[0] < abs(test.net_bps))
    return float(settled[0]) if len(settled) else np.inf


def _earned(test: Any, costs: str) -> str:
    which = "Its calls" if test.rule == FLAT else "Its calls above the best gate"
    ends = "too few sessions to rule any size out"
    if pd.notna(test.low_bps):
        ends = f"{bps(test.low_bps)} to {bps(test.high_bps)}"
    return f"{which} earned {bps(test.net_bps)} bps each at {test.horizon} ({ends}), {costs}"


def _highest(tests: pd.DataFrame, merit: pd.Series) -> Any:
    return next(tests.iloc[[merit.argmax()]].itertuples())


def _row(action: str, test: Any, reason: str) -> Row:
    return {"action": action, "reason": reason} | {name: getattr(test, name) for name in _FIGURES}
