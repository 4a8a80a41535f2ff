"""The download that starts each run of a study with a vendor."""

import pandas as pd

from ambang_pipelines.defs.steps import step
from ambang_pipelines.market.tables import DOWNLOADS
from ambang_pipelines.store.run import Run, log


@step(DOWNLOADS, group="inputs", when=lambda study: study.fetch and study.fetch.vendor)
def downloads(run: Run) -> pd.DataFrame:
    # Most runs download nothing, and need not load this.
    from ambang_pipelines.market.fetch.download import fetch
    from ambang_pipelines.market.fetch.vendors.catalog import OFFERS

    assert run.study.fetch and run.study.fetch.vendor
    offer = OFFERS[run.study.fetch.vendor]
    return fetch(run, offer, progress=lambda what, *_: log.info(f"downloads: {what}")).downloads
