"""From the markouts and the stored bars to the placebo test and the headline."""

from functools import partial

import pandas as pd

from ambang_pipelines.audit.markouts.chain import open_market
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.ranks.headline import judge_study
from ambang_pipelines.audit.ranks.placebo import find_placebo
from ambang_pipelines.audit.ranks.tables import PLACEBO
from ambang_pipelines.store.run import Run


def study_placebo(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`placebo` and `placebo_shifts`, for the horizons that this run materializes."""
    markouts, market = run.read(MARKOUTS, run.horizons), open_market(run.study, run)
    map_symbols = partial(market.map_symbols, pool=run.pool)
    gate = run.study.audit.gate
    return find_placebo(markouts, run.horizons, gate, market.conventions, map_symbols)


def study_headline(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`headline` and `headline_tests`, over every horizon of the study."""
    study = run.study
    return judge_study(run.read(MARKOUTS), run.read(PLACEBO), study.horizons, study.audit, run.pool)
