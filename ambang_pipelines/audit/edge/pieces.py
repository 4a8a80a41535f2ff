"""A call's window, cut at each session's close.

1. The first piece runs from the entry price, and each ends at the price that a markout at that
   session's close would use, or failing that at the session's last bar. A horizon of minutes ends
   at its markout's exit, and has one piece unless it crosses a midnight on 24/7.
2. A session with no price for the stock or the benchmark gives no piece, and the next spans the
   gap. A piece across a broken series is left out.
3. σ and β come from the close-to-close returns of up to 60 sessions before the piece's.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.marking import MapSymbols, map_entries
from ambang_pipelines.audit.markouts.pricing import (
    Entry,
    benchmark_at,
    exit_bar,
    leave,
    return_bps,
    spans,
)
from ambang_pipelines.audit.markouts.series import broken_at
from ambang_pipelines.audit.markouts.statuses import STATUSES
from ambang_pipelines.audit.markouts.targets import find_targets
from ambang_pipelines.market.beta import daily_returns
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.stamps import DAY, MINUTE, Floats, Indices
from ambang_pipelines.study.horizons import Horizon

RISK_SESSIONS = 60
FEWEST_RETURNS = 20
DEFAULT_SIGMA = 0.02
LEAST_SIGMA = 0.002
_CLOSE = Horizon("close")


@dataclass(frozen=True, eq=False)
class Pieces:
    """A row for each call and a column for each session of its window.

    The returns are those of a long position, as fractions. Where there is no piece they are NaN.
    `n_whole` counts the pieces of each call's whole window.
    """

    session: Indices
    stock: Floats
    benchmark: Floats
    sigma: Floats
    beta: Floats
    n_whole: Indices


def find_pieces(
    calls: pd.DataFrame,
    horizons: Sequence[Horizon],
    conventions: Conventions,
    map_symbols: MapSymbols,
) -> dict[Horizon, Pieces]:
    """The pieces at each horizon of calls that were entered: rows of `edge_calls`."""
    # Horizons of whole sessions share their pieces, so those are cut once, for the longest.
    longest = max(1, *(most_pieces(horizon, conventions) for horizon in horizons))
    timed = [horizon for horizon in horizons if horizon.minutes]
    cut = partial(_cut, longest=longest, timed=timed)
    found = map_entries(calls.assign(calendar_t0=calls["t0"]), cut, conventions, map_symbols)

    def pieces_at(horizon: Horizon) -> Pieces:
        own, n = horizon if horizon.minutes else None, most_pieces(horizon, conventions)
        names = ("session", ("stock", own), ("benchmark", own), "sigma", "beta")
        session, stock, benchmark, sigma, beta = (found[name][:, :n] for name in names)
        if "only_horizon" in calls:
            judged = (calls["only_horizon"].fillna(horizon) == horizon).to_numpy()
            stock = stock if judged.all() else np.where(judged[:, None], stock, np.nan)
        n_whole = found["n_whole", own] if own else np.full(len(calls), n)
        return Pieces(session, stock, benchmark, sigma, beta, n_whole)

    return {horizon: pieces_at(horizon) for horizon in horizons}


def most_pieces(horizon: Horizon, conventions: Conventions) -> int:
    """An entry at a close has no piece in its own session."""
    if horizon.minutes and conventions.calendar.is_continuous:
        return 1 + math.ceil(horizon.minutes * MINUTE / DAY)
    return horizon.sessions + (conventions.resolution != "closes")


def _cut(
    entry: Entry, stock: History, benchmark: History, longest: int, timed: Sequence[Horizon]
) -> Mapping[object, np.ndarray]:
    conventions = stock.conventions
    first = int(conventions.resolution == "closes")
    window = entry.session[:, None] + np.arange(first, first + longest)
    sessions, place = np.unique(window, return_inverse=True)
    place = place.reshape(window.shape)
    sigma, beta = _risk_before(sessions, stock, benchmark)
    found: dict[object, np.ndarray] = {
        "session": window,
        "sigma": sigma[place],
        "beta": beta[place],
    }
    closes = [
        Prints(each.at[place], each.price[place]) for each in _closes(sessions, stock, benchmark)
    ]
    found["stock", None], found["benchmark", None] = _returns(entry, closes, stock, benchmark)

    for horizon in timed:
        marked = leave(entry, horizon, stock, benchmark)
        ok = (marked.status == STATUSES.index("ok"))[:, None]
        last = conventions.calendar.session_at(marked.targets.stamp - 1) - entry.session
        piece = np.arange(most_pieces(horizon, conventions))
        ends = [
            Prints(close.at[:, piece], close.price[:, piece]).where(
                piece < last[:, None],
                Prints(end.at[:, None], end.price[:, None]).only(ok & (piece == last[:, None])),
            )
            for close, end in zip(closes, (marked.stock, marked.benchmark), strict=True)
        ]
        found["stock", horizon], found["benchmark", horizon] = _returns(
            entry, ends, stock, benchmark
        )
        found["n_whole", horizon] = last + 1
    return found


def _closes(sessions: Indices, stock: History, benchmark: History) -> tuple[Prints, Prints]:
    """The stock's price at the end of each session that is over, and the benchmark's then."""
    conventions = stock.conventions
    known = np.minimum(sessions, len(conventions.calendar.opens) - 1)
    opens = conventions.calendar.opens[known]
    targets = find_targets(opens, known, _CLOSE, conventions)
    last, official = exit_bar(targets, stock)
    official &= last.found
    if conventions.bar_length:
        since = opens + conventions.has_long_bars
        last = last.where(last.found, stock.closes.last_between(since, targets.latest))
    last = last.only((sessions == known) & (targets.due <= conventions.cutoff))
    return last, benchmark_at(last, targets, official, benchmark)


def _returns(
    entry: Entry, ends: Sequence[Prints], stock: History, benchmark: History
) -> tuple[Floats, Floats]:
    """From each point of a window at which both have a price, to the next such point."""
    own, its = (
        Prints(np.column_stack([start.at, end.at]), np.column_stack([start.price, end.price]))
        for start, end in zip((entry.stock, entry.benchmark), ends, strict=True)
    )
    priced = own.found & its.found
    latest = np.maximum.accumulate(np.where(priced, np.arange(priced.shape[1]), -1), axis=1)
    call, piece = np.nonzero(priced[:, 1:] & (latest[:, :-1] >= 0))
    start, end = (call, latest[call, piece]), (call, piece + 1)
    whole = ~spans(broken_at(stock, benchmark), own.at[start], own.at[end])

    def returns(prints: Prints, history: History) -> Floats:
        before, after = (Prints(prints.at[each], prints.price[each]) for each in (start, end))
        found = np.full(ends[0].at.shape, np.nan)
        found[call, piece] = np.where(whole, return_bps(before, after, history) / 1e4, np.nan)
        return found

    return returns(own, stock), returns(its, benchmark)


def _risk_before(sessions: Indices, stock: History, benchmark: History) -> tuple[Floats, Floats]:
    """σ, the deviation of the stock's return less the benchmark's, and β, before each session."""
    (its_days, its), (market_days, market) = daily_returns(stock), daily_returns(benchmark)
    days, in_stock, in_market = np.intersect1d(its_days, market_days, return_indices=True)
    x, y = market[in_market], its[in_stock]
    terms = np.array([np.ones(len(x)), x, y, x * x, x * y, y * y])
    sums = np.cumsum(np.pad(terms, ((0, 0), (1, 0))), axis=1)
    until, since = (np.searchsorted(days, sessions - back) for back in (0, RISK_SESSIONS))
    n, sx, sy, sxx, sxy, syy = sums[:, until] - sums[:, since]

    enough, n = n >= FEWEST_RETURNS, np.maximum(n, 2)
    xx, xy, yy = sxx - sx * sx / n, sxy - sx * sy / n, syy - sy * sy / n
    sigma = np.sqrt(np.maximum((yy - 2 * xy + xx) / (n - 1), LEAST_SIGMA**2))
    # A benchmark that never moved has no slope, and nothing to hedge either.
    beta = np.divide(xy, xx, out=np.ones(len(n)), where=enough & (xx > 1e-14))
    return np.where(enough, sigma, DEFAULT_SIGMA), beta
