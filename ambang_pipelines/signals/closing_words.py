"""Which rows say that they close, and what: longs, shorts, or whatever is open."""

from collections.abc import Mapping

import pandas as pd

from ambang_pipelines.reading import Cells, Column, map_distinct
from ambang_pipelines.signals.values import closed_by, stated_words, word_key
from ambang_pipelines.signals.vocabulary import ANY, FLAT, LONGS, SHORTS
from ambang_pipelines.study.inputs import SignalSettings

_ACTION_COLUMNS = ("action", "signal", "decision", "operation", "position_effect", "open_close")
_SIDE_HELD = {"long": LONGS, "short": SHORTS}


def action_column(cells: Cells, found: Mapping[str, Column]) -> Column | None:
    """Returns a column, beside that of the sides, which says that some rows close."""
    taken = {name for column in found.values() for name in column.sources}
    for column in filter(None, map(cells.find, _ACTION_COLUMNS)):
        if column.name not in taken and _kinds(column, {}).isin([LONGS, SHORTS, ANY]).any():
            return column
    return None


def closing_kinds(
    found: Mapping[str, Column], sides: pd.Series, settings: SignalSettings
) -> pd.Series:
    """Returns what each row closes, or null. `sides` are the directions as they were read."""
    kinds = pd.Series(None, sides.index, dtype="str")
    words = pd.Series("", sides.index, dtype="str")
    if "direction" in found:
        kinds = _kinds(found["direction"], settings.directions)
        if "action" in found or settings.sells == "close":
            words = map_distinct(found["direction"].text, word_key)
    if "action" in found:
        stated = _kinds(found["action"], settings.directions)
        # `close` beside `long` ends longs. `sell` could be the position's side or the order's.
        stated = stated.mask(stated == ANY, words.map(_SIDE_HELD).fillna(ANY).astype("str"))
        kinds = stated.where(stated != FLAT).fillna(kinds)
    if settings.sells == "close":
        sells = (sides == "BEARISH") & ~words.str.contains("short|toopen") & kinds.isna()
        kinds = kinds.mask(sells, LONGS)
    return kinds


def _kinds(column: Column, own: Mapping[str, str]) -> pd.Series:
    stated = stated_words(own)
    return map_distinct(column.text, lambda cell: closed_by(word_key(cell), stated))
