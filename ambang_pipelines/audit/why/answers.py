"""Habits, pairs and the plan, in words."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ambang_pipelines.audit.answer import LEAK, WHY, Answer
from ambang_pipelines.audit.edge.answers import CLAIMS
from ambang_pipelines.audit.edge.gains import FEWEST_SESSIONS
from ambang_pipelines.audit.edge.tables import NEGATIVE, POSITIVE, TOO_SHORT, UNDEFINED, WITHHELD
from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.audit.why.plan import SOON_YEARS, USUAL_EDGE_BPS
from ambang_pipelines.audit.why.tables import MONTH, RUN_UP, SIDE, WEEK
from ambang_pipelines.wording import clipped, count, listing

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
    WEEK: "in the five sessions before",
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


def why_answer(habits: pd.DataFrame) -> Iterator[Answer]:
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
        said += map(_per_ten_points, sureness.head(1).itertuples())
    if said:
        step = "Compare them with the rules that cost nothing, in the table baselines."
        verdict = (sides if len(sides) else sureness)["verdict"].iloc[0]
        yield Answer(WHY, verdict, said[0], said[1:], step, "neutral")


def _names(rows: pd.DataFrame) -> str:
    return listing(map(clipped, rows["source"].dropna().unique()), 3)


def _size_of(habit: Any) -> str:
    way = "their way" if habit.verdict == POSITIVE else "against them"
    size = f"The price had moved {abs(habit.estimate_bps):,.0f} bps {way} {_WHEN[habit.lookback]}"
    if habit.lookback != RUN_UP:
        return f"{size}."
    if pd.isna(habit.before_call_bps):
        return f"{size}; these bars can't show how much of that came before the call."
    if habit.before_call_bps / habit.estimate_bps >= _NEARLY_ALL:
        return f"{size}, and that came before the call."
    later = abs(habit.estimate_bps - habit.before_call_bps)
    return f"{size}, and {later:,.0f} of that came after the call."


def _of_confidence(habit: Any) -> str:
    whose = "Their" if pd.isna(habit.source) else f"{clipped(habit.source)}'s"
    verb = "rises" if habit.verdict == POSITIVE else "falls"
    return f"{whose} confidence {verb} where {_MOVES[habit.lookback]} agrees with the call."


def _per_ten_points(habit: Any) -> str:
    way = "the call's way" if habit.verdict == POSITIVE else "against the call"
    return (
        f"For ten points more, the price had moved {abs(habit.estimate_bps):,.0f} bps further "
        f"{way} {_WHEN[habit.lookback]}."
    )


def leak_answer(early_gains: pd.DataFrame) -> Iterator[Answer]:
    """Yields a warning if calls that no run saw ahead gained too much, too soon."""
    suspects = early_gains[early_gains["suspect"]]
    suspects = suspects.sort_values("sigmas", ascending=False, kind="stable")
    for worst in suspects.sort_values("source", key=pd.notna, kind="stable").head(1).itertuples():
        whose = "The calls" if pd.isna(worst.source) else f"The calls of {_names(suspects)}"
        size = (
            f"{whose} gained {worst.estimate_bps:,.0f} bps in one session just after their stated "
            "times, which skill seldom does."
        )
        step = "Check the log's zone and dates, and that no input of a call came after it."
        yield Answer(LEAK, "suspect", "This looks like a leak, or a wrong clock.", [size], step)


def compare_in_pairs(pairs: pd.DataFrame) -> str:
    """Returns a sentence for each column with a pair that can be judged: its clearest gap."""
    judged = pairs[~pairs["verdict"].isin([UNDEFINED, TOO_SHORT])]
    clearest = judged.assign(clearness=judged["t"].abs() / judged["bar"])
    clearest = clearest.assign(is_shown=clearest["verdict"].isin(CLAIMS))
    clearest = clearest.sort_values(["is_shown", "clearness"], ascending=False, kind="stable")
    return " ".join(
        pair_sentence(pair)
        if pair.verdict in CLAIMS
        else f"No {clipped(pair.grouping)} is shown to beat another."
        for pair in clearest.drop_duplicates("grouping").itertuples()
    )


def pair_sentence(pair: Any) -> str:
    """Returns one row of `pairs`, with the one that earned more first."""
    first, second = clipped(pair.first), clipped(pair.second)
    if pair.verdict == UNDEFINED:
        return f"{first} and {second} never ran side by side, so they can't be paired."
    if pair.verdict == TOO_SHORT:
        shared = count(pair.n_sessions, "session")
        return f"{first} and {second} share {shared}, and a verdict takes {FEWEST_SESSIONS}."
    gap, low, high = pair.estimate_bps, pair.low_bps, pair.high_bps
    if gap < 0:
        first, second, gap, low, high = second, first, -gap, -high, -low
    ends = "" if pd.isna(low) else f" ({bps(low)} to {bps(high)})"
    size = f"{gap:,.{0 if gap >= 9.95 else 1}f} bps a call at {pair.horizon}{ends}"
    if pair.verdict in CLAIMS:
        return f"{first} beat {second} by {size}."
    if pair.verdict == WITHHELD:
        return (
            f"{first} leads {second} at {pair.horizon}, which can't be trusted yet. {pair.withheld}"
        )
    return f"{first} leads {second} by {size}, which may be chance."


def plan_sentence(plan: pd.DataFrame, sessions_per_year: int) -> str:
    """Returns how long an edge would take to show, from one source's rows of `plan`.

    It names the smallest edge from 10 bps that two more years would show, at its soonest horizon.
    """
    known = plan[plan["edge_bps"] >= USUAL_EDGE_BPS].dropna(subset="more_sessions")
    if known.empty:
        return ""
    near = known[known["more_sessions"] <= SOON_YEARS * sessions_per_year]
    rows = (
        near.sort_values(["edge_bps", "more_sessions"])
        if len(near)
        else known.nsmallest(1, "sessions")
    )
    row = next(rows.itertuples())
    return sessions_sentence(row.edge_bps, row.horizon, row.more_sessions)


def sessions_sentence(edge_bps: float, horizon: str, more_sessions: int) -> str:
    """Returns one row of `plan` in words."""
    if not more_sessions:
        return f"An edge of {edge_words(edge_bps, horizon)} would most likely have shown by now."
    return f"To show {edge_words(edge_bps, horizon)} would take {about(more_sessions)}."


def edge_words(edge_bps: float, horizon: str) -> str:
    return f"{edge_bps:g} bps a call above the cost at {horizon}"


def about(more_sessions: int) -> str:
    """Returns so many more sessions, to two digits."""
    return f"about {count(int(float(f'{more_sessions:.2g}')), 'more session')}"
