"""When a log counts as silent. The sessions are counted by hand, on a calendar of 2025."""

import pandas as pd
import pytest

from ambang_pipelines.alerts.silence import find_silence
from ambang_pipelines.market.calendar import get_calendar

# It ends on Thursday 17 April, and Good Friday follows.
DAILY = pd.bdate_range("2025-01-02 15:00", "2025-04-17 15:00", tz="UTC", normalize=False)
# Mondays, up to 3 March.
WEEKLY = pd.date_range("2024-10-07 15:00", "2025-03-03 15:00", freq="7D", tz="UTC")
WITH_AN_OUTAGE = DAILY[DAILY.month != 2]
WITH_A_TYPO = DAILY.append(pd.DatetimeIndex(["2052-04-17"], tz="UTC"))


@pytest.mark.parametrize(
    ("times", "calendar", "last_quiet_day", "sessions"),
    [
        (DAILY, "XNYS", "2025-04-22", 3),
        (WITH_AN_OUTAGE, "XNYS", "2025-04-22", 3),
        (WITH_A_TYPO, "XNYS", "2025-04-22", 3),
        (DAILY.repeat(50), "XNYS", "2025-04-22", 3),
        (
            pd.date_range("2025-03-01", "2025-04-17 23:00", freq="h", tz="UTC"),
            "24/7",
            "2025-04-20",
            3,
        ),
        # A bot that rests at weekends, on a market that doesn't, has gaps of three sessions.
        (DAILY, "24/7", "2025-04-23", 6),
        (WEEKLY, "24/7", "2025-03-17", 14),
        (WEEKLY, "XNYS", "2025-03-16", 10),
        (DAILY[-2:], "XNYS", "2025-05-01", 10),
    ],
)
def test_a_log_is_silent_by_its_own_rhythm_and_the_calendar(
    times, calendar, last_quiet_day, sessions
):
    evening = pd.Timestamp(f"{last_quiet_day} 23:00Z")
    posted_at, market = pd.Series(times), get_calendar(calendar)
    assert find_silence(posted_at, market, evening) is None
    assert find_silence(posted_at, market, evening + pd.Timedelta(days=1)).sessions == sessions
