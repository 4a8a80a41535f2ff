"""The answers to the three questions: what was found, its size, what is ruled out, what to do."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ambang_pipelines.audit.answer import CALLS, CONFIDENCE, GATE, QUESTIONS, Answer
from ambang_pipelines.audit.edge.gains import FEWEST_SESSIONS
from ambang_pipelines.audit.edge.guards import FEWEST_HELD
from ambang_pipelines.audit.edge.tables import (
    MIXED,
    NEGATIVE,
    NO_EVIDENCE,
    POSITIVE,
    TOO_SHORT,
    UNDEFINED,
    WITHHELD,
)
from ambang_pipelines.audit.edge.words import WORDING, bps, earner_of, size_of
from ambang_pipelines.display.finding import Tone
from ambang_pipelines.signals.words import NO_CONFIDENCE
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import OWN, Horizon
from ambang_pipelines.study.inputs import Means
from ambang_pipelines.wording import count, listing

CLAIMS = (POSITIVE, NEGATIVE)
_TONES: dict[str, Tone] = {POSITIVE: "good", NEGATIVE: "bad"}


def calls_alone(edge: pd.DataFrame, audit: AuditSettings, means: Means) -> Answer:
    """Whether some of the calls paid, with all sources together, as a detail of another answer."""
    pooled = (each for each in edge_answers(edge, audit, means) if not each.subject)
    calls = next(each for each in pooled if each.question == CALLS)
    return replace(
        calls, details=[" ".join([f"On those alone: {calls.short}", *calls.details[:1]])]
    )


def edge_answers(
    edge: pd.DataFrame, audit: AuditSettings, means: Means = "confidence"
) -> Iterator[Answer]:
    """For each question: all sources together, then each one that has a verdict of its own."""
    edge = edge.sort_values("horizon", key=lambda names: names.map(lambda n: Horizon(n).order))
    for question in QUESTIONS:
        tests = edge[edge["question"] == question]
        pooled, own = tests[tests["source"].isna()], tests.dropna(subset="source")
        # A lone source's tests are the pooled ones.
        own = own if own["source"].nunique() > 1 else own[:0]
        has_own = own["verdict"].isin([*CLAIMS, WITHHELD])
        named = own[own["source"].isin(own.loc[has_own, "source"])]
        apart = [
            replace(_answer(rows, f" from {source}", audit, means), subject=str(source))
            for source, rows in named.groupby("source")
        ]
        together = _answer(pooled, "", audit, means)
        # What one source has earned for the pool is no ground to trust the others.
        if len(apart) == own["source"].nunique() > 0:
            together = replace(together, next_step="Go by each source's own answer.")
        elif apart:
            step = WORDING[question].steps[NO_EVIDENCE].format(whose=" from the other sources")
            together = replace(together, next_step=step)
        yield replace(together, details=[*together.details, _of_sources(own, apart)])
        yield from apart


def without_confidence(answer: Answer) -> Answer:
    """What is left of an answer in a log of bare calls."""
    if answer.question not in (CONFIDENCE, GATE):
        return answer
    step = "Log a confidence with each call, to learn whether the surer ones pay more."
    return Answer(answer.question, UNDEFINED, "Does not apply.", [NO_CONFIDENCE], step, "neutral")


def _answer(tests: pd.DataFrame, whose: str, audit: AuditSettings, means: Means) -> Answer:
    """`tests` are the rows of one source and question, from the shortest horizon."""
    is_own = tests["horizon"] == OWN
    if tests.loc[is_own, "n_sessions"].any() and not is_own.all():
        return _led_by_own(_answer(tests[is_own], whose, audit, means), tests[~is_own])
    verdicts = set(tests["verdict"])
    if verdicts & {*CLAIMS}:
        return _claim(tests, whose, audit, means)
    if WITHHELD in verdicts:
        return _withheld(tests, whose)
    if NO_EVIDENCE in verdicts:
        return _no_evidence(tests, whose, audit, means)
    longest = next(tests.nlargest(1, "n_sessions").itertuples())
    if UNDEFINED not in verdicts:
        return _too_short(longest)
    if longest.n_sessions:
        step = "Check the bars: a price that never moves may be stale, or a placeholder."
        return Answer(longest.question, UNDEFINED, "Can't tell.", [longest.note], step)
    return _undefined(longest.question, audit)


def _led_by_own(answer: Answer, others: pd.DataFrame) -> Answer:
    """Returns the answer at `own`, with the first fixed horizon that has a verdict after it."""
    claims = others[others["verdict"].isin(CLAIMS)].head(1)
    held = [f"Held for a fixed time instead, that is {size_of(c)}." for c in claims.itertuples()]
    return replace(answer, details=[*answer.details, *held])


def _claim(tests: pd.DataFrame, whose: str, audit: AuditSettings, means: Means) -> Answer:
    claims = tests[tests["verdict"].isin(CLAIMS)]
    # What a user can act on is the horizon at which most is assured, whatever its t.
    assured = claims["cautious_low_bps"].where(claims["verdict"] == POSITIVE, -claims["high_bps"])
    shown = [*claims.itertuples()][assured.fillna(0).argmax()]
    wording, is_mixed = WORDING[shown.question], claims["verdict"].nunique() > 1
    verdict = MIXED if is_mixed else shown.verdict
    details = [f"{_earned(shown, audit, means)}.", _of_rejected(shown), _note(shown)]
    others, doubts = claims[claims["horizon"] != shown.horizon], []
    if is_mixed:
        opposite = next(others[others["verdict"] != shown.verdict].itertuples())
        doubts.append(f"Yet that is {size_of(opposite)}.")
    elif len(others):
        details.append(f"It also holds at {listing(others['horizon'])}.")

    step = wording.steps[shown.verdict].format(
        whose=whose, horizon=shown.horizon, least=f"{shown.cautious_low_bps:.1f} bps"
    )
    tone = _TONES.get(verdict, "unknown")
    is_traded = shown.verdict == POSITIVE and shown.question != CONFIDENCE
    if is_traded and not shown.cautious_low_bps > audit.cost_bps:
        cost = "an assumed cost" if audit.assumes_cost else "a cost"
        doubts.append(
            "But its size has no interval yet to hold a cost to."
            if pd.isna(shown.low_bps)
            else f"But {cost} of {audit.cost_bps:g} bps may take all of it."
        )
        step, tone = wording.steps[NO_EVIDENCE].format(whose=whose), "unknown"
    short, doubt = wording.answers[verdict], " ".join(doubts) or None
    details += doubts
    return Answer(shown.question, verdict, short, details, step, tone, shown.horizon, doubt=doubt)


def _withheld(tests: pd.DataFrame, whose: str) -> Answer:
    """Return the doubt with no figure, since a figure would read as good news."""
    shown = next(tests[tests["verdict"] == WITHHELD].itertuples())
    details = [f"The result at {shown.horizon} can't be trusted yet.", shown.withheld]
    if shown.n_held >= FEWEST_HELD:
        details.append(_note(shown))
    step = WORDING[shown.question].steps[NO_EVIDENCE].format(whose=whose)
    return Answer(
        shown.question,
        WITHHELD,
        "Can't tell.",
        details,
        step,
        horizon=shown.horizon,
        doubt=shown.withheld,
    )


def _no_evidence(tests: pd.DataFrame, whose: str, audit: AuditSettings, means: Means) -> Answer:
    judged = tests[tests["verdict"] == NO_EVIDENCE]
    bounded = judged.dropna(subset="high_bps")
    if bounded.empty:
        shown = next(judged.itertuples())
        details = [
            f"{_earned(shown, audit, means)}, but the sessions are too few to rule any size out."
        ]
    else:
        rows = list(bounded.itertuples())
        shown, longest = rows[(bounded["high_bps"] - bounded["low_bps"]).argmin()], rows[-1]
        beyond = (
            f" (at {longest.horizon}, at most {bps(longest.high_bps)})" if longest != shown else ""
        )
        earner = earner_of(shown.question, audit.gate, means)
        details = [
            f"{earner} earned {bps(shown.estimate_bps)} bps a call at {shown.horizon}, "
            f"and at most {bps(shown.high_bps)}{beyond}."
        ]
    details += [_of_rejected(shown), _note(shown)]
    if shown.question == CALLS:
        sessions = count(shown.n_sessions, "session")
        details.append(f"That is {count(shown.n_calls, 'call')}, over {sessions}.")
    if short := list(tests.loc[tests["verdict"] == TOO_SHORT, "horizon"]):
        details.append(f"It is too early to tell at {listing(short)}.")
    once = judged.dropna(subset="first_cleared")
    if len(once):
        first = next(once.itertuples())
        details.append(
            f"At {first.horizon} it had a verdict on {first.first_cleared:%Y-%m-%d}, since lost."
        )
    wording = WORDING[shown.question]
    step = wording.steps[NO_EVIDENCE].format(whose=whose)
    short_answer = wording.answers[NO_EVIDENCE]
    return Answer(shown.question, NO_EVIDENCE, short_answer, details, step, horizon=shown.horizon)


def _too_short(test: Any) -> Answer:
    if not test.n_sessions:
        return Answer(
            test.question,
            TOO_SHORT,
            "Can't tell.",
            ["No call that takes part has a return yet."],
            "Run again once some calls that take part have prices.",
        )
    has = f"It has {count(test.n_sessions, 'session')}, and a verdict takes {FEWEST_SESSIONS}."
    more = count(FEWEST_SESSIONS - test.n_sessions, "more session")
    step = f"Keep logging: {more} will give a verdict on the {test.question}."
    return Answer(test.question, TOO_SHORT, "Too early to tell.", [has], step, horizon=test.horizon)


def _undefined(question: str, audit: AuditSettings) -> Answer:
    why, step = {
        CONFIDENCE: (
            "No call was surer, or less sure, than its source's others on that side.",
            "Size the calls alike, or log confidences that vary.",
        ),
        GATE: (
            f"No call that was entered has a confidence of {audit.gate:g} or more.",
            "Set gate under [audit] in ambang.toml; every gate tried is recorded.",
        ),
    }[question]
    return Answer(question, UNDEFINED, "Can't tell.", [why], step)


def _earned(test: Any, audit: AuditSettings, means: Means) -> str:
    return f"{earner_of(test.question, audit.gate, means)} earned {size_of(test)}"


def _note(test: Any) -> str:
    """Returns what limits the test. The three questions share it, so only `calls` tells it."""
    return test.note if test.question == CALLS and pd.notna(test.note) else ""


def _of_rejected(test: Any) -> str:
    return "" if pd.isna(test.rejected_bps) else f"Those below earned {bps(test.rejected_bps)}."


def _of_sources(tests: pd.DataFrame, apart: Sequence[Answer]) -> str:
    n, judged = tests["source"].nunique(), tests[tests["verdict"].isin([*CLAIMS, NO_EVIDENCE])]
    if claims := [each.subject for each in apart if each.verdict != WITHHELD]:
        has = "has a verdict of its" if len(claims) == 1 else "have verdicts of their"
        return f"Of {n:,} sources, {listing(claims, 3)} {has} own."
    if apart:
        return ""
    enough = judged["source"].nunique()
    if not enough:
        return ""
    unjudged = f", and {n - enough:,} can't be judged yet" if enough < n else ""
    none = "Neither source" if n == 2 else f"None of the {n:,} sources"
    return f"{none} has a verdict of its own{unjudged}."
