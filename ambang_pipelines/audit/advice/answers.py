"""The advice as answers: one for all sources, and one for each that can be followed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from ambang_pipelines.audit.advice.deciding import ON_YOUR_WORD
from ambang_pipelines.audit.advice.tables import (
    AS_LOGGED,
    AVOID,
    BY_CONFIDENCE,
    FOLLOW,
    PROMISING,
    STYLE,
    UNPROVEN,
    WAIT,
)
from ambang_pipelines.audit.answer import CALLS, GATE, WHOM, Answer
from ambang_pipelines.audit.edge.tables import POSITIVE
from ambang_pipelines.audit.forward.findings import KEEP_A_RECORD
from ambang_pipelines.audit.why.answers import about, edge_words, sessions_sentence
from ambang_pipelines.audit.why.plan import SOON_YEARS, USUAL_EDGE_BPS
from ambang_pipelines.display.finding import Tone
from ambang_pipelines.signals.words import followed_calls
from ambang_pipelines.study.inputs import Means
from ambang_pipelines.wording import clipped, count, listing

WHICH_SOURCE = "Is any worth following?"
_NOT_YET = "Paper-trade the calls{whose}: the advice asks for more than this before it says follow."
_NO_MONEY = "Risk no money on these calls yet."
_IF_LIVE = "If each was written down when it says, set logged_live = true under [signals]."


def with_advice(
    answers: Iterable[Answer],
    advice: pd.DataFrame,
    compared: str,
    cost_bps: float,
    means: Means,
) -> list[Answer]:
    """Returns `answers`, which say to follow only as the advice does, and then the advice.

    `compared` says which source is better, if that can be said.
    """
    favoured = advice[advice["action"].isin([FOLLOW, PROMISING])].itertuples()
    advised = {_subject(row): advice_answer(row, cost_bps, means) for row in favoured}

    def in_step(answer: Answer) -> Answer:
        pays = answer.question in (CALLS, GATE) and answer.verdict == POSITIVE
        if not (pays and answer.next_step.startswith("Follow")):
            return answer
        own = advised.get(answer.subject)
        if own is None:
            whose = f" from {answer.subject}" if answer.subject else ""
            return replace(answer, next_step=_NOT_YET.format(whose=whose), tone="unknown")
        tone = answer.tone if own.verdict == FOLLOW else "unknown"
        return replace(answer, next_step=own.next_step, tone=tone)

    return [*map(in_step, answers), *_advice_answers(advice, compared, cost_bps, means)]


def with_larger_edge(
    answer: Answer, advice: pd.DataFrame, plan: pd.DataFrame, sessions_per_year: int
) -> Answer:
    """Returns the answer. If all the calls would take years to prove, it says what is quicker.

    That is the smallest edge of `plan` that two years would show, and that is not yet ruled out.
    """
    if (answer.question, answer.verdict, answer.doubt) != (WHOM, UNPROVEN, None):
        return answer
    row, soon = advice[advice["source"].isna()].iloc[0], SOON_YEARS * sessions_per_year
    its = plan[plan["source"].isna() & (plan["horizon"] == row["horizon"])].dropna(
        subset="sessions"
    )
    is_soon = pd.notna(row["more_sessions"]) and row["more_sessions"] <= soon
    if is_soon or row["high_bps"] < USUAL_EDGE_BPS or its.empty:
        return answer
    step = answer.next_step
    if pd.isna(row["more_sessions"]):
        step = (
            f"{_NO_MONEY} To show {edge_words(USUAL_EDGE_BPS, row['horizon'])} would take decades."
        )
    near = its[(its["more_sessions"] <= soon) & ~(its["edge_bps"] > row["high_bps"])]
    quicker = "Calls on more symbols would shorten that."
    for larger in near[near["more_sessions"] > 0].head(1).itertuples():
        quicker = f"An edge of {larger.edge_bps:g} would take {about(larger.more_sessions)}."
    return replace(answer, next_step=f"{step} {quicker}")


def tone_of(row: Any) -> Tone:
    tones: dict[str, Tone] = {FOLLOW: "good", AVOID: "bad"}
    return tones.get(row.action, "unknown")


def _advice_answers(
    advice: pd.DataFrame, compared: str, cost_bps: float, means: Means
) -> Iterator[Answer]:
    together = advice_answer(next(advice[advice["source"].isna()].itertuples()), cost_bps, means)
    own = advice.dropna(subset="source")
    # A lone source's advice is that of all.
    if len(own) < 2:
        yield replace(together, details=[*together.details, compared])
        return
    # Sources that are only promising lead the answer if nothing can be followed.
    leading = FOLLOW if (advice["action"] == FOLLOW).any() else PROMISING
    leaders = own[own["action"] == leading].sort_values("low_bps", ascending=False)
    apart = [advice_answer(row, cost_bps, means) for row in leaders.itertuples()]
    others = _of_the_others(own[own["action"] != leading], len(own))
    if apart:
        yield _of_the_leaders(apart, [compared, others], are_all=not others)
    elif together.verdict in (FOLLOW, PROMISING):
        answer = "Yes" if together.verdict == FOLLOW else "Promising"
        short = f"{answer}, all sources together, though none alone."
        yield replace(together, short=short, details=[*together.details, compared, others])
    else:
        pooled = [said.replace("Its calls", "All their calls") for said in together.details]
        yield replace(together, details=[compared, *pooled, others])
    yield from apart


def _of_the_leaders(apart: list[Answer], more: list[str], *, are_all: bool) -> Answer:
    """Returns the answer for all sources, given those of the best: all `follow`, or `promising`."""
    best, names = apart[0], listing([clipped(str(answer.subject)) for answer in apart], 3)
    size = best.details[0].replace("Its ", f"{clipped(str(best.subject))}'s ", 1)
    details = [size, best.doubt or "", *more]
    if best.verdict == PROMISING:
        short = f"Promising, but not proven: {names}."
        return Answer(WHOM, PROMISING, short, details, best.next_step, doubt=best.doubt)
    step = "Go by each one's advice." if are_all else "Risk no money on the other sources."
    tone: Tone = "good" if any(answer.tone == "good" for answer in apart) else "unknown"
    return Answer(WHOM, FOLLOW, f"Yes: {names}.", details, step, tone, doubt=best.doubt)


def _of_the_others(others: pd.DataFrame, n_sources: int) -> str:
    avoided, n = others.loc[others["action"] == AVOID, "source"], others["action"].value_counts()
    said = [f"{listing(avoided, 3)} lost at every horizon"] if len(avoided) else []
    for action in (PROMISING, UNPROVEN):
        if action in n:
            said.append(f"{count(n[action], 'is', 'are')} {action}")
    if STYLE in n:
        said.append(f"{count(n[STYLE], 'earns', 'earn')} only what a style did")
    if WAIT in n:
        said.append(f"{count(n[WAIT], 'needs', 'need')} more sessions")
    return f"Of {n_sources:,} sources, {listing(said)}." if said else ""


def advice_answer(row: Any, cost_bps: float, means: Means) -> Answer:
    """Returns one row of `advice` as an answer."""
    short, step = _what_to_do(row, cost_bps, means)
    horizon = None if pd.isna(row.horizon) else row.horizon
    details = _sentences(row.reason)
    if row.action == PROMISING or pd.notna(row.withheld):
        doubts = details[1:2] if row.action == PROMISING else details[1:]
    else:
        doubts = [said for said in details if said == ON_YOUR_WORD]
    doubt = " ".join(doubts) or None
    return Answer(
        WHOM, row.action, short, details, step, tone_of(row), horizon, _subject(row), doubt
    )


def _what_to_do(row: Any, cost_bps: float, means: Means) -> tuple[str, str]:
    """Returns the short answer and the next step."""
    if row.action == FOLLOW:
        which = "every call" if pd.isna(row.gate) else followed_calls(means, row.gate)
        whose = f" from {row.source}" if _subject(row) else ""
        sizes = {BY_CONFIDENCE: "sized by confidence", AS_LOGGED: "sized as logged"}
        size = sizes.get(row.sizing, "at equal size")
        step = (
            f"Follow {which}{whose} at {row.horizon}, {size}, if a round trip costs under "
            f"{row.low_bps + cost_bps:.1f} bps."
        )
        return f"Follow {which}, at {row.horizon}.", step
    if row.action == PROMISING:
        if row.altered:
            step = "Risk no money while a revision stands: the table revisions has each one."
        elif row.n_forward:
            step = "Risk no money yet. Keep running the study, until the forward calls show it too."
        else:
            step = f"Risk no money yet. {KEEP_A_RECORD} {_IF_LIVE}"
        return "Promising, but not proven.", step
    if pd.notna(row.withheld):
        return "Not yet.", f"Risk no money yet. {row.withheld}"
    if row.action == WAIT and row.n_sessions:
        more = count(row.more_sessions, "more session")
        return "Too early to tell.", f"Risk no money yet: advice takes {more}."
    if row.action == UNPROVEN:
        step = "Keep logging."
        if row.high_bps < USUAL_EDGE_BPS:
            edge = edge_words(USUAL_EDGE_BPS, row.horizon)
            step = f"For the calls as a whole, {edge} is already ruled out."
        elif pd.notna(row.more_sessions):
            step = sessions_sentence(USUAL_EDGE_BPS, row.horizon, row.more_sessions)
        return "Not on this record.", f"{_NO_MONEY} {step}"
    return {
        STYLE: (
            "It is a style, and not skill.",
            "Don't pay for these calls: a plain rule has the style.",
        ),
        WAIT: ("Can't tell.", "Run again once some calls that take part have prices."),
        AVOID: ("No.", "Don't follow these calls."),
    }[row.action]


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=\.) ", text)


def _subject(row: Any) -> str | None:
    return None if pd.isna(row.source) else str(row.source)
