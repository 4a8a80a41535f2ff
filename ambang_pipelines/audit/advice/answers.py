"""The advice as answers: one for all sources, and one for each that can be followed."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from ambang_pipelines.audit.advice.tables import (
    AS_LOGGED,
    AVOID,
    BY_CONFIDENCE,
    FOLLOW,
    FORWARD_RECORD,
    IN_DOUBT,
    LEAK,
    NO_MOVES,
    NO_RETURNS,
    PROMISING,
    REVISED,
    STYLE,
    TOO_SHORT,
    UNPROVEN,
    AdviceRow,
)
from ambang_pipelines.audit.answer import CALLS, GATE, WHOM, Answer
from ambang_pipelines.audit.edge.words import CHECK_THE_BARS
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.why.answers import about, gain_words, proof_sentence
from ambang_pipelines.audit.why.plan import SOON_YEARS, USUAL_EDGE_BPS
from ambang_pipelines.display.finding import Tone
from ambang_pipelines.market.calendar import sessions_per_year
from ambang_pipelines.study.horizons import OWN
from ambang_pipelines.wording import count, listing, percent

WHICH_SOURCE = "Is any worth following?"
_NO_MONEY = "Risk no money on these calls yet."
_PROMISING = "Promising, but not proven."
_KEEP_RUNNING = "Keep running the study, until the forward calls show it too."
_KEEP_A_RECORD = (
    "Run the study every night to keep a forward record or, if each call was written down when it "
    "says, set logged_live = true under [signals]."
)


def with_advice(
    answers: Iterable[Answer], advice: pd.DataFrame, compared: str, phrases: Phrases
) -> list[Answer]:
    """Returns `answers`, which say to follow only as the advice does, and then the advice.

    `compared` says which source is better, if that can be said.
    """
    favoured = advice[advice["action"].isin([FOLLOW, PROMISING])].itertuples()
    advised = {_subject(row): advice_answer(row, phrases) for row in favoured}

    def in_step(answer: Answer) -> Answer:
        if answer.question not in (CALLS, GATE) or answer.tone != "good":
            return answer
        own = advised.get(answer.subject)
        if own and own.verdict == FOLLOW:
            return replace(answer, next_step=own.next_step)
        on_paper = f"{answer.short.removesuffix('.')}, on paper."
        step = own.next_step if own else answer.next_step
        return replace(answer, short=on_paper, next_step=step, tone="unknown")

    return [*map(in_step, answers), *_advice_answers(advice, compared, phrases)]


def with_larger_edge(
    answer: Answer, advice: pd.DataFrame, plan: pd.DataFrame, phrases: Phrases
) -> Answer:
    """Returns the answer. If all the calls would take years to prove, it says what is quicker.

    That is the smallest edge of `plan` that two years would show, and that is not yet ruled out.
    """
    if (answer.question, answer.verdict, answer.doubt) != (WHOM, UNPROVEN, None):
        return answer
    row = advice[advice["source"].isna()].iloc[0]
    soon = SOON_YEARS * sessions_per_year(phrases.audit.calendar)
    its = plan[plan["source"].isna() & (plan["horizon"] == row["horizon"])]
    its = its.dropna(subset="sessions")
    is_soon = pd.notna(row["more_sessions"]) and row["more_sessions"] <= soon
    if is_soon or row["high_bps"] < USUAL_EDGE_BPS or its.empty:
        return answer
    step = answer.next_step
    if pd.isna(row["more_sessions"]):
        step = f"{_NO_MONEY} To prove {gain_words(USUAL_EDGE_BPS, phrases)} would take decades."
    near = its[(its["more_sessions"] <= soon) & ~(its["edge_bps"] > row["high_bps"])]
    quicker = "Calls on more symbols would shorten that."
    for larger in near[near["more_sessions"] > 0].head(1).itertuples():
        days = about(larger.more_sessions, phrases)
        quicker = f"A gain of {percent(larger.edge_bps)} would take {days}."
    return replace(answer, next_step=f"{step} {quicker}")


def tone_of(row: AdviceRow) -> Tone:
    tones: dict[str, Tone] = {FOLLOW: "good", AVOID: "bad"}
    return tones.get(row.action, "unknown")


def _advice_answers(advice: pd.DataFrame, compared: str, phrases: Phrases) -> Iterator[Answer]:
    together = advice_answer(next(advice[advice["source"].isna()].itertuples()), phrases)
    own = advice.dropna(subset="source")
    # A lone source's advice is that of all.
    if len(own) < 2:
        yield replace(together, besides=compared or None)
        return
    # Sources that are only promising lead the answer if nothing can be followed.
    leading = FOLLOW if (advice["action"] == FOLLOW).any() else PROMISING
    leaders = own[own["action"] == leading].sort_values("low_bps", ascending=False)
    apart = [advice_answer(row, phrases) for row in leaders.itertuples()]
    if apart:
        together = _of_the_leaders(apart, are_all=len(apart) == len(own))
    else:
        together = _of_the_pool(together)
    besides = " ".join(filter(None, [*_news_of(own[own["action"] != leading]), compared]))
    yield replace(together, details=[*together.details, _census(own)], besides=besides or None)
    yield from apart


def _of_the_leaders(apart: list[Answer], *, are_all: bool) -> Answer:
    """Returns the answer for all sources, given those of the best: all `follow`, or `promising`."""
    best, names = apart[0], listing([answer.subject for answer in apart], 3)
    size = best.details[0]
    if len(apart) > 1:
        size = size.replace("Its ", f"{best.subject}'s ", 1)
    best = replace(best, details=[size, best.doubt or ""], subject=None)
    if best.verdict == PROMISING:
        return replace(best, short=f"Promising, but not proven: {names}.")
    step = "Go by each one's advice." if are_all else "Risk no money on the other sources."
    return replace(best, short=f"Yes: {names}.", next_step=step)


def _of_the_pool(together: Answer) -> Answer:
    """Returns the answer for all sources, where none stands out from them."""
    details = [said.replace("Its ", "All their ", 1) for said in together.details[:1]]
    details += together.details[1:]
    if together.verdict in (FOLLOW, PROMISING):
        answer = "Yes" if together.verdict == FOLLOW else "Promising"
        together = replace(together, short=f"{answer}, all sources together, though none alone.")
    return replace(together, details=details)


def _news_of(others: pd.DataFrame) -> Iterator[str]:
    """Yields what must be told of the sources that the answer does not name."""
    told = {
        AVOID: "Avoid {}.",
        PROMISING: "Promising, but not proven: {}.",
        STYLE: "A style explains the gain of {}.",
    }
    for action, words in told.items():
        names = list(others.loc[others["action"] == action, "source"])
        if names:
            yield words.format(listing(names, 3))


def _census(advice: pd.DataFrame) -> str:
    counts = [f"{action} for {n:,}" for action, n in advice["action"].value_counts().items()]
    return f"Of {count(len(advice), 'source')}, the advice is {listing(counts, len(counts))}."


def advice_answer(row: AdviceRow, phrases: Phrases) -> Answer:
    """Returns one row of `advice` as an answer."""
    short, step = _what_to_do(row, phrases)
    horizon = None if pd.isna(row.horizon) else row.horizon
    details = re.split(r"(?<=\.) ", row.reason)
    doubt = None if pd.isna(row.doubt) else row.doubt
    return Answer(
        WHOM, row.action, short, details, step, tone_of(row), horizon, _subject(row), doubt
    )


def _what_to_do(row: AdviceRow, phrases: Phrases) -> tuple[str, str]:
    """Returns the short answer and the next step."""
    if row.action == FOLLOW:
        return _how_to_follow(row, phrases)
    if row.action == AVOID:
        return "No.", "Don't follow these calls."
    if row.action == STYLE:
        step = "Don't pay for these calls: a plain rule has the style."
        return "It is a style, and not skill.", step
    if pd.notna(row.obstacle):
        return _how_to_get_past(row, phrases)
    step = "Keep logging."
    if row.high_bps < USUAL_EDGE_BPS:
        gain = gain_words(USUAL_EDGE_BPS, phrases)
        step = f"For the calls as a whole, {gain} is already ruled out."
    elif pd.notna(row.more_sessions):
        step = proof_sentence(USUAL_EDGE_BPS, row.more_sessions, phrases)
    return "Not on this record.", f"{_NO_MONEY} {step}"


def _how_to_get_past(row: AdviceRow, phrases: Phrases) -> tuple[str, str]:
    """Returns the short answer and the next step for a row with an `obstacle`."""
    if row.obstacle == REVISED:
        step = "Risk no money while a revision stands: the table revisions has each one."
        return _PROMISING, step
    if row.obstacle == TOO_SHORT:
        more = phrases.more_days(row.more_sessions)
        return "Too early to tell.", f"Risk no money yet. Keep logging: advice takes {more}."
    short, step = {
        NO_RETURNS: ("Can't tell.", "Run again once some calls have prices."),
        NO_MOVES: ("Can't tell.", CHECK_THE_BARS),
        IN_DOUBT: ("Not yet.", row.withheld),
        LEAK: (_PROMISING, "Run the study every night, until the calls it sees pay too."),
        FORWARD_RECORD: (_PROMISING, _KEEP_RUNNING if row.n_forward else _KEEP_A_RECORD),
    }[row.obstacle]
    return short, f"Risk no money yet. {step}"


def _how_to_follow(row: AdviceRow, phrases: Phrases) -> tuple[str, str]:
    which = "every call" if pd.isna(row.gate) else f"the {phrases.above(row.gate)}"
    whose = f" from {row.source}" if _subject(row) else ""
    held = "with the log's exits" if row.horizon == OWN else f"held {phrases.held(row.horizon)}"
    sizes = {BY_CONFIDENCE: "sized by confidence", AS_LOGGED: "sized as logged"}
    traded_share = phrases.trading(row.traded_share).traded_share
    affordable = phrases.audit.cost_bps + row.low_bps / traded_share
    # Rounded up, it would allow a cost that the record does not.
    most = percent(math.floor(10 * affordable) / 10, exact=True)
    step = (
        f"Follow {which}{whose}, {held} and {sizes.get(row.sizing, 'sized alike')}, if a round "
        f"trip costs under {most}."
    )
    return f"Follow {which}, {held}.", step


def _subject(row: AdviceRow) -> str | None:
    return None if pd.isna(row.source) else str(row.source)
