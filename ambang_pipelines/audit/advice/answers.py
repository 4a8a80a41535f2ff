"""The advice as answers: one for all sources, and one for each that can be followed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from ambang_pipelines.audit.advice.deciding import RARE_LOSSES
from ambang_pipelines.audit.advice.tables import AVOID, BY_CONFIDENCE, FLAT, FOLLOW, UNPROVEN, WAIT
from ambang_pipelines.audit.edge.answers import Answer
from ambang_pipelines.audit.edge.gains import FEWEST_SESSIONS
from ambang_pipelines.audit.edge.tables import CALLS, GATE, POSITIVE, WHOM
from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.display.finding import Tone
from ambang_pipelines.signals.words import followed_calls
from ambang_pipelines.study.inputs import Means
from ambang_pipelines.wording import clipped, count, listing

WHICH_SOURCE = "Is any worth following?"
IN_DOUBT = "in doubt: the log was altered"
_NOT_YET = "Paper-trade the calls{whose}: the advice asks for more than this before it says follow."


def with_advice(
    answers: Iterable[Answer],
    advice: pd.DataFrame,
    following: pd.DataFrame,
    cost_bps: float,
    means: Means,
) -> list[Answer]:
    """`answers`, which say to follow only as the advice does, and then the advice."""
    followed = advice[advice["action"] == FOLLOW].itertuples()
    steps = {_subject(row): advice_answer(row, cost_bps, means).next_step for row in followed}

    def in_step(each: Answer) -> Answer:
        pays = each.question in (CALLS, GATE) and each.verdict == POSITIVE
        if pays and each.next_step.startswith("Follow"):
            whose = f" from {each.subject}" if each.subject else ""
            return replace(each, next_step=steps.get(each.subject, _NOT_YET.format(whose=whose)))
        return each

    return [*map(in_step, answers), *_advice_answers(advice, following, cost_bps, means)]


def tone_of(row: Any) -> Tone:
    tones: dict[str, Tone] = {FOLLOW: "unknown" if row.skewed else "good", AVOID: "bad"}
    return tones.get(row.action, "unknown")


def _advice_answers(
    advice: pd.DataFrame, following: pd.DataFrame, cost_bps: float, means: Means
) -> Iterator[Answer]:
    together = advice_answer(next(advice[advice["source"].isna()].itertuples()), cost_bps, means)
    # A lone source's advice is that of all.
    if len(own := advice.dropna(subset="source")) < 2:
        yield together
        return
    followed = own[own["action"] == FOLLOW].sort_values("low_bps", ascending=False)
    apart = [advice_answer(row, cost_bps, means) for row in followed.itertuples()]
    avoided = own.loc[own["action"] == AVOID, "source"]
    unproven, waiting = ((own["action"] == action).sum() for action in (UNPROVEN, WAIT))
    others = [
        f"{listing(avoided, 3)} lost at every horizon" * bool(len(avoided)),
        f"{count(unproven, 'is', 'are')} unproven" * bool(unproven),
        f"{count(waiting, 'needs', 'need')} more sessions" * bool(waiting),
    ]
    details = [f"Of {len(own):,} sources, {listing(filter(None, others))}."] * any(others)
    compared = compare_sources(following, (apart or [together])[0].horizon)
    if apart:
        step = "Risk no money on the other sources." if any(others) else "Go by each one's advice."
        short = f"Yes: {listing(map(clipped, followed['source']), 3)}."
        tone: Tone = "good" if any(each.tone == "good" for each in apart) else "unknown"
        best = apart[0]
        size = best.details[0].replace("Its calls", f"The calls of {clipped(str(best.subject))}")
        details = [size, *filter(None, [best.doubt]), compared, *details]
        yield Answer(WHOM, FOLLOW, short, details, step, tone, doubt=best.doubt)
    elif together.verdict == FOLLOW:
        short = "Yes, all sources together, though none alone."
        yield replace(together, short=short, details=[*together.details, compared, *details])
    else:
        pooled = [each.replace("Its calls", "All their calls") for each in together.details]
        yield replace(together, details=[compared, *pooled, *details])
    yield from apart


def compare_sources(following: pd.DataFrame, horizon: str | None) -> str:
    """The best source and the worst, over all their calls at one horizon."""
    judged = (following["rule"] == FLAT) & (following["n_sessions"] >= FEWEST_SESSIONS)
    rows = following[judged & (following["horizon"] == horizon)]
    ranked = [*rows.dropna(subset=["source", "net_bps"]).sort_values("net_bps").itertuples()]
    if len(ranked) < 2:
        return ""
    worst, best = ranked[0], ranked[-1]
    gap = "is beyond chance" if best.low_bps > worst.high_bps else "may be chance"
    return (
        f"At {horizon}, {clipped(best.source)} earned most ({bps(best.net_bps)} bps a call) and "
        f"{clipped(worst.source)} least ({bps(worst.net_bps)}): a gap that {gap}."
    )


def advice_answer(row: Any, cost_bps: float, means: Means) -> Answer:
    if row.action == FOLLOW:
        which = "every call" if pd.isna(row.gate) else followed_calls(means, row.gate)
        whose = f" from {row.source}" if _subject(row) else ""
        size = "sized by confidence" if row.sizing == BY_CONFIDENCE else "at equal size"
        short = f"Follow {which}, at {row.horizon}."
        step = (
            f"Follow {which}{whose} at {row.horizon}, {size}, if a round trip costs under "
            f"{row.low_bps + cost_bps:.1f} bps."
        ) + " Allow for a loss far larger than any so far." * row.skewed
    elif row.action == WAIT and row.n_sessions:
        short = "Too early to tell."
        step = f"Risk no money yet: advice takes {count(row.more_sessions, 'more session')}."
    else:
        short, step = {
            WAIT: ("Can't tell.", "Run again once some calls that take part have prices."),
            AVOID: ("No.", "Don't follow these calls."),
            UNPROVEN: ("Not on this record.", "Risk no money on these calls yet; keep logging."),
        }[row.action]
    horizon = None if pd.isna(row.horizon) else row.horizon
    details, doubt = re.split(r"(?<=\.) ", row.reason), None
    if row.action == FOLLOW and row.skewed:
        doubt = RARE_LOSSES
    return Answer(
        WHOM, row.action, short, details, step, tone_of(row), horizon, _subject(row), doubt
    )


def _subject(row: Any) -> str | None:
    return None if pd.isna(row.source) else str(row.source)
