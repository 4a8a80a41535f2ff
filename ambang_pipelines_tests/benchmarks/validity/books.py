"""Books of simulated calls, and the product's edge test of them.

A call is drawn without a look at any later return, so it has no skill, unless some is planted.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ambang_pipelines.audit.edge.calls import find_calls, taking_part
from ambang_pipelines.audit.edge.gains import running_tests
from ambang_pipelines.audit.edge.pieces import Pieces
from ambang_pipelines.audit.edge.tables import EDGE_SESSIONS
from ambang_pipelines.market.stamps import Floats, Indices
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.benchmarks.validity.markets import (
    AUDIT,
    DAY,
    SESSIONS_BEFORE,
    PricedMarket,
)
from ambang_pipelines_tests.benchmarks.validity.rank_studies import normal_scores, plant, wander

Tilt = Callable[[PricedMarket, Indices], Floats]
# The mean of the standard normal score whose sign is a call's side: 60% long, and 99%.
MOSTLY_LONG, LONG = 0.25, 2.25


@dataclass(frozen=True)
class Habits:
    """How a book is drawn. `tilt` gives what its confidence follows, for each cell.

    `follows` is 1 to side with the move of the last 20 moments and −1 to side against it. Source
    0 is the best: `side_rho` and `rho` are planted in its sides and confidence, at `skill_at`.
    """

    calls_a_session: int = 38
    stocks: int | None = None
    first_stock: int = 0
    sources: int = 1
    lean: float = MOSTLY_LONG
    reposts: bool = False
    dominant_symbols: bool = False
    persistent: bool = False
    overlapping: bool = False
    follows: int = 0
    tilt: Tilt | None = None
    bolder_longs: bool = False
    rarely_bold: bool = False
    side_rho: float = 0.0
    rho: float = 0.0
    skill_at: Horizon = DAY


@dataclass(frozen=True, eq=False)
class Book:
    """Calls on a market, in order of entry."""

    market: PricedMarket
    cell: Indices
    side: Indices
    confidence: Floats
    source: Indices

    def adjusted_bps(self, horizon: Horizon) -> Floats:
        return self.side * self.market.markouts[horizon]["adjusted_bps"].to_numpy()[self.cell]


def beta(market: PricedMarket, cell: Indices) -> Floats:
    return market.pieces[DAY].beta[cell, 0]


def volatility(market: PricedMarket, cell: Indices) -> Floats:
    return market.pieces[DAY].sigma[cell, 0]


def sector(market: PricedMarket, cell: Indices) -> Floats:
    """A panel names no sectors, so take the quarter of the stocks that move most like the first."""
    likeness = market.correlations[0]
    return (likeness > np.quantile(likeness, 0.75))[cell % market.stocks].astype(float)


def momentum(market: PricedMarket, cell: Indices) -> Floats:
    return _move(market, cell, 120 * market.moments_a_session)


def draw_book(
    habits: Habits,
    market: PricedMarket,
    rng: np.random.Generator,
    sessions: int | None = None,
    skipped: int = 0,
) -> Book:
    """Calls on so many of the market's sessions after those `skipped`, or on all of them."""
    sessions = min(sessions or market.sessions, market.sessions - skipped)
    repeats = 5 if habits.overlapping else 1
    a_session = habits.calls_a_session / repeats / (2 if habits.reposts else 1)
    day = (np.arange(round(a_session * sessions)) / a_session).astype(int)
    moment = (SESSIONS_BEFORE + skipped + day) * market.moments_a_session
    moment += rng.integers(market.moments_a_session, size=len(day))
    stocks = habits.stocks or market.stocks
    # With dominant symbols, three of them take over half of the calls.
    share = np.arange(1, stocks + 1) ** (-1.4 if habits.dominant_symbols else 0.0)
    stock = rng.choice(stocks, len(day), p=share / share.sum())
    if habits.stocks:
        stock = (stock + habits.first_stock) % market.stocks
    source, cell = rng.integers(habits.sources, size=len(day)), moment * market.stocks + stock

    side, score = _opinions(habits, market, cell, day, source, rng)
    confidence = np.ceil(10 + 10 * ndtr(score)) / 20
    if habits.rarely_bold:
        confidence = np.where(ndtr(score) > 0.99, 0.95, 0.6)

    view, later = np.divmod(np.arange(len(day) * repeats), repeats)
    copies = rng.geometric(1 / 2 if habits.reposts else 1, len(view)) * (
        day[view] + later < sessions
    )
    view, later = np.repeat(view, copies), np.repeat(later, copies)
    cell = cell[view] + later * market.moments_a_session * market.stocks
    view = view[np.argsort(cell, kind="stable")]
    return Book(market, np.sort(cell), side[view], confidence[view], source[view])


def side_by_side(drawn: Sequence[Book], n_sources: int = 1) -> Book:
    """Returns books on one market as one, in which book n's sources start at n × `n_sources`."""
    cell, side, confidence = (
        np.concatenate([getattr(book, name) for book in drawn])
        for name in ("cell", "side", "confidence")
    )
    source = np.concatenate([book.source + n * n_sources for n, book in enumerate(drawn)])
    return Book(drawn[0].market, cell, side, confidence, source)


def _opinions(habits, market, cell, day, source, rng):
    """Each view's side, and the standard normal score behind its confidence."""
    lean, score = rng.normal(size=(2, len(cell)))
    if habits.persistent:
        # Each stock's side and confidence drift, with a half-life of about 35 sessions.
        drift = wander(0.98, (day[-1] + 1, market.stocks, 2), rng)[day, cell % market.stocks]
        lean, score = 0.8 * drift.T + 0.6 * np.array([lean, score])
    if habits.follows:
        move = _move(market, cell, 20)
        lean = habits.follows * move / move.std()
        score = 0.8 * normal_scores(np.abs(move)) + 0.6 * score
    if habits.tilt:
        score = 0.8 * normal_scores(habits.tilt(market, cell)) + 0.6 * score

    best = source == 0
    outcome = np.nan_to_num(market.markouts[habits.skill_at]["adjusted_bps"].to_numpy()[cell])
    if habits.side_rho:
        lean[best] = plant(lean[best], outcome[best], habits.side_rho)
    side = np.where(lean + habits.lean > 0, 1, -1)
    if habits.rho:
        score[best] = plant(score[best], (side * outcome)[best], habits.rho)
    if habits.bolder_longs:
        score += 0.75 * side
    # The first source is the boldest, and the last the most timid.
    return side, score + 0.75 * np.linspace(1, -1, habits.sources)[source] * (habits.sources > 1)


def _move(market: PricedMarket, cell: Indices, moments: int) -> Floats:
    """The log return that was known at entry, over so many moments."""
    moment, stock = np.divmod(cell, market.stocks)
    before = market.known[np.maximum(moment - moments, 0), stock]
    return np.nan_to_num(np.log(market.known[moment, stock] / before))


def markouts_of(book: Book, horizon: Horizon) -> pd.DataFrame:
    markouts = book.market.markouts[horizon].take(book.cell).reset_index(drop=True)
    return markouts.assign(
        signal_id=markouts.index.astype("int64[pyarrow]").astype("str"),
        direction=pd.array(["BEARISH", "BULLISH"], dtype="str").take((book.side + 1) // 2),
        confidence=book.confidence,
        adjusted_bps=book.adjusted_bps(horizon),
    )


def calls_and_pieces(
    book: Book, horizons: Sequence[Horizon]
) -> tuple[pd.DataFrame, dict[Horizon, Pieces]]:
    """The `edge_calls` of a study of this book, and the pieces of those that take part."""
    markouts = markouts_of(book, horizons[0])
    signals = markouts[["signal_id"]].assign(**{"model": book.source} if book.source.any() else {})
    calls = find_calls(markouts, sources_of(signals, None), AUDIT)
    calls["only_horizon"] = None
    cell = book.cell[rows_taking_part(calls)]
    return calls, {h: pieces_at(book.market.pieces[h], cell) for h in horizons}


def rows_taking_part(calls: pd.DataFrame) -> Indices:
    """Their places in the book."""
    return taking_part(calls)["signal_id"].astype("int64[pyarrow]").to_numpy(int)


def edge_tables(book: Book, horizons: Sequence[Horizon]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `edge_calls` and `edge_sessions` of a study of this book, with these horizons."""
    calls, pieces = calls_and_pieces(book, horizons)
    return calls, edge_sessions(calls, pieces, book.market)


def edge_sessions(
    calls: pd.DataFrame, pieces: dict[Horizon, Pieces], market: PricedMarket
) -> pd.DataFrame:
    tests = running_tests(taking_part(calls), pieces, market.earlier)
    return EDGE_SESSIONS.stack(tests)


def pieces_at(pieces: Pieces, cell: Indices) -> Pieces:
    return Pieces(*(getattr(pieces, field.name)[cell] for field in fields(Pieces)))
