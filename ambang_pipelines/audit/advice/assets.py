"""What the matured calls teach, the advice, and the replay."""

from collections.abc import Sequence

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.advice.deciding import Circumstances, advise, with_sizing
from ambang_pipelines.audit.advice.following import find_following, with_gates
from ambang_pipelines.audit.advice.learning import learn
from ambang_pipelines.audit.advice.replay import replay, summarize
from ambang_pipelines.audit.advice.rules import rules_of
from ambang_pipelines.audit.advice.tables import (
    ADVICE,
    FOLLOWING,
    FORWARD_FOLLOWING,
    PORTFOLIO,
    PORTFOLIO_SESSIONS,
    RECALIBRATION,
    RECALIBRATION_SCORES,
    THRESHOLDS,
    WALK_FORWARD,
)
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.pieces import find_pieces
from ambang_pipelines.audit.forward.judging import forward_pieces_of, horizons_tried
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


@dg.asset(**declare(FORWARD_FOLLOWING, group=GROUP))
@incremental
def forward_following(
    forward_calls: pd.DataFrame,
    forward_markouts: pd.DataFrame,
    forward_pieces: pd.DataFrame,
    edge_calls: pd.DataFrame,
    following: pd.DataFrame,
    thresholds: pd.DataFrame,
    bar_files: BarStore,
    actions: pd.DataFrame,
    adjustments: pd.DataFrame,
    audit: AuditSettings,
    pool: Pool,
) -> pd.DataFrame:
    calls = taking_part(forward_calls)
    if calls.empty:
        return FORWARD_FOLLOWING.empty()
    are_all_vouched_for = calls["call_id"].isna().all() and forward_pieces.empty
    if are_all_vouched_for and {*calls["signal_id"]} == {*taking_part(edge_calls)["signal_id"]}:
        return with_gates(following, thresholds)

    # The gate is learned from the forward calls too, or later ones could steer it.
    walk_forward, sweeps, *_ = learn(
        calls, forward_markouts, audit.horizons, audit, is_probability=False
    )
    market = open_market(bar_files, actions, adjustments, audit, pool)
    rules = [
        *rules_of(calls, walk_forward, forward_pieces_of(calls, forward_pieces, market, audit))
    ]
    n_horizons = horizons_tried(forward_pieces, audit.horizons)
    tests = find_following(calls, rules, n_horizons, audit.cost_bps)
    return with_gates(tests, THRESHOLDS.typed(sweeps))


@dg.asset(**declare(ADVICE, group=GROUP))
@incremental
def advice(
    following: pd.DataFrame,
    forward_following: pd.DataFrame,
    thresholds: pd.DataFrame,
    edge: pd.DataFrame,
    edge_ahead: pd.DataFrame,
    revisions: pd.DataFrame,
    forward_assumptions: pd.DataFrame,
    settings: Study,
) -> pd.DataFrame:
    assert settings.signals
    logged_live, doubts = settings.signals.logged_live, forward_assumptions
    given = Circumstances(
        settings.audit,
        altered=not revisions.empty,
        logged_live=logged_live,
        doubt=next(iter(doubts["text"]), None),
        remedy=next(iter(doubts["remedy"]), None),
    )
    tests = with_sizing(with_gates(following, thresholds), edge)
    forward = with_sizing(forward_following, edge if logged_live else edge_ahead)
    return advise(edge["source"].drop_duplicates(), tests, forward, given)


def assets(study: Study) -> list[dg.AssetsDefinition]:
    steps = [learn_from_matured_calls, follow_each_rule, forward_following, portfolio, advice]
    return steps if study.signals else []
