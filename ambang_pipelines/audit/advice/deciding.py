"""The advice for each source: the first that applies.

1. `wait`: no horizon has sessions enough for an interval.
2. `follow`: the forward calls *clear* the cost, and no revision stands. They clear it where, at
   some horizon, an interval lies above the cost, even if every call with no exit went badly, and
   no price is in doubt. That interval has passed the guards against rare losses. Of several
   horizons, the one that assures most is named. If both rules pay there, it is the gate,
   which is the lowest where every call has paid.
3. `promising`: all the calls clear the cost.
4. `avoid`: at every horizon every interval lies below the cost.
5. `unproven`.

`tempering` then turns a gain that is mostly style into `style`, and adds the plan.

Where the forward record holds more calls than the log, as after a rotation, it stands for "all
the calls" too. So deleting calls can't make a source look better. Where several horizons would do,
`own` is the one that is named.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.tables import (
    ADVICE,
    AS_LOGGED,
    AVOID,
    BY_CONFIDENCE,
    FLAT,
    FOLLOW,
    LEARNED_GATE,
    PROMISING,
    UNPROVEN,
    WAIT,
)
from ambang_pipelines.audit.answer import CONFIDENCE
from ambang_pipelines.audit.edge.tables import POSITIVE
from ambang_pipelines.audit.edge.withholding import SUPPLY_EXITS
from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.audit.forward.findings import ALTERED
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import OWN
from ambang_pipelines.wording import count

ON_YOUR_WORD = "That rests on your word that the calls were logged live."
_FIGURES = ("horizon", "n_calls", "n_sessions", "net_bps", "low_bps", "high_bps", "skewed")
Row = dict[str, Any]


@dataclass(frozen=True)
class Circumstances:
    """What bears on every source's advice. `doubt` and `remedy` are of a price that is in doubt."""

    audit: AuditSettings
    altered: bool = False
    logged_live: bool = False
    doubt: str | None = None
    remedy: str | None = None
    has_sizes: bool = False

    @property
    def costs(self) -> str:
        if not self.audit.cost_bps:
            return "with no cost counted"
        cost = "an assumed cost" if self.audit.assumes_cost else "a cost"
        return f"after {cost} of {self.audit.cost_bps:g} bps"


def with_sizing(tests: pd.DataFrame, edge: pd.DataFrame) -> pd.DataFrame:
    """Returns the tests of following, with `helps` where this `edge` finds that confidence does."""
    helps = edge[(edge["question"] == CONFIDENCE) & (edge["verdict"] == POSITIVE)]
    return tests.merge(helps[["source", "horizon"]].assign(helps=True), "left")


def advise(
    sources: pd.Series, tests: pd.DataFrame, forward: pd.DataFrame, given: Circumstances
) -> pd.DataFrame:
    """Returns a row for each of `sources`, whether or not any call of it was priced.

    `tests` are those of all the calls and `forward` those of the forward ones, both
    `with_sizing`.
    """
    logged, recorded = (
        dict(iter(rows.groupby(rows["source"].fillna("")))) for rows in (tests, forward)
    )
    rows = []
    for source in sources:
        name = "" if pd.isna(source) else source
        row = _decide(logged.get(name, tests[:0]), recorded.get(name, forward[:0]), given)
        rows.append({"source": source, "altered": given.altered} | row)
    return ADVICE.of_rows(rows)


def _decide(logged: pd.DataFrame, forward: pd.DataFrame, given: Circumstances) -> Row:
    n_logged, n_forward = (max(rows["n_calls"], default=0) for rows in (logged, forward))
    proven = _clearing(forward, given)
    if proven is not None and not given.altered:
        tests, row = forward, _follow(proven, given)
    else:
        tests = forward if n_forward > n_logged else logged
        row = _short_of_follow(tests, forward, given)
    if row["action"] in (FOLLOW, PROMISING):
        tests = tests[tests["horizon"] == row["horizon"]]
    sizing = BY_CONFIDENCE if tests["helps"].notna().any() else FLAT
    if given.has_sizes and row.get("horizon") == OWN:
        sizing = AS_LOGGED
    return row | {"sizing": sizing, "n_forward": n_forward}


def _short_of_follow(tests: pd.DataFrame, forward: pd.DataFrame, given: Circumstances) -> Row:
    if not (tests["n_sessions"] >= tests["sessions_needed"]).any():
        return _wait(tests)
    best = _clearing(tests, given)
    if best is not None:
        return _promising(best, forward, given)
    paid = tests[tests["low_bps"] > 0]
    if len(paid):
        return _withheld(_highest(paid, paid["low_bps"]), given)
    guarded = tests.dropna(subset="doubt")
    if len(guarded):
        return _withheld(_highest(guarded, guarded["low_bps"].fillna(-np.inf)), given)
    # Where each call has its own horizon, a source may use only some.
    tests = tests[tests.groupby("horizon")["n_calls"].transform("max") > 0]
    every_call = tests[tests["rule"] == FLAT]
    leading = _own_first(every_call)
    shown = _highest(leading, (leading["low_bps"] - leading["high_bps"]).fillna(-np.inf))
    if (tests["high_bps"] < 0).all():
        reason = f"{_earned(shown, given.costs)}. It lost at every horizon."
        if len(tests) > len(every_call):
            reason += " No gate that was chosen in advance mended that."
        return _row(AVOID, shown, reason)
    return _unproven(tests, shown, given.costs)


def _clearing(tests: pd.DataFrame, given: Circumstances) -> Any:
    """Returns the test to go by among those that clear the cost, or None."""
    paid = _own_first(tests[tests["cautious_low_bps"] > 0])
    if paid.empty or given.doubt:
        return None
    there = paid[paid["horizon"] == _highest(paid, paid["cautious_low_bps"]).horizon]
    return _highest(there, there["rule"] == LEARNED_GATE)


def _wait(tests: pd.DataFrame) -> Row:
    if not tests["n_sessions"].any():
        reason = "None of its calls that take part has a return yet."
        return {"action": WAIT, "reason": reason, "n_calls": 0, "n_sessions": 0, "skewed": False}
    tests = _own_first(tests)
    soonest = _highest(tests, tests["n_sessions"] - tests["sessions_needed"])
    more = soonest.sessions_needed - soonest.n_sessions
    reason = f"It has {count(soonest.n_sessions, 'session')}, and advice takes {more:,} more."
    return _row(WAIT, soonest, reason) | {"more_sessions": more}


def _follow(test: Any, given: Circumstances) -> Row:
    said = _gain(test, given, "Its calls" if given.logged_live else "Its forward calls")
    if given.logged_live:
        said.append(ON_YOUR_WORD)
    return _row(FOLLOW, test, " ".join(said)) | {"gate": test.gate}


def _promising(test: Any, forward: pd.DataFrame, given: Circumstances) -> Row:
    alike = forward[(forward["horizon"] == test.horizon) & (forward["rule"] == FLAT)]
    alike = alike[alike["n_calls"] > 0]
    if given.altered:
        lacking = ALTERED
    elif alike.empty:
        lacking = "But no forward call has a return, and hindsight would look the same."
    else:
        own = next(alike.itertuples())
        lacking = (
            f"But its {count(own.n_calls, 'forward call')}, over {count(own.n_sessions, 'session')}"
            f", can't show that yet ({bps(own.net_bps)} bps each)."
        )
    size, *more = _gain(test, given, "Its calls")
    guarded = forward[forward["horizon"] == test.horizon].dropna(subset="doubt")
    if len(guarded) and not given.altered:
        more = [*guarded[["doubt", "remedy"]].iloc[0], *more]
    return _row(PROMISING, test, " ".join([size, lacking, *more])) | {"gate": test.gate}


def _withheld(test: Any, given: Circumstances) -> Row:
    doubt, remedy = "The calls with no exit could overturn that.", SUPPLY_EXITS
    if given.doubt:
        doubt, remedy = given.doubt, given.remedy or remedy
    elif pd.notna(test.doubt):
        doubt, remedy = test.doubt, test.remedy
    reason = f"{_earned(test, given.costs)}. No yes can rest on that yet. {doubt}"
    return _row(UNPROVEN, test, reason) | {"withheld": remedy}


def _gain(test: Any, given: Circumstances, whose: str) -> list[str]:
    """Returns the sentences on a test that clears the cost."""
    said = [f"{_earned(test, given.costs, whose)}."]
    if test.rule == LEARNED_GATE:
        said.append(f"That gate, chosen each day from earlier calls, is now {test.gate:g}.")
    return said


def _unproven(tests: pd.DataFrame, shown: Any, costs: str) -> Row:
    said = [f"{_earned(shown, costs)}."]
    if shown.high_bps < 0:
        said.append("That is a loss, but not every gate and horizon is ruled out.")
    gated = tests[(tests["rule"] == LEARNED_GATE) & (tests["horizon"] == shown.horizon)]
    gated = gated.dropna(subset="high_bps")
    if len(gated):
        said.append(f"Above its best gate, at most {bps(gated['high_bps'].item())}.")
    return _row(UNPROVEN, shown, " ".join(said))


def _earned(test: Any, costs: str, whose: str = "Its calls") -> str:
    which = whose if test.rule == FLAT else f"{whose} above the best gate"
    ends = "too few sessions to rule any size out"
    if pd.notna(test.low_bps):
        ends = f"{bps(test.low_bps)} to {bps(test.high_bps)}"
    elif pd.notna(test.high_bps):
        ends = f"at most {bps(test.high_bps)}"
    return f"{which} earned {bps(test.net_bps)} bps each at {test.horizon} ({ends}), {costs}"


def _own_first(tests: pd.DataFrame) -> pd.DataFrame:
    """Returns the tests at `own`, if any of them has a call, and otherwise all."""
    own = tests[tests["horizon"] == OWN]
    return own if own["n_calls"].any() else tests


def _highest(tests: pd.DataFrame, merit: pd.Series) -> Any:
    return next(tests.iloc[[merit.argmax()]].itertuples())


def _row(action: str, test: Any, reason: str) -> Row:
    return {"action": action, "reason": reason} | {name: getattr(test, name) for name in _FIGURES}
