"""Clusters: signals that are one bet made several times."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ambang_pipelines.market.stamps import MINUTE, to_stamps


def assign_clusters(
    signals: pd.DataFrame, minutes: int = 30, within: Sequence[str] = ()
) -> pd.Series:
    """Returns the cluster id of each row, from its symbol, session, direction and t0.

    In T0 order the first signal anchors a cluster, those less than `minutes` after the anchor join
    it, and the next one anchors a new cluster. The id names the anchor, so row order is no matter.
    Rows that differ in a column of `within` are clustered apart.
    """
    t0 = to_stamps(signals["t0"])
    keys = ["symbol", "session", "direction", *within]
    group = signals.groupby(keys, sort=False).ngroup().to_numpy()
    order = np.lexsort((t0, group))

    stamps, reach = t0[order], minutes * MINUTE
    # Only a signal that follows closely on another can join a cluster.
    for at in np.flatnonzero((np.diff(group[order]) == 0) & (np.diff(stamps) < reach)).tolist():
        if stamps[at + 1] - stamps[at] < reach:
            stamps[at + 1] = stamps[at]
    anchors = np.empty_like(t0)
    anchors[order] = stamps

    codes, distinct = pd.factorize(anchors)
    minute = np.datetime_as_string(distinct.view("datetime64[ns]"), unit="m", timezone="UTC")
    anchor_text = pd.Series(pd.array(minute.tolist(), dtype="str").take(codes), signals.index)
    return signals["symbol"].astype("str") + " " + signals["direction"] + " " + anchor_text
