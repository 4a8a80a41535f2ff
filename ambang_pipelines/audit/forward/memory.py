"""The calls that a model may remember: those entered up to its `trained_until`.

They take no part in the edge test or the advice, and get the same test here, apart.
"""

from collections.abc import Iterator

import pandas as pd

from ambang_pipelines.audit.answer import ANSWERS, CALLS, MEMORY, Answer, finding_of
from ambang_pipelines.audit.edge.answers import calls_alone
from ambang_pipelines.audit.edge.sections import SOURCE, TEST_COLUMNS
from ambang_pipelines.audit.edge.tables import EDGE, REMEMBERED
from ambang_pipelines.audit.forward.tables import EDGE_REMEMBERED
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Section
from ambang_pipelines.store.results import Results
from ambang_pipelines.wording import count


def memory_answer(
    calls: pd.DataFrame, remembered: pd.DataFrame, phrases: Phrases, horizon: str
) -> Iterator[Answer]:
    if remembered.empty:
        return
    earlier = calls_alone(remembered, phrases, horizon)
    n = (calls["role"] == REMEMBERED).sum()
    short = f"{n:,} of {count(len(calls), 'call')} are from before trained_until, and left out."
    step = "Trust only the calls since: a model may remember what came before."
    yield Answer(
        MEMORY,
        earlier.verdict,
        short,
        earlier.details,
        step,
        horizon=earlier.horizon,
        besides=earlier.besides,
    )


def memory_sections(results: Results) -> Iterator[Section]:
    title, before = "Before and after the training date", results.read(EDGE_REMEMBERED)
    if before.empty:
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
