"""An axis: from values to percentages of a chart, with ticks at round values."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from ambang_pipelines.wording import figure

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
        """Returns how far along `value` lies, from 0 to 100."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def down(self, value: float) -> float:
        """Returns the same from the top, as SVG counts it."""
        return round(100 - self.at(value), 2)


def plain(value: float) -> str:
    return figure(value, ",.12g")


def percent(value: float) -> str:
    return f"{plain(100 * value)}%"


def per_cent_of_bps(value: float) -> str:
    return f"{plain(value / 100)}%"


def spanning(
    values: Iterable[float], title: str = "", words: Callable[[float], str] = plain
) -> Axis:
    """Returns an axis that holds every value that is not missing."""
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


def dates(days: pd.Series) -> Axis:
    """Returns an axis over days' ordinals, with ticks at years, at months or else at days."""
    first, last = days.min(), days.max()
    span = (last - first).days
    unit, words = ("YS", "%Y") if span > 1100 else ("MS", "%b %Y")
    starts = [(day, f"{day:{words}}") for day in pd.date_range(first, last, freq=unit)]
    if len(starts) < 3:
        starts = [(day, f"{day.day} {day:%b}") for day in pd.date_range(first, last)]
    ticks = [(day.toordinal(), text) for day, text in starts[:: math.ceil(len(starts) / 4)]]
    margin = max(1.0, _MARGIN * span)
    return Axis(first.toordinal() - margin, last.toordinal() + margin, tuple(ticks))
