"""What the matured calls teach, the advice, and the replay."""

from collections.abc import Sequence

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.advice.deciding import advise
from ambang_pipelines.audit.advice.following import find_following
from ambang_pipelines.audit.advice.learning import learn
from ambang_pipelines.audit.advice.replay import replay, summarize
from ambang_pipelines.audit.advice.rules import rules_of
from ambang_pipelines.audit.advice.tables import (
    ADVICE,
    FOLLOWING,
    PORTFOLIO,
    PORTFOLIO_SESSIONS,
    RECALIBRATION,
    RECALIBRATION_SCORES,
    THRESHOLDS,
    WALK_FORWARD,
)
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.pieces import find_pieces
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.market import open_market
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.assets import declare, incremental
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.settings import Study

GROUP = "advice"


@dg.multi_asset(
    **declare(WALK_FORWARD, THRESHOLDS, RECALIBRATION, RECALIBRATION_SCORES, group=GROUP)
)
@incremental
def learn_from_matured_calls(
    edge_calls: pd.DataFrame, markouts: pd.DataFrame, settings: Study
) -> Sequence[pd.DataFrame]:
    audit = settings.audit
    is_probability = bool(settings.signals and settings.signals.is_probability)
    return learn(edge_calls, markouts, audit.horizons, audit, is_probability=is_probability)


@dg.multi_asset(**declare(FOLLOWING, PORTFOLIO_SESSIONS, group=GROUP))
@incremental
def follow_each_rule(
    edge_calls: pd.DataFrame,
    walk_forward: pd.DataFrame,
    bar_files: BarStore,
    actions: pd.DataFrame,
    adjustments: pd.DataFrame,
    audit: AuditSettings,
    pool: Pool,
) -> Sequence[pd.DataFrame]:
    market = open_market(bar_files, actions, adjustments, audit, pool)
    calls, conventions = taking_part(edge_calls), market.conventions
    pieces = find_pieces(calls, audit.horizons, conventions, market.map_symbols)
    rules = [*rules_of(calls, walk_forward, pieces)]
    benchmark = market.history(conventions.benchmark)
    return (
        find_following(calls, rules, len(pieces), audit.cost_bps),
        replay(calls, rules, benchmark, conventions, audit.cost_bps),
    )


@dg.asset(**declare(PORTFOLIO, group=GROUP))
@incremental
def portfolio(portfolio_sessions: pd.DataFrame, audit: AuditSettings) -> pd.DataFrame:
    return summarize(portfolio_sessions, audit_calendar(audit))


@dg.asset(**declare(ADVICE, group=GROUP))
@incremental
def advice(
    following: pd.DataFrame,
    thresholds: pd.DataFrame,
    edge: pd.DataFrame,
    revisions: pd.DataFrame,
    audit: AuditSettings,
) -> pd.DataFrame:
    return advise(following, thresholds, edge, audit.cost_bps, altered=not revisions.empty)


def assets(study: Study) -> list[dg.AssetsDefinition]:
    return [learn_from_matured_calls, follow_each_rule, portfolio, advice] if study.signals else []
