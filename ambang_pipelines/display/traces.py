"""A plot that follows the chosen source and horizon.

`Traces.plot` draws the first choice, for a page with no script. `plots.js` draws any other from
`Traces.data` in the same way, and a test holds that the two agree.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.display.axis import dates, plain, spanning
from ambang_pipelines.display.charts import Dot, Line, Plot

_MOST_POINTS, _FEWEST_POINTS, _MOST_IN_ALL = 300, 20, 20_000
_ORDINAL_OF_1970 = 719_163


@dataclass(frozen=True)
class Trace:
    """A line, or dots if its style starts with "dot". Those with a `meaning` are in the legend."""

    column: str
    style: str
    meaning: str = ""


@dataclass(frozen=True, eq=False)
class Traces:
    """`rows` have a source, perhaps a horizon, an `x` in rising order, and each trace's column.

    A rule is drawn at the first of `levels`, and the axis holds them all. The first choice is all
    sources at `horizon`. A choice with no rows shows `if_empty`.
    """

    title: str
    rows: pd.DataFrame
    traces: Sequence[Trace]
    horizon: str | None
    if_empty: str
    x_title: str = ""
    y_title: str = ""
    x_unit: str = ""
    y_unit: str = "%"
    levels: Sequence[float] = (0,)

    @cached_property
    def drawn(self) -> list[Trace]:
        """The traces that have a value under some choice."""
        return [trace for trace in self.traces if self.rows[trace.column].notna().any()]

    @property
    def legend(self) -> dict[str, str]:
        return {trace.style: trace.meaning for trace in self.drawn if trace.meaning}

    @cached_property
    def data(self) -> Mapping[str, Any]:
        """What the script needs. A day is its ordinal, and a missing value is None."""
        rows, is_dated = self.rows, pd.api.types.is_datetime64_dtype(self.rows["x"])
        x = rows["x"].to_numpy("datetime64[D]" if is_dated else float)
        x = x.astype(int) + _ORDINAL_OF_1970 if is_dated else x.round(3)
        values = rows[[trace.column for trace in self.drawn]].to_numpy(float).round(3)
        keys = [rows["source"].fillna(""), rows.get("horizon", pd.Series("", rows.index))]
        groups = rows.groupby(keys).indices
        series = []
        for (source, horizon), places in sorted(groups.items()):
            most = max(_FEWEST_POINTS, _MOST_IN_ALL // len(groups)) if source else _MOST_POINTS
            n_kept = min(len(places), most, _MOST_POINTS)
            kept = places[np.linspace(0, len(places) - 1, n_kept).round().astype(int)]
            ys = values[kept].T
            series.append(
                {
                    "source": source,
                    "horizon": horizon or None,
                    "x": x[kept].tolist(),
                    "ys": np.where(np.isfinite(ys), ys, np.array(None)).tolist(),
                    "note": f"{n_kept} of {len(places):,} points" if n_kept < len(places) else "",
                }
            )
        return {
            "title": self.title,
            "styles": [trace.style for trace in self.drawn],
            "isDated": is_dated,
            "x": {"title": self.x_title, "unit": self.x_unit},
            "y": {"title": self.y_title, "unit": self.y_unit},
            "levels": list(self.levels),
            "series": series,
        }

    @property
    def plot(self) -> Plot | None:
        """The plot of the first choice, or None if that has no rows."""
        first = ("", self.horizon)
        its = next((s for s in self.data["series"] if (s["source"], s["horizon"]) == first), None)
        if its is None:
            return None
        if self.data["isDated"]:
            x = dates(pd.Series([*map(pd.Timestamp.fromordinal, (its["x"][0], its["x"][-1]))]))
        else:
            x = spanning(its["x"], self.x_title, lambda value: plain(value) + self.x_unit)
        values = [*self.levels, *(value for ys in its["ys"] for value in ys)]
        y = spanning(values, self.y_title, lambda value: plain(value) + self.y_unit)
        lines, dots = [Line([(x.low, self.levels[0]), (x.high, self.levels[0])], "rule")], []
        for trace, ys in zip(self.drawn, its["ys"], strict=True):
            points = [point for point in zip(its["x"], ys, strict=True) if point[1] is not None]
            if trace.style.startswith("dot"):
                dots += [Dot(*point, trace.style) for point in points]
            else:
                lines.append(Line(points, trace.style))
        return Plot(self.title, self.title, x, y, lines, dots, note=its["note"], height=170)
