"""Telling an account's own value, or its return, from columns that go by the same names.

Those are the holdings without the cash, a balance without the open positions, a curve before its
costs, and the return of the market that the strategy trades. A column that the user named stands.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ambang_pipelines.reading import Cells, Column, name_key, says

_CASH = ("cash", "cash_balance", "available_cash", "free_cash")
# Buying power can be the equity plus the cash too.
_TOTAL = re.compile(r"(?i)(?!.*(power|margin)).*(account|total|equity|nav|worth|portfolio|balance)")
# By `name_key`: each usual name that may be another curve's, and the names that are then likelier.
_NET = "net|aftercosts?|afterfees?"
_LIKELIER = {
    "returns?|ret|dailyreturns?|returnpct": (
        f"(strategy|strat|portfolio|net)(daily)?(returns?|ret)(pct)?|(returns?|ret)({_NET})|strategy"
    ),
    "equity|equitycurve|value|balance": (
        f"(net|strategy)(equity|value)|(equity|value)({_NET})|strategy|portfolio|marginbalance"
    ),
}
_OPEN_POSITIONS = "unreali[sz]ed|floating|upnl|open (pnl|profit)|(positions?|holdings|market) value"
_COSTS = "costs?|fees?|commissions?|slippage"
# Each figure may be rounded to a whole unit of money.
_ROUNDING = 1.5


def whole_account(cells: Cells, equity: Column) -> Column:
    """Returns the column that is `equity` plus the cash, or else `equity` itself.

    The holdings alone rise with each purchase, which is no gain.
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


def require_no_likelier(cells: Cells, field: str, taken: Column) -> None:
    """Stops if `taken` was found by its name, and another column's name fits the field better."""
    if field in cells.reading.columns:
        return
    values = taken.numbers().values
    for usual, likelier in _LIKELIER.items():
        if not re.fullmatch(usual, name_key(taken.name)):
            continue
        for name in (name for name in cells.frame if re.fullmatch(likelier, name_key(name))):
            others = cells.column(name).numbers().values
            differs = (others - values).abs() > 0
            if differs.any() and _is_a_curve(others, values):
                raise taken.ambiguity(
                    differs.idxmax(),
                    f'other values than "{name}"',
                    "Name the column that is the strategy's own, after costs",
                    columns={field: name},
                )


def _is_a_curve(others: pd.Series, values: pd.Series) -> bool:
    """Returns whether they vary, and are of about the values' size, as no label or count is."""
    return others.nunique() > 2 and 0.1 < others.abs().mean() / values.abs().mean() < 10


def with_open_positions(cells: Cells, equity: Column, held: Column | None) -> Column:
    """Returns the equity plus what is `held`. A balance beside such a column must say if it has it.

    A balance moves only when a trade is closed, so it hides the losses that are being sat on.
    """
    if held:
        total = equity.numbers().optional() + held.numbers().optional()
        in_points = equity.reading.model_copy(update={"decimal": "."})
        return replace(equity, text=total.round(10).astype("str"), reading=in_points)
    if name_key(equity.name) != "balance" or "equity" in cells.reading.columns:
        return equity
    for name in (name for name in cells.frame if says(name, _OPEN_POSITIONS)):
        is_held = cells.column(name).numbers().values.abs() > 0
        if is_held.any():
            raise equity.ambiguity(
                is_held.idxmax(),
                f'values that may leave out "{name}"',
                "If they have it, name only the equity. If not, name both",
                columns={"equity": equity.name, "open_positions": name},
            )
    return equity


def require_net(cells: Cells, returns: Column) -> None:
    """Stops if returns that were found by their name may not have paid the costs beside them."""
    if "return" in cells.reading.columns or says(returns.name, "net"):
        return
    usual_move = returns.numbers().values.abs().mean()
    for name in cells.frame:
        if not says(name, _COSTS) or says(name, "returns?|ret"):
            continue
        costs = cells.column(name).numbers().values.abs()
        # Larger ones are in money, beside returns that were worked out from an account.
        if 0 < costs.fillna(0).mean() < usual_move:
            raise returns.ambiguity(
                (costs > 0).idxmax(),
                f'returns that may be before "{name}"',
                "If they are after it, name only the return. If not, name both",
                columns={"return": returns.name, "cost": name},
            )


def _agree(total: pd.Series, values: pd.Series) -> bool:
    """Returns whether most rows agree. The last may be half written."""
    tolerance = np.minimum(_ROUNDING, 1e-3 * total.abs())
    return bool(((values[total.index] - total).abs() <= tolerance).mean() > 0.5)
