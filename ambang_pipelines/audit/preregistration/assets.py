"""What was tried, and the verdicts on what was locked."""

from functools import cache

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.markouts.chain import equity_signals, reprice_signals
from ambang_pipelines.audit.preregistration.blindness import record_data_seen, record_earlier_run
from ambang_pipelines.audit.preregistration.judging import judge_hypotheses
from ambang_pipelines.audit.preregistration.register import (
    LOCKED,
    PRICES_SHOWN,
    SEEN,
    SHOWN,
    TRIED,
    Register,
)
from ambang_pipelines.audit.preregistration.tables import HYPOTHESES, SETTINGS_TRIED
from ambang_pipelines.audit.ranks.betas import with_betas
from ambang_pipelines.audit.ranks.sample import Sample
from ambang_pipelines.market.market import Market
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.assets import declare, incremental, records
from ambang_pipelines.store.manifest import PUBLISHED
from ambang_pipelines.store.parts import StoredTable
from ambang_pipelines.store.records import Records
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.scopes import BOUND
from ambang_pipelines.study.settings import Study

GROUP = "preregistration"

preregistration_records = records(
    "preregistration_records",
    [TRIED, SHOWN, LOCKED, SEEN],
    "What was tried and shown, the locks, and what each lock has seen.",
)
shown_price_records = records(
    "shown_price_records", [PRICES_SHOWN], "How far other tables than the markouts have shown."
)


# It goes ahead of the steps that read the same records, which then see them as they will stay.
@dg.asset(**declare(SETTINGS_TRIED, group=GROUP, priority=1, scopes=BOUND))
@incremental
def settings_tried(
    markouts: pd.DataFrame, signals: pd.DataFrame, preregistration_records: Records, settings: Study
) -> pd.DataFrame:
    register = Register(settings, preregistration_records)
    earlier, locks = record_earlier_run(register, PUBLISHED), register.locks()
    register.record_shown(markouts)
    if not locks:
        return register.record_trial({})
    changes = record_data_seen(register, locks, markouts, equity_signals(signals), earlier)
    return register.record_trial(changes)


# This runs with no [[hypothesis]] too: one that was dropped from ambang.toml is still judged.
# It reads what `settings_tried` has put on record as shown.
@dg.asset(**declare(HYPOTHESES, group=GROUP, scopes=BOUND), deps=[SETTINGS_TRIED.name])
@incremental
def hypotheses(
    markouts: StoredTable,
    signals: StoredTable,
    market: Market,
    edge_calls: pd.DataFrame,
    edge_sessions: pd.DataFrame,
    assumptions: pd.DataFrame,
    preregistration_records: Records,
    shown_price_records: Records,
    settings: Study,
    audit: AuditSettings,
    pool: Pool,
    outcomes: pd.DataFrame | None = None,
) -> pd.DataFrame:
    Register(settings, shown_price_records).record_prices_shown(edge_calls, edge_sessions, outcomes)
    register = Register(settings, preregistration_records)
    if not (register.locks() or settings.hypothesis):
        return HYPOTHESES.empty()
    # A claim is judged even where the study has stopped marking its calls' own horizon.
    calls = signals.read().replace({"funnel_stage": {"other_horizon": "equities"}})
    equities, marked = equity_signals(calls), markouts.read()

    @cache
    def sample_at(horizon: Horizon) -> Sample:
        if horizon in audit.horizons:
            rows = marked[marked["horizon"] == horizon]
            return Sample(with_betas(rows, market), horizon, audit, pool)
        # A horizon that the study no longer marks is priced here, so that its verdict still shows.
        rows = reprice_signals(calls, market, [horizon], audit)
        register.record_shown(rows)
        record_data_seen(register, register.locks(), rows, equities)
        return Sample(with_betas(rows, market), horizon, audit, pool)

    return judge_hypotheses(register, equities, sample_at, market, assumptions)


def assets(study: Study) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    sources = [preregistration_records, shown_price_records]
    return [*sources, settings_tried, hypotheses] if study.signals else []
