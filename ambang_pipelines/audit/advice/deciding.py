"""The advice for each source: the first that applies.

1. `wait`: no horizon has sessions enough for an interval.
2. `follow`: the forward calls *clear* the cost, and no revision stands. They clear it where, at
   some horizon, an interval lies above the cost, even if every call with no exit went badly, and
   no price is in doubt. That interval has passed the guards against rare losses. If the main
   horizon is not among them, the one that assures most is named. If both rules pay there, it is
   the threshold, which is the lowest where every call has paid. But a percentile that admits
   every call would read as if it left some out, so there it is every call.
3. `promising`: all the calls clear the cost.
4. `avoid`: at every horizon every interval lies below the cost.
5. `unproven`.

`tempering` then turns a gain that is mostly style into `style`, and adds the plan.

The user's word does not cover a source whose early gains look like a leak, nor then all sources
together. Only the calls that a run saw are forward for those.

Where the forward record holds more calls than the log, as after a rotation, it stands for "all
the calls" too. So deleting calls can't make a source look better. Where several horizons would do,
the main one is named.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.tables import (
    ADVICE,
    AS_LOGGED,
    AVOID,
    BY_CONFIDENCE,
    FLAT,
    FOLLOW,
    FORWARD_RECORD,
    IN_DOUBT,
    LEAK,
    LEARNED_GATE,
    NO_MOVES,
    NO_RETURNS,
    PROMISING,
    REVISED,
    TOO_SHORT,
    UNPROVEN,
    WAIT,
    FollowingRow,
)
from ambang_pipelines.audit.answer import CALLS, CONFIDENCE
from ambang_pipelines.audit.edge.tables import POSITIVE, UNDEFINED
from ambang_pipelines.audit.edge.withholding import SUPPLY_EXITS
from ambang_pipelines.audit.edge.words import NEVER_MOVED, range_words
from ambang_pipelines.audit.forward.findings import ALTERED
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.signals.words import NOUNS
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import OWN
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.wording import count, made, sentences, signed_percent

_ON_YOUR_WORD = "That rests on your word that the calls were logged live."
_LOOKS_LEAKED = (
    "But some gains came so soon that they look like a leak, which your word can't settle."
)
_NO_FORWARD_CALL = "But no forward call has a return, and hindsight would look the same."
_FIGURES = (
    "horizon",
    "n_calls",
    "n_sessions",
    "net_bps",
    "low_bps",
    "high_bps",
    "traded_share",
    "skewed",
)
Row = dict[str, Any]
TestedRow = Annotated[FollowingRow, "helps", "never_moved"]
# Those of one source.
Tests = list[TestedRow]


@dataclass(frozen=True)
class Circumstances:
    """What bears on every source's advice.

    `doubt` and `remedy` are of a price that is in doubt, and `horizon` is the main one.
    `suspects` are the sources that `logged_live` does not cover.
    """

    audit: AuditSettings
    altered: bool = False
    logged_live: bool = False
    suspects: frozenset[str | None] = frozenset()
    doubt: str | None = None
    remedy: str | None = None
    has_sizes: bool = False
    horizon: str = OWN
    signals: SignalSettings | None = None

    @property
    def phrases(self) -> Phrases:
        return Phrases(self.audit, self.signals)


def suspects_of(early_gains: pd.DataFrame) -> frozenset[str | None]:
    """Returns the sources that look like a leak. With any, so do all together, which are None."""
    suspects = early_gains.loc[early_gains["suspect"], "source"]
    return frozenset([None, *suspects.dropna()] if len(suspects) else [])


def is_among(tests: pd.DataFrame, sources: frozenset[str | None]) -> pd.Series:
    """Returns which tests are of these sources."""
    return tests["source"].isin(sources - {None}) | (tests["source"].isna() & (None in sources))


def with_findings(tests: pd.DataFrame, edge: pd.DataFrame) -> pd.DataFrame:
    """Returns the tests of following, with what `edge` finds at their source and horizon.

    `helps` is set where confidence helps, and `never_moved` where no price did. Both are else null.
    """
    findings = {"helps": (CONFIDENCE, POSITIVE), "never_moved": (CALLS, UNDEFINED)}
    for name, (question, verdict) in findings.items():
        found = edge[(edge["question"] == question) & (edge["verdict"] == verdict)]
        tests = tests.merge(found[["source", "horizon"]].assign(**{name: True}), "left")
    return tests


def advise(
    sources: pd.Series, tests: pd.DataFrame, forward: pd.DataFrame, given: Circumstances
) -> pd.DataFrame:
    """Returns a row for each of `sources`, whether or not any call of it was priced.

    `tests` are those of all the calls and `forward` those of the forward ones, both
    `with_findings`.
    """
    logged, recorded, rows = _by_source(tests), _by_source(forward), []
    for source in sources:
        name = None if pd.isna(source) else source
        own = replace(given, suspects=given.suspects & {name})
        row = _decide(logged[name], recorded[name], own)
        rows.append({"source": source, "altered": given.altered} | row)
    return ADVICE.of_rows(rows)


def _by_source(tests: pd.DataFrame) -> dict[str | None, Tests]:
    found: dict[str | None, Tests] = defaultdict(list)
    for test in tests.itertuples():
        found[None if pd.isna(test.source) else test.source].append(test)
    return found


def _decide(logged: Tests, forward: Tests, given: Circumstances) -> Row:
    n_logged, n_forward = (max((t.n_calls for t in its), default=0) for its in (logged, forward))
    proven = clearing(forward, given)
    if proven is not None and not given.altered:
        tests, row = forward, _follow(proven, given)
    else:
        tests = forward if n_forward > n_logged else logged
        row = _short_of_follow(tests, forward, given)
    if row["action"] in (FOLLOW, PROMISING):
        tests = [test for test in tests if test.horizon == row["horizon"]]
    sizing = BY_CONFIDENCE if any(pd.notna(test.helps) for test in tests) else FLAT
    if given.has_sizes and row.get("horizon") == OWN:
        sizing = AS_LOGGED
    return row | {"sizing": sizing, "n_forward": n_forward}


def _short_of_follow(tests: Tests, forward: Tests, given: Circumstances) -> Row:
    if not any(test.n_sessions for test in tests):
        return _no_return(NO_RETURNS, "None of its calls has a return yet.")
    if all(pd.notna(test.never_moved) for test in tests if test.n_sessions):
        return _no_return(NO_MOVES, NEVER_MOVED)
    if not any(test.n_sessions >= test.sessions_needed for test in tests):
        return _wait(tests, given)
    best = clearing(tests, given)
    if best is not None:
        return _promising(best, forward, given)
    paid = [test for test in tests if test.low_bps > 0]
    doubted = paid or [test for test in tests if pd.notna(test.doubt)]
    if doubted:
        return _withheld(_highest(_main_first(doubted, given), lambda test: test.low_bps), given)
    # Where each call has its own horizon, a source may use only some.
    used = {test.horizon for test in tests if test.n_calls}
    tests = [test for test in tests if test.horizon in used]
    every_call = [test for test in tests if test.rule == FLAT]
    shown = _highest(_main_first(every_call, given), lambda test: test.low_bps - test.high_bps)
    if all(test.high_bps < 0 for test in tests):
        reason = f"{_earned(shown, given.phrases)}. It lost at every horizon."
        if len(tests) > len(every_call):
            reason += " No threshold that was chosen in advance mended that."
        return _row(AVOID, shown, reason)
    return _unproven(tests, shown, given.phrases)


def clearing(tests: Tests, given: Circumstances) -> TestedRow | None:
    """Returns the test to go by among those that clear the cost, or None."""
    paid = _main_first([test for test in tests if test.cautious_low_bps > 0], given)
    if not paid or given.doubt:
        return None
    horizon = _highest(paid, lambda test: test.cautious_low_bps).horizon
    there = [test for test in paid if test.horizon == horizon]
    is_percentile = given.signals is not None and given.signals.means in NOUNS
    takes_all = is_percentile and any(test.gate_share == 1 for test in there)
    return _highest(there, lambda test: test.rule == (FLAT if takes_all else LEARNED_GATE))


def _no_return(obstacle: str, reason: str) -> Row:
    figures = {"n_calls": 0, "n_sessions": 0, "skewed": False}
    return {"action": WAIT, "obstacle": obstacle, "reason": reason} | figures


def _wait(tests: Tests, given: Circumstances) -> Row:
    soonest = _highest(
        _main_first(tests, given), lambda test: test.n_sessions - test.sessions_needed
    )
    more = soonest.sessions_needed - soonest.n_sessions
    days = given.phrases.days(soonest.n_sessions)
    reason = f"Its calls have returns on {days}, and advice takes {more:,} more."
    return _row(WAIT, soonest, reason) | {"obstacle": TOO_SHORT, "more_sessions": more}


def _follow(test: TestedRow, given: Circumstances) -> Row:
    if not given.logged_live or given.suspects:
        reason = sentences(*_gain(test, given, "Its forward calls"))
        return _row(FOLLOW, test, reason) | {"gate": test.gate}
    reason = sentences(*_gain(test, given, "Its calls"), _ON_YOUR_WORD)
    return _row(FOLLOW, test, reason) | {"gate": test.gate, "doubt": _ON_YOUR_WORD}


def _promising(test: TestedRow, forward: Tests, given: Circumstances) -> Row:
    there = [other for other in forward if other.horizon == test.horizon]
    obstacle, doubt = _short_of_proof(there, given)
    size, *more = _gain(test, given, "Its calls")
    guarded = [other for other in there if pd.notna(other.doubt)]
    if guarded and not given.altered:
        more = [guarded[0].doubt, guarded[0].remedy, *more]
    row = _row(PROMISING, test, sentences(size, doubt, *more))
    return row | {"gate": test.gate, "obstacle": obstacle, "doubt": doubt}


def _short_of_proof(forward: Tests, given: Circumstances) -> tuple[str, str]:
    """Returns what keeps a gain from `follow`, and its sentence. `forward` are of its horizon."""
    if given.altered:
        return REVISED, ALTERED
    if given.suspects:
        return LEAK, _LOOKS_LEAKED
    own = next((test for test in forward if test.rule == FLAT and test.n_calls), None)
    if own is None:
        return FORWARD_RECORD, _NO_FORWARD_CALL
    calls, days = count(own.n_calls, "forward call"), given.phrases.days(own.n_sessions)
    mean = signed_percent(own.net_bps)
    return FORWARD_RECORD, f"But its {calls}, over {days}, can't show that yet ({mean} each)."


def _withheld(test: TestedRow, given: Circumstances) -> Row:
    doubt, remedy = "The calls with no exit could overturn that.", SUPPLY_EXITS
    if given.doubt:
        doubt, remedy = given.doubt, given.remedy or remedy
    elif pd.notna(test.doubt):
        doubt, remedy = test.doubt, test.remedy
    doubt = f"No yes can rest on that yet. {doubt}"
    row = _row(UNPROVEN, test, f"{_earned(test, given.phrases)}. {doubt}")
    return row | {"obstacle": IN_DOUBT, "doubt": doubt, "withheld": remedy}


def _gain(test: TestedRow, given: Circumstances, whose: str) -> list[str]:
    """Returns the sentences on a test that clears the cost."""
    said = [f"{_earned(test, given.phrases, whose)}."]
    if test.rule == LEARNED_GATE:
        above = given.phrases.above(test.gate)
        said.append(f"That threshold, chosen each day from earlier calls, now takes the {above}.")
    return said


def _unproven(tests: Tests, shown: TestedRow, phrases: Phrases) -> Row:
    said = [f"{_earned(shown, phrases)}."]
    if shown.high_bps < 0:
        said.append("That is a loss, but a gain is not ruled out at every threshold and horizon.")
    for test in tests:
        if (test.rule, test.horizon) == (LEARNED_GATE, shown.horizon) and pd.notna(test.high_bps):
            said.append(f"Above its best threshold, it is at most {signed_percent(test.high_bps)}.")
    return _row(UNPROVEN, shown, " ".join(said))


def _earned(test: TestedRow, phrases: Phrases, whose: str = "Its calls") -> str:
    which = whose if test.rule == FLAT else f"{whose} above the best threshold"
    ends = range_words(test.low_bps, test.high_bps) or "too soon to rule any size out"
    size = f"{made(test.net_bps)} each {phrases.within(test.horizon)}"
    return f"{which} {size} ({ends}), {phrases.trading(test.traded_share).after_cost}"


def _main_first(tests: Tests, given: Circumstances) -> Tests:
    """Returns the tests at the main horizon, if any of them has a call, and otherwise all."""
    main = [test for test in tests if test.horizon == given.horizon]
    return main if any(test.n_calls for test in main) else tests


def _highest(tests: Tests, merit: Callable[[TestedRow], float]) -> TestedRow:
    """Returns the first test with the highest merit. NaN is the lowest."""
    return max(tests, key=lambda test: np.fmax(merit(test), -np.inf))


def _row(action: str, test: TestedRow, reason: str) -> Row:
    return {"action": action, "reason": reason} | {name: getattr(test, name) for name in _FIGURES}
