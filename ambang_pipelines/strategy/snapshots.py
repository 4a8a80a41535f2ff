"""What holds for snapshots from any source: their splits, and how often each field resolves."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.strategy.grading import SERIES
from ambang_pipelines.strategy.tables import fields_of


def with_splits(snapshots: pd.DataFrame, splits: Mapping[str, Factors]) -> pd.DataFrame:
    """Snapshots from files, with each listed split that their prices show.

    A file does not say whether its prices are adjusted. A split counts where allowing for it
    brings the prices on its two sides closer together.
    """
    split_ratio = pd.Series(1.0, snapshots.index)
    priced = snapshots[(snapshots["price"] > 0) & snapshots["symbol"].isin(splits)]
    for (symbol, _), rows in priced.sort_values(["taken_at", "source"]).groupby(SERIES):
        at, price = to_stamps(rows["taken_at"]), rows["price"].to_numpy()
        ratio, jump = 1 / splits[symbol].between(at[:-1], at[1:]), price[1:] / price[:-1]
        shown = abs(np.log(jump * ratio)) < abs(np.log(jump))
        split_ratio[rows.index[1:][shown]] = ratio[shown]
    return snapshots.assign(split_ratio=split_ratio)


def field_coverage(snapshots: pd.DataFrame, labels: Mapping[str, str]) -> pd.DataFrame:
    """The `snapshot_fields` table."""
    rows = []
    for field in fields_of(snapshots):
        resolved = int(snapshots[field].count())
        kind = "number" if pd.api.types.is_numeric_dtype(snapshots[field]) else "text"
        rows.append((field, labels.get(field, field), kind if resolved else "empty", resolved))
    table = pd.DataFrame(rows, columns=["field", "label", "kind", "n_resolved"])
    return table.assign(n=len(snapshots), resolved_share=table["n_resolved"] / len(snapshots))
