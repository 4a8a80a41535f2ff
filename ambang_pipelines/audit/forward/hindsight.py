"""Hindsight: when each call was seen, what each group earned, and what was altered afterwards.

Changed and removed calls are priced as they were first seen.
"""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.forward.tables import (
    AHEAD,
    BEFORE_RECORD,
    FIRST_SEEN,
    GROUPS,
    HINDSIGHT,
    LATER,
    RENAME,
    REPRICED,
    REVISIONS,
    ROTATION,
)
from ambang_pipelines.audit.ids import each_signal_once, matched
from ambang_pipelines.signals.tables import CHANGED, LOGGED, REMOVED
from ambang_pipelines.study.audit import AuditSettings


def find_first_seen(
    markouts: pd.DataFrame, sightings: pd.DataFrame, forward_ids: pd.Series
) -> pd.DataFrame:
    """Returns the `first_seen` table."""
    calls = each_signal_once(markouts)[["signal_id", "t0"]]
    calls = matched(calls, sightings, "first_seen_at", "changed", "at_start")
    cases = {
        CHANGED: calls["changed"],
        AHEAD: calls["first_seen_at"] < calls["t0"],
        BEFORE_RECORD: calls["at_start"],
    }
    case = np.select(list(cases.values()), range(len(cases)), len(cases))
    calls = calls.assign(
        seen=pd.array([*cases, LATER], dtype="str").take(case),
        forward=calls["signal_id"].isin(forward_ids),
    )
    return FIRST_SEEN.typed(calls[list(FIRST_SEEN.columns)])


def find_groups(
    markouts: pd.DataFrame, first_seen: pd.DataFrame, as_seen: pd.DataFrame, audit: AuditSettings
) -> pd.DataFrame:
    """Returns the `hindsight` table. `as_seen` has the former calls' markouts, with `fate`."""
    columns = ["signal_id", "horizon", "adjusted_bps"]
    unchanged = matched(markouts[columns], first_seen[first_seen["seen"] != CHANGED], "seen")
    every = pd.concat([unchanged, as_seen[columns].assign(seen=as_seen["fate"])])
    by_group = every.assign(lost=every["adjusted_bps"] < 0).groupby(["seen", "horizon"])
    found = by_group.agg(
        n_calls=("lost", "size"),
        n_priced=("adjusted_bps", "count"),
        n_lost=("lost", "sum"),
        mean_bps=("adjusted_bps", "mean"),
    )
    order = [(seen, h) for seen in GROUPS for h in audit.horizons if (seen, h) in found.index]
    return found.loc[order].reset_index() if order else HINDSIGHT.empty()


def revisions_of_the_log(
    former: pd.DataFrame, as_seen: pd.DataFrame, signals: pd.DataFrame, sources: pd.DataFrame
) -> pd.DataFrame:
    """Returns the rows of `revisions` for the former calls that no amendment has accepted."""
    former = former[~former["accepted"]]
    if former.empty:
        return REVISIONS.empty()
    successors = signals[signals["signal_id"].isin(former["successor"])]
    now = {
        "successor": successors["signal_id"],
        "direction_now": successors["direction"],
        "number_now": successors[LOGGED if LOGGED in signals else "confidence"],
        "symbol_now": successors["symbol"],
        "source_now": sources.loc[successors.index, "source"],
        "place": successors["source_file"] + " line " + successors["source_line"].astype("str"),
    }
    markouts = as_seen[as_seen["signal_id"].isin(former["signal_id"])]
    rank = markouts["horizon"].map(_most_telling(markouts))
    shown = markouts.iloc[np.argsort(rank, kind="stable")].drop_duplicates("signal_id")
    rows = former.drop(columns="horizon").merge(pd.DataFrame(now), "left", "successor")
    rows = rows.merge(shown[["signal_id", "horizon", "adjusted_bps"]], "left", "signal_id")

    is_renamed = (rows["fate"] == CHANGED) & (
        rows["source"].fillna("") != rows["source_now"].fillna("")
    )
    is_removed = rows["fate"] == REMOVED
    # A log that was cut at one moment has no call left from before it.
    is_rotated = is_removed & (rows["posted_at"][is_removed].max() <= signals["posted_at"].min())
    looks_like = pd.Series(RENAME, rows.index).where(is_renamed).mask(is_rotated, ROTATION)
    return REVISIONS.stack([rows.assign(signal_id=rows["successor"], looks_like=looks_like)])


def revisions_of_prices(repricings: pd.DataFrame, witnessed: pd.DataFrame) -> pd.DataFrame:
    """Returns the rows of `revisions` for the flattered calls, each where it is most so."""
    flattered = repricings[repricings["flattered"]]
    excess = flattered["recorded_bps"] - flattered["adjusted_bps"]
    worst = flattered.loc[excess.sort_values(ascending=False).index].drop_duplicates("call_id")
    rows = witnessed.drop(columns="horizon").merge(worst[["call_id", "horizon", "adjusted_bps"]])
    rows = rows.assign(signal_id=rows["successor"], fate=REPRICED, settings_changed=False)
    return rows.reindex(columns=list(REVISIONS.columns))


def _most_telling(markouts: pd.DataFrame) -> pd.Series:
    """Returns a rank for each horizon: first, where these calls are least like a coin's toss."""
    signs = np.sign(markouts["adjusted_bps"]).groupby(markouts["horizon"])
    return -(signs.sum().abs() / np.sqrt(signs.count())).fillna(-1)
