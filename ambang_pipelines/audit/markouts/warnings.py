"""What a reader of the markouts should be told."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.wording import count, listing, share

CLOSING_JUMP_BPS = 50
ENDING_TOGETHER = 3
MOST_UNMOVED = 0.1


def benchmark_warnings(entries: pd.DataFrame, benchmark: str) -> list[str]:
    """Calls that are measured against themselves."""
    own = int((entries["symbol"] == benchmark).sum())
    warning = (
        f"{own:,} of {count(len(entries), 'call')} {'is' if own == 1 else 'are'} on {benchmark}, "
        "the benchmark. Against itself it always earns zero, so the edge test and the hit rates "
        'leave it out. To judge such calls, set benchmark = "none" under [audit].'
    )
    return [warning] if own else []


def closing_jump_warnings(markouts: pd.DataFrame) -> list[str]:
    """Exits at a closing minute that may hold after-hours trading."""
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
    """A feed answers a poll with its last price while the market is shut."""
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
    """Symbols that end in one session. Delistings are rarely so tidy; downloads often are."""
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
