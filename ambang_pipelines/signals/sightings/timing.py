"""When a call is entered by the calendar alone, and how late a run may see it.

A call goes on record before any bar is read. Daily bars may turn out to be closes alone, so both
ways of entering are allowed for here. `audit/forward` knows which holds.
"""

import numpy as np

from ambang_pipelines.market.bars import Resolution
from ambang_pipelines.market.calendar import Calendar, audit_calendar
from ambang_pipelines.market.stamps import Stamps
from ambang_pipelines.market.t0 import calendar_t0
from ambang_pipelines.study import Study


def entries_at(moments: Stamps, calendar: Calendar, resolution: Resolution) -> Stamps:
    """Returns the first entry after each moment. One outside the calendar counts from itself."""
    entries = np.array(moments)
    inside = (entries >= calendar.opens[0]) & (entries < calendar.opens[-1])
    entries[inside] = calendar_t0(entries[inside], calendar, resolution)[0]
    return entries


def a_session_later(moments: Stamps, calendar: Calendar) -> Stamps:
    """Returns the same time of the next session, or that session's close if it is shorter."""
    session = np.clip(calendar.session_at(moments), 0, len(calendar.opens) - 2)
    later = moments + calendar.opens[session + 1] - calendar.opens[session]
    # On 24/7 a close is the next session's open, so the next session is never cut short.
    return np.minimum(later, calendar.closes[session + 1])


def earliest_entries(moments: Stamps, study: Study) -> Stamps:
    return np.min(_possible_entries(moments, study), axis=0)


def latest_entries(moments: Stamps, study: Study) -> Stamps:
    return np.max(_possible_entries(moments, study), axis=0)


def _possible_entries(moments: Stamps, study: Study) -> list[Stamps]:
    assert study.bars
    calendar, stated = audit_calendar(study.audit), study.bars.resolution
    resolutions = ("daily", "closes") if stated == "daily" else (stated,)
    return [entries_at(moments, calendar, resolution) for resolution in resolutions]
