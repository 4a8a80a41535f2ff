"""Which symbols and sessions a study needs.

Every symbol gets the same sessions, because the placebo moves the whole book through them: from
the returns that beta needs before the first entry, to a few sessions past the last exit, which
tell a delisting from a gap.
"""

import re
from datetime import datetime

import numpy as np
import pandas as pd

from ambang_pipelines.audit.ranks.headline import ALPHA, MIN_INDEPENDENT_SHIFTS
from ambang_pipelines.audit.ranks.placebo_books import span_needed
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.beta import RETURNS
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.conventions import benchmark_of
from ambang_pipelines.market.fetch.needs import Needs
from ambang_pipelines.market.stamps import MINUTE, to_stamps
from ambang_pipelines.market.symbols import screen
from ambang_pipelines.market.t0 import calendar_t0
from ambang_pipelines.study import Study
from ambang_pipelines.study.audit import NO_BENCHMARK
from ambang_pipelines.wording import count

# Late trading lasts four hours, and a delayed feed needs a while longer to have all of it.
SETTLED_AFTER = 270 * MINUTE
# A symbol becomes part of an address.
_TICKER = re.compile(r"\^?[A-Za-z0-9][A-Za-z0-9.&-]{0,23}(/[A-Z0-9]+(:[A-Z]+)?)?")


def require_signal_file(study: Study) -> None:
    """Stop unless the signals come from a file: a strategy's are made from the bars."""
    if not (study.signals and study.signals.path):
        raise InputError(
            "A fetch gets the bars that a file of signals needs, and this study has no such file.",
            "Give [signals] a path, or put the bars under the path of [bars] yourself.",
        )


def bars_needed(study: Study, signals: pd.DataFrame, now: datetime) -> Needs:
    """The symbols and sessions that the `signals` table needs, of those that are over by `now`."""
    equities = signals[signals["funnel_stage"] == "equities"]
    if equities.empty:
        raise InputError(
            f"None of the {count(len(signals), 'signal')} is a bullish or bearish call in the "
            "study's market, so there is nothing to fetch.",
            "Check directions under [signals], and start and end under [audit].",
        )
    calendar, settled = audit_calendar(study.audit), to_stamps([now])[0] - SETTLED_AFTER
    assert study.bars is not None
    named = benchmark_of(study.audit)
    benchmark = None if named == NO_BENCHMARK else named
    reasons = {symbol: screen(symbol, calendar.name) for symbol in sorted(set(equities["symbol"]))}
    if benchmark:
        # An index can be the benchmark, and a vendor may have it.
        reasons = {benchmark: None} | {s: why for s, why in reasons.items() if s != benchmark}
    skipped = {
        symbol: why or "not a ticker"
        for symbol, why in reasons.items()
        if why or not _TICKER.fullmatch(symbol) or ("/" in symbol and not calendar.is_continuous)
    }

    _, entered = calendar_t0(to_stamps(equities["posted_at"]), calendar, study.bars.resolution)
    entries = range(int(entered.min()), int(entered.max()) + 1)
    longest = max(horizon.window for horizon in study.horizons)
    last = min(
        entries[-1] + longest + study.audit.ended_sessions,
        int(np.searchsorted(calendar.closes, settled, side="right")) - 1,
        int(calendar.session_until(study.audit.cutoff or calendar.dates[-1])),
    )
    # A claim takes this many moved books, and none of them may lie near the real one.
    shifts = max(round(len(study.horizons) / ALPHA), MIN_INDEPENDENT_SHIFTS * (longest + 1))
    # Calls moved into the last `longest` sessions have no exit, and a book that loses half of its
    # calls is left out. That can happen to twice as many books.
    for_placebo = span_needed(shifts + 2 * longest, longest)
    first = max(0, min(entries[0] - RETURNS - 1, last + 1 - for_placebo))
    symbols = tuple(symbol for symbol in reasons if symbol not in skipped)
    return Needs(benchmark, symbols, skipped, range(first, last + 1), entries)
