"""One symbol's trades at `own`: each is held until the first exit that its author gave it.

1. A *level* is hit when a bar reaches it, the entry bar included. The exit is at the level, or at
   the bar's open if that is beyond it. A bar that opens between the two and reaches both is a stop,
   and is ambiguous. In the bar that fills a limit, only the stop can be hit.
2. The *author's close* is priced like an entry, at the first price strictly after it.
3. *Time* runs out at the call's own horizon or at `max_hold`, and is priced as that horizon is.

Returns here are those of a long position.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ambang_pipelines.audit.markouts.fills import (
    NOT_CLOSED,
    Fills,
    Terms,
    benchmark_beside,
    fill,
    in_bar_prices,
    with_levels,
)
from ambang_pipelines.audit.markouts.levels import NEVER, Ranges, values_at
from ambang_pipelines.audit.markouts.pricing import (
    Entry,
    Exit,
    closing_jump_bps,
    enter,
    leave_at,
    return_bps,
    spans,
)
from ambang_pipelines.audit.markouts.series import broken_at, priceable
from ambang_pipelines.audit.markouts.statuses import (
    BY_CLOSE,
    BY_STOP,
    BY_TAKE_PROFIT,
    BY_TIME,
    PRICED,
    STATUSES,
    STILL_OPEN,
)
from ambang_pipelines.audit.markouts.targets import Targets, find_targets
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.stamps import NO_STAMP, Flags, Floats, Indices, Stamps
from ambang_pipelines.study.horizons import Horizon


class Hits(NamedTuple):
    """The `bar` in which each trade hit a level, or `NEVER`, and the prices that it left at."""

    bar: Indices
    is_stop: Flags
    is_ambiguous: Flags
    stock: Prints
    benchmark: Prints


@dataclass(frozen=True, eq=False)
class Ending:
    """How each trade ends, if it was entered. `status` and `reason` are texts.

    due: when it should have left, whether or not there was a price.
    end_bar: the first bar that it was not held through.
    """

    reason: np.ndarray
    status: np.ndarray
    stock: Prints
    benchmark: Prints
    due: Stamps
    end_bar: Indices


def price_trades(terms: Terms, stock: History, benchmark: History) -> dict[str, np.ndarray]:
    """Returns the columns of one symbol's trades, with a row for each of `terms`."""
    stock = priceable(stock)
    ranges, conventions = Ranges.of(stock), stock.conventions
    closing = _authors_closes(terms, stock, benchmark)
    fills = fill(terms, closing.t0, ranges, benchmark)
    entry = fills.entry
    terms = with_levels(terms, entry, stock)
    timed = leave_at(_time_limits(terms, entry, conventions), entry, stock, benchmark)
    ending = _without_levels(closing, timed, stock)
    hits = _find_hits(terms, fills, ending.end_bar, ranges, benchmark)
    ending = _at_levels(hits, ending)

    status = _statuses(fills, ending, stock, benchmark)
    is_priced, is_entered = np.isin(status, PRICED), entry.stock.found
    is_open = (status == "pending") | (status == "terminal_print") & (not stock.ended)
    by_time = is_entered & (ending.reason == BY_TIME)
    left = ending.stock.only(is_priced)
    best, worst = _excursions(terms, fills, ending, left, ranges)
    is_known = is_entered & (is_priced | is_open)
    stop = in_bar_prices(terms.stop, terms.posted_at, entry.t0, stock)
    has_level = ~np.isnan([terms.stop, terms.take_profit, terms.limit]).all(axis=0)
    return {
        "t0": entry.t0,
        "session": entry.session,
        "t0_price_raw": entry.stock.price,
        "t0_price": entry.stock.price * stock.factors.at(entry.t0),
        "late_entry": (fills.market.t0 != entry.calendar_t0) & (conventions.resolution == "minute"),
        "unrecoverable": entry.is_due & (entry.calendar_t0 > stock.opens.last_at),
        "status": status,
        "exit_at": np.where(is_entered & ~is_known, _held_to(ending, stock), left.at),
        "exit_price": left.price * stock.factors.at(left.at),
        "stock_bps": return_bps(entry.stock, left, stock),
        "benchmark_bps": return_bps(entry.benchmark, ending.benchmark.only(is_priced), benchmark),
        "clamped": by_time & timed.targets.clamped,
        "stale_exit": by_time & left.found & (left.at < timed.targets.due),
        "closing_jump_bps": np.where(by_time, closing_jump_bps(timed, stock), np.nan),
        "exit_reason": np.where(is_entered, np.where(is_open, STILL_OPEN, ending.reason), ""),
        "unfilled": fills.unfilled,
        "ambiguous": hits.is_ambiguous,
        "best_bps": np.where(is_known, best, np.nan),
        "worst_bps": np.where(is_known, worst, np.nan),
        "risk_bps": 1e4 * np.abs(stop / entry.stock.price - 1),
        "market_price": fills.market.stock.price,
        "lacks_range": is_entered & has_level & ~ranges.has_range(fills.bar),
    }


def _authors_closes(terms: Terms, stock: History, benchmark: History) -> Entry:
    """Returns each author's close, priced as an entry. With none, its `t0` is `NOT_CLOSED`."""
    closing = enter(terms.close_t0, terms.close_session, stock, benchmark)
    return replace(closing, t0=np.where(terms.is_closed, closing.t0, NOT_CLOSED))


def _time_limits(terms: Terms, entry: Entry, conventions: Conventions) -> Targets:
    """Returns the earlier of each trade's own horizon and `max_hold`."""
    targets = find_targets(entry.t0, entry.session, conventions.max_hold, conventions)
    for name in set(terms.horizon.tolist()) - {""}:
        own = find_targets(entry.t0, entry.session, Horizon(name), conventions)
        targets = own.where((terms.horizon == name) & (own.stamp < targets.stamp), targets)
    return targets


def _without_levels(closing: Entry, timed: Exit, stock: History) -> Ending:
    """Returns the earlier of the author's close and the time limit."""
    resolution, targets = stock.conventions.resolution, timed.targets
    if resolution == "quotes":
        last, end_bar = targets.stamp, np.searchsorted(stock.closes.at, targets.stamp)
    else:
        last, end_bar = targets.latest, np.searchsorted(stock.closes.at, targets.latest, "right")
    # A longer bar goes by its end, and the open that shares that stamp comes after it.
    is_first = closing.t0 < last + (resolution in ("minute", "closes", "quotes"))
    by_close = is_first & closing.is_due
    may_come = (closing.t0 > stock.opens.last_at) & (not stock.ended and resolution != "quotes")
    closed = np.select([closing.stock.found, may_come], ["ok", "pending"], "missing_exit_bar")
    return Ending(
        reason=np.where(by_close, BY_CLOSE, BY_TIME),
        status=np.where(by_close, closed, np.take(STATUSES, timed.status)),
        stock=closing.stock.where(by_close, timed.stock),
        benchmark=closing.benchmark.where(by_close, timed.benchmark),
        due=np.where(by_close, closing.t0, targets.due),
        end_bar=np.where(by_close, np.searchsorted(stock.opens.at, closing.t0), end_bar),
    )


def _find_hits(
    terms: Terms, fills: Fills, end_bar: Indices, ranges: Ranges, benchmark: History
) -> Hits:
    """Returns the first level that each trade hit before its `end_bar`."""
    stock, side, first = ranges.stock, terms.side, fills.bar
    stated = np.array([terms.stop, terms.take_profit])
    stop, take_profit = ranges.from_the_day_of(stated, terms.posted_at)
    is_long, has_limit = side > 0, ~np.isnan(terms.limit)

    def search(start: Indices, end: Indices, target: Floats) -> Indices:
        below, above = np.where(is_long, stop, target), np.where(is_long, target, stop)
        return ranges.first_reaching(start, np.where(first == NEVER, NEVER, end), below, above)

    in_fill_bar = search(first, np.minimum(first + has_limit, end_bar), np.full(len(side), np.nan))
    bar = np.where(in_fill_bar == NEVER, search(first + has_limit, end_bar, take_profit), first)
    take_profit = np.where(in_fill_bar == NEVER, take_profit, np.nan)

    opens = Prints(values_at(ranges.at, bar, NO_STAMP), values_at(stock.opens.price, bar, np.nan))
    opened = opens.price * ranges.per_share(opens.at)
    low, high = ranges.low[bar], ranges.high[bar]
    reached_stop = side * (np.where(is_long, low, high) - stop) <= 0
    reached_target = side * (np.where(is_long, high, low) - take_profit) >= 0
    opens_at_target = side * (opened - take_profit) >= 0
    at_open = opens_at_target | (side * (opened - stop) <= 0)
    is_stop = reached_stop & ~opens_at_target

    ends = values_at(stock.closes.at, bar, NO_STAMP)
    level = in_bar_prices(np.where(is_stop, *stated), terms.posted_at, opens.at, stock)
    inside = np.where(ranges.has_range(bar), level, values_at(stock.bars.close, bar, np.nan))
    left = opens.where(at_open, Prints(ends, inside))
    is_ambiguous = reached_stop & reached_target & ~at_open
    return Hits(bar, is_stop, is_ambiguous, left, benchmark_beside(left.at, at_open, benchmark))


def _at_levels(hits: Hits, ending: Ending) -> Ending:
    """Returns the ending, with a level in its place wherever one was hit."""
    is_hit = hits.bar != NEVER
    return Ending(
        reason=np.where(is_hit, np.where(hits.is_stop, BY_STOP, BY_TAKE_PROFIT), ending.reason),
        status=np.where(is_hit, "ok", ending.status),
        stock=hits.stock.where(is_hit, ending.stock),
        benchmark=hits.benchmark.where(is_hit, ending.benchmark),
        due=np.where(is_hit, hits.stock.at, ending.due),
        end_bar=np.where(is_hit, hits.bar, ending.end_bar),
    )


def _statuses(fills: Fills, ending: Ending, stock: History, benchmark: History) -> np.ndarray:
    """Returns the first status that applies to each trade."""
    entry = fills.entry
    cases = (
        (~entry.is_due | fills.is_waiting, "pending"),
        (~fills.market.stock.found, "missing_t0_bar"),
        (fills.unfilled != "", "not_filled"),
        (ending.status != "ok", ending.status),
        (spans(broken_at(stock, benchmark), entry.t0, ending.stock.at), "broken_series"),
        (~(entry.benchmark.found & ending.benchmark.found), "missing_benchmark"),
    )
    return np.select([when for when, _ in cases], [status for _, status in cases], "ok")


def _held_to(ending: Ending, stock: History) -> Stamps:
    """Returns the first close at which a trade with no return could leave, or else when it was due.

    A later quote is not waited for, since whether one comes may depend on how the trade went.
    """
    conventions = stock.conventions
    if conventions.resolution == "quotes":
        return np.where(ending.stock.found, ending.stock.at, ending.due)
    later = stock.closes.first_between(ending.due, np.full_like(ending.due, conventions.cutoff))
    return np.where(later.found, later.at, ending.due)


def _excursions(
    terms: Terms, fills: Fills, ending: Ending, left: Prints, ranges: Ranges
) -> tuple[Floats, Floats]:
    """Returns the furthest that the price is known to have gone for each trade and against it.

    The bar that hits a level counts only with the exit's price. The bar that fills a limit counts
    only against the trade, since its other extreme may have come first.
    """
    entry, is_long = fills.entry, terms.side > 0
    start = np.maximum(fills.bar, 0)
    end = np.where(fills.bar == NEVER, 0, ending.end_bar)
    lowest, highest = ranges.extremes(start, end)
    against, favour = np.where(is_long, lowest, highest), np.where(is_long, highest, lowest)
    has_limit = ~np.isnan(terms.limit) & (fills.bar != NEVER)
    if has_limit.any():
        lowest, highest = ranges.extremes(start + has_limit, end)
        favour = np.where(is_long, highest, lowest)
    paid = entry.stock.price * ranges.per_share(entry.t0)
    prices = np.array([favour, against, left.price * ranges.per_share(left.at)])
    best, worst, final = 1e4 * terms.side * (prices / paid - 1)
    return np.fmax(np.fmax(best, final), 0) + 0.0, np.fmin(np.fmin(worst, final), 0) + 0.0
