"""The edge test in the report and the terminal."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from ambang_pipelines.audit.answer import ANSWERS, CALLS, CONFIDENCE, GATE, QUESTIONS, finding_of
from ambang_pipelines.audit.edge.gains import FEWEST_SESSIONS
from ambang_pipelines.audit.edge.tables import EDGE, EDGE_CALLS, EDGE_SESSIONS, NEGATIVE, POSITIVE
from ambang_pipelines.audit.edge.words import WORDING, bps
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.axis import dates, spanning
from ambang_pipelines.display.blocks import Block, Figure, Section
from ambang_pipelines.display.charts import (
    Chart,
    Line,
    Plot,
    Span,
    Strip,
    Strips,
    Tag,
    line_over_time,
)
from ambang_pipelines.display.finding import Tone
from ambang_pipelines.display.preview import Preview, some_columns, tally
from ambang_pipelines.display.text_table import grid_lines
from ambang_pipelines.store.results import Results

MOST_SOURCES = 12
# The t of fewer sessions swings so far that it would flatten the rest.
_FEWEST_DRAWN = 5
_LEADS = {
    CONFIDENCE: "What a call earned for each 10 points of confidence above what is usual for its "
    "source and side. This tests timing: a lasting knack for choosing symbols shows in the next "
    "question. A basis point (bps) is 0.01%.",
    CALLS: "What following a call earned, before costs, and after taking out what its beta gives "
    "it from the market.",
    GATE: "The same, for the calls at or above the gate. If those below it earned as much, "
    "the gate adds nothing.",
}


def verdict_tag(row: Any) -> Tag:
    tones: dict[str, Tone] = {POSITIVE: "good", NEGATIVE: "bad"}
    return Tag(row.verdict.replace("_", " "), tones.get(row.verdict, "unknown"))


TEST_COLUMNS = (
    g.HORIZON,
    g.whole("Calls", "n_calls"),
    g.whole("Sessions", "n_sessions"),
    g.column("bps a call", "estimate_bps", bps),
    g.between("Interval", "low_bps", "high_bps", bps),
    g.column("Plain mean", "mean_bps", bps),
    g.decimal("t", "t"),
    g.decimal("Bar", "bar", ".2f"),
    g.GridColumn("Verdict", verdict_tag, "word"),
)
SOURCE = g.of_all("Source", "source")


def edge_sections(results: Results) -> Iterator[Section]:
    edge, sessions, answers = map(results.read, (EDGE, EDGE_SESSIONS, ANSWERS))
    order = {horizon: place for place, horizon in enumerate(results.horizons)}
    edge = edge.sort_values("horizon", key=lambda names: names.map(order), kind="stable")
    for question in QUESTIONS:
        tests, said = (rows[rows["question"] == question] for rows in (edge, answers))
        blocks: list[Block] = [*map(finding_of, said.head(MOST_SOURCES + 1).itertuples())]
        if tests["n_sessions"].any():
            blocks += _figures(tests, sessions[sessions["question"] == question], said.iloc[0])
            by_source = tests.sort_values("source", na_position="first", kind="stable")
            blocks += g.folded("Every source and horizon", EDGE, by_source, (SOURCE, *TEST_COLUMNS))
        yield Section(f"edge-{question}", WORDING[question].question, _LEADS[question], blocks)


def edge_table(results: Results) -> list[str]:
    """For the terminal: the tests of all sources together."""
    edge = results.read(EDGE)
    pooled = edge[edge["source"].isna() & (edge["n_sessions"] > 0)]
    grid = g.grid(EDGE, pooled, (g.word("Question", "question"), *TEST_COLUMNS))
    return grid_lines(grid)


def _figures(tests: pd.DataFrame, sessions: pd.DataFrame, answer: pd.Series) -> Iterator[Figure]:
    pooled = tests[tests["source"].isna()]
    own = tests[tests["source"].notna() & (tests["horizon"] == answer["horizon"])]
    caption = "These intervals hold however often they are read, and for all horizons at once."
    yield Figure(
        [_strips("All sources" if len(own) > 1 else "", pooled.head(24), "horizon")], caption
    )
    if len(own) > 1:
        shown = own.loc[own["t"].abs().sort_values(ascending=False).index[:MOST_SOURCES]]
        which = (
            f"The {len(shown)} of {len(own):,} with most evidence. "
            if len(shown) < len(own)
            else ""
        )
        shown = shown.sort_values("estimate_bps", ascending=False)
        title = f"Each source, at {answer['horizon']}"
        yield Figure(
            [_strips(title, shown, "source")],
            f"{which}These allow for the number of sources. A hollow dot has no interval yet.",
        )
    over_time = sessions[sessions["source"].isna() & (sessions["horizon"] == answer["horizon"])]
    if (over_time["n_sessions"] > FEWEST_SESSIONS).any():
        legend = {"line accent": "t so far", "line dashed": "the bar that a verdict takes"}
        yield Figure([evidence_plot(over_time)], legend=legend)


def _strips(title: str, tests: pd.DataFrame, label: str) -> Strips:
    figures = tests[["estimate_bps", "low_bps", "high_bps"]].to_numpy(float).ravel()
    rows = [
        Strip(getattr(row, label), "none", tag=verdict_tag(row))
        if pd.isna(row.estimate_bps)
        else Strip(
            getattr(row, label),
            bps(row.estimate_bps),
            [Span(row.low_bps, row.high_bps, "whisker")] if pd.notna(row.low_bps) else [],
            row.estimate_bps,
            verdict_tag(row),
            weak=pd.isna(row.low_bps),
        )
        for row in tests.itertuples()
    ]
    return Strips(title, spanning([0, *figures], "basis points a call"), rows)


def evidence_plot(sessions: pd.DataFrame) -> Plot:
    """One test's t, and its bar from the first session that could have had a verdict."""
    shown = sessions[sessions["n_sessions"] >= _FEWEST_DRAWN]
    shown = shown.assign(bar=shown["bar"].where(shown["n_sessions"] >= FEWEST_SESSIONS))
    line = partial(line_over_time, shown["session"])
    x, y = dates(shown["session"]), spanning([*shown["t"], *shown["bar"], *-shown["bar"]], "t")
    lines = [Line([(x.low, 0), (x.high, 0)], "rule"), line(shown["t"], "line accent")]
    lines += [line(side * shown["bar"], "line dashed") for side in (1, -1)]
    title = f"The evidence over time, at {shown['horizon'].iloc[0]}"
    return Plot(title, "The test's t on each session, between its two bars.", x, y, lines)


def _pooled_charts(edge: pd.DataFrame) -> list[Chart]:
    pooled = edge[edge["source"].isna()].groupby("question", sort=False)
    return [_strips(str(question), rows.head(24), "horizon") for question, rows in pooled]


PREVIEWS = {
    EDGE_CALLS: Preview(tally("role")),
    EDGE: Preview(tally("verdict"), charts=_pooled_charts),
    ANSWERS: Preview(summary=some_columns("question", "subject", "text", "next_step")),
}
