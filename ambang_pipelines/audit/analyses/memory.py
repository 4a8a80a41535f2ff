"""The calls that a model may remember: those entered up to its `trained_until`.

They take no part in the edge test or the advice, and get the same test here, apart.
"""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis
from ambang_pipelines.audit.edge.answers import Answer, calls_alone
from ambang_pipelines.audit.edge.calls import find_calls
from ambang_pipelines.audit.edge.gains import find_edge_sessions
from ambang_pipelines.audit.edge.sections import SOURCE, TEST_COLUMNS, finding_of
from ambang_pipelines.audit.edge.tables import ANSWERS, CALLS, EDGE, MEMORY, REMEMBERED
from ambang_pipelines.audit.edge.verdicts import judge_edge
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Section
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.market import open_market
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.results import Results
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.inputs import Means
from ambang_pipelines.wording import count

EDGE_REMEMBERED = replace(
    EDGE,
    name="edge_remembered",
    description="One row per test of edge, over the calls up to trained_until, which it omits.",
)


def edge_remembered(
    edge_calls: pd.DataFrame,
    markouts: pd.DataFrame,
    assumptions: pd.DataFrame,
    bar_files: BarStore,
    actions: pd.DataFrame,
    adjustments: pd.DataFrame,
    audit: AuditSettings,
    pool: Pool,
) -> pd.DataFrame:
    earlier = edge_calls.loc[edge_calls["role"] == REMEMBERED, ["signal_id", "source"]]
    if earlier.empty:
        return EDGE_REMEMBERED.empty()
    market = open_market(bar_files, actions, adjustments, audit, pool)
    calls = find_calls(markouts[markouts["signal_id"].isin(earlier["signal_id"])], earlier, audit)
    sessions = find_edge_sessions(calls, audit.horizons, market.conventions, market.map_symbols)
    return judge_edge(calls, sessions, audit.horizons, assumptions)


def memory_answer(
    calls: pd.DataFrame, remembered: pd.DataFrame, audit: AuditSettings, means: Means
) -> Iterator[Answer]:
    if remembered.empty:
        return
    earlier = calls_alone(remembered, audit, means)
    n = (calls["role"] == REMEMBERED).sum()
    short = f"{n:,} of {count(len(calls), 'call')} are from before trained_until, and left out."
    step = "Trust only the calls since: a model may remember what came before."
    yield Answer(MEMORY, earlier.verdict, short, earlier.details, step, horizon=earlier.horizon)


def _sections(results: Results) -> Iterator[Section]:
    if not results.study.trained_until:
        return
    title, before = "Before and after the training date", results.read(EDGE_REMEMBERED)
    if before.empty:
        yield Section("memory", title, "No call that was entered is from before trained_until.")
        return
    after = results.read(EDGE).merge(before[list(EDGE.key)])
    both = pd.concat([before.assign(period="before"), after.assign(period="after")]).sort_index(
        kind="stable"
    )
    columns = (SOURCE, g.word("Question", "question"), g.word("Period", "period"), *TEST_COLUMNS)
    answers = results.read(ANSWERS)
    pooled = both[both["source"].isna() & (both["question"] == CALLS)]
    lead = (
        "A model may have read what happened up to its training date. Calls that pay before it, "
        "and not after, suggest memory. The rank test and the calibration still count them all."
    )
    blocks = [
        *map(finding_of, answers[answers["question"] == MEMORY].itertuples()),
        g.grid(EDGE_REMEMBERED, pooled, columns),
        *g.folded("Every source and question", EDGE_REMEMBERED, both, columns),
    ]
    yield Section("memory", title, lead, blocks)


ANALYSIS = Analysis(
    edge_remembered, [EDGE_REMEMBERED], _sections, applies=lambda study: study.trained_until
)
