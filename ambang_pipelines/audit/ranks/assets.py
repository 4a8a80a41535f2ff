"""The statistics, the placebo test and the headline."""

from collections.abc import Sequence

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.ranks.headline import judge_study, withhold_in_doubt
from ambang_pipelines.audit.ranks.placebo import find_placebo
from ambang_pipelines.audit.ranks.statistics import find_statistics
from ambang_pipelines.audit.ranks.tables import (
    HEADLINE,
    HEADLINE_TESTS,
    PLACEBO,
    PLACEBO_SHIFTS,
    RESAMPLES,
    STATISTICS,
)
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.market import open_market
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.assets import declare, incremental
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.settings import Study

GROUP = "rank_test"


@dg.multi_asset(**declare(STATISTICS, RESAMPLES, group=GROUP))
@incremental
def statistics(
    markouts: pd.DataFrame, horizons: Sequence[Horizon], audit: AuditSettings, pool: Pool
) -> Sequence[pd.DataFrame]:
    return find_statistics(markouts, horizons, audit, pool)


@dg.multi_asset(**declare(PLACEBO, PLACEBO_SHIFTS, group=GROUP))
@incremental
def placebo(
    markouts: pd.DataFrame,
    bar_files: BarStore,
    actions: pd.DataFrame,
    adjustments: pd.DataFrame,
    horizons: Sequence[Horizon],
    audit: AuditSettings,
    pool: Pool,
) -> Sequence[pd.DataFrame]:
    market = open_market(bar_files, actions, adjustments, audit, pool)
    pricing = market.conventions, market.map_symbols
    return find_placebo(markouts, horizons, audit.gate, *pricing, audit.approximate_above)


@dg.multi_asset(**declare(HEADLINE, HEADLINE_TESTS, group=GROUP))
@incremental
def headline(
    statistics: pd.DataFrame,
    resamples: pd.DataFrame,
    placebo: pd.DataFrame,
    markouts: pd.DataFrame,
    late_exits: pd.DataFrame,
    assumptions: pd.DataFrame,
    audit: AuditSettings,
) -> Sequence[pd.DataFrame]:
    _, tests = judge_study(statistics, resamples, placebo, audit.horizons)
    return withhold_in_doubt(tests, markouts, late_exits, assumptions, audit.gate)


def assets(study: Study) -> list[dg.AssetsDefinition]:
    return [statistics, placebo, headline] if study.signals else []
