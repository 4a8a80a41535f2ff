"""Ingest, dedup and the funnel."""

import pandas as pd

from ambang_pipelines.defs.steps import step
from ambang_pipelines.signals.read import collapse, read_signals, study_funnel
from ambang_pipelines.signals.tables import FUNNEL, RAW_SIGNALS, REJECTED_ROWS, SIGNALS
from ambang_pipelines.store.run import Run
from ambang_pipelines.store.table import Table
from ambang_pipelines.strategy.recording import receipts_as_signals
from ambang_pipelines.strategy.tables import RECEIPTS
from ambang_pipelines.study import Study


def _sources(study: Study) -> tuple[Table, ...]:
    return (RECEIPTS,) if study.signals and study.signals.strategy else ()


@step(RAW_SIGNALS, REJECTED_ROWS, deps=_sources, group="inputs", when=lambda study: study.signals)
def raw_signals(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    if _sources(run.study):
        return receipts_as_signals(run), REJECTED_ROWS.empty()
    read = read_signals(run.study)
    run.warn(*read.warnings)
    return read.raw, read.rejected


@step(
    SIGNALS,
    FUNNEL,
    deps=(RAW_SIGNALS, REJECTED_ROWS),
    group="audit",
    when=lambda study: study.signals,
)
def signals(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    raw, rejected = run.read(RAW_SIGNALS), run.read(REJECTED_ROWS)
    kept, warnings = collapse(raw, run.study)
    run.warn(*warnings)
    return kept, study_funnel(run.study, kept, len(raw), len(rejected))
