"""The funnel as a subtraction that a reader can check."""

from dataclasses import dataclass

import pandas as pd

from ambang_pipelines.signals.tables import FUNNEL, STAGES
from ambang_pipelines.store.parts import Tables

STAGE_WORDS = {
    "posts": "posts",
    "rows": "rows read",
    "filtered": "left out by the filter",
    "rejected": "unreadable",
    "duplicates": "duplicates",
    "out_of_window": "outside the dates",
    "non_directional": "with no direction",
    "not_equity": "not equities",
    "equities": "equity signals",
}


@dataclass(frozen=True)
class Stage:
    """`sign` is "−" for rows that stop here, and "=" for those that are left."""

    name: str
    sign: str
    n: int
    words: str


def stages(tables: Tables) -> list[Stage]:
    return stages_of(tables.read(FUNNEL))


def stages_of(funnel: pd.DataFrame) -> list[Stage]:
    signs = dict.fromkeys(STAGES, "−") | {"equities": "="}
    return [
        Stage(row.stage, signs.get(row.stage, ""), row.n, STAGE_WORDS[row.stage])
        for row in funnel.itertuples()
    ]
