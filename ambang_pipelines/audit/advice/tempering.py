"""What the style split and the plan add to the advice."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.tables import IN_DOUBT, STYLE, UNPROVEN, AdviceRow
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.why.answers import TRAIT_WORDS
from ambang_pipelines.audit.why.plan import USUAL_EDGE_BPS
from ambang_pipelines.audit.why.styles import Split, StyleModel
from ambang_pipelines.wording import made

LEAST_SELECTION = 0.5
LEAST_OF_THE_MARGIN = 2 / 3
_TEMPERED = ("action", "reason", "gate", "obstacle", "doubt", "withheld")
_MAY_BE_LUCK = "The rest may be luck."
_MORE_DAYS = "More days of calls would tell its selection from its style."


def with_style(
    advice: pd.DataFrame,
    calls: Mapping[str, Callable[[], pd.DataFrame]],
    model: StyleModel,
    phrases: Phrases,
) -> pd.DataFrame:
    """Returns the advice, with `style` where under half of a favoured gain is selection.

    Where over half is, but that may be luck, the source is `unproven` for now.
    `calls` gives the markouts that each of `follow` and `promising` rests on, with their `source`.
    """
    tempered = advice.copy()
    for action, favoured in advice[advice["action"].isin(list(calls))].groupby("action"):
        markouts = calls[str(action)]()
        terms = model.terms(markouts[markouts["horizon"].isin(favoured["horizon"])])
        for row in favoured.itertuples():
            split = Split.of(_taken(terms, row))
            gain = row.net_bps + phrases.trading(row.traded_share).cost_bps
            if np.isnan(split.style_bps):
                continue
            earned = (
                f"Its calls {made(gain)} each {phrases.within(row.horizon)} before costs, and "
                f"similar symbols {made(split.style_bps)} too"
            )
            if is_mostly_style(split, gain):
                reason = f"{earned}, mostly by {TRAIT_WORDS[str(split.trait)]}."
                changes = {"action": STYLE, "reason": reason}
            elif rest_may_be_luck(split, gain, row.net_bps - row.low_bps):
                changes = {"action": UNPROVEN, "reason": f"{earned}. {_MAY_BE_LUCK}"}
                changes |= {"obstacle": IN_DOUBT, "doubt": _MAY_BE_LUCK, "withheld": _MORE_DAYS}
            else:
                continue
            for name in _TEMPERED:
                tempered.loc[row.Index, name] = changes.get(name)
    return tempered


def is_mostly_style(split: Split, gain_bps: float) -> bool:
    """Returns whether under half of a gain before costs is selection. With no split, it is not."""
    return gain_bps - split.style_bps < LEAST_SELECTION * gain_bps


def rest_may_be_luck(split: Split, gain_bps: float, margin_bps: float) -> bool:
    """Returns whether the selection is under two thirds of the gain's margin of error.

    A style first clears the bar on a lucky evening, when the luck passes for selection. So a gain
    of 12 bps with a lower end of 0.5 takes 7.7 of selection, and one with a lower end of 3 takes 6.
    """
    return gain_bps - split.style_bps < LEAST_OF_THE_MARGIN * margin_bps


def with_plan(advice: pd.DataFrame, plan: pd.DataFrame) -> pd.DataFrame:
    """Returns the advice, with how much longer an unproven source would take to show 10 bps."""
    usual = plan[plan["edge_bps"] == USUAL_EDGE_BPS]
    planned = advice[["source", "horizon"]].merge(usual, "left")["more_sessions"]
    is_open = (advice["action"] == UNPROVEN) & advice["withheld"].isna()
    return advice.assign(more_sessions=advice["more_sessions"].mask(is_open, planned))


def _taken(calls: pd.DataFrame, row: AdviceRow) -> pd.DataFrame:
    is_taken = calls["horizon"] == row.horizon
    if pd.notna(row.source):
        is_taken &= calls["source"] == row.source
    if pd.notna(row.gate):
        is_taken &= calls["confidence"] >= row.gate
    return calls[is_taken]
