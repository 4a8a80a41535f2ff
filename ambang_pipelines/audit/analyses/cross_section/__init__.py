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
from ambang_pipelines.market.market import Market
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import fixed
from ambang_pipelines.study.scopes import CUTS
from ambang_pipelines.study.settings import Study

TABLES = (IC, QUANTILES, IC_SUMMARY, IC_WITHIN)


def cross_section(
    markouts: pd.DataFrame,
    signals: pd.DataFrame,
    sources: pd.DataFrame,
    market: Market,
    settings: Study,
    audit: AuditSettings,
) -> list[pd.DataFrame]:
    assert settings.signals
    if not fixed(audit.horizons):
        return [table.empty() for table in TABLES]
    priced = pd.concat([markouts, neutral_markouts(signals, market, audit)], ignore_index=True)
    rows = scored_rows(priced, signals, sources, settings.signals.means, audit.groups)
    calendar = market.conventions.calendar
    found = [measure(rows[rows["horizon"] == h], h, calendar) for h in fixed(audit.horizons)]
    return [table.stack(made[table] for made in found if table in made) for table in TABLES]


ANALYSIS = Analysis(cross_section, TABLES, sections, findings, PREVIEWS, scopes=[CUTS])
