"""The forward record's tables: its calls, what they earned, and their edge test."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.gains import ALPHA, running_tests
from ambang_pipelines.audit.edge.guards import called_returns
from ambang_pipelines.audit.edge.pieces import Pieces, find_pieces
from ambang_pipelines.audit.edge.tables import EDGE_SESSIONS
from ambang_pipelines.audit.edge.verdicts import judge_edge
from ambang_pipelines.audit.forward import outcomes
from ambang_pipelines.audit.forward.calls import price_witnessed, weigh_forward, witnessed_calls
from ambang_pipelines.audit.forward.tables import (
    EDGE_AHEAD,
    FORWARD_PIECES,
    FORWARD_RETURNS,
    REPRICINGS,
)
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.risk import ReturnGrid
from ambang_pipelines.store.records import Records
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon


@dataclass(frozen=True, eq=False)
class Witnessed:
    """The witnessed `calls`. Their `markouts` also have `source`, `call_id` and `gate`."""

    calls: pd.DataFrame
    markouts: pd.DataFrame
    pieces: pd.DataFrame
    returns: pd.DataFrame
    repricings: pd.DataFrame
    edge: pd.DataFrame
    doubts: pd.DataFrame


def judge_witnessed(
    standing: pd.DataFrame,
    doubts_of: Callable[[pd.DataFrame], pd.DataFrame],
    market: Market,
    daily_returns: pd.DataFrame,
    audit: AuditSettings,
    records: Records,
) -> Witnessed:
    """Returns the witnessed among the `standing_calls`, once their new outcomes are on record.

    `doubts_of` gives the assumptions that withhold a yes from some markouts. Nothing goes on record
    while there is one.
    """
    calendar, known = market.conventions.calendar, outcomes.Outcomes.read(records)
    witnessed = witnessed_calls(standing, known.call_ids, market.conventions)
    live = price_witnessed(witnessed, market, audit)
    live = live.merge(witnessed[["signal_id", "source", "gate"]])
    doubts = doubts_of(live)
    if live.empty:
        tables = (FORWARD_PIECES, FORWARD_RETURNS, REPRICINGS, EDGE_AHEAD)
        pieces_so_far, returns, repricings, edge = (table.empty() for table in tables)
        return Witnessed(witnessed, live, pieces_so_far, returns, repricings, edge, doubts)

    weighed = weigh_forward(
        outcomes.markouts_as_recorded(live, known.markouts), known.pieces, audit
    )
    calls = taking_part(weighed)
    pieces = forward_pieces_of(calls, known.pieces, market, audit)
    returns = called_returns(calls, daily_returns)
    if doubts.empty:
        table = outcomes.pieces_table(calls, pieces, calendar)
        replayed = outcomes.replayed_returns(returns, table, calendar)
        known = outcomes.record_outcomes(records, known, live, table, replayed)
        pieces = outcomes.pieces_as_recorded(calls, pieces, known.pieces, calendar)

    alpha = ALPHA * len(audit.horizons) / horizons_tried(known.pieces, audit.horizons)
    earlier = forward_earlier(calls, known.returns, daily_returns, calendar)
    sessions = EDGE_SESSIONS.stack(running_tests(calls, pieces, earlier, alpha))
    return Witnessed(
        calls=witnessed,
        markouts=outcomes.markouts_as_recorded(live, known.markouts),
        pieces=known.pieces,
        returns=known.returns,
        repricings=outcomes.find_repricings(live, known.markouts),
        edge=judge_edge(weighed, sessions, audit.horizons, doubts),
        doubts=doubts,
    )


def forward_pieces_of(
    calls: pd.DataFrame, recorded: pd.DataFrame, market: Market, audit: AuditSettings
) -> dict[Horizon, Pieces]:
    """Returns the pieces of the `forward_calls` that take part, with `forward_pieces` standing."""
    live = find_pieces(calls, audit.horizons, market.conventions, market.map_symbols)
    return outcomes.pieces_as_recorded(calls, live, recorded, market.conventions.calendar)


def forward_earlier(
    calls: pd.DataFrame, recorded: pd.DataFrame, daily_returns: pd.DataFrame, calendar: Calendar
) -> ReturnGrid:
    """Returns what the guards replay these calls on, with `forward_returns` standing."""
    returns = outcomes.returns_as_recorded(called_returns(calls, daily_returns), recorded)
    return ReturnGrid.of(returns[returns["symbol"].isin(calls["symbol"].unique())], calendar)


def horizons_tried(recorded: pd.DataFrame, horizons: Iterable[Horizon]) -> int:
    """Returns how many horizons share the α. One that was dropped after a look still does."""
    return len({*map(str, horizons), *recorded["horizon"].unique()})
