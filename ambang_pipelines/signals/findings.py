"""The funnel as a subtraction that a reader can check."""

from dataclasses import dataclass, replace

import pandas as pd

from ambang_pipelines.display.axis import Axis
from ambang_pipelines.display.charts import Span, Strip, Strips
from ambang_pipelines.display.preview import Preview, tally
from ambang_pipelines.signals.tables import FUNNEL, SIGNALS, STAGES
from ambang_pipelines.study.audit import CONTINUOUS

STAGE_WORDS = {
    "posts": "posts",
    "rows": "rows read",
    "filtered": "left out by the filter",
    "rejected": "unreadable",
    "duplicates": "duplicates",
    "out_of_window": "outside the dates",
    "closing": "that close earlier calls",
    "non_directional": "with no direction",
    "not_equity": "not equities",
    "no_price": "targets with no earlier price",
    "other_horizon": "at a horizon that is not marked",
    "equities": "calls on equities",
}
_OF_ONE = {
    "duplicates": "duplicate",
    "closing": "that closes earlier calls",
    "no_price": "target with no earlier price",
}
_ANY_MARKET = {"not_equity": "of another market", "equities": "calls"}


@dataclass(frozen=True)
class Stage:
    """`sign` is "−" for rows that stop here, and "=" for those that are left."""

    name: str
    sign: str
    n: int
    words: str


def stages(funnel: pd.DataFrame, calendar: str | None = None) -> list[Stage]:
    """Returns the funnel's stages. With no `calendar`, the words suit any market."""
    words = STAGE_WORDS | (_ANY_MARKET if calendar in (None, CONTINUOUS) else {})
    signs = dict.fromkeys(STAGES, "−") | {"equities": "="}
    of_one = words | _OF_ONE
    return [
        Stage(
            row.stage, signs.get(row.stage, ""), row.n, (of_one if row.n == 1 else words)[row.stage]
        )
        for row in funnel.itertuples()
    ]


def funnel_chart(funnel: pd.DataFrame, calendar: str | None = None) -> Strips:
    """Returns a chart in which each stage's rows are cut from the end of those that were left."""
    rows, left = [], 0
    for stage in stages(funnel, calendar):
        if stage.sign == "−":
            span, left = Span(left - stage.n, left, "lost"), left - stage.n
        else:
            span, left = Span(0, stage.n, "kept" if stage.sign else "read"), stage.n
        if stage.n or stage.sign != "−":
            value = f"{stage.sign} {stage.n:,}".strip()
            rows.append(Strip(stage.words, value, [span] if stage.n else []))
    return Strips("", Axis(0, max(1, *funnel["n"])), rows)


PREVIEWS = {
    SIGNALS: Preview(tally("funnel_stage")),
    FUNNEL: Preview(
        lambda f: dict(zip(f["stage"], f["n"], strict=True)),
        charts=lambda f: [replace(funnel_chart(f), title="Where the rows went")],
    ),
}
