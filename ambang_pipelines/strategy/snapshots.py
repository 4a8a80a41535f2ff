"""The splits that snapshots from files show."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.strategy.grading import SERIES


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
