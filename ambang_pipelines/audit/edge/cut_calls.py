"""The calls that take part, cut into pieces once for all the steps that test them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.gains import running_tests
from ambang_pipelines.audit.edge.guards import earlier_returns
from ambang_pipelines.audit.edge.pieces import Pieces, find_pieces
from ambang_pipelines.audit.edge.run_ups import RunUpFinder
from ambang_pipelines.audit.edge.tables import EDGE_SESSIONS
from ambang_pipelines.audit.ids import joined
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.risk import ReturnGrid
from ambang_pipelines.store.parts import StoredTable
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon


@dataclass(frozen=True, eq=False)
class CutCalls:
    """The `calls` that take part, their `pieces` and `run_ups`, and the `earlier` returns."""

    calls: pd.DataFrame
    pieces: Mapping[Horizon, Pieces]
    run_ups: pd.DataFrame
    earlier: ReturnGrid

    @classmethod
    def of(
        cls,
        edge_calls: pd.DataFrame,
        entries: StoredTable,
        horizons: Sequence[Horizon],
        market: Market,
        daily_returns: pd.DataFrame,
    ) -> "CutCalls":
        calls, conventions = taking_part(edge_calls), market.conventions
        run_ups = RunUpFinder(with_times(calls, entries), market)
        pieces = find_pieces(calls, horizons, conventions, run_ups.map_symbols)
        earlier = earlier_returns(calls, daily_returns, conventions.calendar)
        return cls(calls, pieces, run_ups.finish(), earlier)

    @staticmethod
    def from_inputs(
        edge_calls: pd.DataFrame,
        entries: StoredTable,
        daily_returns: pd.DataFrame,
        market: Market,
        audit: AuditSettings,
        kept: dict[type, Any],
    ) -> "CutCalls":
        """Returns the study's own. Cutting reads every bar, so a run does it once."""
        if CutCalls not in kept:
            kept[CutCalls] = CutCalls.of(edge_calls, entries, audit.horizons, market, daily_returns)
        cut: CutCalls = kept[CutCalls]
        return cut


def with_times(edge_calls: pd.DataFrame, entries: StoredTable) -> pd.DataFrame:
    """Returns the calls that take part, with `posted_at` and what else a look back needs."""
    used = ["signal_id", "role", "source", "symbol", "direction", "t0", "session", "weight"]
    times = entries.read(["signal_id", "posted_at"])
    return joined(taking_part(edge_calls[used]), times, "posted_at")


def find_edge_sessions(cut: CutCalls) -> pd.DataFrame:
    """Returns the `edge_sessions` table."""
    return EDGE_SESSIONS.stack(running_tests(cut.calls, cut.pieces, cut.earlier))
