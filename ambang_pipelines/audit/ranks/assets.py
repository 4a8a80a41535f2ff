"""The statistics, the placebo test and the headline."""

from collections.abc import Sequence
from functools import partial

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
from ambang_pipelines.market.market import Market
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.assets import AFTER_THE_ANSWER, declare, incremental
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.scopes import RESAMPLING, THRESHOLD
from ambang_pipelines.study.settings import Study

_declare = partial(
    declare, group="rank_test", priority=AFTER_THE_ANSWER, scopes=[THRESHOLD, RESAMPLING]
)


@dg.multi_asset(**_declare(STATISTICS, RESAMPLES))
@incremental
def statistics(
    markouts: pd.DataFrame, horizons: Sequence[Horizon], audit: AuditSettings, pool: Pool
) -> Sequence[pd.DataFrame]:
    return find_statistics(markouts, horizons, audit, pool)


@dg.multi_asset(**_declare(PLACEBO, PLACEBO_SHIFTS))
@incremental
def placebo(
    markouts: pd.DataFrame, market: Market, horizons: Sequence[Horizon], audit: AuditSettings
) -> Sequence[pd.DataFrame]:
    pricing = market.conventions, market.map_symbols
    return find_placebo(markouts, horizons, audit.gate, *pricing, audit.approximate_above)


@dg.multi_asset(**_declare(HEADLINE, HEADLINE_TESTS))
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
