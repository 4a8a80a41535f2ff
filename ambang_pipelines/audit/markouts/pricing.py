"""Pricing one symbol's signals, as arrays.

1. `enter` finds each entry bar from its calendar T0, and the benchmark's price at that moment.
2. `leave` finds the horizon's target stamp, then the exit bar, then the benchmark's price there.
3. The first status that applies is the row's, and only a priced row has returns.

Returns here are those of a long position, so that one pricing serves either direction.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ambang_pipelines.audit.markouts.series import broken_at, terminal_print
from ambang_pipelines.audit.markouts.statuses import PRICED, STATUSES
from ambang_pipelines.audit.markouts.targets import Targets, find_targets
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.stamps import MINUTE, Flags, Floats, Indices, Stamps
from ambang_pipelines.study.horizons import Horizon

_CODE = {status: np.int8(code) for code, status in enumerate(STATUSES)}


@dataclass(frozen=True, eq=False)
class Entry:
    """`t0` is the entry bar's stamp, or the calendar T0 where there is no such bar.

    `session` is t0's. An entry is not `is_due` while its bar may still come.
    """

    calendar_t0: Stamps
    session: Indices
    t0: Stamps
    stock: Prints
    benchmark: Prints
    is_due: Flags


@dataclass(frozen=True, eq=False)
class Exit:
    """`status` indexes `STATUSES`. The prints and returns are missing unless it is priced."""

    status: NDArray[np.int8]
    targets: Targets
    stock: Prints
    benchmark: Prints
    stock_bps: Floats
    benchmark_bps: Floats


def enter(calendar_t0: Stamps, session: Indices, stock: History, benchmark: History) -> Entry:
    """Returns the first open from the calendar T0 to a little later, in regular hours."""
    conventions = stock.conventions
    slack, earliest = conventions.entry_slack, calendar_t0
    latest = _latest_entry(calendar_t0, session, conventions)
    bar = stock.opens.first_between(earliest, latest)
    is_due = calendar_t0 <= conventions.cutoff
    if conventions.is_intraday and conventions.resolution != "minute":
        # Which minute the next bar or quote starts in is not known, nor that it is in this session.
        pause = ~bar.found & (latest < calendar_t0 + slack)
        resumes, its_session = conventions.calendar.first_regular_from(latest + 1)
        earliest = np.where(pause, resumes, earliest)
        latest = np.where(pause, _latest_entry(resumes, its_session, conventions), latest)
        bar = stock.opens.first_between(earliest, latest)
        is_due = bar.found | (latest < conventions.cutoff)
    if conventions.is_intraday:
        session = np.where(bar.found, conventions.calendar.session_at(bar.at), session)
    t0 = np.where(bar.found, bar.at, calendar_t0)

    if conventions.resolution == "quotes":
        return Entry(
            calendar_t0, session, t0, bar, benchmark.opens.first_between(earliest, latest), is_due
        )
    same_bar = benchmark.opens.first_between(t0, t0)
    earlier_bar = benchmark.closes.last_between(t0 - slack, t0 - (not conventions.has_long_bars))
    return Entry(calendar_t0, session, t0, bar, same_bar.where(same_bar.found, earlier_bar), is_due)


def _latest_entry(since: Stamps, session: Indices, conventions: Conventions) -> Stamps:
    calendar, latest = conventions.calendar, since + conventions.entry_slack
    if calendar.is_continuous or not conventions.is_intraday:
        return latest
    return np.minimum(latest, calendar.next_pause(since, session) - 1)


def leave(entry: Entry, horizon: Horizon, stock: History, benchmark: History) -> Exit:
    """Returns the exit of each entry at `horizon`."""
    targets = find_targets(entry.t0, entry.session, horizon, stock.conventions)
    return leave_at(targets, entry, stock, benchmark)


def leave_each(
    entry: Entry, horizons: Sequence[Horizon], stock: History, benchmark: History
) -> Exit:
    """Returns the exits with a row for each horizon. For a few entries, it costs as much as one."""
    rows = [find_targets(entry.t0, entry.session, h, stock.conventions) for h in horizons]
    return leave_at(Targets.stacked(rows, len(entry.t0)), entry, stock, benchmark)


def leave_at(targets: Targets, entry: Entry, stock: History, benchmark: History) -> Exit:
    """Returns the exit of each entry at its target."""
    conventions = stock.conventions
    bar, official = exit_bar(targets, stock)
    if conventions.has_long_bars:
        bar = bar.only(bar.at > entry.t0)

    immature = targets.due > conventions.cutoff
    waits = immature & (conventions.immature == "pending")
    # An official close can be missing from a session in which the symbol traded to the end.
    trades_on = stock.closes.last_at >= np.where(official, targets.due, targets.latest + 1)
    if conventions.resolution == "quotes":
        trades_on |= targets.latest < conventions.cutoff
    no_bar = ~bar.found & ~immature
    terminal = immature | no_bar
    if terminal.any():
        bar = terminal_print(stock).where(terminal, bar)

    benchmark_bar = benchmark_at(bar, targets, official & ~terminal, benchmark)

    cases = (
        (~entry.is_due, "pending"),
        (~entry.stock.found, "missing_t0_bar"),
        (waits, "pending"),
        (no_bar & trades_on, "missing_exit_bar"),
        (no_bar & (not stock.ended), "pending"),
        (spans(broken_at(stock, benchmark), entry.t0, bar.at), "broken_series"),
        (~(entry.benchmark.found & benchmark_bar.found), "missing_benchmark"),
        (terminal, "terminal_print"),
    )
    status = np.select([when for when, _ in cases], [_CODE[name] for _, name in cases], _CODE["ok"])

    priced = status < len(PRICED)
    bar, benchmark_bar = bar.only(priced), benchmark_bar.only(priced)
    return Exit(
        status,
        targets,
        bar,
        benchmark_bar,
        return_bps(entry.stock, bar, stock),
        return_bps(entry.benchmark, benchmark_bar, benchmark),
    )


def return_bps(start: Prints, end: Prints, history: History) -> Floats:
    """Returns the adjusted return from each print of `start` to that of `end`."""
    factor = history.factors.between(np.where(start.found, start.at, end.at), end.at)
    return 1e4 * (end.price / (start.price * factor) - 1)


def closing_jump_bps(marked: Exit, stock: History) -> Floats:
    """Returns the move from the last regular minute, where the exit is the closing minute."""
    conventions, bar = stock.conventions, marked.stock
    if conventions.resolution != "minute" or conventions.session_close != "closing_minute":
        return np.full(bar.at.shape, np.nan)
    close = marked.targets.close
    regular = stock.closes.last_between(close - conventions.exit_slack, close - MINUTE)
    return np.where(bar.at == close, 1e4 * (bar.price / regular.price - 1), np.nan)


def exit_bar(targets: Targets, stock: History) -> tuple[Prints, Flags]:
    """Returns the exit bars, and which of them are official closes."""
    conventions = stock.conventions
    if conventions.resolution == "quotes":
        bar = stock.closes.first_between(targets.stamp, targets.latest)
    else:
        bar = stock.closes.last_between(targets.stamp - conventions.exit_slack, targets.latest)
    wanted = conventions.session_close == "official" and conventions.resolution == "minute"
    official = (targets.stamp == targets.close) & wanted
    if wanted:
        bar = stock.official_closes.last_between(targets.close, targets.close).where(official, bar)
    return bar, official


def benchmark_at(bar: Prints, targets: Targets, official: Flags, benchmark: History) -> Prints:
    """Returns the benchmark's price beside each exit bar, official where the stock's is."""
    if benchmark.conventions.resolution == "quotes":
        # One poll can reach the benchmark a moment after the stock, or before it.
        since = np.minimum(targets.stamp, bar.at)
        return benchmark.closes.first_between(since, since + benchmark.conventions.exit_slack)
    found = benchmark.closes.last_between(bar.at - benchmark.conventions.exit_slack, bar.at)
    if not official.any():
        return found
    return benchmark.official_closes.last_between(bar.at, bar.at).where(official, found)


def spans(moments: np.ndarray, start: np.ndarray, end: np.ndarray) -> Flags:
    """Returns whether any of the sorted `moments` lies after `start` and up to `end`."""
    return np.searchsorted(moments, end, "right") > np.searchsorted(moments, start, "right")
