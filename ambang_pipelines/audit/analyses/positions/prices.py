"""Pricing positions: from fill to fill, from the fill to the cutoff, and to each horizon.

Splits and dividends between the two ends count, and the benchmark covers the same window.
"""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.marking import Columns, MapSymbols, priceable
from ambang_pipelines.audit.markouts.pricing import Entry, leave_each, return_bps, spans
from ambang_pipelines.audit.markouts.series import broken_at, terminal_print
from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.history import History
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.stamps import (
    DAY,
    MINUTE,
    NO_STAMP,
    Floats,
    Stamps,
    to_stamps,
    to_times,
)
from ambang_pipelines.market.t0 import calendar_t0
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.study.horizons import Horizon

# No slippage takes a fill this far from the bars around it; a 3-for-2 split does.
MISMATCH = 1.4
_NEAR = 7 * DAY


def price_positions(
    positions: pd.DataFrame,
    horizons: Sequence[Horizon],
    to_bars_basis: Mapping[str, Factors],
    map_symbols: MapSymbols,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns `positions` with their status and returns, and their markouts by horizon.

    `to_bars_basis` holds the factors that turn a fill's price into one that the bars would show.
    """
    rows = positions.groupby("symbol").indices
    ends = [
        Prints(to_stamps(positions[time]), positions[price].to_numpy(float))
        for time, price in (("opened_at", "entry_price"), ("closed_at", "exit_price"))
    ]
    work = {}
    for symbol, at in rows.items():
        factors = to_bars_basis.get(str(symbol), Factors.none())
        work[str(symbol)] = [Prints(e.at[at], e.price[at] * factors.at(e.at[at])) for e in ends]
    priced = map_symbols(partial(_price_symbol, horizons=horizons), work)

    order = np.argsort(np.concatenate(list(rows.values())))
    found = {name: np.concatenate([part[name] for part in priced])[order] for name in priced[0]}
    d = signs_of(positions["direction"])
    marked = positions.assign(
        status=found["status"],
        marked_at=to_times(found["marked_at"]),
        signed_bps=d * found["stock_bps"] + 0.0,
        adjusted_bps=d * (found["stock_bps"] - found["benchmark_bps"]) + 0.0,
    )
    return marked, pd.DataFrame({name: d * found[name] for name in horizons}, positions.index)


def _price_symbol(
    fills: Sequence[Prints], stock: History, benchmark: History, horizons: Sequence[Horizon]
) -> Columns:
    (opening, closing), stock = fills, priceable(stock)
    conventions = stock.conventions
    closed = closing.found & (closing.at <= _last_moment(stock))
    end = closing.where(closed, terminal_print(stock))
    benchmark_start = price_at(opening.at, benchmark)
    at_last_bar = benchmark.closes.last_between(end.at - conventions.exit_slack, end.at)
    benchmark_end = price_at(np.where(closed, end.at, opening.at), benchmark).where(
        closed, at_last_bar
    )

    entry_gap, breaks = _gap_to_bars(opening, stock), broken_at(stock, benchmark)
    cases = {
        "pending": opening.at > _last_moment(stock),
        "missing_price": np.isnan(entry_gap) | (end.at < opening.at),
        "price_mismatch": (entry_gap > MISMATCH) | closed & (_gap_to_bars(end, stock) > MISMATCH),
        "broken_series": spans(breaks, opening.at, end.at),
        "missing_benchmark": ~(benchmark_start.found & benchmark_end.found),
        "closed": closed,
    }
    status = np.select(list(cases.values()), list(cases), "open")
    end, benchmark_end = (
        part.only(np.isin(status, ["closed", "open"])) for part in (end, benchmark_end)
    )

    t0, session = calendar_t0(opening.at, conventions.calendar, conventions.resolution)
    entry = Entry(
        t0,
        session,
        t0,
        opening.only(entry_gap <= MISMATCH),
        benchmark_start,
        t0 <= conventions.cutoff,
    )
    marked = leave_each(entry, horizons, stock, benchmark)
    return {
        "status": status,
        "marked_at": end.at,
        "stock_bps": return_bps(opening, end, stock),
        "benchmark_bps": return_bps(benchmark_start, benchmark_end, benchmark),
    } | dict(zip(map(str, horizons), marked.stock_bps - marked.benchmark_bps, strict=True))


def price_at(moments: Stamps, history: History) -> Prints:
    """Returns the price at moments that may lie anywhere in the day.

    With intraday bars that is the bar's open, or else the last close, which must be fresh unless
    trading has stopped since. With daily bars it is the session's open or close, the nearer one.
    """
    conventions = history.conventions
    session = conventions.calendar.session_at(moments)
    opens, closes = conventions.calendar.opens[session], conventions.calendar.closes[session]
    if conventions.is_intraday:
        minute = moments // MINUTE * MINUTE
        first = history.opens.last_between(moments - conventions.bar_length + 1, moments)
        last = history.closes.last_between(
            np.minimum(minute, closes) - conventions.exit_slack, minute
        )
        return first.where(first.found, last)
    first = history.opens.first_between(opens, opens)
    early = first.found & (moments - opens < closes - moments)
    return first.where(early, history.closes.last_between(closes, closes))


def _last_moment(history: History) -> int:
    """Returns the cutoff, or the end of its day once trading has stopped, as a date would be."""
    calendar, cutoff = history.conventions.calendar, history.conventions.cutoff
    session = int(calendar.session_at(cutoff))
    if cutoff < calendar.closes[session] - MINUTE:
        return cutoff + MINUTE - 1
    next_day = calendar.dates[session] + np.timedelta64(1, "D")
    return max(cutoff, int(calendar.day_starts([next_day])[0]) - 1)


def _gap_to_bars(fills: Prints, stock: History) -> Floats:
    """Returns the ratio, 1 or more, of each fill to the closer of the prices around it."""
    at = np.where(fills.at == NO_STAMP, 0, fills.at)
    around = stock.closes.last_between(at - _NEAR, at), stock.opens.first_between(at, at + _NEAR)
    with np.errstate(divide="ignore"):
        before, after = (np.abs(np.log(fills.price / part.price)) for part in around)
    return np.exp(np.fmin(before, after))
