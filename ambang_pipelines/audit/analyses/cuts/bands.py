"""Markouts by confidence band, in the report."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.cuts.tables import CUTS
from ambang_pipelines.audit.markouts.words import return_words
from ambang_pipelines.audit.ranks import columns as e
from ambang_pipelines.audit.ranks import labels
from ambang_pipelines.audit.ranks.labels import TOO_FEW_SESSIONS
from ambang_pipelines.audit.ranks.sections import NOTHING_PRICED
from ambang_pipelines.audit.ranks.words import figure
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.axis import Axis, categories, spanning
from ambang_pipelines.display.blocks import Figure, Section
from ambang_pipelines.display.charts import Dot, Label, Line, Plot
from ambang_pipelines.store.results import Results
from ambang_pipelines.wording import count, listing

_BAND_HEIGHT = 260
_LABEL_HEIGHT = 15
_SHADES = 5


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
            Line(points[i : i + 2], f"line {shade}{' dashed' if any(unsure[i : i + 2]) else ''}")
            for i in range(len(points) - 1)
        ]
        for row, point, weak in zip(shown, points, unsure, strict=True):
            tip = f"{row.cell} at {row.horizon}: {figure(row.estimate, '')} bps, n = {row.n:,}"
            dots.append(Dot(*point, f"dot {shade}{' weak' if weak else ''}", tip))
        ends.append((points[-1], f"{shown[0].cell}: {rows['n'].max():,}"))

    ends.sort(key=lambda end: end[0][1])
    heights = _apart([point[1] for point, _ in ends], y)
    labels = [Label(x.high, at, name) for at, (_, name) in zip(heights, ends, strict=True)]
    lines += [Line([end[0], (x.high, at)], "leader") for at, end in zip(heights, ends, strict=True)]
    says = f"The mean adjusted return of {count(len(bands), 'confidence band')}, by horizon."
    return Plot("", says, x, y, lines, dots, labels, height=_BAND_HEIGHT, room_at_right=116)


def _apart(heights: list[float], y: Axis) -> list[float]:
    """Rising heights, each moved just enough that their labels don't overlap."""
    gap = (y.high - y.low) * _LABEL_HEIGHT / _BAND_HEIGHT
    steps = gap * np.arange(len(heights))
    raised = np.maximum.accumulate(heights - steps)
    return list(np.minimum(raised, y.high - steps[-1]) + steps)


MOST_BANDS = 14


def bands_section(results: Results) -> Section:
    title, cuts = "Markouts by confidence band", results.read(CUTS)
    means = cuts[(cuts["kind"] == "band") & (cuts["estimand"] == "mean_bps")]
    known = means.dropna(subset=["estimate"])
    if known.empty:
        return Section("bands", title, NOTHING_PRICED)
    # A band of a few rows swings so far that it would flatten all the others.
    sizes = known[~known["small"] | known["small"].all()].groupby("position")["n"].max()
    drawn = known[known["position"].isin(sizes.nlargest(MOST_BANDS).index)]
    caption = "Each band has its number of calls beside it. A gap between two may be chance."
    if left := list(known.loc[~known["position"].isin(drawn["position"]), "cell"].unique()):
        caption += f" Too small to draw: confidence {listing(left)}."
    weak = drawn["small"] | (drawn["label"] == labels.TOO_FEW_SESSIONS)
    legend = {"dot weak": "too few sessions or rows to tell from chance"} if weak.any() else {}
    columns = (g.cell("Confidence", "cell"), g.HORIZON, *e.ESTIMATE)
    return Section(
        "bands",
        title,
        f"The mean {return_words(results)}, for each band of stated confidence. Where "
        "confidence ranks them, the higher bands, drawn heavier, lie above the lower.",
        [
            Figure([band_curves(drawn, results.horizons)], caption, legend),
            *g.folded("Every band", CUTS, means.sort_values("position", kind="stable"), columns),
        ],
    )
