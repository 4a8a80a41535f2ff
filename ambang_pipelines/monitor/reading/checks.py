"""Curves that could be read as something they are not: each stops the read."""

import math
import re

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.names import other_than
from ambang_pipelines.reading import Cells, Column, as_toml, under
from ambang_pipelines.reading.backtests import backtest_cells

_PERCENT_NAME = re.compile(r"pct|percent|%", re.IGNORECASE)
# As a fraction, this root mean square return is a wild coin's.
_ODD_SIZE = 0.05
# As a fraction, this much on nearly every row is nobody's. In per cent, it is what cash earns.
_ODD_STEADY_GAIN = 0.005
_FEWEST_STEADY = 20


def require_within(column: Column, days: pd.Series, calendar: Calendar) -> None:
    first, last = calendar.dates[[0, -1]]
    reason = f"lies outside the {calendar.name} calendar, which runs from {first} to {last}"
    column.refuse((days < first) | (days > last), reason)


def require_positive(column: Column, equity: pd.Series) -> None:
    column.refuse(
        equity <= 0,
        "gives no return, which needs equity above zero",
        "If this is profit and loss, add the starting capital. If the row is a placeholder, "
        f"leave it out with where{under(column.section)}. If these are returns, write "
        f'columns = {{ return = "{column.name}" }}.',
    )


def require_live(cells: Cells, live_days: pd.Series) -> None:
    """Stops if the file says that one of these marks, which count as live, is of a backtest."""
    for marked in backtest_cells(cells.frame.loc[live_days.index]):
        name, last = str(marked.name), live_days[marked.index].idxmax()
        where = as_toml({"where": other_than(name, marked[last])})
        raise InputError(
            f'{cells.column(name).place(int(last))}: "{name}" is {marked[last]}, but this mark of '
            f"{live_days[last]:%Y-%m-%d} is after since, and so would count as live.",
            f"Set since to the first live mark, or set {where}{under(cells.section)}.",
        )


def as_fractions(column: Column, values: pd.Series, unit: str | None) -> pd.Series:
    """Returns the returns as fractions. With no `unit`, stop if they could be per cent."""
    # The reader has already divided a cell that carries its own per cent sign.
    bare = ~column.text[values.index].str.contains("%")
    moves = values[bare & (values != 0)]
    size = math.hypot(*moves) / math.sqrt(max(len(moves), 1))
    if unit is None and size:
        is_named_so = _PERCENT_NAME.search(column.name) or not bare[values != 0].all()
        if size > _ODD_SIZE or is_named_so or _gains_like_cash(moves):
            what = "returns that could be per cent or fractions"
            setting = 'return_unit = "percent" or "fraction"'
            raise column.ambiguity(moves.abs().idxmax(), what, "Say which", setting)
    fractions = values.mask(bare, values / 100) if unit == "percent" else values
    column.refuse(
        fractions <= -1,
        "is a loss of everything or more",
        f'Returns in per cent need return_unit = "percent"{under(column.section)}. For profit '
        "and loss in money, give the account's equity instead.",
    )
    _require_not_running(column, fractions)
    return fractions


def _gains_like_cash(moves: pd.Series) -> bool:
    is_steady = len(moves) >= _FEWEST_STEADY and (moves > 0).mean() > 0.9
    return bool(is_steady and moves.mean() > _ODD_STEADY_GAIN)


def _require_not_running(column: Column, fractions: pd.Series) -> None:
    """A running total, or 1 + return, would give any strategy an enormous Sharpe ratio."""
    values = fractions.clip(upper=1e6).to_numpy()
    steps = np.diff(values)
    if len(values) < 20 or (steps != 0).mean() < 0.5:
        return
    # Returns change from row to row by more than their size. A level changes by far less.
    if np.mean(steps**2) < 0.15 * np.mean(values**2) and np.sqrt(np.mean(values**2)) > 0.005:
        raise InputError(
            f'{column.place(fractions.index[0])}: "{column.name}" barely moves from row to row, '
            "as a cumulative return or a price does.",
            f'Give each period\'s own return, or name the equity: columns = {{ equity = "..." }}'
            f"{under(column.section)}.",
        )
