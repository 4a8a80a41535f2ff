"""A call's window, cut at each session's close.

1. The first piece runs from the entry price, and each ends where `exits` says. A horizon of
   minutes has one piece, unless it crosses a midnight on 24/7.
2. A session with no price for the stock or the benchmark gives no piece. The next spans the gap,
   and stands for the pieces that are missing.
3. A jump across a broken series may be a crash, or another company under the same ticker. It
   counts if it goes against the call, up to the whole stake. Otherwise the call has no exit.
4. σ and β are those of `market.risk`, from before the piece's session.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.exits import Prices, Window, session_closes, window_of
from ambang_pipelines.audit.markouts.marking import MapSymbols, map_entries
from ambang_pipelines.audit.markouts.pricing import Entry, return_bps, spans
from ambang_pipelines.audit.markouts.series import broken_at
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.risk import PairedReturns
from ambang_pipelines.market.stamps import DAY, MINUTE, Flags, Floats, Indices
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.study.horizons import Horizon


@dataclass(frozen=True, eq=False)
class Pieces:
    """A row for each call and a column for each session of its window.

    The returns are those of a long position, as fractions. Where there is no piece they are NaN.
    The last piece of a call that was held has the session on which trading resumed.

    n_spanned: how many pieces of the window each one stands for: 1, more after a gap, or 0.
    n_whole: for each call, the pieces of its whole window.
    no_exit: the calls whose horizon has passed with no price to leave at.
    has_ended: the calls on a symbol that has stopped trading.
    """

    session: Indices
    stock: Floats
    benchmark: Floats
    sigma: Floats
    beta: Floats
    n_spanned: Indices
    n_whole: Indices
    no_exit: Flags
    has_ended: Flags


def find_pieces(
    calls: pd.DataFrame,
    horizons: Sequence[Horizon],
    conventions: Conventions,
    map_symbols: MapSymbols,
) -> dict[Horizon, Pieces]:
    """Return the pieces at each horizon of rows of `edge_calls`. A call with no entry has none."""
    cut = partial(_cut, horizons=horizons)
    found = map_entries(calls.assign(calendar_t0=calls["t0"]), cut, conventions, map_symbols)
    return {horizon: _pieces_at(horizon, found, calls) for horizon in horizons}


def most_pieces(horizon: Horizon, conventions: Conventions) -> int:
    """An entry at a close has no piece in its own session."""
    if horizon.minutes and conventions.calendar.is_continuous:
        return 1 + math.ceil(horizon.minutes * MINUTE / DAY)
    return horizon.sessions + (conventions.resolution != "closes")


def _pieces_at(horizon: Horizon, found: Mapping[Any, np.ndarray], calls: pd.DataFrame) -> Pieces:
    """Return one horizon's share of what `_cut` found, given each call's side and own horizon."""
    stock, is_broken = found["stock", horizon], found["is_broken", horizon]
    is_favoured = is_broken & (signs_of(calls["direction"])[:, None] * stock > 0)
    is_judged = np.ones(len(calls), dtype=bool)
    if "only_horizon" in calls:
        is_judged = (calls["only_horizon"].fillna(horizon) == horizon).to_numpy()
    stock = np.where(is_broken, np.minimum(stock, 1.0), stock)
    stock[is_favoured | ~is_judged[:, None]] = np.nan

    n, last = stock.shape[1], found["last", horizon]
    session = found["session"][:, :n].copy()
    session[np.arange(len(calls)), last] = found["exit_session", horizon]
    return Pieces(
        session=session,
        stock=stock,
        benchmark=found["benchmark", horizon],
        sigma=found["sigma"][:, :n],
        beta=found["beta"][:, :n],
        n_spanned=np.where(np.isnan(stock), 0, found["n_spanned", horizon]),
        n_whole=last + 1,
        no_exit=is_judged & (found["no_exit", horizon] | is_favoured.any(axis=1)),
        has_ended=found["has_ended"],
    )


def _cut(
    entry: Entry, stock: History, benchmark: History, horizons: Sequence[Horizon]
) -> Mapping[object, np.ndarray]:
    """Return one symbol's arrays. Those that differ by horizon have it in their key."""
    conventions = stock.conventions
    first = int(conventions.resolution == "closes")
    longest = max(1, *(most_pieces(horizon, conventions) for horizon in horizons))
    days = entry.session[:, None] + np.arange(first, first + longest)
    sessions, place = np.unique(days, return_inverse=True)
    place = place.reshape(days.shape)
    sigma, beta = PairedReturns.of(stock, benchmark).risk_before(sessions)
    found: dict[object, np.ndarray] = {
        "session": days,
        "sigma": sigma[place],
        "beta": beta[place],
        "has_ended": np.full(len(days), stock.ended),
    }
    closes = session_closes(sessions, stock, benchmark)
    for horizon in horizons:
        its_closes = closes.take(place[:, : most_pieces(horizon, conventions)])
        window = window_of(entry, horizon, its_closes, stock, benchmark)
        for name, values in _returns(entry, window, stock, benchmark).items():
            found[name, horizon] = values
    return found


def _returns(
    entry: Entry, window: Window, stock: History, benchmark: History
) -> dict[str, np.ndarray]:
    """Return the moves from each point of a window at which both have a price to the next."""
    points = Prices(
        *(
            Prints(np.column_stack([start.at, end.at]), np.column_stack([start.price, end.price]))
            for start, end in zip((entry.stock, entry.benchmark), window.ends, strict=True)
        )
    )
    priced = points.found & entry.stock.found[:, None]
    latest = np.maximum.accumulate(np.where(priced, np.arange(priced.shape[1]), -1), axis=1)
    call, piece = np.nonzero(priced[:, 1:] & (latest[:, :-1] >= 0))
    start, end = points.take((call, latest[call, piece])), points.take((call, piece + 1))

    def spread(values: np.ndarray, blank: float) -> np.ndarray:
        grid = np.full(window.ends.stock.at.shape, blank, dtype=values.dtype)
        grid[call, piece] = values
        return grid

    is_broken = spans(broken_at(stock, benchmark), start.stock.at, end.stock.at)
    return {
        "stock": spread(return_bps(start.stock, end.stock, stock) / 1e4, np.nan),
        "benchmark": spread(return_bps(start.benchmark, end.benchmark, benchmark) / 1e4, np.nan),
        "n_spanned": spread((piece + 1 - latest[call, piece]).astype(np.int16), 0),
        "is_broken": spread(is_broken, False),
        "last": window.last,
        "exit_session": window.exit_session,
        # With no benchmark beside any of its prices, a call has no start either.
        "no_exit": window.no_exit & priced.any(axis=1),
    }
