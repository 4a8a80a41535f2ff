"""Estimates with both of their intervals, and the placebo distribution."""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.ranks.labels import GATE_MEAN, INTERVAL_ENDS, RHO, TOO_FEW_SESSIONS
from ambang_pipelines.audit.ranks.tables import (
    HEADLINE,
    HEADLINE_TESTS,
    PLACEBO,
    PLACEBO_SHIFTS,
    STATISTICS,
)
from ambang_pipelines.audit.ranks.words import figure
from ambang_pipelines.display.axis import Axis, spanning
from ambang_pipelines.display.charts import Chart, Label, Line, Plot, Span, Strip, Strips, Tag
from ambang_pipelines.display.preview import Preview, chart_each, some_columns
from ambang_pipelines.rows import TableRow


def estimate_axis(estimates: pd.DataFrame, estimand: str) -> Axis:
    """It always holds zero, which is what every interval is read against."""
    title = "ρ" if estimand == RHO else "basis points"
    return spanning([0, *estimates[["estimate", *INTERVAL_ENDS]].to_numpy(float).ravel()], title)


def estimate_strip(row: TableRow, label: str, tag: Tag | None = None) -> Strip:
    """Returns a row of any table of estimates."""
    if pd.isna(row.estimate):
        return Strip(label, "undefined" if row.n else "no rows", tag=tag)
    spans = (
        Span(row.cluster_low, row.cluster_high, "clusters"),
        Span(row.block_low, row.block_high, "blocks"),
    )
    return Strip(
        label,
        figure(row.estimate, row.estimand),
        # With one block, every resample is the sample: that is no interval.
        [span for span in spans if span.low < span.high],
        row.estimate,
        tag,
        weak=row.label == TOO_FEW_SESSIONS or getattr(row, "small", False),
    )


_MOST_STRIPS = 24


def _intervals(frame: pd.DataFrame) -> list[Chart]:
    charts: list[Chart] = []
    for estimand, title in ((RHO, "ρ"), (GATE_MEAN, "Gate mean")):
        rows = frame[frame["estimand"] == estimand].head(_MOST_STRIPS)
        strips = [estimate_strip(row, row.horizon) for row in rows.itertuples()]
        axis = estimate_axis(rows, estimand)
        charts.append(Strips(f"{title}: 95% by clusters, and by blocks below", axis, strips))
    return charts


_BINS = 24


def placebo_histogram(
    title: str, moved: pd.Series, real: float | None, estimand: str, note: str = ""
) -> Plot:
    """Returns the moved books' estimates, and the real book's as a line."""
    x = spanning([0, *moved, real or 0], "ρ" if estimand == RHO else "basis points")
    counts, edges = np.histogram(moved, _BINS, (x.low, x.high))
    top = 1.25 * max(counts.max(), 1)
    outline = zip(edges.repeat(2), [0, *counts.repeat(2), 0], strict=True)
    lines, labels = [Line(list(outline), "area")], []
    if real is not None:
        lines.append(Line([(real, 0), (real, top)], "line accent"))
        side = "before" if x.at(real) > 50 else "after"
        labels.append(Label(real, 0.93 * top, f"real {figure(real, estimand)}", f"label {side}"))
    says = f"The estimate with the same calls moved to other dates. {note}"
    return Plot(title, says, x, Axis(0, top), lines, labels=labels, note=note, height=110)


def _moved_books(shifts: pd.DataFrame) -> Chart:
    return placebo_histogram("", shifts["estimate"], None, RHO, f"other dates: {len(shifts):,}")


PREVIEWS = {
    STATISTICS: Preview(
        summary=some_columns("estimand", "n", "coverage", "estimate", "label"), charts=_intervals
    ),
    PLACEBO: Preview(summary=some_columns("estimand", "estimate", "p_value", "n_shifts")),
    PLACEBO_SHIFTS: Preview(charts=chart_each(["horizon"], _moved_books, f"estimand == '{RHO}'")),
    HEADLINE: Preview(
        lambda f: f.iloc[0][["verdict", "horizon", "estimate", "coverage"]].dropna().to_dict()
    ),
    HEADLINE_TESTS: Preview(summary=some_columns("horizon", "estimand", "verdict")),
}
