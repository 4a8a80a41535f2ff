"""The download that comes first in each run of a study with [fetch]."""

import logging
from datetime import datetime
from functools import partial

import dagster as dg
import pandas as pd

from ambang_pipelines.downloads.needs import require_something_to_fetch, study_needs
from ambang_pipelines.market.tables import DOWNLOADS
from ambang_pipelines.signals.read import collapse
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.assets import declare, incremental
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.study.settings import Study
from ambang_pipelines.warnings import collecting_warnings

GROUP = "market"

log = logging.getLogger("ambang")


@dg.asset(**declare(DOWNLOADS, group=GROUP))
@incremental
def downloads_with_log(
    raw_signals: pd.DataFrame,
    settings: Study,
    now: datetime,
    pool: Pool,
    position_files: InputFiles | None = None,
) -> pd.DataFrame:
    # `signals` may itself wait for the bars, and gives these warnings.
    with collecting_warnings(silent=True):
        signals = collapse(raw_signals, settings)
    return _download(settings, signals, now, pool)


# A strategy's signals are made from the bars, so they can't say what to fetch.
@dg.asset(**declare(DOWNLOADS, group=GROUP))
@incremental
def downloads(
    settings: Study,
    now: datetime,
    pool: Pool,
    position_files: InputFiles | None = None,
    snapshot_files: InputFiles | None = None,
) -> pd.DataFrame:
    return _download(settings, None, now, pool)


def _download(
    study: Study, signals: pd.DataFrame | None, now: datetime, pool: Pool
) -> pd.DataFrame:
    # Most runs download nothing, and need not load this.
    from ambang_pipelines.market.fetch.download import fetch

    def progress(what: str, *_: int) -> None:
        log.info(f"downloads: {what}")

    assert study.fetch and study.fetch.vendor
    needs_of, vendor = partial(study_needs, signals=signals, now=now), study.fetch.vendor
    return fetch(study, needs_of, vendor, now=now, pool=pool, progress=progress).downloads


def assets(study: Study) -> list[dg.AssetsDefinition]:
    if not (study.fetch and study.fetch.vendor):
        return []
    require_something_to_fetch(study)
    return [downloads_with_log if study.signals and study.signals.path else downloads]
