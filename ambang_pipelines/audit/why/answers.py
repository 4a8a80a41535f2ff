"""Habits, pairs and the plan, in words."""

from collections.abc import Iterator

import pandas as pd

from ambang_pipelines.audit.answer import LEAK, WHY, Answer
from ambang_pipelines.audit.edge.answers import CLAIMS
from ambang_pipelines.audit.edge.gains import FEWEST_SESSIONS
from ambang_pipelines.audit.edge.tables import NEGATIVE, POSITIVE, TOO_SHORT, UNDEFINED, WITHHELD
from ambang_pipelines.audit.edge.words import range_words
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.why.tables import (
    IN_CANDLE,
    MONTH,
    RUN_UP,
    SIDE,
    WEEK,
    HabitRow,
    PairRow,
)
from ambang_pipelines.wording import clipped, listing, percent

_HABITS = {
    (RUN_UP, POSITIVE): "chase",
    (RUN_UP, NEGATIVE): "go against the day's move",
    (WEEK, POSITIVE): "follow the last week, as a trend rule does",
    (WEEK, NEGATIVE): "fade the last week, as a reversal rule does",
    (MONTH, POSITIVE): "follow the last month, as a momentum rule does",
    (MONTH, NEGATIVE): "fade the last month, as a reversal rule does",
}
_WHEN = {
    RUN_UP: "by the time you could trade",
    WEEK: "in the five days before",
    MONTH: "in the three weeks before the last",
}
_MOVES = {RUN_UP: "the day's move", WEEK: "the last week's move", MONTH: "the last month's move"}
TRAIT_WORDS = {
    "peers": "a bet on groups of stocks that move together",
    "long_bias": "a lean to one side",
    "beta": "a tilt to beta",
    "volatility": "a tilt to volatility",
    "momentum": "a tilt to the last half year's moves",
    "last_month": "a tilt to the last month's moves",
}
# This share of a run-up is as good as all of it.
_NEARLY_ALL = 0.8


def why_answer(habits: pd.DataFrame, phrases: Phrases) -> Iterator[Answer]:
    """Yields the clearest habit of the calls together, or else of some sources, if there is one."""
    found = habits[habits["verdict"].isin(CLAIMS)]
    found = found.sort_values("t", key=abs, ascending=False, kind="stable")
    found = found.sort_values("source", key=pd.notna, kind="stable")
    sides, sureness = found[found["subject"] == SIDE], found[found["subject"] != SIDE]
    said = [_of_confidence(habit) for habit in sureness.head(1).itertuples()]
    for habit in sides.head(1).itertuples():
        alike = sides[(sides["lookback"] == habit.lookback) & (sides["verdict"] == habit.verdict)]
        who = "They" if pd.isna(habit.source) else f"The calls of {_names(alike)}"
        said = [f"{who} {_HABITS[habit.lookback, habit.verdict]}.", _size_of(habit), *said]
    if said and sides.empty:
        said += [_size_for_surer(habit, phrases) for habit in sureness.head(1).itertuples()]
    if said:
        step = "Compare them with the rules that cost nothing, in the table baselines."
        verdict = (sides if len(sides) else sureness)["verdict"].iloc[0]
        yield Answer(WHY, verdict, said[0], said[1:], step, "neutral")


def _names(rows: pd.DataFrame) -> str:
    return listing(map(clipped, rows["source"].dropna().unique()), 3)


def _size_of(habit: HabitRow) -> str:
    way = "their way" if habit.verdict == POSITIVE else "against them"
    moved = percent(abs(habit.estimate_bps))
    size = f"The price had already moved {moved} {way} {_WHEN[habit.lookback]}"
    if habit.lookback != RUN_UP:
        return f"{size}."
    if pd.isna(habit.before_call_bps):
        return f"{size}. These bars can't show how much of that came before the call."
    if habit.before_call_bps / habit.estimate_bps >= _NEARLY_ALL:
        return f"{size}, and that came before the call."
    later = abs(habit.estimate_bps - habit.before_call_bps)
    return f"{size}, and {percent(later)} of that came after the call."


def _of_confidence(habit: HabitRow) -> str:
    whose = "Their" if pd.isna(habit.source) else f"{clipped(habit.source)}'s"
    verb = "rises" if habit.verdict == POSITIVE else "falls"
    return f"{whose} confidence {verb} where {_MOVES[habit.lookback]} agrees with the call."


def _size_for_surer(habit: HabitRow, phrases: Phrases) -> str:
    way = "the call's way" if habit.verdict == POSITIVE else "against the call"
    moved = f"{percent(abs(habit.estimate_bps))} further {way} {_WHEN[habit.lookback]}"
    return f"{phrases.surer_call} came after a move {moved}."


def leak_answer(early_gains: pd.DataFrame) -> Iterator[Answer]:
    """Yields a warning if calls that no run saw ahead gained too much, too soon."""
    suspects = early_gains[early_gains["suspect"]]
    suspects = suspects.sort_values("sigmas", ascending=False, kind="stable")
    for worst in suspects.sort_values("source", key=pd.notna, kind="stable").head(1).itertuples():
        whose = "The calls" if pd.isna(worst.source) else f"The calls of {_names(suspects)}"
        when = "in one day just after their stated times"
        step = (
            "Check the log's zone and dates, that its sides are no outcomes, and that no input of "
            "a call came after it."
        )
        if worst.lag == IN_CANDLE:
            when = "in the very candle that their times begin"
            step = "If a call was decided on a candle's close, give it that time, not the open's."
        size = f"{whose} gained {percent(worst.estimate_bps)} {when}, which skill seldom does."
        yield Answer(LEAK, "suspect", "This looks like a leak, or a wrong clock.", [size], step)


def compare_in_pairs(pairs: pd.DataFrame, phrases: Phrases, horizon: str) -> str:
    """Returns a sentence for each column with a pair that can be judged: its clearest gap.

    That is at `horizon`, if any gap is shown there.
    """
    judged = pairs[~pairs["verdict"].isin([UNDEFINED, TOO_SHORT])]
    merits = {
        "is_shown": judged["verdict"].isin(CLAIMS),
        "is_main": judged["horizon"] == horizon,
        "clearness": judged["t"].abs() / judged["bar"],
    }
    clearest = judged.assign(**merits).sort_values(list(merits), ascending=False, kind="stable")
    return " ".join(
        pair_sentence(pair, phrases)
        if pair.verdict in CLAIMS
        else f"No {clipped(pair.grouping)} is shown to beat another."
        for pair in clearest.drop_duplicates("grouping").itertuples()
    )


def pair_sentence(pair: PairRow, phrases: Phrases) -> str:
    """Returns one row of `pairs`, with the one that earned more first."""
    first, second = clipped(pair.first), clipped(pair.second)
    if pair.verdict == UNDEFINED:
        return f"{first} and {second} never ran side by side, so they can't be paired."
    if pair.verdict == TOO_SHORT:
        shared = phrases.days(pair.n_sessions)
        return f"{first} and {second} share {shared}, and a verdict takes {FEWEST_SESSIONS}."
    gap, low, high = pair.estimate_bps, pair.low_bps, pair.high_bps
    if gap < 0:
        first, second, gap, low, high = second, first, -gap, -high, -low
    ends = "" if pd.isna(low) or pd.isna(high) else f" ({range_words(low, high)})"
    size = f"{percent(gap)} a call {phrases.within(pair.horizon)}{ends}"
    if pair.verdict in CLAIMS:
        return f"{first} beat {second} by {size}."
    if pair.verdict == WITHHELD:
        lead = f"{first} leads {second} when held {phrases.held(pair.horizon)}"
        return f"{lead}, which can't be trusted yet. {pair.withheld}"
    return f"{first} leads {second} by {size}, which may be chance."


def proof_sentence(edge_bps: float, more_sessions: int, phrases: Phrases) -> str:
    """Returns one row of `plan` in words."""
    if not more_sessions:
        return f"By now, {gain_words(edge_bps, phrases)} would most likely have shown."
    return f"To prove {gain_words(edge_bps, phrases)} would take {about(more_sessions, phrases)}."


def gain_words(edge_bps: float, phrases: Phrases) -> str:
    return f"{percent(edge_bps)} a call{' after costs' if phrases.audit.cost_bps else ''}"


def about(more_sessions: int, phrases: Phrases) -> str:
    """Returns so many more days, to two digits."""
    return f"about {phrases.more_days(int(float(f'{more_sessions:.2g}')))}"
