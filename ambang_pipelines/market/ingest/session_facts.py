"""What the checks need of a symbol's bars, session by session.

A session's facts rest on the bars within `REACH` of its hours, and on no others. So when a series
grows, only its last sessions are looked at again.
"""

import numpy as np

from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import MINUTE, Indices, Stamps

# The minutes by which the hours of a misread clock may be off.
SHIFTS = np.setdiff1d(np.arange(-16 * 60, 16 * 60 + 1, 30), [0])
REACH = 17 * 60 * MINUTE

# An array with a row for each session, in order: its prices, and for intraday bars its clock.
SessionFacts = np.ndarray
# Only regular hours count: the first bar of a split's day can still show the old price.
_PRICES = [
    ("session", np.int32),
    ("n_bars", np.int32),
    ("open", float),
    ("first_close", float),
    ("close", float),
    ("value_traded", float),
]
# `clock` fills these in.
_CLOCK = [
    ("has_opening", bool),
    ("steps_up", bool),
    ("is_on_time", bool),
    ("is_busy", bool),
    ("is_late", bool),
    ("is_early", bool),
    ("fits_shifted", bool, len(SHIFTS)),
    ("trades_shifted", bool, len(SHIFTS)),
]
PRICES_AND_CLOCK = _PRICES + _CLOCK


def sessions_around(at: Stamps, calendar: Calendar) -> Indices:
    """Returns the sessions that these stamps span, and one more at either end."""
    first, last = calendar.session_at(at[[0, -1]])
    return np.arange(max(first - 1, 0), min(last + 2, len(calendar.opens)))


def session_prices(bars: Bars, calendar: Calendar, sessions: Indices) -> SessionFacts:
    """Returns the sessions' prices. One with no bars has zeros."""
    facts = np.zeros(len(sessions), _PRICES)
    starts = np.searchsorted(bars.at, calendar.opens[sessions])
    ends = np.searchsorted(bars.at, calendar.closes[sessions])
    facts["session"], facts["n_bars"] = sessions, ends - starts
    has_bars = ends > starts
    starts, ends = starts[has_bars], ends[has_bars]
    facts["open"][has_bars] = np.nan if bars.open is None else bars.open[starts]
    facts["first_close"][has_bars] = bars.close[starts]
    facts["close"][has_bars] = bars.close[ends - 1]
    if bars.volume is not None:
        values = np.zeros(len(bars) + 1)
        np.fmax(bars.volume * bars.close, 0, out=values[:-1])
        # With the ends as well as the starts, every second sum covers just one session.
        bounds = np.stack([starts, ends], axis=1).ravel()
        facts["value_traded"][has_bars] = np.add.reduceat(values, bounds)[::2]
    return facts
