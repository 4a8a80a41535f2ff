"""The two kinds of chart: a plot with two axes, and strips with one row for each estimate.

Coordinates are in the data's own units. A `style` is a class of `charts.css`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from ambang_pipelines.display.axis import Axis
from ambang_pipelines.display.finding import Tone

_STRETCHES = 75


@dataclass(frozen=True)
class Tag:
    """A judgement: always in words, with the mark of its tone beside them."""

    text: str
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Line:
    points: Sequence[tuple[float, float]]
    style: str = "line"


def line_over_time(days: pd.Series, values: pd.Series, style: str = "line") -> Line:
    """Returns a line over `dates`. Of a long series, it has the highs and lows of 75 stretches."""
    known = pd.Series(values.to_numpy(float), days.map(pd.Timestamp.toordinal)).dropna()
    if len(known) > 2 * _STRETCHES:
        stretches = known.groupby(pd.cut(known.index, _STRETCHES, labels=False))
        known = known[sorted({*known.index[[0, -1]], *stretches.idxmin(), *stretches.idxmax()})]
    return Line([*zip(known.index, known, strict=True)], style)


@dataclass(frozen=True)
class Dot:
    """With a `tone`, it is drawn as that tone's mark."""

    x: float
    y: float
    style: str = "dot"
    tip: str = ""
    tone: Tone | None = None


@dataclass(frozen=True)
class Label:
    x: float
    y: float
    text: str
    style: str = "label"


@dataclass(frozen=True)
class Plot:
    """`says` is what it shows in a sentence, for whoever can't see it."""

    title: str
    says: str
    x: Axis
    y: Axis
    lines: Sequence[Line] = ()
    dots: Sequence[Dot] = ()
    labels: Sequence[Label] = ()
    note: str = ""
    height: int = 150
    room_at_right: int = 8


@dataclass(frozen=True)
class Span:
    low: float
    high: float
    style: str


@dataclass(frozen=True)
class Strip:
    """One row: a bar, or a point with its intervals. A `weak` one is drawn hollow and dashed."""

    label: str
    value: str
    spans: Sequence[Span] = ()
    point: float | None = None
    tag: Tag | None = None
    weak: bool = False


@dataclass(frozen=True)
class Strips:
    """With `marks`, its labels are sources or horizons, and the one that is `chosen` stands out."""

    title: str
    x: Axis
    rows: Sequence[Strip]
    marks: Literal["source", "horizon"] | None = None
    chosen: str | None = None


Chart = Plot | Strips
