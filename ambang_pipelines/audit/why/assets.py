"""Habits, pairs and the plan for the first screen, and paths and styles for the report."""

from collections.abc import Sequence

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.cells import cells_of, require_columns
from ambang_pipelines.audit.edge.cut_calls import CutCalls, with_times
from ambang_pipelines.audit.edge.withholding import price_doubt
from ambang_pipelines.audit.forward.tables import AHEAD
from ambang_pipelines.audit.ids import joined, matched, places_of
from ambang_pipelines.audit.why import habits, tables
from ambang_pipelines.audit.why.candles import candle_moves
from ambang_pipelines.audit.why.moves import Moves
from ambang_pipelines.audit.why.pairs import count_opinions, find_pairs, most_frequent
from ambang_pipelines.audit.why.plan import find_plan
from ambang_pipelines.audit.why.rivals import Rivals
from ambang_pipelines.audit.why.styles import StyleModel, find_styles, with_sources
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.risk import ReturnGrid
from ambang_pipelines.store.assets import AFTER_THE_ANSWER, declare, incremental
from ambang_pipelines.store.parts import StoredTable
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.scopes import PAIRING
from ambang_pipelines.study.settings import Study

GROUP = "why"


@dg.multi_asset(**declare(tables.RUN_UPS, tables.HABITS, tables.EARLY_GAINS, group=GROUP))
@incremental
def look_back(
    cut: CutCalls,
    entries: StoredTable,
    first_seen: pd.DataFrame,
    daily_returns: pd.DataFrame,
    market: Market,
) -> Sequence[pd.DataFrame]:
    calls, calendar = with_times(cut.calls, entries), market.conventions.calendar
    run_ups = tables.RUN_UPS.typed(cut.run_ups)
    if calls.empty:
        return run_ups, tables.HABITS.empty(), tables.EARLY_GAINS.empty()
    moves = Moves(_with_run_ups(calls, run_ups), ReturnGrid.of(daily_returns, calendar))
    unseen = places_of(calls["signal_id"], first_seen["signal_id"][first_seen["seen"] == AHEAD]) < 0
    early_gains = habits.find_early_gains(moves, unseen, candle_moves(moves.calls, market))
    return run_ups, habits.find_habits(moves), early_gains


@dg.multi_asset(
    **declare(
        *(tables.PATHS, tables.REVERSALS, tables.BASELINES, tables.STYLES, tables.OPINIONS),
        group=GROUP,
        priority=AFTER_THE_ANSWER,
    )
)
@incremental
def look_behind_the_gains(
    edge_calls: pd.DataFrame,
    entries: StoredTable,
    run_ups: pd.DataFrame,
    markouts: pd.DataFrame,
    edge: pd.DataFrame,
    daily_returns: pd.DataFrame,
    market: Market,
) -> Sequence[pd.DataFrame]:
    calls, calendar = with_times(edge_calls, entries), market.conventions.calendar
    grid = ReturnGrid.of(daily_returns, calendar)
    moves = Moves(_with_run_ups(calls, run_ups), grid)
    terms = StyleModel.of(grid, market).terms(with_sources(markouts, edge_calls))
    return (
        habits.find_paths(moves),
        habits.find_reversals(calls),
        habits.find_baselines(moves, markouts),
        find_styles(terms, edge),
        count_opinions(calls),
    )


@dg.asset(**declare(tables.PAIRS, group=GROUP, scopes=[PAIRING]))
@incremental
def pairs(
    cut: CutCalls,
    edge_sessions: pd.DataFrame,
    signals: StoredTable,
    assumptions: pd.DataFrame,
    audit: AuditSettings,
) -> pd.DataFrame:
    # With nothing to compare, a large log's other columns need not be decoded.
    compared = signals.read(None if audit.compare else ["signal_id"])
    require_columns(compared, audit.compare, "compare under [audit]")
    calls, calendar = cut.calls, cut.earlier.calendar
    found = []
    for grouping in dict.fromkeys([tables.SOURCES, *audit.compare]):
        cells, known = calls["source"], edge_sessions
        if grouping != tables.SOURCES:
            named = compared[["signal_id"]].assign(
                cell=cells_of(compared[grouping]).replace("", None)
            )
            cells, known = joined(calls[["signal_id"]], named, "cell")["cell"], None
        rivals = Rivals.of(calls, cells, most_frequent(cells), cut.pieces, cut.earlier)
        tests = find_pairs(rivals, audit.horizons, price_doubt(assumptions), known, calendar)
        found.append(tests.assign(grouping=grouping))
    return tables.PAIRS.stack(found)


@dg.asset(**declare(tables.PLAN, group=GROUP))
@incremental
def plan(edge_sessions: pd.DataFrame, audit: AuditSettings) -> pd.DataFrame:
    return find_plan(edge_sessions, len(audit.horizons), audit_calendar(audit))


def _with_run_ups(calls: pd.DataFrame, run_ups: pd.DataFrame) -> pd.DataFrame:
    return matched(calls, run_ups, *run_ups.columns.drop("signal_id"))


def assets(study: Study) -> list[dg.AssetsDefinition]:
    return [look_back, look_behind_the_gains, pairs, plan] if study.signals else []
