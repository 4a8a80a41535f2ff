"""Clusters: signals that are one bet made several times."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ambang_pipelines.market.stamps import MINUTE, to_stamps


def assign_clusters(
    signals: pd.DataFrame, minutes: int = 30, within: Sequence[str] = ()
) -> pd.Series:
    """The cluster id of each row, from its symbol, session, direction and t0.

    In T0 order the first signal anchors a cluster, those less than `minutes` after the anchor join
    it, and the next one anchors a new cluster. The id names the anchor, so row order is no matter.
    Rows that differ in a column of `within` are clustered apart.
    """
    t0 = to_stamps(signals["t0"])
    keys = ["symbol", "session", "direction", *within]
    group = signals.groupby(keys, sort=False).ngroup().to_numpy()
    order = np.lexsort((t0, group))

    anchors = np.empty_like(t0)
    current, anchor = -1, 0
    for row, its_group, stamp in zip(
        order.tolist(), group[order].tolist(), t0[order].tolist(), strict=True
    ):
        if its_group != current or stamp - anchor >= minutes * MINUTE:
            current, anchor = its_group, stamp
        anchors[row] = anchor

    codes, distinct = pd.factorize(anchors)
    minute = np.datetime_as_string(distinct.view("datetime64[ns]"), unit="m", timezone="UTC")
    anchor_text = pd.Series(pd.array(minute.tolist(), dtype="str").take(codes), signals.index)
    return signals["symbol"].astype("str") + " " + signals["direction"] + " " + anchor_text
