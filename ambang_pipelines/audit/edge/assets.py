"""The edge test, and the answers that it gives."""

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.edge.calls import find_calls
from ambang_pipelines.audit.edge.gains import find_edge_sessions
from ambang_pipelines.audit.edge.tables import EDGE, EDGE_CALLS, EDGE_SESSIONS
from ambang_pipelines.audit.edge.verdicts import judge_edge
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.market import open_market
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.assets import declare, incremental
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.settings import Study

GROUP = "edge_test"


@dg.asset(**declare(EDGE_CALLS, group=GROUP))
@incremental
def edge_calls(markouts: pd.DataFrame, signals: pd.DataFrame, settings: Study) -> pd.DataFrame:
    assert settings.signals
    return find_calls(markouts, signals, settings.signals.source, settings.audit)


@dg.asset(**declare(EDGE_SESSIONS, group=GROUP))
@incremental
def edge_sessions(
    edge_calls: pd.DataFrame,
    bar_files: BarStore,
    actions: pd.DataFrame,
    adjustments: pd.DataFrame,
    audit: AuditSettings,
    pool: Pool,
) -> pd.DataFrame:
    market = open_market(bar_files, actions, adjustments, audit, pool)
    return find_edge_sessions(edge_calls, audit.horizons, market.conventions, market.map_symbols)


@dg.asset(**declare(EDGE, group=GROUP))
@incremental
def edge(
    edge_calls: pd.DataFrame, edge_sessions: pd.DataFrame, audit: AuditSettings
) -> pd.DataFrame:
    return judge_edge(edge_calls, edge_sessions, audit.horizons)


def assets(study: Study) -> list[dg.AssetsDefinition]:
    return [edge_calls, edge_sessions, edge] if study.signals else []
