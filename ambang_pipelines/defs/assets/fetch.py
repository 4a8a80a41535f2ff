"""The download that starts each run of a study with a vendor."""

import pandas as pd

from ambang_pipelines.defs.steps import step
from ambang_pipelines.market.tables import DOWNLOADS
from ambang_pipelines.store.run import Run, log
from ambang_pipelines.warnings import collecting_warnings


@step(DOWNLOADS, group="inputs", when=lambda study: study.fetch and study.fetch.vendor)
def downloads(run: Run) -> pd.DataFrame:
    # Most runs download nothing, and need not load this.
    from ambang_pipelines.audit.bars_needed import bars_needed, require_signal_file
    from ambang_pipelines.market.fetch.download import fetch
    from ambang_pipelines.signals.read import study_signals

    study = run.study
    assert study.fetch and study.fetch.vendor
    require_signal_file(study)
    with collecting_warnings(silent=True) as warnings:
        fetched = fetch(
            study,
            bars_needed(study, study_signals(study), run.now),
            study.fetch.vendor,
            now=run.now,
            pool=run.pool,
            progress=lambda what, *_: log.info(f"downloads: {what}"),
        )
    run.warn(*warnings)
    return fetched.downloads
