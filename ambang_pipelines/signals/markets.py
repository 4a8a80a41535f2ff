"""A study has one market: equities on an exchange's calendar, or what trades around the clock."""

import pandas as pd

from ambang_pipelines.study.audit import CONTINUOUS

_ROUND_THE_CLOCK = "(?i)crypto|coin|token|forex|fx|currenc|commod|metal|gold|perp|spot"


def of_market(classes: pd.Series, symbols: pd.Series, calendar: str) -> pd.Series:
    """Returns which rows a study on `calendar` prices. `classes` has "equity" for a blank.

    24/7 takes pairs, and classes such as crypto. In a log that names no such class, it also takes
    the blanks: nothing else tells a bare coin from a stock.
    """
    equity = classes == "equity"
    if calendar != CONTINUOUS:
        return equity
    named = classes.str.contains(_ROUND_THE_CLOCK)
    return named | symbols.str.contains("/", na=False) | (equity & (not named.any()))
