"""When one symbol's price first reached a level: a stop, a take-profit or a limit.

1. A level is reached by a bar's low or high, in regular hours.
2. A bar with no low or high, a close and a quote show only the prices that they have.
3. Bars and levels are compared in the shares of the last bar, so a level follows later splits.
"""

from dataclasses import dataclass

import numpy as np

from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.history import History
from ambang_pipelines.market.stamps import Flags, Floats, Indices, Stamps

WITH_RANGE = ("open", "high", "low", "close")
NEVER = -1


@dataclass(frozen=True, eq=False)
class Ranges:
    """A symbol's bars, in the shares of its last one. `at` has the stamps of their opens.

    Outside regular hours `low` is +∞ and `high` is −∞, so such a bar reaches nothing. Those two
    end with one more such bar, which the index `NEVER` picks.
    """

    at: Stamps
    low: Floats
    high: Floats
    stock: History
    splits: Factors

    @classmethod
    def of(cls, stock: History) -> "Ranges":
        bars, splits = stock.bars, stock.factors.splits_only()
        low, high = np.full((2, len(bars) + 1), [[np.inf], [-np.inf]])
        is_regular = _in_regular_hours(stock)
        for stated, extreme, filled in ((bars.low, np.fmin, low), (bars.high, np.fmax, high)):
            if stated is None or np.isnan(stated).any():
                seen = extreme(stock.opens.price, bars.close)
                stated = seen if stated is None else extreme(stated, seen)
            if len(splits.starts):
                stated = stated * splits.at(bars.at)
            np.copyto(filled[:-1], stated, where=is_regular)
        return cls(stock.opens.at, low, high, stock, splits)

    def per_share(self, stamps: Stamps) -> Floats:
        """Returns what turns a bar's price at each stamp into the shares of the last bar."""
        return self.splits.at(stamps)

    def from_the_day_of(self, levels: Floats, posted_at: Stamps) -> Floats:
        """Returns levels that are in the prices of each call's day, in the last bar's shares."""
        included = self.stock.included_splits or Factors.none()
        return levels * self.splits.at(posted_at) * included.at(posted_at)

    def has_range(self, bar: Indices) -> Flags:
        """Returns which of these bars state a low and a high."""
        bars = self.stock.bars
        if bars.low is None or bars.high is None:
            return np.zeros(len(bar), dtype=bool)
        return ~np.isnan(values_at(bars.low, bar, np.nan) + values_at(bars.high, bar, np.nan))

    def first_reaching(self, start: Indices, end: Indices, below: Floats, above: Floats) -> Indices:
        """Returns the first bar of each range whose low is `below` or high is `above`, or `NEVER`.

        A range leaves out its `end`. Touching a level is reaching it, and NaN is never reached.
        """
        found = np.full(len(start), NEVER)
        for n in np.flatnonzero((start < end) & ~(np.isnan(below) & np.isnan(above))).tolist():
            bars = slice(start[n], end[n])
            reached = (self.low[bars] <= below[n]) | (self.high[bars] >= above[n])
            first = reached.argmax()
            if reached[first]:
                found[n] = start[n] + first
        return found

    def extremes(self, start: Indices, end: Indices) -> tuple[Floats, Floats]:
        """Returns the lowest low and the highest high of each range: +∞ and −∞ if it is empty."""
        # In order of their starts, the stretches between the ranges are read only once in all.
        order = np.argsort(start)
        edges = np.column_stack([start, np.maximum(start, end)])[order].ravel()
        lowest, highest = np.empty((2, len(start)))
        if len(start):
            lowest[order] = np.minimum.reduceat(self.low, edges)[::2]
            highest[order] = np.maximum.reduceat(self.high, edges)[::2]
        return np.where(start < end, lowest, np.inf), np.where(start < end, highest, -np.inf)


def values_at(values: np.ndarray, bar: Indices, blank: float) -> np.ndarray:
    """Returns the value of each bar, and `blank` for `NEVER`."""
    found = np.full(len(bar), blank, dtype=values.dtype)
    found[bar != NEVER] = values[bar[bar != NEVER]]
    return found


def _in_regular_hours(stock: History) -> Flags | bool:
    """Returns which bars lie, at least in part, between a session's open and its close."""
    conventions, at = stock.conventions, stock.bars.at
    calendar = conventions.calendar
    if calendar.is_continuous or not conventions.is_intraday or not len(at):
        return True
    first, last = calendar.session_at(at[[0, -1]])
    sessions = slice(max(first, 0), last + 2)
    opens, closes = calendar.opens[sessions], calendar.closes[sessions]
    hours = np.column_stack([opens - max(conventions.bar_length - 1, 0), closes]).ravel()
    edges = np.maximum.accumulate(np.searchsorted(at, hours))
    lengths = np.diff(edges, prepend=0, append=len(at))
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)
