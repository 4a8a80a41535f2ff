"""Whether a log has stopped growing, by its own rhythm and in its market's sessions.

The log's *usual gap* is the 95th percentile of the sessions from one active session to the next,
over its last 60 such gaps. It is silent once twice that many sessions have closed with no call, and
at least three. So a daily log is silent after three sessions, and a weekly one after ten. Weekends
and holidays are no sessions, and don't count.
"""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import to_stamps

_RECENT_GAPS = 60
_FEWEST_SESSIONS = 3
# With fewer gaps than this the rhythm is hardly known, and the log is given longer.
_FEWEST_GAPS = 5
_FEWEST_SESSIONS_OF_A_NEW_LOG = 10


@dataclass(frozen=True)
class Silence:
    """`sessions` have closed since the log's `last_call`. It had run for `span` sessions."""

    last_call: pd.Timestamp
    sessions: int
    usual_gap: int
    span: int


def find_silence(posted_at: pd.Series, calendar: Calendar, now: datetime) -> Silence | None:
    """Returns the log's silence, or None while it keeps its rhythm or has no call.

    A call that is dated after `now` is no sign of life: a mistyped year would hide any silence.
    """
    made = posted_at[posted_at <= now]
    if made.empty:
        return None
    active = np.unique(calendar.session_from(calendar.local_dates(to_stamps(made))))
    gaps = np.diff(active)[-_RECENT_GAPS:]
    usual_gap = int(np.quantile(gaps, 0.95, method="higher")) if len(gaps) else 1
    fewest = _FEWEST_SESSIONS if len(gaps) >= _FEWEST_GAPS else _FEWEST_SESSIONS_OF_A_NEW_LOG
    last_closed = np.searchsorted(calendar.closes, to_stamps([now])[0], side="right") - 1
    sessions = int(last_closed - active[-1])
    if sessions < max(2 * usual_gap, fewest):
        return None
    return Silence(made.max(), sessions, usual_gap, span=int(active[-1] - active[0]) + 1)
