"""Stated confidence against how often the call was right."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.display.axis import shares
from ambang_pipelines.display.charts import Dot, Line, Plot
from ambang_pipelines.wording import count

_MOST_POINTS = 120


def reliability_plot(
    title: str, curve: pd.DataFrame, groups: Iterable[Any] = (), *, weak: bool = False
) -> Plot:
    """`curve` has rows of a reliability table, and `groups` are rows of a calibration table."""
    note = count(int(curve["n"].sum()), "call")
    curve = curve.dropna(subset=["calibrated"]).sort_values("confidence")
    kept = np.unique(np.linspace(0, len(curve) - 1, min(len(curve), _MOST_POINTS)).astype(int))
    fitted = curve[["confidence", "calibrated"]].to_numpy()[kept]
    lines = [
        Line([(0, 0), (1, 1)], "rule"),
        Line(fitted.tolist(), "line weak" if weak else "line accent"),
    ]
    dots = []
    for row in groups:
        at, small = row.mean_confidence, " weak" * row.small
        if pd.notna(row.hit_low):
            lines.append(Line([(at, row.hit_low), (at, row.hit_high)], f"whisker{small}"))
        tip = f"claimed {at:.0%}, right {row.hit_rate:.0%}, n = {row.n:,}"
        dots.append(Dot(at, row.hit_rate, f"dot{small}", tip))
    says = f"The share of calls that were right, against their stated confidence. {note}"
    x, y = shares("stated confidence"), shares("share that was right")
    return Plot(title, says, x, y, lines, dots, note=note, height=170, room_at_right=16)
