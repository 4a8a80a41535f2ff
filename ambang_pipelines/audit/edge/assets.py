"""The edge test's calls, sessions and verdicts."""

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.edge.calls import find_calls
from ambang_pipelines.audit.edge.cut_calls import CutCalls, find_edge_sessions
from ambang_pipelines.audit.edge.late_exits import find_late_exits
from ambang_pipelines.audit.edge.tables import EDGE, EDGE_CALLS, EDGE_SESSIONS, LATE_EXITS
from ambang_pipelines.audit.edge.verdicts import judge_edge
from ambang_pipelines.market.market import Market
from ambang_pipelines.signals.sources import require_known_sources
from ambang_pipelines.store.assets import declare, incremental
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.scopes import THRESHOLD
from ambang_pipelines.study.settings import Study

GROUP = "edge_test"


@dg.asset(**declare(EDGE_CALLS, group=GROUP, scopes=[THRESHOLD]))
@incremental
def edge_calls(markouts: pd.DataFrame, sources: pd.DataFrame, settings: Study) -> pd.DataFrame:
    require_known_sources(settings.trained_until, sources)
    return find_calls(markouts, sources, settings.audit, settings.trained_until)


@dg.asset(**declare(EDGE_SESSIONS, group=GROUP))
@incremental
def edge_sessions(cut: CutCalls) -> pd.DataFrame:
    return find_edge_sessions(cut)


@dg.asset(**declare(EDGE, group=GROUP))
@incremental
def edge(
    edge_calls: pd.DataFrame,
    edge_sessions: pd.DataFrame,
    assumptions: pd.DataFrame,
    audit: AuditSettings,
) -> pd.DataFrame:
    return judge_edge(edge_calls, edge_sessions, audit.horizons, assumptions)


@dg.asset(**declare(LATE_EXITS, group=GROUP))
@incremental
def late_exits(markouts: pd.DataFrame, market: Market) -> pd.DataFrame:
    return find_late_exits(markouts, market.conventions, market.map_symbols)


def assets(study: Study) -> list[dg.AssetsDefinition]:
    return [edge_calls, edge_sessions, edge, late_exits] if study.signals else []
