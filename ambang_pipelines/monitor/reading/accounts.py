"""Telling an account's value from that of its holdings, which goes by the same names."""

import re

import numpy as np
import pandas as pd

from ambang_pipelines.reading import Cells, Column

_CASH = ("cash", "cash_balance", "available_cash", "free_cash")
# Buying power can be the equity plus the cash too.
_TOTAL = re.compile(r"(?i)(?!.*(power|margin)).*(account|total|equity|nav|worth|portfolio|balance)")
# Each figure may be rounded to a whole unit of money.
_ROUNDING = 1.5


def whole_account(cells: Cells, equity: Column) -> Column:
    """Returns the column that is `equity` plus the cash, or else `equity` itself.

    The holdings alone rise with each purchase, which is no gain. A column that was named stands.
    """
    cash = next(filter(None, map(cells.find, _CASH)), None)
    if cash is None or "equity" in cells.reading.columns:
        return equity
    holdings = equity.numbers().values
    total = (holdings + cash.numbers().values).dropna()
    if total.empty or _agree(total, holdings):
        return equity
    for column in map(cells.column, filter(_TOTAL.match, cells.frame)):
        if column.name not in cash.sources and _agree(total, column.numbers().values):
            return column
    return equity


def _agree(total: pd.Series, values: pd.Series) -> bool:
    """Returns whether most rows agree. The last may be half written."""
    tolerance = np.minimum(_ROUNDING, 1e-3 * total.abs())
    return bool(((values[total.index] - total).abs() <= tolerance).mean() > 0.5)
