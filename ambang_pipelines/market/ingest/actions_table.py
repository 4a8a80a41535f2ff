"""From the actions as files list them to the `actions` table.

1. Exact repeats count once, and so does one action that two files list.
2. Where the bars carry an action that `[actions]` lists too, `[actions]` decides.
3. A dividend that is counted in today's shares is multiplied by every later split.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.ingest.actions import DividendBasis, ListedAction
from ambang_pipelines.study.bars import PriceBasis
from ambang_pipelines.wording import count

_KEY = ["symbol", "ex_date", "type"]
# Vendors round a dividend differently.
_SAME = 0.02


def actions_table(
    listed: Sequence[ListedAction],
    carried: Sequence[ListedAction] = (),
    *,
    dividends: DividendBasis | None = None,
    prices: PriceBasis = "raw",
    first_days: Mapping[str, np.datetime64] | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """The table, and warnings. A dividend matters only after its symbol's day in `first_days`."""
    rows = pd.DataFrame([*listed, *carried], columns=list(ListedAction._fields))
    rows = rows.astype({"ex_date": "datetime64[us]", "value": float, "basis": object})
    rows["carried"] = rows.index >= len(listed)
    if dividends:
        rows.loc[~rows["carried"] | rows["basis"].isna(), "basis"] = dividends

    splits, warnings = _once(rows[rows["type"] == "split"])
    paid = rows[rows["type"] == "dividend"]
    later = _later_splits(paid, splits)
    doubtful = paid[paid["basis"].isna() & (later != 1)]
    if first_days is not None:
        since = pd.to_datetime(doubtful["symbol"].map(first_days))
        doubtful = doubtful[doubtful["ex_date"] > since]
    warnings += _ask_basis(doubtful, prices)

    as_paid = (paid["value"] * later).map("{:.12g}".format).astype(float)
    paid, disagreements = _once(
        paid.assign(value=paid["value"].mask(paid["basis"] == "split_adjusted", as_paid))
    )
    table = pd.concat([splits, paid]).sort_values([*_KEY, "value"], ignore_index=True)
    return table.drop(columns=["basis", "carried", "currency", "gain"]), warnings + disagreements


def _later_splits(dividends: pd.DataFrame, splits: pd.DataFrame) -> pd.Series:
    pairs = dividends.reset_index().merge(splits, on="symbol", suffixes=("", "_split"))
    later = pairs[pairs["ex_date_split"] > pairs["ex_date"]].sort_values(
        ["ex_date_split", "value_split"]
    )
    return later.groupby("index")["value_split"].prod().reindex(dividends.index, fill_value=1.0)


def _once(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    rows = rows.drop_duplicates([*_KEY, "value"])
    dropped, warnings = [], []
    for _, day in rows[rows.duplicated(_KEY, keep=False)].groupby(_KEY):
        first = day.iloc[0]
        own = day["source_file"] == first.source_file
        total = day["value"][own].prod() if first.type == "split" else day["value"][own].sum()
        for other in day[~own].itertuples():
            if np.isclose([total, *day["value"][own]], other.value, rtol=_SAME).any():
                dropped.append(other.Index)
            elif other.carried:
                dropped.append(other.Index)
                warnings.append(
                    f"The {first.type} of {first.symbol} on {first.ex_date:%Y-%m-%d} is {total:g} "
                    f"in {first.source_file} and {other.value:g} in {other.source_file}. "
                    "The first is used."
                )
    more = [f"The files disagree on {count(len(warnings) - 3, 'more action')}."]
    return rows.drop(dropped), warnings[:3] + more * (len(warnings) > 3)


def _ask_basis(doubtful: pd.DataFrame, prices: PriceBasis) -> list[str]:
    """Beside raw prices, a dividend is as paid unless the user says otherwise."""
    if doubtful.empty or prices == "adjusted":
        return []
    row = doubtful.iloc[0]
    problem = (
        f"{row.source_file}, line {row.source_line}: {row.symbol} splits after its dividend of "
        f"{row.value:g} on {row.ex_date:%Y-%m-%d}"
    )
    setting = 'dividends = "as_paid" or "split_adjusted" under [actions] in ambang.toml'
    if prices == "raw":
        return [
            f"{problem}, which is taken as paid, per share of that day. To be sure, set {setting}."
        ]
    raise InputError(
        f"{problem}, and the file does not say which shares that is counted in.",
        f"Say whether its dividends are as they were paid, or divided by later splits: {setting}.",
    )
