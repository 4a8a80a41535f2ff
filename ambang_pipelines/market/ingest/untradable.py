"""Bars that nobody could have traded at, which show only beside the rest of their series.

They are judged once a symbol's files are merged, so its division into files changes nothing.
"""

import numpy as np

from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import Flags

# Pence and pounds are 100 times apart, give or take the day's move. No market moves so and back.
OTHER_UNITS = 50
_MOST_SESSIONS = 5


def no_trades(bars: Bars, calendar: Calendar) -> Flags:
    """Bars with no volume that are flat, or a copy of the bar before: halts and fillers.

    Volume says nothing in a series that mostly moves without it, such as an index or a fund.
    """
    if bars.volume is None or not (idle := bars.volume == 0).any():
        return np.zeros(len(bars), dtype=bool)
    held = np.array([x for x in (bars.open, bars.high, bars.low, bars.close) if x is not None])
    known = ~np.isnan(held)
    repeats = np.insert((held[:, 1:] == held[:, :-1]) | ~known[:, 1:], 0, False, axis=1)
    flat = np.fmax.reduce(held) == np.fmin.reduce(held)
    carried = repeats.all(axis=0) | (flat & repeats[-1])
    traded = bars.volume > 0
    if not traded.any() or traded.sum() < (idle & ~carried).sum():
        return np.zeros(len(bars), dtype=bool)
    # Some feeds give the closing auction's price as a last minute with no volume.
    auction = bars.at == calendar.closes[calendar.session_at(bars.at)]
    return idle & (carried | (flat & (known.sum(axis=0) > 1) & ~auction))


def in_other_units(bars: Bars, calendar: Calendar) -> Flags:
    """A few sessions at 100 times or a hundredth of the usual price, or more, that come back."""
    odd = np.zeros(len(bars), dtype=bool)
    if bars.close.max() < OTHER_UNITS * bars.close.min():
        return odd
    steps = np.diff(np.log10(bars.close))
    starts = np.flatnonzero(abs(steps) > np.log10(OTHER_UNITS)) + 1
    levels = np.append(0, steps[starts - 1].round().cumsum())
    edges = np.array([0, *starts, len(bars)])
    usual = max(levels, key=lambda level: np.diff(edges)[levels == level].sum())
    for n in range(1, len(levels) - 1):
        first, last = calendar.session_at(bars.at[[edges[n], edges[n + 1] - 1]])
        if levels[n - 1] == levels[n + 1] == usual and last - first < _MOST_SESSIONS:
            odd[edges[n] : edges[n + 1]] = True
    return odd
