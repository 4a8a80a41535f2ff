"""The cross-section: within a session, did the symbols with higher scores do better?"""

import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis
from ambang_pipelines.audit.analyses.cross_section.measures import measure
from ambang_pipelines.audit.analyses.cross_section.scores import neutral_markouts, scored_rows
from ambang_pipelines.audit.analyses.cross_section.sections import PREVIEWS, findings, sections
from ambang_pipelines.audit.analyses.cross_section.tables import (
    IC,
    IC_SUMMARY,
    IC_WITHIN,
    QUANTILES,
)
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.market import open_market
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.settings import Study

TABLES = (IC, QUANTILES, IC_SUMMARY, IC_WITHIN)


def cross_section(
    markouts: pd.DataFrame,
    signals: pd.DataFrame,
    sources: pd.DataFrame,
    bar_files: BarStore,
    actions: pd.DataFrame,
    adjustments: pd.DataFrame,
    settings: Study,
    audit: AuditSettings,
    pool: Pool,
) -> list[pd.DataFrame]:
    assert settings.signals
    market = open_market(bar_files, actions, adjustments, audit, pool)
    priced = pd.concat([markouts, neutral_markouts(signals, market, audit)], ignore_index=True)
    rows = scored_rows(priced, signals, sources, settings.signals.means, audit.groups)
    calendar = market.conventions.calendar
    found = [measure(rows[rows["horizon"] == each], each, calendar) for each in audit.horizons]
    return [table.stack(each[table] for each in found if table in each) for table in TABLES]


ANALYSIS = Analysis(cross_section, TABLES, sections, findings, PREVIEWS)
