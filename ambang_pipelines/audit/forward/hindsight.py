"""Hindsight: which calls were seen ahead, what those earned, and what was altered afterwards.

1. A call is ahead if a run recorded it strictly before its entry.
2. Changed and removed calls are priced as they were first seen.
3. The edge test is put to the calls that were ahead, those two kinds included. So no later edit of
   the log can improve it.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.calls import find_calls
from ambang_pipelines.audit.edge.gains import find_edge_sessions
from ambang_pipelines.audit.edge.verdicts import judge_edge
from ambang_pipelines.audit.forward.findings import revision_answers
from ambang_pipelines.audit.forward.tables import (
    AHEAD,
    BEFORE_RECORD,
    EDGE_AHEAD,
    FIRST_SEEN,
    GROUPS,
    HINDSIGHT,
    LATER,
    REVISIONS,
)
from ambang_pipelines.audit.markouts.chain import reprice_signals
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.market import Market, open_market
from ambang_pipelines.signals.funnel import posting_days
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.tables import CHANGED, LOGGED, OWN_HORIZON, SET_ASIDE
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.settings import Study
from ambang_pipelines.warnings import warn


def hindsight(
    sightings: pd.DataFrame,
    former_calls: pd.DataFrame,
    signals: pd.DataFrame,
    sources: pd.DataFrame,
    markouts: pd.DataFrame,
    bar_files: BarStore,
    actions: pd.DataFrame,
    adjustments: pd.DataFrame,
    settings: Study,
    audit: AuditSettings,
    pool: Pool,
) -> Sequence[pd.DataFrame]:
    market = open_market(bar_files, actions, adjustments, audit, pool)
    first_seen = _first_seen(markouts, sightings)
    former = former_calls[former_calls["fate"] != SET_ASIDE]
    former = former.assign(successor=former["signal_id"], signal_id=former.index.astype("str"))

    unchanged = markouts.merge(first_seen[first_seen["seen"] != CHANGED])
    as_seen = _price(former, market, audit).merge(
        former[["signal_id", "first_seen_at"]].assign(seen=former["fate"])
    )
    every = pd.concat([unchanged, as_seen], ignore_index=True) if len(as_seen) else unchanged
    groups, revisions = _groups(every, audit), _revisions(former, as_seen, signals)
    warn(
        *(f"{each.short} {' '.join(each.details)}" for each in revision_answers(revisions, groups))
    )

    edge = EDGE_AHEAD.empty()
    if len(ahead := every[every["first_seen_at"] < every["t0"]]):
        whose = pd.concat([sources, former[["signal_id", "source"]]])
        calls = find_calls(ahead, whose, audit, settings.trained_until)
        sessions = find_edge_sessions(calls, audit.horizons, market.conventions, market.map_symbols)
        edge = judge_edge(calls, sessions, audit.horizons)
    forward = every if settings.signals and settings.signals.logged_live else ahead
    return first_seen, groups, revisions, edge, forward[list(MARKOUTS.columns)]


def _first_seen(markouts: pd.DataFrame, sightings: pd.DataFrame) -> pd.DataFrame:
    calls = markouts[["signal_id", "t0"]].drop_duplicates("signal_id").merge(sightings)
    cases = {
        CHANGED: calls["changed"],
        AHEAD: calls["first_seen_at"] < calls["t0"],
        BEFORE_RECORD: calls["at_start"],
    }
    seen = np.select(list(cases.values()), list(cases), LATER)
    return FIRST_SEEN.typed(calls[["signal_id", "first_seen_at"]].assign(seen=seen))


def _price(former: pd.DataFrame, market: Market, audit: AuditSettings) -> pd.DataFrame:
    """The markouts of those that the audit would have taken."""
    calendar = market.conventions.calendar
    days = posting_days(former["posted_at"], calendar.zone, None)
    first, last = audit.start or calendar.dates[1], audit.end or calendar.dates[-2]
    taken = days.between(pd.Timestamp(first), pd.Timestamp(last)) & former["symbol"].notna()
    if (calls := former[taken & former["direction"].isin(list(DIRECTIONS))]).empty:
        return MARKOUTS.empty()
    if calls["horizon"].notna().all():
        calls = calls.rename(columns={"horizon": OWN_HORIZON})
    priced = reprice_signals(calls.assign(funnel_stage="equities"), market, audit.horizons, audit)
    return MARKOUTS.typed(priced)


def _groups(markouts: pd.DataFrame, audit: AuditSettings) -> pd.DataFrame:
    returns = markouts["adjusted_bps"]
    by_group = markouts.assign(lost=returns < 0).groupby(["seen", "horizon"])
    found = by_group.agg(
        n_calls=("lost", "size"),
        n_priced=("adjusted_bps", "count"),
        n_lost=("lost", "sum"),
        mean_bps=("adjusted_bps", "mean"),
    )
    order = [(seen, h) for seen in GROUPS for h in audit.horizons if (seen, h) in found.index]
    return found.loc[order].reset_index() if order else HINDSIGHT.empty()


def _revisions(former: pd.DataFrame, markouts: pd.DataFrame, signals: pd.DataFrame) -> pd.DataFrame:
    if former.empty:
        return REVISIONS.empty()
    successors = signals[signals["signal_id"].isin(former["successor"])]
    now = {
        "successor": successors["signal_id"],
        "direction_now": successors["direction"],
        "number_now": successors[LOGGED if LOGGED in signals else "confidence"],
        "place": successors["source_file"] + " line " + successors["source_line"].astype("str"),
    }
    rank = markouts["horizon"].map(_most_telling(markouts))
    shown = markouts.iloc[np.argsort(rank, kind="stable")].drop_duplicates("signal_id")
    rows = former.drop(columns="horizon").merge(pd.DataFrame(now), "left", "successor")
    rows = rows.merge(shown[["signal_id", "horizon", "adjusted_bps"]], "left", "signal_id")
    return rows.assign(signal_id=rows["successor"])[list(REVISIONS.columns)]


def _most_telling(markouts: pd.DataFrame) -> pd.Series:
    """For each horizon, a rank: first that at which these calls are furthest from a coin's toss."""
    signs = np.sign(markouts["adjusted_bps"]).groupby(markouts["horizon"])
    return -(signs.sum().abs() / np.sqrt(signs.count())).fillna(-1)
