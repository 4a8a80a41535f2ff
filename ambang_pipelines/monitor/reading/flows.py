"""Money paid in and out of an account, as its columns and its equity together show it."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading import Column, as_toml, name_key, under

_DEPOSITS = "deposit deposits contribution contributions inflow inflows cash_in paid_in"
FLOW_FIELDS = {
    "flow": (
        "flows net_flow",
        "cash_flow deposit deposits net_deposit",
        "net_flows net_deposits net_contributions deposits_withdrawals",
        _DEPOSITS,
        "total_deposits cumulative_deposits cumulative_flow",
    ),
    "withdrawal": (
        "withdrawals withdrawn outflow outflows cash_out paid_out",
        "total_withdrawals cumulative_withdrawals",
    ),
}
_ONLY_IN = re.compile(f"(total|cumulative)?({'|'.join(map(name_key, _DEPOSITS.split()))})")
_ONLY_OUT = re.compile("(total|cumulative)?(withdraw(als?|n)|outflows?|cashout|paidout)")
# A log-likelihood ratio: one reading explains the equity about 150 times better than the other.
_DECISIVE = 5.0
# A flow must show in the equity when it is both this share of it and this many usual moves.
_LARGE = 0.02
_USUAL_MOVES = 10


def net_flows(found: Mapping[str, Column]) -> tuple[pd.Series, list[str]]:
    """Returns each row's money in less its money out, or null with neither, and any doubt."""
    flow, withdrawal = found.get("flow"), found.get("withdrawal")
    net = pd.Series(np.nan, found["date"].text.index)
    if flow:
        net = flow.numbers().optional()
        if _ONLY_OUT.fullmatch(name_key(flow.name)) and not (net < 0).any():
            net = -net
    if not withdrawal:
        return net, []
    out = withdrawal.numbers().optional()
    if flow and not (
        _ONLY_IN.fullmatch(name_key(flow.name)) or "withdrawal" in flow.reading.columns
    ):
        left_out = (out.abs() > 0) & (net.fillna(0) == 0)
        if not left_out.any():
            return net, []
        return net, _ask_unless_named(
            flow,
            f'{flow.place(left_out.idxmax())}: "{flow.name}" is taken to include '
            f'"{withdrawal.name}", but has nothing there.',
            f'If it does not, add withdrawal = "{withdrawal.name}" to columns'
            f"{under(flow.section)}.",
        )
    if (out > 0).any():
        mend = "Write every withdrawal with one sign, and money that came back as a deposit."
        withdrawal.refuse(out < 0, "is below zero, and others are above", mend)
    # A deposit below zero is that same withdrawal.
    return net.sub(out.abs().mask(net == -out.abs()), fill_value=0), []


def period_flows(column: Column, rows: pd.DataFrame) -> tuple[pd.Series, list[str]]:
    """Returns what was paid in since the row before. `rows` has `value` and `flow`, by time."""
    flows, totals = rows["flow"].fillna(0.0), rows["flow"].ffill().fillna(0.0)
    changes = totals.diff().fillna(0.0)
    paid = flows != 0
    if "cumulative" in name_key(column.name):
        return changes, _unseen_warnings(column, rows["value"], changes)
    if paid.sum() < 3 or paid[paid.cummax()].mean() < 0.9:
        return flows, _unseen_warnings(column, rows["value"], flows)

    as_flows, as_totals = (_returns(rows["value"], reading) ** 2 for reading in (flows, changes))
    evidence = len(as_flows) / 2 * np.log((as_flows.sum() + 1e-18) / (as_totals.sum() + 1e-18))
    subject = f'{column.place(paid.idxmax())}: "{column.name}"'
    if evidence > _DECISIVE:
        return changes, [
            f"{subject} is read as a running total, because the equity moves with its changes. "
            'To confirm that, put "cumulative" in its name.'
        ]
    if evidence <= -_DECISIVE:
        return flows, []
    return flows, _ask_unless_named(
        column,
        f"{subject} is read as money paid on nearly every row.",
        'If it is a running total, put "cumulative" in its name.',
    )


def _ask_unless_named(column: Column, problem: str, mend: str) -> list[str]:
    """Returns a warning about a column in `columns`. Stops on one that was taken by its name."""
    if column.reading.columns.keys() & FLOW_FIELDS.keys():
        return [f"{problem} {mend}"]
    field = "withdrawal" if _ONLY_OUT.fullmatch(name_key(column.name)) else "flow"
    named = as_toml({"columns": {field: column.name}})
    raise InputError(problem, f"{mend} If it is right as read, set {named}{under(column.section)}.")


def _returns(equity: pd.Series, flows: pd.Series) -> pd.Series:
    """Returns the return from each mark to the next, less what was paid in between."""
    marks = equity.dropna()
    return ((marks - flows.cumsum()[marks.index]).diff() / marks.shift()).dropna()


def _unseen_warnings(column: Column, equity: pd.Series, flows: pd.Series) -> list[str]:
    """Returns a warning of a flow that makes up a return: of the wrong sign or date, or a trade."""
    net, plain = _returns(equity, flows).abs(), _returns(equity, flows * 0).abs()
    unseen = (net > 1.5 * plain) & (net > max(_LARGE, _USUAL_MOVES * np.fmin(net, plain).median()))
    if not unseen.any():
        return []
    row = unseen.idxmax()
    return _ask_unless_named(
        column,
        f'{column.place(row)}: the equity does not move with "{column.name}", which leaves a '
        f"return of {net[row]:.1%} in size.",
        "A flow is money paid into the account, or out of it below zero, on the row whose equity "
        "first includes it.",
    )
