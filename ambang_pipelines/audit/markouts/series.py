"""Where a symbol's series breaks, and where it ends.

A symbol has ended when its last bar is `ended_sessions` before the cutoff, and any download went on
past it. Quotes never end.
"""

import numpy as np

from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.history import History
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.stamps import NO_STAMP, Stamps
from ambang_pipelines.market.symbols import FOREIGN, screen

GAP_SESSIONS = 5
GAP_JUMP = 2.0


def priceable(stock: History) -> History:
    """Returns `stock`, or no bars for a foreign listing, whose hours are not this calendar's."""
    if screen(stock.bars.symbol, stock.conventions.calendar.name) != FOREIGN:
        return stock
    return History(Bars.none(stock.bars.symbol), stock.factors, stock.conventions)


def broken_at(stock: History, benchmark: History) -> Stamps:
    """Returns the stamps of bars that follow a long silence at double or half the adjusted price.

    That is what a reused ticker looks like. The silence is counted in sessions on which the
    benchmark traded, so that a hole in the whole download breaks nothing.
    """
    after = stock.resumptions
    if not len(after):
        return stock.bars.at[after]
    calendar, at, days = stock.conventions.calendar, stock.bars.at, benchmark.traded_days
    silent = np.searchsorted(days, calendar.local_dates(at[after]), "left") - np.searchsorted(
        days, calendar.local_dates(at[after - 1]), "right"
    )
    before = stock.bars.close[after - 1] * stock.factors.between(at[after - 1], at[after])
    opened = stock.opens.price[after]
    jump = np.where(np.isnan(opened), stock.bars.close[after], opened) / before
    return at[after[(silent >= GAP_SESSIONS) & ((jump >= GAP_JUMP) | (jump <= 1 / GAP_JUMP))]]


def terminal_print(stock: History) -> Prints:
    """Returns the symbol's last bar from an open stamp to a close stamp, as a single print."""
    conventions, closes = stock.conventions, stock.closes
    calendar = conventions.calendar
    closing_minute = conventions.session_close != "last_regular_minute" or conventions.has_long_bars
    bar = len(closes.at) - 1
    while bar >= 0 and conventions.is_intraday:
        session = int(calendar.session_at(closes.at[bar]))
        latest = calendar.closes[session] - (0 if closing_minute else 1)
        if session >= 0 and closes.at[bar] <= latest:
            break
        # An extended-hours bar: go back to that session's close, and look again.
        bar = int(np.searchsorted(closes.at, latest, side="right")) - 1 if session >= 0 else -1
    if bar < 0:
        return Prints(np.array([NO_STAMP]), np.array([np.nan]))
    return Prints(closes.at[bar : bar + 1], closes.price[bar : bar + 1])
