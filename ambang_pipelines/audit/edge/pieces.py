"""A call's window, cut at each session's close.

1. The first piece runs from the entry price, and each ends where `exits` says. A horizon of
   minutes has one piece, unless it crosses a midnight on 24/7.
2. A session with no price for the stock or the benchmark gives no piece. The next spans the gap,
   and stands for the pieces that are missing.
3. A jump across a broken series may be a crash, or another company under the same ticker. It
   counts if it goes against the call, up to the whole stake. Otherwise the call has no exit.
4. σ and β are those of `market.risk`, from before the piece's session.
5. At `own` the pieces run to each trade's exit.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.exits import (
    Prices,
    Window,
    session_closes,
    trade_window,
    window_of,
)
from ambang_pipelines.audit.edge.trade_calls import Legs, legs_of, relative_sizes
from ambang_pipelines.audit.markouts.by_symbol import BySymbol
from ambang_pipelines.audit.markouts.fills import NOT_CLOSED, entry_at
from ambang_pipelines.audit.markouts.marking import map_entries
from ambang_pipelines.audit.markouts.pricing import Entry, return_bps, spans
from ambang_pipelines.audit.markouts.series import broken_at
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History, MapSymbols
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.risk import DEFAULT_SIGMA, PairedReturns
from ambang_pipelines.market.stamps import DAY, MINUTE, NO_STAMP, Flags, Floats, Indices, Stamps
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.study.horizons import Horizon, fixed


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

    @property
    def is_own(self) -> bool:
        return False

    @property
    def shares(self) -> Floats:
        """The share of its call's exposure that falls on each piece."""
        return self.n_spanned / self.n_whole[:, None]

    @property
    def sizes(self) -> Floats:
        """How much each call counts for in `calls` and `gate`."""
        return np.ones(len(self.stock))

    @property
    def n_accruing(self) -> int:
        """The pieces over which the estimate takes a call's edge to accrue."""
        return self.session.shape[1]

    @property
    def may_run_on(self) -> Flags:
        """The calls whose last piece may yet end at a later price."""
        return self.no_exit

    @property
    def entered_at(self) -> Stamps | None:
        """When each call entered. None where that is its `t0`."""
        return None

    @property
    def left_at(self) -> Stamps | None:
        """By when each call had left, or `NOT_CLOSED`. None where the horizon says so."""
        return None


class Holdings(NamedTuple):
    """When each trade was held, and its size. One that was not entered has `NO_STAMP` for both."""

    entered_at: Stamps
    left_at: Stamps
    size: Floats


@dataclass(frozen=True, eq=False)
class TradePieces(Pieces):
    """The pieces at `own`. A trade's window is as long as it has been held so far.

    Its length is not known in advance, so its whole exposure falls on its first piece.
    """

    holdings: Holdings

    @property
    def is_own(self) -> bool:
        return True

    @property
    def shares(self) -> Floats:
        is_priced = ~np.isnan(self.stock)
        return (is_priced & (is_priced.cumsum(axis=1) == 1)).astype(float)

    @property
    def sizes(self) -> Floats:
        return self.holdings.size

    @property
    def n_accruing(self) -> int:
        return 1

    @property
    def may_run_on(self) -> Flags:
        return self.no_exit | (self.holdings.left_at == NOT_CLOSED)

    @property
    def entered_at(self) -> Stamps:
        return self.holdings.entered_at

    @property
    def left_at(self) -> Stamps:
        return self.holdings.left_at


def find_pieces(
    calls: pd.DataFrame,
    horizons: Sequence[Horizon],
    conventions: Conventions,
    map_symbols: MapSymbols,
) -> dict[Horizon, Pieces]:
    """Returns the pieces at each horizon of rows of `edge_calls`. A call with no entry has none."""
    found = {}
    if fixed(horizons):
        cut = partial(_cut, horizons=fixed(horizons))
        found = map_entries(calls.assign(calendar_t0=calls["t0"]), cut, conventions, map_symbols)
    return {
        horizon: _trade_pieces(calls, conventions, map_symbols)
        if horizon.is_own
        else _pieces_at(horizon, found, calls)
        for horizon in horizons
    }


def most_pieces(horizon: Horizon, conventions: Conventions) -> int:
    """Returns the pieces of a whole window. An entry at a close has none in its own session."""
    if horizon.minutes and conventions.calendar.is_continuous:
        return 1 + math.ceil(horizon.minutes * MINUTE / DAY)
    return horizon.sessions + (conventions.resolution != "closes")


def _pieces_at(horizon: Horizon, found: Mapping[Any, np.ndarray], calls: pd.DataFrame) -> Pieces:
    """Returns one horizon's share of what `_cut` found, given each call's side and own horizon."""
    stock, is_favoured = _across_breaks(
        found["stock", horizon], found["is_broken", horizon], signs_of(calls["direction"])
    )
    is_judged = np.ones(len(calls), dtype=bool)
    if "only_horizon" in calls:
        is_judged = (calls["only_horizon"].fillna(horizon) == horizon).to_numpy()
    stock[~is_judged] = np.nan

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
        no_exit=is_judged & (found["no_exit", horizon] | is_favoured),
        has_ended=found["has_ended"],
    )


def _across_breaks(stock: Floats, is_broken: Flags, side: Floats) -> tuple[Floats, Flags]:
    """Returns the pieces less any jump across a break that favours the call, and who had one."""
    is_favoured = is_broken & (side[:, None] * stock > 0)
    counted = np.where(is_broken, np.minimum(stock, 1.0), stock)
    return np.where(is_favoured, np.nan, counted), is_favoured.sum(axis=1) > 0


def _trade_pieces(
    calls: pd.DataFrame, conventions: Conventions, map_symbols: MapSymbols
) -> TradePieces:
    """Returns the pieces at `own`, of calls that have the columns of `one_row_each`."""
    calendar = conventions.calendar
    legs = legs_of(calls, calendar)
    by_symbol = BySymbol.of(calls.iloc[legs.call], conventions)
    found = map_symbols(_cut_legs, {name: legs.take(at) for name, at in by_symbol.places.items()})
    width = max(symbol["stock"].shape[1] for symbol in found)
    of_legs = by_symbol.join(
        [{name: _padded(values, name, width) for name, values in its.items()} for its in found]
    )
    side = signs_of(calls["direction"])[legs.call]
    stock, is_favoured = _across_breaks(of_legs["stock"], of_legs["is_broken"], side)
    is_last_leg = np.diff(legs.call, append=-1) != 0

    def of_calls(values: np.ndarray, blank: Any) -> np.ndarray:
        spread = np.full((len(calls), *values.shape[1:]), blank, dtype=values.dtype)
        spread[legs.call[is_last_leg]] = values[is_last_leg]
        return spread

    stock = of_calls(_of_whole_calls(stock, legs), np.nan)
    sessions = of_calls(legs.session, 0)
    sessions = np.maximum(sessions, calendar.session_from(calls["session"]))
    no_exit = np.zeros(len(calls), dtype=bool)
    no_exit[legs.call[of_legs["no_exit"] | is_favoured]] = True
    return TradePieces(
        session=sessions[:, None] + np.arange(width) + (conventions.resolution == "closes"),
        stock=stock,
        benchmark=of_calls(_of_whole_calls(of_legs["benchmark"], legs), np.nan),
        sigma=of_calls(of_legs["sigma"], DEFAULT_SIGMA),
        beta=of_calls(of_legs["beta"], 1.0),
        n_spanned=np.where(np.isnan(stock), 0, np.maximum(of_calls(of_legs["n_spanned"], 0), 1)),
        n_whole=of_calls(of_legs["last"], 0) + 1,
        no_exit=no_exit,
        has_ended=of_calls(of_legs["has_ended"], False),
        holdings=Holdings(
            of_calls(legs.t0, NO_STAMP),
            of_calls(of_legs["left_at"], NO_STAMP),
            relative_sizes(calls),
        ),
    )


def _cut_legs(legs: Legs, stock: History, benchmark: History) -> dict[str, np.ndarray]:
    """Returns one symbol's arrays at `own`, as wide as its longest trade."""
    conventions = stock.conventions
    entry = entry_at(Prints(legs.t0, legs.price), legs.session, stock, benchmark)
    window = trade_window(legs, entry, stock, benchmark)
    found = _returns(entry, window, stock, benchmark)
    days = (window.exit_session - window.last)[:, None] + np.arange(found["stock"].shape[1])
    sessions, place = np.unique(days, return_inverse=True)
    sigma, beta = PairedReturns.of(stock, benchmark).risk_before(sessions)

    left_at = legs.exit_at
    if conventions.resolution == "minute":
        # A minute goes by its start, and only its open is known by then.
        left = window.ends.stock.price[np.arange(len(days)), window.last]
        opened = stock.opens.first_between(left_at, left_at).price
        left_at = np.where(np.isclose(left, opened, rtol=1e-12, atol=0), left_at, left_at + MINUTE)
    return found | {
        "sigma": sigma[place].reshape(days.shape),
        "beta": beta[place].reshape(days.shape),
        "has_ended": np.full(len(days), stock.ended),
        "left_at": np.where((legs.exit_at == NO_STAMP) | window.no_exit, NOT_CLOSED, left_at),
    }


def _padded(values: np.ndarray, name: str, width: int) -> np.ndarray:
    """Returns an array of `_cut_legs` with `width` columns, of which the new ones have no piece."""
    if values.ndim == 1:
        return values
    blank = {"stock": np.nan, "benchmark": np.nan, "sigma": DEFAULT_SIGMA, "beta": 1}.get(name, 0)
    return np.pad(values, ((0, 0), (0, width - values.shape[1])), constant_values=blank)


def _of_whole_calls(returns: Floats, legs: Legs) -> Floats:
    """Returns, for each leg, its whole call's return. A part that has left is held as cash."""
    if (legs.share == 1).all():
        return returns
    is_first = np.diff(legs.call, prepend=-1) != 0
    starts = np.flatnonzero(is_first)
    growth = legs.share[:, None] * np.cumprod(1 + np.nan_to_num(returns), axis=1)
    value = np.add.reduceat(growth, starts)
    before = np.column_stack([np.ones(len(value)), value[:, :-1]])
    has_piece = np.logical_or.reduceat(~np.isnan(returns), starts)
    return np.where(has_piece, value / before - 1, np.nan)[is_first.cumsum() - 1]


def _cut(
    entry: Entry, stock: History, benchmark: History, horizons: Sequence[Horizon]
) -> Mapping[object, np.ndarray]:
    """Returns one symbol's arrays. Those that differ by horizon have it in their key."""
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
    """Returns the moves from each point of a window at which both have a price to the next."""
    points = Prices(
        *(
            Prints(np.column_stack([start.at, end.at]), np.column_stack([start.price, end.price]))
            for start, end in zip((entry.stock, entry.benchmark), window.ends, strict=True)
        )
    )
    priced = points.found & entry.stock.found[:, None]
    latest = np.maximum.accumulate(np.where(priced, np.arange(priced.shape[1]), -1), axis=1)
    call, piece = np.nonzero(priced[:, 1:] & (latest[:, :-1] >= 0))
    since, row_start = latest[call, piece], call * priced.shape[1]
    start, end = points.flat(row_start + since), points.flat(row_start + piece + 1)
    cell = row_start - call + piece

    def spread(values: np.ndarray, blank: float) -> np.ndarray:
        grid = np.full(window.ends.stock.at.shape, blank, dtype=values.dtype)
        grid.put(cell, values)
        return grid

    is_broken = spans(broken_at(stock, benchmark), start.stock.at, end.stock.at)
    return {
        "stock": spread(return_bps(start.stock, end.stock, stock) / 1e4, np.nan),
        "benchmark": spread(return_bps(start.benchmark, end.benchmark, benchmark) / 1e4, np.nan),
        "n_spanned": spread((piece + 1 - since).astype(np.int16), 0),
        "is_broken": spread(is_broken, False),
        "last": window.last,
        "exit_session": window.exit_session,
        # With no benchmark beside any of its prices, a call has no start either.
        "no_exit": window.no_exit & priced.any(axis=1),
    }
