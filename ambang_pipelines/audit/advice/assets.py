"""What the matured calls teach, the advice, and the replay."""

from collections.abc import Sequence

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.advice.deciding import (
    Circumstances,
    advise,
    is_among,
    suspects_of,
    with_findings,
)
from ambang_pipelines.audit.advice.following import find_following, require_cost_in_bps
from ambang_pipelines.audit.advice.learning import LEARNED_FROM, learn, learn_gates
from ambang_pipelines.audit.advice.replay import replay, summarize
from ambang_pipelines.audit.advice.rules import rules_of
from ambang_pipelines.audit.advice.tables import (
    ADVICE,
    FOLLOW,
    FOLLOWING,
    FORWARD_FOLLOWING,
    PORTFOLIO,
    PORTFOLIO_SESSIONS,
    PROMISING,
    RECALIBRATION,
    RECALIBRATION_SCORES,
    THRESHOLDS,
    WALK_FORWARD,
)
from ambang_pipelines.audit.advice.tempering import with_plan, with_style
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.cut_calls import CutCalls
from ambang_pipelines.audit.edge.main_horizon import choose_horizon
from ambang_pipelines.audit.forward.judging import (
    forward_earlier,
    forward_pieces_of,
    horizons_tried,
)
from ambang_pipelines.audit.markouts.tables import TRADE_VALUE
from ambang_pipelines.audit.why.styles import StyleModel, with_sources
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.risk import ReturnGrid
from ambang_pipelines.signals.calls import claims_probability
from ambang_pipelines.store.assets import AFTER_THE_ANSWER, declare, incremental
from ambang_pipelines.store.parts import StoredTable
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.scopes import COST
from ambang_pipelines.study.settings import Study

GROUP = "advice"


@dg.multi_asset(
    **declare(
        *(WALK_FORWARD, THRESHOLDS, RECALIBRATION, RECALIBRATION_SCORES),
        group=GROUP,
        priority=AFTER_THE_ANSWER,
        scopes=[COST],
    )
)
@incremental
def learn_from_matured_calls(
    edge_calls: pd.DataFrame, markouts: pd.DataFrame, settings: Study, audit: AuditSettings
) -> Sequence[pd.DataFrame]:
    assert settings.signals
    is_probability = claims_probability(settings.signals, edge_calls)
    return learn(edge_calls, markouts, audit, is_probability=is_probability)


@dg.multi_asset(
    **declare(PORTFOLIO_SESSIONS, PORTFOLIO, group=GROUP, priority=AFTER_THE_ANSWER, scopes=[COST])
)
@incremental
def replay_each_rule(
    cut: CutCalls, walk_forward: pd.DataFrame, market: Market, audit: AuditSettings
) -> Sequence[pd.DataFrame]:
    rules, conventions = rules_of(cut.calls, walk_forward, cut.pieces), market.conventions
    benchmark = market.history(conventions.benchmark)
    sessions = replay(cut.calls, rules, benchmark, conventions, audit.cost_bps)
    return sessions, summarize(sessions, conventions.calendar)


@dg.asset(**declare(FOLLOWING, group=GROUP, scopes=[COST]))
@incremental
def following(cut: CutCalls, markouts: StoredTable, audit: AuditSettings) -> pd.DataFrame:
    require_cost_in_bps(audit.cost_bps)
    learned = learn_gates(cut.calls, markouts.read(LEARNED_FROM), audit)
    return find_following(cut.calls, learned, cut.pieces, cut.earlier, audit, len(cut.pieces))


@dg.asset(**declare(FORWARD_FOLLOWING, group=GROUP, scopes=[COST]))
@incremental
def forward_following(
    forward_calls: pd.DataFrame,
    forward_markouts: pd.DataFrame,
    forward_pieces: pd.DataFrame,
    forward_returns: pd.DataFrame,
    edge_calls: pd.DataFrame,
    following: pd.DataFrame,
    early_gains: pd.DataFrame,
    daily_returns: pd.DataFrame,
    market: Market,
    audit: AuditSettings,
) -> pd.DataFrame:
    def tests_of(calls: pd.DataFrame) -> pd.DataFrame:
        if calls.empty:
            return FORWARD_FOLLOWING.empty()
        are_all_vouched_for = calls["call_id"].isna().all() and forward_pieces.empty
        if are_all_vouched_for and {*calls["signal_id"]} == {*taking_part(edge_calls)["signal_id"]}:
            return following
        # The gate is learned from the forward calls too, or later ones could steer it.
        pieces = forward_pieces_of(calls, forward_pieces, market, audit)
        n_horizons = horizons_tried(forward_pieces, audit.horizons)
        calendar = market.conventions.calendar
        earlier = forward_earlier(calls, forward_returns, daily_returns, calendar)
        learned = learn_gates(calls, forward_markouts, audit)
        return find_following(calls, learned, pieces, earlier, audit, n_horizons)

    calls, suspects = taking_part(forward_calls), suspects_of(early_gains)
    tests, is_witnessed = tests_of(calls), calls["call_id"].notna()
    if not suspects or is_witnessed.all():
        return tests
    # The user's word does not cover what looks like a leak.
    witnessed = tests_of(calls[is_witnessed])
    kept = [tests[~is_among(tests, suspects)], witnessed[is_among(witnessed, suspects)]]
    return FORWARD_FOLLOWING.typed(FORWARD_FOLLOWING.stack(kept))


@dg.asset(**declare(ADVICE, group=GROUP, scopes=[COST]))
@incremental
def advice(
    following: pd.DataFrame,
    forward_following: pd.DataFrame,
    edge: pd.DataFrame,
    edge_ahead: pd.DataFrame,
    edge_calls: pd.DataFrame,
    early_gains: pd.DataFrame,
    revisions: pd.DataFrame,
    forward_assumptions: pd.DataFrame,
    plan: pd.DataFrame,
    markouts: StoredTable,
    forward_calls: pd.DataFrame,
    forward_markouts: pd.DataFrame,
    daily_returns: pd.DataFrame,
    market: Market,
    settings: Study,
) -> pd.DataFrame:
    assert settings.signals
    logged_live, doubts = settings.signals.logged_live, forward_assumptions
    given = Circumstances(
        settings.audit,
        altered=not revisions.empty,
        logged_live=logged_live,
        suspects=suspects_of(early_gains) if logged_live else frozenset(),
        doubt=next(iter(doubts["text"]), None),
        remedy=next(iter(doubts["remedy"]), None),
        has_sizes=TRADE_VALUE in edge_calls,
        horizon=choose_horizon(settings.horizons, edge_calls, edge),
        signals=settings.signals,
    )
    tests = with_findings(following, edge)
    forward = with_findings(forward_following, edge_ahead)
    if logged_live:
        vouched = with_findings(forward_following, edge)
        forward["helps"] = forward["helps"].where(
            is_among(forward, given.suspects), vouched["helps"]
        )
    advised = advise(edge["source"].drop_duplicates(), tests, forward, given)
    if advised["action"].isin([FOLLOW, PROMISING]).any():
        model = StyleModel.of(ReturnGrid.of(daily_returns, market.conventions.calendar), market)
        calls = {
            FOLLOW: lambda: with_sources(forward_markouts, forward_calls),
            PROMISING: lambda: with_sources(markouts.read(), edge_calls),
        }
        advised = with_style(advised, calls, model, given.phrases)
    return with_plan(advised, plan)


def assets(study: Study) -> list[dg.AssetsDefinition]:
    steps = [following, forward_following, advice, learn_from_matured_calls, replay_each_rule]
    return steps if study.signals else []
