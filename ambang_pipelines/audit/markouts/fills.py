"""Where one symbol's trades are entered at `own`, and why some are not.

1. With no limit, the entry is that of any horizon.
2. A limit is filled in the first bar from then, within a session, that reaches it: at the limit, or
   at that bar's open if that is better.
3. The benchmark's price at a moment inside a bar is not known, so it starts at that bar's close.
   From the open, it would share in the very move that filled the limit, and flatter the trade.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ambang_pipelines.audit.markouts.levels import NEVER, Ranges, values_at
from ambang_pipelines.audit.markouts.pricing import Entry, enter
from ambang_pipelines.audit.markouts.statuses import (
    BEYOND_STOP,
    BEYOND_TAKE_PROFIT,
    CLOSED_FIRST,
    LIMIT_NOT_REACHED,
    OTHER_UNITS,
)
from ambang_pipelines.market.history import History
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.stamps import MINUTE, NO_STAMP, Flags, Floats, Indices, Stamps
from ambang_pipelines.signals.sightings.timing import a_session_later, entries_at

# A level this many times the price, or this fraction of it, is taken to be in other units.
FURTHEST_LEVEL = 5
NOT_CLOSED = np.iinfo(np.int64).max


class Terms(NamedTuple):
    """What the authors said of some trades. A level that is not stated is NaN.

    `stop_pct` and `take_profit_pct` are distances from the entry, which `with_levels` makes prices.
    `horizon` is empty where a trade has none of its own. `close_t0` and `close_session` are those
    that a call would have if it were posted at the author's close, where `is_closed`.
    """

    posted_at: Stamps
    calendar_t0: Stamps
    session: Indices
    side: Floats
    stop: Floats
    take_profit: Floats
    stop_pct: Floats
    take_profit_pct: Floats
    limit: Floats
    is_closed: Flags
    close_t0: Stamps
    close_session: Indices
    horizon: np.ndarray


@dataclass(frozen=True, eq=False)
class Fills:
    """`entry` has no price where a trade was not entered, and `bar` is then `NEVER`.

    market: the entry that it would have with no terms.
    unfilled: why it never will be entered, or an empty text.
    is_waiting: its limit may still be reached.
    """

    entry: Entry
    market: Entry
    bar: Indices
    unfilled: np.ndarray
    is_waiting: Flags


def fill(terms: Terms, closes_at: Stamps, ranges: Ranges, benchmark: History) -> Fills:
    """Returns the entries. `closes_at` is when each author's close is priced, or `NOT_CLOSED`."""
    stock, side = ranges.stock, terms.side
    market = enter(terms.calendar_t0, terms.session, stock, benchmark)
    levels = np.array([terms.stop, terms.take_profit, terms.limit])
    stop, take_profit, limit = levels = ranges.from_the_day_of(levels, terms.posted_at)
    has_bar, has_limit = market.stock.found, ~np.isnan(limit)
    bar = np.where(has_bar, np.searchsorted(ranges.at, market.t0), NEVER)

    entry, is_waiting = market, np.zeros(len(side), dtype=bool)
    if has_limit.any():
        expires = np.minimum(a_session_later(market.t0, stock.conventions.calendar), closes_at)
        end = np.where(has_bar, np.searchsorted(ranges.at, expires), NEVER)
        below, above = np.where(side > 0, limit, np.nan), np.where(side < 0, limit, np.nan)
        bar = np.where(has_limit, ranges.first_reaching(bar, end, below, above), bar)
        entry = _at_limits(terms, bar, market, ranges, benchmark)
        is_waiting = has_bar & (bar == NEVER) & (_next_bar(stock) < expires)

    paid = entry.stock.price * ranges.per_share(entry.t0)
    ratios = levels / (market.stock.price * ranges.per_share(market.t0))
    cases = {
        OTHER_UNITS: ((ratios > FURTHEST_LEVEL) | (ratios < 1 / FURTHEST_LEVEL)).any(axis=0),
        CLOSED_FIRST: has_bar & (closes_at <= market.t0),
        LIMIT_NOT_REACHED: has_bar & (bar == NEVER) & ~is_waiting,
        BEYOND_STOP: side * (paid - stop) <= 0,
        BEYOND_TAKE_PROFIT: side * (paid - take_profit) >= 0,
    }
    unfilled = np.select(list(cases.values()), list(cases), "")
    is_filled = (bar != NEVER) & (unfilled == "")
    entry = replace(
        entry,
        t0=np.where(is_filled, entry.t0, market.t0),
        session=np.where(is_filled, entry.session, market.session),
        stock=entry.stock.only(is_filled),
    )
    bar = np.where(is_filled, bar, NEVER)
    return Fills(entry, market, bar, unfilled, is_waiting & (unfilled == ""))


def with_levels(terms: Terms, entry: Entry, stock: History) -> Terms:
    """Returns the terms, with a price for each level that is only given as a distance."""
    if np.isnan([terms.stop_pct, terms.take_profit_pct]).all():
        return terms
    in_bars = in_bar_prices(np.ones(len(entry.t0)), terms.posted_at, entry.t0, stock)

    def level(stated: Floats, signed_pct: Floats) -> Floats:
        prices = entry.stock.price / in_bars * (1 + signed_pct / 100)
        # 10% above 100 must be the very number that a high of 110 is.
        rounded = [float(f"{price:.12g}") for price in prices.tolist()]
        return np.where(np.isnan(stated), rounded, stated)

    return terms._replace(
        stop=level(terms.stop, -terms.side * terms.stop_pct),
        take_profit=level(terms.take_profit, terms.side * terms.take_profit_pct),
    )


def entry_at(price: Prints, session: Indices, stock: History, benchmark: History) -> Entry:
    """Returns the entry of trades that were filled at these prices, in the bars of those stamps."""
    at_open = enter(price.at, session, stock, benchmark)
    cutoff = np.full(len(session), stock.conventions.cutoff)
    is_inside = at_open.stock.found & (price.price != at_open.stock.price)
    ends = stock.closes.first_between(price.at + stock.conventions.has_long_bars, cutoff)
    if not stock.conventions.is_intraday:
        ends = Prints(stock.conventions.calendar.closes[session], ends.price)
    later = benchmark_beside(ends.at, np.zeros(len(session), dtype=bool), benchmark)
    beside = later.where(is_inside, at_open.benchmark)
    return replace(at_open, t0=price.at, session=session, stock=price, benchmark=beside)


def benchmark_beside(stamps: Stamps, is_open: Flags, benchmark: History) -> Prints:
    """Returns the benchmark's price beside each of the stock's opens and closes at these stamps."""
    conventions = benchmark.conventions
    if conventions.resolution == "quotes":
        # One poll can reach the benchmark a moment after the stock, or before it.
        return benchmark.closes.first_between(stamps - MINUTE, stamps + conventions.exit_slack)
    same_bar = benchmark.opens.first_between(stamps, stamps)
    latest = stamps - (is_open & (conventions.resolution == "minute"))
    closed = benchmark.closes.last_between(stamps - conventions.exit_slack, latest)
    return same_bar.where(is_open & same_bar.found, closed)


def _at_limits(
    terms: Terms, bar: Indices, market: Entry, ranges: Ranges, benchmark: History
) -> Entry:
    """Returns the entries in these bars. A bar with no range fills at its open or its close."""
    stock, conventions = ranges.stock, ranges.stock.conventions
    is_limit = ~np.isnan(terms.limit) & (bar != NEVER)
    t0 = np.where(is_limit, values_at(ranges.at, bar, NO_STAMP), market.t0)
    limit = in_bar_prices(terms.limit, terms.posted_at, t0, stock)
    opened = values_at(stock.opens.price, bar, np.nan)
    inside = np.where(ranges.has_range(bar), limit, values_at(stock.bars.close, bar, np.nan))
    price = np.where(is_limit & ~(terms.side * (opened - limit) <= 0), inside, opened)

    session = market.session
    if conventions.is_intraday:
        # A long bar may start before its session opens.
        lead = 0 if conventions.calendar.is_continuous else max(conventions.bar_length - 1, 0)
        session = np.where(is_limit, conventions.calendar.session_at(t0 + lead), session)
    entry = entry_at(Prints(t0, price), session, stock, benchmark)
    return replace(
        market,
        t0=t0,
        session=session,
        stock=entry.stock.only(bar != NEVER),
        benchmark=entry.benchmark.where(is_limit, market.benchmark),
    )


def in_bar_prices(levels: Floats, posted_at: Stamps, at: Stamps, stock: History) -> Floats:
    """Returns levels that are in the prices of each call's day, in those of the bars `at`."""
    levels = levels * stock.factors.splits_only().between(posted_at, np.maximum(at, posted_at))
    return levels * stock.included_splits.at(posted_at) if stock.included_splits else levels


def _next_bar(stock: History) -> int:
    """Returns the stamp of the first open that is still to come."""
    conventions = stock.conventions
    is_an_end = conventions.resolution not in ("minute", "quotes", "closes")
    latest = np.array([conventions.cutoff - is_an_end])
    return int(entries_at(latest, conventions.calendar, conventions.resolution)[0])
