"""What the style split and the plan add to the advice."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from ambang_pipelines.audit.advice.tables import FOLLOW, PROMISING, STYLE, UNPROVEN
from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.audit.why.answers import TRAIT_WORDS, plan_sentence
from ambang_pipelines.audit.why.plan import USUAL_EDGE_BPS
from ambang_pipelines.audit.why.styles import Split, calls_of

LEAST_SELECTION = 0.5


def with_style(
    advice: pd.DataFrame,
    calls: dict[str, pd.DataFrame],
    split_of: Callable[[pd.DataFrame], Split],
    cost_bps: float,
) -> pd.DataFrame:
    """Returns the advice, with `style` where under half of a favoured gain is selection.

    `calls` has the markouts that each of `follow` and `promising` rests on, with their `source`.
    """
    advice = advice.copy()
    for row in advice[advice["action"].isin([FOLLOW, PROMISING])].itertuples():
        split, gain = split_of(_taken(calls[row.action], row)), row.net_bps + cost_bps
        if gain - split.style_bps < LEAST_SELECTION * gain:
            reason = (
                f"Its calls earned {bps(gain)} bps each at {row.horizon} before costs, and "
                f"{bps(split.style_bps)} of that is what similar symbols earned too. "
                f"That is mostly {TRAIT_WORDS[str(split.trait)]}."
            )
            advice.loc[row.Index, ["action", "reason", "gate"]] = STYLE, reason, None
    return advice


def with_plan(advice: pd.DataFrame, plan: pd.DataFrame, sessions_per_year: int) -> pd.DataFrame:
    """Returns the advice, with how much longer an unproven source would take."""
    advice = advice.copy()
    for row in advice[(advice["action"] == UNPROVEN) & advice["withheld"].isna()].itertuples():
        is_its = plan["source"].isna() if pd.isna(row.source) else plan["source"] == row.source
        own = plan[is_its & (plan["horizon"] == row.horizon)]
        usual = own.loc[own["edge_bps"] == USUAL_EDGE_BPS, "more_sessions"]
        reason = f"{row.reason} {plan_sentence(own, sessions_per_year)}".strip()
        advice.loc[row.Index, ["reason", "more_sessions"]] = reason, usual.min()
    return advice


def _taken(calls: pd.DataFrame, row: Any) -> pd.DataFrame:
    calls = calls_of(calls[calls["horizon"] == row.horizon], row.source)
    return calls if pd.isna(row.gate) else calls[calls["confidence"] >= row.gate]
