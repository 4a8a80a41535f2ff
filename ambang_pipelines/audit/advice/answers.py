"""The advice as answers: one for all sources, and one for each that can be followed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from ambang_pipelines.audit.advice.tables import AVOID, BY_CONFIDENCE, FOLLOW, UNPROVEN, WAIT
from ambang_pipelines.audit.edge.answers import Answer
from ambang_pipelines.audit.edge.tables import CALLS, GATE, POSITIVE, WHOM
from ambang_pipelines.display.finding import Tone
from ambang_pipelines.wording import count, listing

WHICH_SOURCE = "Is any worth following?"
_NOT_YET = "Paper-trade the calls{whose}: the advice asks for more than this before it says follow."


def with_advice(answers: Iterable[Answer], advice: pd.DataFrame, cost_bps: float) -> list[Answer]:
    """`answers`, of which none says to follow where the advice does not, and then the advice."""
    followed = {_subject(row) for row in advice[advice["action"] == FOLLOW].itertuples()}

    def in_step(each: Answer) -> Answer:
        pays = each.question in (CALLS, GATE) and each.verdict == POSITIVE
        if pays and each.next_step.startswith("Follow") and each.subject not in followed:
            whose = f" from {each.subject}" if each.subject else ""
            return replace(each, next_step=_NOT_YET.format(whose=whose))
        return each

    return [*map(in_step, answers), *_advice_answers(advice, cost_bps)]


def tone_of(row: Any) -> Tone:
    tones: dict[str, Tone] = {FOLLOW: "unknown" if row.skewed else "good", AVOID: "bad"}
    return tones.get(row.action, "unknown")


def _advice_answers(advice: pd.DataFrame, cost_bps: float) -> Iterator[Answer]:
    together = advice_answer(next(advice[advice["source"].isna()].itertuples()), cost_bps)
    # A lone source's advice is that of all.
    if len(own := advice.dropna(subset="source")) < 2:
        yield together
        return
    followed = own[own["action"] == FOLLOW].sort_values("low_bps", ascending=False)
    apart = [advice_answer(row, cost_bps) for row in followed.itertuples()]
    avoided = own.loc[own["action"] == AVOID, "source"]
    unproven, waiting = ((own["action"] == action).sum() for action in (UNPROVEN, WAIT))
    others = [
        f"{listing(avoided, 3)} lost at every horizon" * bool(len(avoided)),
        f"{count(unproven, 'is', 'are')} unproven" * bool(unproven),
        f"{count(waiting, 'needs', 'need')} more sessions" * bool(waiting),
    ]
    details = [f"Of {len(own):,} sources, {listing(filter(None, others))}."] * any(others)
    if apart:
        step = "Risk no money on the other sources." if any(others) else "Go by each one's advice."
        short = f"Yes: {listing(followed['source'], 3)}."
        tone: Tone = "good" if any(each.tone == "good" for each in apart) else "unknown"
        yield Answer(WHOM, FOLLOW, short, details, step, tone)
    elif together.verdict == FOLLOW:
        short = "Yes, all sources together, though none alone."
        yield replace(together, short=short, details=[*together.details, *details])
    else:
        pooled = [each.replace("Its calls", "All their calls") for each in together.details]
        yield replace(together, details=[*details, *pooled])
    yield from apart


def advice_answer(row: Any, cost_bps: float) -> Answer:
    if row.action == FOLLOW:
        which = "every call" if pd.isna(row.gate) else f"the calls at {row.gate:g} or more"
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
    return Answer(WHOM, row.action, short, [row.reason], step, tone_of(row), horizon, _subject(row))


def _subject(row: Any) -> str | None:
    return None if pd.isna(row.source) else str(row.source)
