"""What a reader of the markouts should be told."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.fills import FURTHEST_LEVEL
from ambang_pipelines.audit.markouts.statuses import (
    BEYOND_STOP,
    BEYOND_TAKE_PROFIT,
    CLOSED_FIRST,
    OTHER_UNITS,
)
from ambang_pipelines.market.bars import BarSource
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.stamps import iso
from ambang_pipelines.signals.tables import CLOSED_AT, EXIT_LEVELS, LIMIT, STOP, TAKE_PROFIT
from ambang_pipelines.wording import count, listing, share

CLOSING_JUMP_BPS = 50
ENDING_TOGETHER = 3
MOST_UNMOVED = 0.1

_CHECK_SIDES = (
    "Unless the price jumped there after the call, check its side, the zone of its time, and "
    "columns under [signals]."
)
_UNFOLLOWED = {
    BEYOND_STOP: ("the stop is on the wrong side of the entry", _CHECK_SIDES),
    BEYOND_TAKE_PROFIT: ("the take-profit is on the wrong side of the entry", _CHECK_SIDES),
    OTHER_UNITS: (
        f"a level is over {FURTHEST_LEVEL} times the price, or under 1/{FURTHEST_LEVEL} of it, so "
        "it seems to be in other units",
        "Write each level as a price, in the currency and unit of the bars, and not as a "
        "percentage or a distance. If the stock has split since, list that under [actions].",
    ),
    CLOSED_FIRST: (
        "the author's close came before a follower could enter",
        "To follow such short trades, give [bars] finer prices.",
    ),
}


def benchmark_warnings(entries: pd.DataFrame, benchmark: str) -> list[str]:
    """Returns a warning if some calls are measured against themselves."""
    own = int((entries["symbol"] == benchmark).sum())
    warning = (
        f"{own:,} of {count(len(entries), 'call')} {'is' if own == 1 else 'are'} on {benchmark}, "
        "the benchmark. Against itself it always earns zero, so the edge test and the hit rates "
        'leave it out. To judge such calls, set benchmark = "none" under [audit].'
    )
    return [warning] if own else []


def closing_jump_warnings(markouts: pd.DataFrame) -> list[str]:
    """Returns a warning for exits at a closing minute that may hold after-hours trading."""
    jumps = markouts[markouts["closing_jump_bps"].abs() > CLOSING_JUMP_BPS]
    if jumps.empty:
        return []
    days = jumps.drop_duplicates(["symbol", "exit_at"]).sort_values(["exit_at", "symbol"])
    named = (
        f"{row.symbol} {row.exit_at:%Y-%m-%d} ({row.closing_jump_bps:+.0f} bps)"
        for row in days.itertuples()
    )
    return [
        f"For {count(len(jumps), 'markout')}, the closing minute is more than {CLOSING_JUMP_BPS} "
        f"bps from the last regular one, and may hold after-hours news: {listing(named)}. "
        'Their closing_jump_bps shows the rows; session_close = "last_regular_minute" avoids it.'
    ]


def stale_quote_warnings(markouts: pd.DataFrame, conventions: Conventions) -> list[str]:
    """Returns a warning if quotes repeat, as a feed's do while the market is shut."""
    unmoved = markouts["signed_bps"].dropna() == 0
    shares = unmoved.groupby(markouts["horizon"]).mean()
    if conventions.resolution != "quotes" or not shares.max() > MOST_UNMOVED:
        return []
    return [
        f"At {shares.idxmax()}, {share(shares.max())} of the priced calls exit at exactly their "
        "entry price, and count as misses. The quotes may repeat an old price while the market is "
        "shut, and nobody could trade at that. Leave such rows out with where under [bars]."
    ]


def ending_warnings(ended_at: Mapping[str, int], conventions: Conventions) -> list[str]:
    """Returns a warning for each session in which several symbols end, as in a cut download."""
    calendar = conventions.calendar
    last_session = {symbol: int(calendar.session_at(at)) for symbol, at in ended_at.items()}
    return [
        f"{count(n, 'symbol')} end together on {calendar.dates[session]}, before the cutoff: "
        f"{listing(sorted(s for s, last in last_session.items() if last == session))}. "
        "They are priced as delisted, but this looks like an uneven download. "
        "Fetch the rest, or set cutoff under [audit]."
        for session, n in sorted(Counter(last_session.values()).items())
        if n >= ENDING_TOGETHER
    ]


def trade_warnings(
    entries: pd.DataFrame, trades: pd.DataFrame, conventions: Conventions
) -> list[str]:
    """Returns a warning for each kind of term that could not be followed as it was written."""
    warnings = []
    for reason, (problem, remedy) in _UNFOLLOWED.items():
        rows = np.flatnonzero(trades["unfilled"] == reason)
        if len(rows):
            example = _described(entries.iloc[rows[0]], trades["market_price"].iloc[rows[0]])
            calls = count(len(rows), "call is", "calls are")
            warnings.append(f"As traded, {calls} not_filled: {problem}. {example}. {remedy}")
    if trades["lacks_range"].any():
        blind = entries[trades["lacks_range"].to_numpy()]
        kind = {"closes": "closes", "quotes": "quotes"}.get(conventions.resolution)
        warnings.append(
            f"The bars of {listing(sorted(blind['symbol'].unique()))} have no high or low. So the "
            f"levels of {count(len(blind), 'call')} are held against {kind or 'opens and closes'} "
            "alone, and each trades at the first such price at or beyond it. To see a level that "
            "was touched in between, give [bars] prices with a high and a low."
        )
    return warnings


def adjusted_level_warnings(
    entries: pd.DataFrame, bars: BarSource, calendar: Calendar
) -> list[str]:
    """Returns a warning where stops or limits meet prices that later dividends have lowered."""
    has_levels = entries.filter([STOP, TAKE_PROFIT, LIMIT]).notna().any(axis=None)
    if not has_levels or bars.prices != "adjusted" or calendar.is_continuous:
        return []
    return [
        "The bars are adjusted for dividends, and stops, take-profits and limits are not. Where a "
        "stock has paid since a call, its levels lie too high by that much. Give [bars] raw or "
        "split-adjusted prices."
    ]


def stated_terms(call: pd.Series, *names: str) -> list[str]:
    """Returns those of these numbers that the call states, each like "stop 105"."""
    stated = call.filter(names).dropna()
    return [f"{str(name).removeprefix('own_')} {value:.10g}" for name, value in stated.items()]


def _described(call: pd.Series, price: float) -> str:
    """Returns "log.csv, line 3: BULLISH XYZ at …, with stop 105, where the price was 100"."""
    place = f"{call['source_file']}, line {call['source_line']}: " if "source_file" in call else ""
    terms = stated_terms(call, *EXIT_LEVELS, LIMIT)
    if pd.notna(call.get(CLOSED_AT)):
        terms.append(f"a close at {call[CLOSED_AT]:%Y-%m-%dT%H:%M:%SZ}")
    return (
        f"{place}{call['direction']} {call['symbol']} at {iso(call['posted_at'])}, with "
        f"{listing(terms)}, where the first price was {price:.10g}"
    )
