"""The sessions that a fetch gets."""

from datetime import UTC, datetime

import pandas as pd

from ambang_pipelines.audit.bars_needed import bars_for_calls
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.planted import CALENDAR, DAYS, Planted


def test_a_fetch_gets_250_returns_before_the_first_entry(tmp_path):
    Planted(tmp_path).set()
    call = pd.DataFrame({"symbol": ["ZA"], "posted_at": pd.Timestamp(f"{DAYS[300]:%F} 12:00Z")})
    needs = bars_for_calls(load_study(tmp_path), call, datetime(2024, 1, 1, tzinfo=UTC))
    assert CALENDAR.dates[needs.sessions[0]] == DAYS[300 - 251]
