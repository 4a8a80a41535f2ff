"""Which symbols and sessions an audit needs.

Every symbol gets the same sessions, because the placebo moves the whole book through them: from
the returns that the guards replay before the first entry, to a few sessions past the last exit,
which tell a delisting from a gap.
"""

from dataclasses import replace
from datetime import datetime

import pandas as pd

from ambang_pipelines.audit.edge.guards import EARLIER_SESSIONS
from ambang_pipelines.audit.ranks.headline import ALPHA, MIN_INDEPENDENT_SHIFTS
from ambang_pipelines.audit.ranks.placebo_books import span_needed
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import LONGEST_HOLIDAY, audit_calendar
from ambang_pipelines.market.conventions import benchmark_of
from ambang_pipelines.market.fetch.needs import Needs, last_settled
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.market.t0 import calendar_t0
from ambang_pipelines.study import Study
from ambang_pipelines.study.horizons import fixed
from ambang_pipelines.wording import count


def bars_needed(study: Study, signals: pd.DataFrame, now: datetime) -> Needs:
    """Returns the symbols and sessions that `signals` needs, of those that are over by `now`."""
    equities = signals[signals["funnel_stage"] == "equities"]
    if equities.empty:
        raise InputError(
            f"None of the {count(len(signals), 'signal')} is a bullish or bearish call in the "
            "study's market, so there is nothing to fetch.",
            "Check directions under [signals], and start and end under [audit].",
        )
    return bars_for_calls(study, equities, now)


def bars_for_calls(study: Study, calls: pd.DataFrame, now: datetime) -> Needs:
    """Returns the same for any rows with a `symbol` and a `posted_at`."""
    assert study.bars is not None
    calendar = audit_calendar(study.audit)
    _, entered = calendar_t0(to_stamps(calls["posted_at"]), calendar, study.bars.resolution)
    entries = range(int(entered.min()), int(entered.max()) + 1)
    longest = max(horizon.window for horizon in study.horizons)
    reach = entries[-1] + longest + study.audit.ended_sessions
    if reach > calendar.session_until(calendar.published_until):
        # Some of these days will turn out to be holidays: at most one in ten, and a long one.
        reach += LONGEST_HOLIDAY + longest // 10
    last = min(reach, last_settled(study.audit, now))
    # `own` has no placebo.
    longest = max((horizon.window for horizon in fixed(study.horizons)), default=0)
    # A claim takes this many moved books, and none of them may lie near the real one.
    shifts = max(round(len(study.horizons) / ALPHA), MIN_INDEPENDENT_SHIFTS * (longest + 1))
    # Calls moved into the last `longest` sessions have no exit, and a book that loses half of its
    # calls is left out. That can happen to twice as many books.
    for_placebo = span_needed(shifts + 2 * longest, longest)
    first = max(0, min(entries[0] - EARLIER_SESSIONS - 1, last + 1 - for_placebo))
    needs = Needs.of(benchmark_of(study.audit), calls["symbol"], range(first, last + 1), calendar)
    return replace(needs, entries=entries)
