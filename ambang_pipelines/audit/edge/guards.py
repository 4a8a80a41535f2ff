"""The guards against rare losses: what the open positions would have done before they were taken.

A record of small wins passes a t-test until its first large loss. So each session's positions are
replayed on the daily returns x of the 250 sessions before, of which a symbol has m.

1. *The floor.* With w = s·u / σ, v is the mean square of the replayed gain Σ w·x. A yes takes
   ΣP > z·√V, where z² = (n + 5) / n · ln((n + 5) / (5 · 0.05²)), and V is two thirds of Σv and one
   third of n times the variance of P. A past that was merely wilder than the present then costs
   little, while one rare loss in it still outweighs a record of small wins. The floor's 5% is not
   shared among tests, as the bar that a yes must also clear has paid for their number.
2. A position that is open for part of a session counts for that part, beside the others that are
   open then. Where an exchange closes overnight, the night is a quarter of the session.
3. *Not lopsided.* A symbol's a is its days with x > 0, less those with x < 0, over m. A yes takes
   Σ s·u·a / Σ|u| ≤ 0.2. The same must hold with the a of all the called symbols as one basket, in
   which a premium that they share is no longer hidden by each one's noise.
4. *History.* A yes takes 60 sessions of bars, for the symbol of the median call.

The positions are replayed a lot at a time, so the memory grows with symbols times sessions.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CONFIDENCE
from ambang_pipelines.audit.edge.pieces import Pieces
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.risk import ReturnGrid
from ambang_pipelines.market.stamps import MINUTE, Floats, Indices, Stamps, to_stamps
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.stats.anytime import PRIOR
from ambang_pipelines.study.horizons import Horizon

EARLIER_SESSIONS = 250
FLOOR_ALPHA = 0.05
REPLAYED_SHARE = 2 / 3
FEWEST_HELD = 60
MOST_LOPSIDED = 0.2
NIGHT_SHARE = 0.25
# A session this long has no night.
_ALL_DAY = 23 * 60 * MINUTE
# A lot has about this many positions. Of those, the replay works on this many sessions, and about
# this many stretches of them, at a time.
_LOT_POSITIONS, _BLOCK_SESSIONS, _BLOCK_STRETCHES = 100_000, 32, 1024


def called_returns(calls: pd.DataFrame, daily_returns: pd.DataFrame) -> pd.DataFrame:
    """Returns the rows of `daily_returns` for these calls' symbols, from each one's first move.

    Padding the bars with one price would otherwise pass for calm.
    """
    has_moved = (daily_returns["return"] != 0).groupby(daily_returns["symbol"]).cummax()
    is_called = daily_returns["symbol"].isin(calls["symbol"].unique())
    return daily_returns[has_moved.to_numpy(bool) & is_called]


def earlier_returns(
    calls: pd.DataFrame, daily_returns: pd.DataFrame, calendar: Calendar
) -> ReturnGrid:
    """Returns what these calls are replayed on."""
    return ReturnGrid.of(called_returns(calls, daily_returns), calendar)


@dataclass(frozen=True, eq=False)
class Positions:
    """One entry for each piece of a call with a weight.

    symbol: its column of the earlier returns.
    signed: s·u.
    size: w, times the root of the sessions that the piece spans.
    start, end: when it is open, as shares of its session.
    """

    group: Indices
    session: Indices
    symbol: Indices
    signed: Floats
    size: Floats
    start: Floats
    end: Floats


def lots_of(
    calls: pd.DataFrame,
    pieces: Pieces,
    horizon: Horizon,
    weights: Floats,
    group: Indices,
    earlier: ReturnGrid,
) -> Iterator[Positions]:
    """Yields the positions of calls that have these `weights` u, in lots of whole sessions."""
    is_held = ~np.isnan(pieces.stock - pieces.benchmark) & (np.abs(weights) > 0)[:, None]
    symbol, signed = earlier.columns(calls["symbol"]), signs_of(calls["direction"]) * weights
    entered_at = to_stamps(calls["t0"]) if pieces.entered_at is None else pieces.entered_at
    left_at = entered_at + horizon.minutes * MINUTE if horizon.minutes else pieces.left_at

    n_held = np.bincount(pieces.session[is_held])
    sessions = np.flatnonzero(n_held)
    lot = np.cumsum(n_held[sessions]) // _LOT_POSITIONS
    for since, until in pairwise([*sessions[np.diff(lot, prepend=-1) > 0], len(n_held)]):
        call, piece = np.nonzero(is_held & (pieces.session >= since) & (pieces.session < until))
        session = pieces.session[call, piece]
        start, end = _share_passed(entered_at[call], session, earlier.calendar), np.ones(len(call))
        if left_at is not None:
            left = _share_passed(left_at[call], session, earlier.calendar)
            # A call that was held beyond the session in which it fell due leaves at a close.
            end = np.where(left > 0, left, 1.0)
        yield Positions(
            group=group[call],
            session=session,
            symbol=symbol[call],
            signed=signed[call],
            size=signed[call] * np.sqrt(pieces.n_spanned[call, piece]) / pieces.sigma[call, piece],
            start=start,
            end=np.maximum(start, end),
        )


@dataclass(frozen=True, eq=False)
class _LookBack:
    """The returns x, `[symbol, session]` from `first`, that some sessions are replayed on.

    x is zero where it is not `known`.
    """

    first: int
    x: Floats
    known: np.ndarray

    @classmethod
    def of(cls, earlier: ReturnGrid, question: str, sessions: Indices) -> "_LookBack":
        first = max(sessions.min() - EARLIER_SESSIONS, earlier.first)
        rows = slice(first - earlier.first, max(sessions.max() - earlier.first, 0))
        beta = 1.0 if question == CONFIDENCE else earlier.beta[rows]
        x = np.ascontiguousarray((earlier.stock[rows] - beta * earlier.benchmark[rows]).T)
        known = ~np.isnan(x)
        return cls(first, np.where(known, x, 0.0), known)

    def window(self, sessions: Indices) -> tuple[Indices, Indices]:
        """Returns the first column of the 250 before each session, and the one after the last."""
        until, width = sessions - self.first, self.x.shape[1]
        return np.clip(until - EARLIER_SESSIONS, 0, width), np.clip(until, 0, width)

    def sums_before(self, values: np.ndarray, rows: Indices, sessions: Indices) -> Floats:
        """Returns the sum of a row of `values` over the 250 sessions before each of `sessions`."""
        running = np.zeros((len(values), values.shape[1] + 1))
        np.cumsum(values, axis=1, out=running[:, 1:])
        since, until = self.window(sessions)
        return running[rows, until] - running[rows, since]


def floor_of(tests: pd.DataFrame, replayed_bps: Floats) -> Floats:
    """Returns `floor_bps` for rows of `so_far`, given √Σv / ΣD in the units of their estimate."""
    # A pair has no session, and so no floor, until both have a call.
    n = tests["n_sessions"].where(tests["n_sessions"] > 0).to_numpy(float)
    # Gains that never vary have no t.
    observed_bps = np.nan_to_num((tests["estimate_bps"] / tests["t"]).to_numpy(float))
    variance = REPLAYED_SHARE * replayed_bps**2 + (1 - REPLAYED_SHARE) * observed_bps**2
    z_squared = (n + PRIOR) / n * np.log((n + PRIOR) / (PRIOR * FLOOR_ALPHA**2))
    return tests["estimate_bps"].to_numpy(float) - np.sqrt(z_squared * variance)


def replay(lots: Iterable[Positions], earlier: ReturnGrid, question: str) -> pd.DataFrame:
    """Returns the guards' terms for each `group` and `session` that has a position.

    `variance` is v, `weight` is Σ|u|, and `lean` and `basket_lean` are the two Σ s·u·a.
    """
    found, baskets = [], []
    for positions in lots:
        found.append(_terms(positions, _LookBack.of(earlier, question, positions.session)))
        sizes = pd.Series(np.abs(positions.size))
        baskets.append(sizes.groupby([positions.group, positions.symbol], sort=False).sum())
    if not found:
        names = ["group", "session", "variance", "weight", "lean", "basket_lean"]
        return pd.DataFrame(columns=names, dtype=int)

    terms, basket = pd.concat(found, ignore_index=True), pd.concat(baskets)
    groups, sessions = terms["group"].to_numpy(), terms["session"].to_numpy()
    back = _LookBack.of(earlier, question, sessions)
    group, symbol = (basket.index.get_level_values(level).to_numpy() for level in (0, 1))
    shares = _sparse(basket.to_numpy(), group, symbol, groups.max() + 1, len(back.x))
    signs = np.sign(shares @ back.x)
    n_moves = np.maximum(back.sums_before(np.abs(signs), groups, sessions), 1)
    basket_a = back.sums_before(signs, groups, sessions) / n_moves
    return terms.drop(columns="net").assign(basket_lean=terms["net"] * basket_a)


def _terms(positions: Positions, back: _LookBack) -> pd.DataFrame:
    """Returns one lot's rows of `replay`, with `net`, which is Σ s·u, for `basket_lean`."""
    n_groups = positions.group.max() + 1
    book, keys = pd.factorize(positions.session * n_groups + positions.group, sort=True)
    sessions, groups = np.divmod(keys, n_groups)
    where = positions.symbol, positions.session
    m = np.maximum(back.sums_before(back.known, *where), 1)
    terms = {
        "group": groups,
        "session": sessions,
        "variance": _variances(positions, positions.size / np.sqrt(m), book, sessions, back),
        "weight": np.bincount(book, np.abs(positions.signed)),
        "lean": np.bincount(book, positions.signed * back.sums_before(np.sign(back.x), *where) / m),
        "net": np.bincount(book, positions.signed),
    }
    return pd.DataFrame(terms)


def lopsidedness(sums: pd.DataFrame) -> Floats:
    """Returns the larger of the two Σ s·u·a / Σ|u|, for each row of sums of `replay`'s terms."""
    return (np.maximum(sums["lean"], sums["basket_lean"]) / sums["weight"]).to_numpy()


def _variances(
    positions: Positions, size: Floats, book: Indices, sessions: Indices, back: _LookBack
) -> Floats:
    """Returns v for each book: the positions of one group on one of `sessions`, in their order.

    `size` is w / √m, so that a sum of squares is their mean. A session is cut into *stretches*
    wherever a position opens or closes, and each stretch counts for its length.
    """
    leaves = positions.end < 1
    # A moment is twice the book's number, plus the share of its session that has passed.
    changed_at = np.concatenate([2 * book + positions.start, (2 * book + positions.end)[leaves]])
    moments = np.union1d(2.0 * np.arange(len(sessions)), pd.unique(changed_at))
    its_book = (moments // 2).astype(int)
    length = np.minimum(np.append(moments[1:], np.inf), 2 * its_book + 1) - moments
    changes = _sparse(
        np.concatenate([size, -size[leaves]]),
        np.searchsorted(moments, changed_at),
        np.concatenate([positions.symbol, positions.symbol[leaves]]),
        len(moments),
        len(back.x),
    )

    first = np.searchsorted(its_book, np.arange(len(sessions) + 1))
    block = sessions // _BLOCK_SESSIONS + first[:-1] // _BLOCK_STRETCHES
    edges = np.append(first[:-1][np.diff(block, prepend=-1) > 0], len(moments))
    squares = np.zeros(len(moments))
    for begin, end in pairwise(edges):
        books = its_book[begin:end]
        since, until = back.window(sessions[books])
        columns = np.arange(since[0], until[-1])
        gains = changes[begin:end] @ back.x[:, since[0] : until[-1]]
        if end - begin > books[-1] - books[0] + 1:
            # A stretch holds all that its book's changes so far add up to.
            running = np.cumsum(gains, axis=0)
            opening = first[books] - begin
            gains = running - running[opening] + gains[opening]
        gains[(columns < since[:, None]) | (columns >= until[:, None])] = 0
        squares[begin:end] = np.einsum("ij,ij->i", gains, gains)
    return np.bincount(its_book, squares * length).astype(float)


def _share_passed(stamps: Stamps, sessions: Indices, calendar: Calendar) -> Floats:
    """Returns how much of each session has passed at each stamp: 0 at any time before its open."""
    opens = calendar.opens[sessions]
    shares, is_open = np.zeros(len(stamps)), stamps >= opens
    opens, closes = opens[is_open], calendar.closes[sessions[is_open]]
    night = np.where(closes - opens < _ALL_DAY, NIGHT_SHARE, 0.0)
    of_the_day = np.minimum((stamps[is_open] - opens) / (closes - opens), 1)
    # Rounding bounds the stretches of a session, however many calls it has.
    shares[is_open] = np.round(night + (1 - night) * of_the_day, 4)
    return shares


def _sparse(values: Floats, rows: Indices, columns: Indices, n_rows: int, n_columns: int) -> Any:
    """Returns a sparse matrix, in which the values of one place add up."""
    from scipy.sparse import csr_array  # Slow to import, and only a test that clears needs it.

    return csr_array((values, (rows, columns)), shape=(n_rows, n_columns))
