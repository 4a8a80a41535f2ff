"""The checks of the reading, for a log that carries its own prices or outcomes."""

from collections.abc import Sequence

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.markouts.chain import equity_signals
from ambang_pipelines.audit.reading.fills import fill_checks, has_both_fills
from ambang_pipelines.audit.reading.outcomes import outcome_checks
from ambang_pipelines.audit.reading.tables import CHECKS, READING_CHECKS
from ambang_pipelines.market.market import Market
from ambang_pipelines.store.assets import declare, incremental
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.settings import Study

GROUP = "markouts"


@dg.asset(**declare(READING_CHECKS, group=GROUP))
@incremental
def reading_checks(
    signals: pd.DataFrame,
    markouts: pd.DataFrame,
    market: Market,
    horizons: Sequence[Horizon],
    audit: AuditSettings,
) -> pd.DataFrame:
    calls = equity_signals(signals).set_index("signal_id", drop=False).rename_axis(None)
    if calls.empty:
        return READING_CHECKS.empty()
    checks = fill_checks(calls, markouts, market)
    if not has_both_fills(calls, markouts):
        checks += outcome_checks(calls, markouts, market, horizons, audit)
    return READING_CHECKS.of_rows(map(vars, checks))


def assets(study: Study) -> list[dg.AssetsDefinition]:
    is_checkable = study.signals and not study.signals.columns.keys().isdisjoint(CHECKS)
    return [reading_checks] if is_checkable else []
