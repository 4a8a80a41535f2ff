"""What a log's own outcomes claim: a sign, and where their unit shows, a return."""

import numpy as np
import pandas as pd

from ambang_pipelines.reading import Ambiguity, Column, cells_of
from ambang_pipelines.signals.tables import ENTRY_PRICE, OUTCOME, SIZE
from ambang_pipelines.signals.vocabulary import word_key

_GAINS = "up bullish positive win won winner profit correct right true yes hit tp takeprofit"
_LOSSES = "down bearish negative loss lost lose loser incorrect wrong false no miss sl stoploss"
_SIGNS = dict.fromkeys(_GAINS.split(), 1.0) | dict.fromkeys(_LOSSES.split(), -1.0)
# What one unit is in bps, for a fraction, a percentage and bps.
_UNITS = (1e4, 100.0, 1.0)


def logged_numbers(calls: pd.DataFrame) -> pd.Series:
    """Returns `outcome_numbers` of these signals, which are NaN if the log states none."""
    if OUTCOME not in calls:
        return pd.Series(np.nan, calls.index)
    column = cells_of(calls[[OUTCOME]].reset_index(drop=True), "outcomes").column(OUTCOME)
    return outcome_numbers(column).set_axis(calls.index)


def outcome_numbers(column: Column) -> pd.Series:
    """Returns each outcome as a number, or NaN. A word or a flag is 1 or −1."""
    try:
        numbers = column.numbers().values
    except Ambiguity:
        numbers = pd.Series(np.nan, column.text.index)
    if numbers.dropna().isin([0, 1]).all():
        numbers = 2 * numbers - 1
    unread = column.text[numbers.isna()].dropna().unique()
    words = {text: _SIGNS.get(word_key(text), np.nan) for text in unread}
    return numbers.fillna(column.text.map(words).astype(float))


def in_bps(logged: pd.Series, known_bps: pd.Series, calls: pd.DataFrame) -> pd.Series | None:
    """Returns the logged numbers in bps, in the unit in which they follow the known returns.

    They may differ by a constant, such as a fee. It is None if they follow them in no unit.
    """
    if logged.dropna().isin([-1, 0, 1]).all():
        return None
    readings = [logged * unit for unit in _UNITS]
    if SIZE in calls and ENTRY_PRICE in calls:
        value = calls[SIZE] * calls[ENTRY_PRICE]
        readings.append(1e4 * logged / value.where(value > 0))
    best = min(readings, key=lambda bps: _spread(bps - known_bps))
    return best if _spread(best - known_bps) < 0.25 * _spread(known_bps[best.notna()]) else None


def _spread(values: pd.Series) -> float:
    """Returns the mean distance from the median, which is infinite with no values."""
    values = values.dropna()
    return float((values - values.median()).abs().mean()) if len(values) else np.inf
