"""A log whose buys and sells come by turns, as a bot's do when it opens and closes a position.

Forecasts seldom change sides at every call. Read as forecasts, each exit would be judged as a
short, and no buy would be held as long as its author held it.
"""

from collections.abc import Mapping

import pandas as pd

from ambang_pipelines.reading import Column, map_distinct
from ambang_pipelines.signals.closing import has_closes
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.terms import EXIT_FIELDS
from ambang_pipelines.signals.vocabulary import OPENS_A_SHORT, word_key
from ambang_pipelines.study.inputs import SignalSettings

WHAT_A_SELL_DOES = 'Say whether a sell ends a trade ("close") or is a call of its own ("short")'
# Calls whose sides are drawn afresh pass both less than once in 40,000 logs.
_FEWEST_PAIRS = 20
_LEAST_SHARE = 0.95


def doubt_about_sells(
    found: Mapping[str, Column], raw: pd.DataFrame, sources: pd.Series, settings: SignalSettings
) -> str | None:
    """Returns what suggests that a sell ends a trade, unless the log or the settings say.

    `raw` are the rows read, and `sources` has the source of each.
    """
    is_said = "sells" in settings.model_fields_set or has_closes(raw)
    has_other_exits = not found.keys().isdisjoint([*EXIT_FIELDS, "horizon"])
    if is_said or has_other_exits or settings.means != "confidence" or "direction" not in found:
        return None
    words = map_distinct(found["direction"].text, word_key)
    if not (words.str.contains("sell|sold") & ~words.str.contains(OPENS_A_SHORT)).any():
        return None

    sides = raw["direction"].map(DIRECTIONS).astype(float)
    calls = raw[["posted_at", "symbol"]].assign(source=sources, side=sides)
    calls = calls.dropna(subset="side").sort_values("posted_at", kind="stable")
    changes = calls.groupby(["source", "symbol"], dropna=False)["side"].diff().dropna()
    if len(changes) < _FEWEST_PAIRS or (changes != 0).mean() < _LEAST_SHARE:
        return None
    sign = "Each symbol's buys and sells come by turns, as when a position is opened and closed."
    return f"{sign} {WHAT_A_SELL_DOES}"
