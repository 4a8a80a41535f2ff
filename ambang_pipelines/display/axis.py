"""An axis: from values to percentages of a chart, with ticks at round values."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

Tick = tuple[float, str]

_MARGIN = 0.04
_MOST_TICKS = 5


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: tuple[Tick, ...] = ()
    title: str = ""

    def at(self, value: float) -> float:
        """How far along `value` lies, from 0 to 100."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def down(self, value: float) -> float:
        """The same from the top, as SVG counts it."""
        return round(100 - self.at(value), 2)


def plain(value: float) -> str:
    return f"{value + 0.0:,.12g}".replace("-", "−")


def percent(value: float) -> str:
    return f"{plain(100 * value)}%"


def spanning(
    values: Iterable[float], title: str = "", words: Callable[[float], str] = plain
) -> Axis:
    """An axis that holds every value that is not missing."""
    known = [value for value in values if pd.notna(value)] or [0.0]
    low, high = min(known), max(known)
    if math.isclose(low, high, abs_tol=1e-9):
        reach = max(1.0, abs(low))
        low, high = low - reach, high + reach
    low, high = low - _MARGIN * (high - low), high + _MARGIN * (high - low)
    least = (high - low) / _MOST_TICKS
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= least)
    places = range(math.ceil(low / step), math.floor(high / step) + 1)
    return Axis(low, high, tuple((i * step, words(i * step)) for i in places), title)


def shares(title: str = "") -> Axis:
    return Axis(0, 1, tuple((share, percent(share)) for share in (0, 0.5, 1)), title)


def categories(names: Sequence[str], title: str = "") -> Axis:
    """The i-th name lies at i."""
    ticks = tuple(enumerate(names))[:: math.ceil(len(names) / 8)]
    return Axis(-0.25, len(names) - 0.75, ticks, title)


def dates(days: Iterable[pd.Timestamp]) -> Axis:
    """An axis over days' ordinals, with ticks where years or months begin if any do."""
    first, last = min(known := list(days)), max(known)
    span = (last - first).days
    margin = max(1.0, _MARGIN * span)
    unit, words = ("YS", "%Y") if span > 1100 else ("MS", "%b %Y")
    starts = list(pd.date_range(first, last, freq=unit))
    if len(starts) < 2:
        starts, words = sorted({first, last}), "%Y-%m-%d"
    ticks = [(day.toordinal(), f"{day:{words}}") for day in starts[:: math.ceil(len(starts) / 4)]]
    return Axis(first.toordinal() - margin, last.toordinal() + margin, tuple(ticks))
