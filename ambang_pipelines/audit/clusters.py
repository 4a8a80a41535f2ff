"""Clusters: signals that are one bet made several times."""

import numpy as np
import pandas as pd

from ambang_pipelines.market.stamps import MINUTE, to_stamps


def assign_clusters(signals: pd.DataFrame, minutes: int = 30) -> pd.Series:
    """The cluster id of each row, from its symbol, session, direction and t0.

    In T0 order the first signal anchors a cluster, those less than `minutes` after the anchor join
    it, and the next one anchors a new cluster. The id names the anchor, so row order is no matter.
    """
    t0 = to_stamps(signals["t0"])
    group = signals.groupby(["symbol", "session", "direction"], sort=False).ngroup().to_numpy()
    order = np.lexsort((t0, group))

    anchors = np.empty_like(t0)
    current, anchor = -1, 0
    for row, its_group, stamp in zip(
        order.tolist(), group[order].tolist(), t0[order].tolist(), strict=True
    ):
        if its_group != current or stamp - anchor >= minutes * MINUTE:
            current, anchor = its_group, stamp
        anchors[row] = anchor

    minute = np.datetime_as_string(anchors.view("datetime64[ns]"), unit="m", timezone="UTC")
    anchor_text = pd.Series(minute, index=signals.index, dtype="str")
    return signals["symbol"].astype("str") + " " + signals["direction"] + " " + anchor_text
