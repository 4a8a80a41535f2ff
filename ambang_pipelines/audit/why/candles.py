"""The move from each call's entry to the end of the candle that its time may begin.

A bot often stamps a call with its candle's time, which is the open, though it decided on the close.
Its times then lie on a grid, and its calls know how that candle ended. On short candles such a gain
can clear the cost, and still be too small to stand out in a day's move.
"""

from functools import partial

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.by_symbol import Columns, columns_by_symbol
from ambang_pipelines.audit.markouts.pricing import return_bps
from ambang_pipelines.market.history import History
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import DAY, MINUTE, Floats, Stamps, to_stamps

_LENGTHS = np.array([480, 360, 240, 120, 60, 30, 15, 10, 5]) * MINUTE
_ON_THE_GRID = 0.9
# Calls at one or two times of day are those of a schedule, and show no candle's length.
_FEWEST_TIMES_OF_DAY = 3


def candle_moves(calls: pd.DataFrame, market: Market) -> tuple[Floats, Floats] | None:
    """Returns each call's move as a fraction, and the usual size of such a move.

    They are NaN for a source that keeps to no grid, and None is returned if no source does.
    `calls` have their `posted_at`, `t0` and daily `sigma`.
    """
    if not market.conventions.is_intraday:
        return None
    posted_at, lengths = to_stamps(calls["posted_at"]), np.zeros(len(calls), np.int64)
    for rows in calls.groupby("source", dropna=False).indices.values():
        lengths[rows] = _candle_length(posted_at[rows])
    if not lengths.any():
        return None
    arrays = to_stamps(calls["t0"]), posted_at + lengths
    run = partial(market.map_symbols, _to_the_end)
    moves = columns_by_symbol(calls, arrays, run, market.conventions)["bps"] / 1e4
    sigma = calls["sigma"].to_numpy(float)
    # A candle's usual move, as a share of the day's, is taken from all the candles of its length.
    share = np.sqrt(pd.Series((moves / sigma) ** 2).groupby(lengths).transform("mean").to_numpy())
    has_moved = share > 0
    return np.where(has_moved, moves, np.nan), np.where(has_moved, share * sigma, np.nan)


def _candle_length(times: Stamps) -> int:
    """Returns the longest step of a grid that nearly all these times lie on, or 0."""
    if len(np.unique(times % DAY)) < _FEWEST_TIMES_OF_DAY:
        return 0
    for length in _LENGTHS:
        if np.unique(times % length, return_counts=True)[1].max() >= _ON_THE_GRID * len(times):
            return int(length)
    return 0


def _to_the_end(calls: tuple[Stamps, Stamps], stock: History, _: History) -> Columns:
    t0, ends = calls
    delay = stock.conventions.close_delay
    last = stock.closes.last_between(t0 - delay + 1, ends - delay)
    return {"bps": return_bps(stock.opens.first_between(t0, t0), last, stock)}
