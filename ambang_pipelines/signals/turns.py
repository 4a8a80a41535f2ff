"""A log whose sides come by turns, as a bot's do when it writes a row only as its position changes.

Forecasts seldom change sides at every call. Read as forecasts, an exit would be judged as a short,
and no position would be held as long as its author held it.
"""

from collections.abc import Iterator, Mapping

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading import Column, map_distinct
from ambang_pipelines.signals.closing import has_closes
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.terms import EXIT_FIELDS
from ambang_pipelines.signals.vocabulary import OPENS_A_SHORT, word_key
from ambang_pipelines.study.inputs import SignalSettings

WHAT_A_SELL_DOES = (
    'Say whether a sell only ends a trade ("close"), also opens a short that the next buy ends '
    '("reverse"), or is a call of its own ("short")'
)
# Calls whose sides are drawn afresh pass both less than once in 40,000 logs.
_FEWEST_PAIRS = 20
_LEAST_SHARE = 0.95
# The words of a position, as "down" is not. The difference of a 0 or 1 is −1 at each exit.
_OF_A_POSITION = "sell|sold|short|^-1$"


def questions_about_turns(
    found: Mapping[str, Column], raw: pd.DataFrame, sources: pd.Series, settings: SignalSettings
) -> Iterator[InputError]:
    """Yields an error if the sides come by turns, and nothing says how a call ends.

    `raw` are the rows read, and `sources` has the source of each.
    """
    is_said = "sells" in settings.model_fields_set or has_closes(raw)
    has_other_exits = not found.keys().isdisjoint([*EXIT_FIELDS, "horizon"])
    if is_said or has_other_exits or settings.means != "confidence" or "direction" not in found:
        return
    sides = raw["direction"].map(DIRECTIONS).astype(float)
    calls = raw[["posted_at", "symbol"]].assign(source=sources, side=sides)
    calls = calls.dropna(subset="side").sort_values("posted_at", kind="stable")
    changes = calls.groupby(["source", "symbol"], dropna=False)["side"].diff().dropna()
    if len(changes) < _FEWEST_PAIRS or (changes != 0).mean() < _LEAST_SHARE:
        return

    column, sells = found["direction"], changes.index[changes < 0]
    words = map_distinct(column.text[sells], word_key)
    if words.str.contains(_OF_A_POSITION).any():
        yield column.ambiguity(
            sells[0],
            "each symbol's sides by turns, as when a position is held from one row to the next",
            WHAT_A_SELL_DOES,
            sells="reverse" if words.str.contains(OPENS_A_SHORT).all() else "close",
        )
