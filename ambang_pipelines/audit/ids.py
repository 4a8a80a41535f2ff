"""Joins on `signal_id` that copy only the columns which are asked for.

The other table has each id at most once. Tables often have their ids in one order, once or once for
each horizon, and then nothing is hashed.
"""

import numpy as np
import pandas as pd

from ambang_pipelines.market.stamps import Indices


def places_of(ids: pd.Series, among: pd.Series) -> Indices:
    """Returns each id's position in `among`, or −1 where it is not there."""
    if _repeat(ids, among):
        return np.arange(len(ids)) % max(len(among), 1)
    codes = pd.factorize(pd.concat([among, ids], ignore_index=True))[0][len(among) :]
    return np.where(codes < len(among), codes, -1)


def joined(rows: pd.DataFrame, other: pd.DataFrame, *names: str) -> pd.DataFrame:
    """Returns `rows` with these columns of `other`, which are null where it lacks the signal."""
    return _beside(rows, other[list(names)], places_of(rows["signal_id"], other["signal_id"]))


def matched(rows: pd.DataFrame, other: pd.DataFrame, *names: str) -> pd.DataFrame:
    """Returns those of `rows` whose signal `other` has, with these columns of it."""
    places = places_of(rows["signal_id"], other["signal_id"])
    return _beside(rows[places >= 0], other[list(names)], places[places >= 0])


def each_signal_once(markouts: pd.DataFrame) -> pd.DataFrame:
    """Returns each signal's first row. A signal has at most one at each `horizon`."""
    ids, horizons = markouts["signal_id"], markouts["horizon"]
    # There are at least so many signals. If that many rows hold them all, each is there once.
    n_at_first_horizon = horizons.isin(horizons.iloc[:1]).sum()
    if _repeat(ids, ids.iloc[:n_at_first_horizon]):
        return markouts.iloc[:n_at_first_horizon]
    return markouts.drop_duplicates("signal_id")


def _repeat(ids: pd.Series, among: pd.Series) -> bool:
    """Returns whether `ids` are all of `among`, in order, any number of times."""
    n = max(len(among), 1)
    return all(ids.array[start : start + n].equals(among.array) for start in range(0, len(ids), n))


def _beside(rows: pd.DataFrame, columns: pd.DataFrame, places: Indices) -> pd.DataFrame:
    found = columns.reset_index(drop=True).reindex(places).reset_index(drop=True)
    return pd.concat([rows.reset_index(drop=True), found], axis="columns")
