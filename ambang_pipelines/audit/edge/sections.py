"""The edge test's parts of the report, for whichever source and horizon are chosen."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from ambang_pipelines.audit.answer import ANSWERS, CALLS, finding_of
from ambang_pipelines.audit.edge.answers import answer_of
from ambang_pipelines.audit.edge.gains import FEWEST_SESSIONS
from ambang_pipelines.audit.edge.tables import (
    EDGE,
    EDGE_CALLS,
    EDGE_SESSIONS,
    NEGATIVE,
    POSITIVE,
    EdgeRow,
)
from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.axis import per_cent_of_bps, spanning
from ambang_pipelines.display.blocks import Fold, When
from ambang_pipelines.display.charts import Chart, Span, Strip, Strips, Tag
from ambang_pipelines.display.choices import ALL, Choices, source_of
from ambang_pipelines.display.finding import Finding, Tone
from ambang_pipelines.display.preview import Preview, some_columns, tally
from ambang_pipelines.display.text_table import grid_lines
from ambang_pipelines.display.traces import Trace, Traces
from ambang_pipelines.store.results import Results, remembered
from ambang_pipelines.wording import short_names, signed_percent

# The t of fewer sessions swings so far that it would flatten the rest.
_FEWEST_DRAWN = 5


def verdict_tag(row: EdgeRow) -> Tag:
    tones: dict[str, Tone] = {POSITIVE: "good", NEGATIVE: "bad"}
    return Tag(row.verdict.replace("_", " "), tones.get(row.verdict, "unknown"))


TEST_COLUMNS = (
    g.HORIZON,
    g.whole("Calls", "n_calls"),
    g.whole("Days", "n_sessions"),
    g.column("Before costs", "estimate_bps", bps),
    g.between("Range, bps", "low_bps", "high_bps", bps),
    g.column("Unweighted", "mean_bps", bps),
    g.decimal("t", "t"),
    g.decimal("Bar", "bar", ".2f"),
    g.GridColumn("Verdict", verdict_tag, "word"),
)
SOURCE = g.of_all("Source", "source")


@remembered
def source_labels(results: Results) -> dict[str, str]:
    """Returns each source's label, which is short and its own, as on the first screen."""
    return short_names(results.read(EDGE)["source"].dropna().unique())


def edge_table(results: Results) -> list[str]:
    """Returns the terminal's lines for the tests of all sources together."""
    edge = results.read(EDGE)
    pooled = edge[edge["source"].isna() & (edge["n_sessions"] > 0)]
    return grid_lines(g.grid(EDGE, pooled, (g.word("Question", "question"), *TEST_COLUMNS)))


def verdicts(results: Results, choices: Choices, question: str) -> Iterator[When]:
    """Yields the question's answer under each choice. It is the first screen's, where that has one.

    A gain is marked as good news only for a source whose answer there is, since that allows for
    doubts about the record.
    """
    answers, phrases = results.read(ANSWERS), Phrases.of(results.study)
    said = {
        ALL if pd.isna(row.subject) else row.subject: finding_of(row)
        for row in answers[answers["question"] == question].itertuples()
    }
    tests = {(source_of(row), row.horizon): row for row in _tests(results, question).itertuples()}
    for source in (ALL, *choices.sources):
        for horizon in choices.horizons:
            finding = _finding(tests.get((source, horizon)), phrases)
            if source in said and horizon == choices.horizon:
                finding = said[source]
            elif finding.tone == "good" and (source not in said or said[source].tone != "good"):
                finding = replace(finding, tone="unknown")
            yield choices.when([replace(finding, subject=source)], source, horizon)


def _finding(test: EdgeRow | None, phrases: Phrases) -> Finding:
    if test is None:
        return Finding("", "Can't tell.", "No such call has a return to judge.", tone="unknown")
    answer = answer_of(test, phrases)
    return Finding("", answer.short, " ".join(filter(None, answer.details)), tone=answer.tone)


def evidence(results: Results, choices: Choices) -> Traces:
    """Returns the calls' t over time, and its bars from the first session that they apply."""
    rows = results.read(EDGE_SESSIONS)
    rows = rows[(rows["question"] == CALLS) & (rows["n_sessions"] >= _FEWEST_DRAWN)]
    rows = choices.among(rows[["source", "horizon", "session", "n_sessions", "t", "bar"]])
    is_judged, is_early = (
        (rows["n_sessions"] >= FEWEST_SESSIONS),
        rows["n_sessions"] <= FEWEST_SESSIONS,
    )
    t, bar = rows["t"], rows["bar"].where(is_judged)
    rows = rows.assign(x=rows["session"], early=t.where(is_early), judged=t.where(is_judged))
    return Traces(
        "The evidence of a gain before costs",
        rows.assign(above=bar, below=-bar).dropna(subset="t"),
        [
            Trace("early", "line faint", "too early"),
            Trace("judged", "line accent", "t"),
            Trace("above", "line dashed", "the bar for a verdict"),
            Trace("below", "line dashed"),
        ],
        choices.horizon,
        f"This takes {Phrases.of(results.study).days(_FEWEST_DRAWN)} with a return.",
        y_unit="",
    )


def tests_fold(results: Results, choices: Choices, question: str, title: str) -> list[Fold]:
    tests = _tests(results, question).sort_values("source", na_position="first", kind="stable")
    return choices.folded(title, EDGE, tests[tests["n_sessions"] > 0], (SOURCE, *TEST_COLUMNS))


def _tests(results: Results, question: str) -> pd.DataFrame:
    """Returns the question's rows of `edge`, from the shortest horizon."""
    edge = results.read(EDGE)
    order = {horizon: place for place, horizon in enumerate(results.horizons)}
    tests = edge[edge["question"] == question]
    return tests.sort_values("horizon", key=lambda names: names.map(order), kind="stable")


def range_strips(title: str, rows: Iterable[tuple[str, float, float, float, Tag]]) -> Strips:
    """Returns the chart of labels, each with an estimate in bps, its two ends and its judgement."""
    strips, figures = [], [0.0]
    for label, estimate, low, high, tag in rows:
        figures += [estimate, low, high]
        spans = [Span(low, high, "whisker")] if pd.notna(low) and pd.notna(high) else []
        if pd.isna(estimate):
            strips.append(Strip(label, "none", tag=tag))
        else:
            strips.append(Strip(label, signed_percent(estimate), spans, estimate, tag, not spans))
    return Strips(title, spanning(figures, "", per_cent_of_bps), strips)


def _pooled_charts(edge: pd.DataFrame) -> list[Chart]:
    pooled = edge[edge["source"].isna()].groupby("question", sort=False)
    return [
        range_strips(
            str(question),
            [
                (row.horizon, row.estimate_bps, row.low_bps, row.high_bps, verdict_tag(row))
                for row in rows.head(24).itertuples()
            ],
        )
        for question, rows in pooled
    ]


PREVIEWS = {
    EDGE_CALLS: Preview(tally("role")),
    EDGE: Preview(tally("verdict"), charts=_pooled_charts),
    ANSWERS: Preview(summary=some_columns("question", "subject", "text", "next_step")),
}
