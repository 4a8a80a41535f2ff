"""The audit's plots: markouts by confidence band, and the placebo distribution."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ambang_pipelines.audit.ranks.labels import RHO, TOO_FEW_SESSIONS
from ambang_pipelines.audit.ranks.words import figure
from ambang_pipelines.display.axis import Axis, categories, spanning
from ambang_pipelines.display.charts import Dot, Label, Line, Plot
from ambang_pipelines.wording import count

_BAND_HEIGHT = 260
_LABEL_HEIGHT = 15
_SHADES = 5
_BINS = 24


def band_curves(means: pd.DataFrame, horizons: Sequence[str]) -> Plot:
    """One line for each band, from its `mean_bps` rows of `cuts`. Higher bands are heavier."""
    place = {horizon: i for i, horizon in enumerate(horizons)}
    y = spanning([0, *means["estimate"]], "basis points")
    x = categories(horizons, "horizon")
    bands = [rows for _, rows in means.groupby("position")]
    lines, dots, ends = [Line([(x.low, 0), (x.high, 0)], "rule")], [], []
    for rank, rows in enumerate(bands):
        shade = f"shade{round((_SHADES - 1) * (rank + 1) / len(bands))}"
        shown = sorted(rows.itertuples(), key=lambda row: place[row.horizon])
        points = [(place[row.horizon], row.estimate) for row in shown]
        unsure = [row.small or row.label == TOO_FEW_SESSIONS for row in shown]
        lines += [
            Line(points[i : i + 2], f"line {shade}{' dashed' * any(unsure[i : i + 2])}")
            for i in range(len(points) - 1)
        ]
        for row, point, weak in zip(shown, points, unsure, strict=True):
            tip = f"{row.cell} at {row.horizon}: {figure(row.estimate, '')} bps, n = {row.n:,}"
            dots.append(Dot(*point, f"dot {shade}{' weak' * weak}", tip))
        ends.append((points[-1], shown[0].cell))

    ends.sort(key=lambda end: end[0][1])
    heights = _apart([point[1] for point, _ in ends], y)
    labels = [Label(x.high, at, name) for at, (_, name) in zip(heights, ends, strict=True)]
    lines += [Line([end[0], (x.high, at)], "leader") for at, end in zip(heights, ends, strict=True)]
    says = f"The mean adjusted return of {count(len(bands), 'confidence band')}, by horizon."
    return Plot("", says, x, y, lines, dots, labels, height=_BAND_HEIGHT, room_at_right=76)


def _apart(heights: list[float], y: Axis) -> list[float]:
    """Rising heights, each moved just enough that their labels don't overlap."""
    gap = (y.high - y.low) * _LABEL_HEIGHT / _BAND_HEIGHT
    steps = gap * np.arange(len(heights))
    raised = np.maximum.accumulate(heights - steps)
    return list(np.minimum(raised, y.high - steps[-1]) + steps)


def placebo_histogram(
    title: str, moved: pd.Series, real: float | None, estimand: str, note: str = ""
) -> Plot:
    """The moved books' estimates, and the real book's as a line."""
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
