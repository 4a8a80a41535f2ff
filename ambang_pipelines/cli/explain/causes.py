"""Why a markout has its status, in terms of the bars that there are."""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.pricing import Entry, Exit
from ambang_pipelines.audit.markouts.series import GAP_SESSIONS, broken_at
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.stamps import MINUTE, iso
from ambang_pipelines.market.symbols import screen


def moment(stamp: int, conventions: Conventions) -> str:
    """In UTC, and on the exchange's clock: 2025-01-14T16:08:00Z (Tue 11:08 EST)."""
    local = pd.Timestamp(stamp, tz=conventions.calendar.zone)
    return f"{iso(stamp)} ({local:%a %H:%M %Z})"


def cause_of(
    status: str, entry: Entry, marked: Exit, stock: History, benchmark: History
) -> str | None:
    """Returns None for `ok`, which needs no cause."""
    explain = _CAUSES.get(status)
    return explain(entry, marked, stock, benchmark) if explain else None


def _pending(entry: Entry, marked: Exit, stock: History, _: History) -> str:
    conventions = stock.conventions
    if not entry.is_due[0]:
        return "the entry is due after the cutoff, where the bars end"
    if marked.targets.due[0] > conventions.cutoff:
        return "the exit is due after the cutoff, where the bars end"
    if conventions.resolution == "quotes":
        return "a quote for the exit may still come after the cutoff, where the quotes end"
    return (
        f"the last bar of {stock.bars.symbol} is {iso(stock.closes.last_at)}, and it has not "
        f"ended: that takes {conventions.ended_sessions} sessions with no bar up to the cutoff, "
        "and a download that went on past it"
    )


def _missing_t0_bar(entry: Entry, _: Exit, stock: History, __: History) -> str:
    symbol, conventions, t0 = stock.bars.symbol, stock.conventions, int(entry.t0[0])
    if not len(stock.bars):
        reason = screen(symbol, conventions.calendar.name)
        why = "unless they spell it in another way, `ambang fetch` can try"
        why = f"it is no equity of this calendar ({reason})" if reason else why
        return f"there are no bars for {symbol} (unrecoverable); {why}"
    where = "for that session"
    if conventions.is_intraday:
        minutes = conventions.entry_slack // MINUTE
        hours = "in regular hours " if not conventions.calendar.is_continuous else ""
        where = f"{hours}from the calendar T0 to {minutes} minutes later"
    lost = " (unrecoverable)" if t0 > stock.opens.last_at else ""
    return f"{symbol} has no bar {where}; {_neighbours(stock.opens, t0)}{lost}"


def _missing_exit_bar(_: Entry, marked: Exit, stock: History, __: History) -> str:
    symbol, conventions, targets = stock.bars.symbol, stock.conventions, marked.targets
    target = int(targets.stamp[0])
    if not conventions.is_intraday:
        return f"{symbol} has no bar for that session; {_neighbours(stock.closes, target)}"
    if conventions.session_close == "official" and target == targets.close[0]:
        return f"[daily_bars] has no close of {symbol} for that session, though it traded on"
    since = target - conventions.exit_slack * (conventions.resolution != "quotes")
    where = (
        f"{'that ends ' if conventions.has_long_bars else ''}"
        f"from {iso(since)} to {iso(targets.latest[0])}"
    )
    return f"{symbol} has no bar {where}; {_neighbours(stock.closes, int(targets.due[0]))}"


def _broken_series(entry: Entry, _: Exit, stock: History, benchmark: History) -> str:
    breaks = broken_at(stock, benchmark)
    after = int(np.searchsorted(stock.bars.at, breaks[breaks > entry.t0[0]][0]))
    closes, opens = stock.closes, stock.opens
    return (
        f"{stock.bars.symbol} stops at {closes.price[after - 1]:.10g} on "
        f"{iso(closes.at[after - 1])} and resumes at {opens.price[after]:.10g} on "
        f"{iso(opens.at[after])}. After {GAP_SESSIONS} or more silent sessions, double or half the "
        "adjusted price may be another company's"
    )


def _missing_benchmark(entry: Entry, marked: Exit, _: History, benchmark: History) -> str:
    symbol = benchmark.bars.symbol
    if not entry.benchmark.found[0]:
        return f"{symbol} has no price at t0; {_neighbours(benchmark.opens, int(entry.t0[0]))}"
    around = _neighbours(benchmark.closes, int(marked.targets.due[0]))
    official = (
        " (or no official close)" if benchmark.conventions.session_close == "official" else ""
    )
    return f"{symbol} has no price{official} at the symbol's exit bar; around the target, {around}"


def _terminal_print(_: Entry, marked: Exit, stock: History, __: History) -> str:
    if marked.targets.due[0] > stock.conventions.cutoff:
        why = 'the exit is due after the cutoff, and immature = "terminal_print"'
    else:
        why = f"{stock.bars.symbol} has ended, with no bar after {iso(stock.closes.last_at)}"
    return f"{why}, so it is priced at its last bar in trading hours"


def _neighbours(prints: Prints, stamp: int) -> str:
    after = int(np.searchsorted(prints.at, stamp))
    before = iso(prints.at[after - 1]) if after else "none"
    later = iso(prints.at[after]) if after < len(prints.at) else "none"
    return f"bar before: {before}, bar after: {later}"


_CAUSES = {
    "pending": _pending,
    "missing_t0_bar": _missing_t0_bar,
    "missing_exit_bar": _missing_exit_bar,
    "broken_series": _broken_series,
    "missing_benchmark": _missing_benchmark,
    "terminal_print": _terminal_print,
}
