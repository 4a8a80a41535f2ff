import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.audit.markouts.clusters import assign_clusters
from ambang_pipelines.audit.markouts.entries import find_entries, screen_warnings
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.t0 import calendar_t0
from ambang_pipelines_tests.markets import at


def t0_of(posted_at, resolution="minute", calendar="XNYS"):
    exchange = get_calendar(calendar)
    stamps, _ = calendar_t0(np.array([at(posted_at, exchange.zone).value]), exchange, resolution)
    return f"{pd.Timestamp(stamps[0], tz=exchange.zone):%Y-%m-%d %H:%M}"


@pytest.mark.parametrize(
    ("posted_at", "expected"),
    [
        ("2026-06-08 09:29:59", "2026-06-08 09:30"),
        ("2026-06-08 09:30:00", "2026-06-08 09:31"),
        ("2026-06-08 15:58:59.999999", "2026-06-08 15:59"),
        ("2026-06-08 15:59:00", "2026-06-09 09:30"),
        ("2026-06-08 15:59:10", "2026-06-09 09:30"),
        ("2026-03-07 12:00", "2026-03-09 09:30"),  # a weekend on which the clocks change
        ("2025-01-08 17:00", "2025-01-10 09:30"),  # a day of mourning
        ("2024-11-29 15:00", "2024-12-02 09:30"),  # after a 13:00 close
    ],
)
def test_t0_is_the_first_regular_minute_strictly_after(posted_at, expected):
    assert t0_of(posted_at) == expected


@pytest.mark.parametrize(
    ("posted_at", "resolution", "expected"),
    [
        ("2026-06-08 09:29:59", "daily", "2026-06-08 09:30"),
        ("2026-06-08 09:30:00", "daily", "2026-06-09 09:30"),
        ("2026-06-08 15:59:59", "closes", "2026-06-08 16:00"),
        ("2026-06-08 16:00:00", "closes", "2026-06-09 16:00"),
    ],
)
def test_daily_bars_enter_at_an_open_and_closes_at_a_close(posted_at, resolution, expected):
    assert t0_of(posted_at, resolution) == expected


def test_a_signal_at_lunch_waits_for_the_afternoon():
    assert t0_of("2025-03-04 11:59:30", calendar="XHKG") == "2025-03-04 13:00"


@pytest.mark.parametrize(("year", "cause"), [("1970", "starts on 1990"), ("2071", "ends on 2050")])
def test_a_signal_outside_the_calendar_is_refused(year, cause):
    with pytest.raises(InputError, match=cause):
        t0_of(f"{year}-01-05 10:00")


def test_an_unknown_calendar_suggests_the_nearest():
    with pytest.raises(InputError, match='Did you mean "XLON"'):
        get_calendar("XLONDON")


def test_screened_symbols_are_kept_and_named():
    signals = pd.DataFrame({"signal_id": ["a", "b"], "symbol": ["SPX", "AAPL"]}).assign(
        posted_at=at("2026-06-08 10:00"), direction="BULLISH", confidence=0.5
    )
    entries = find_entries(signals, get_calendar("XNYS"), "minute")
    assert len(entries) == 2
    assert "1 call: SPX (index)" in screen_warnings(entries)[0]
    assert screen_warnings(entries[1:]) == []


def test_a_cluster_is_measured_from_its_anchor_and_not_from_its_last_member():
    rows = [
        ("XYZ", "BULLISH", "10:29", "XYZ BULLISH 2026-06-08T14:00Z"),
        ("XYZ", "BULLISH", "10:00", "XYZ BULLISH 2026-06-08T14:00Z"),
        ("XYZ", "BULLISH", "10:30", "XYZ BULLISH 2026-06-08T14:30Z"),
        ("XYZ", "BULLISH", "10:59", "XYZ BULLISH 2026-06-08T14:30Z"),
        ("XYZ", "BEARISH", "10:01", "XYZ BEARISH 2026-06-08T14:01Z"),
        ("ABC", "BULLISH", "10:02", "ABC BULLISH 2026-06-08T14:02Z"),
    ]
    frame = pd.DataFrame(rows, columns=["symbol", "direction", "time", "expected"])
    frame["t0"] = [at(f"2026-06-08 {time}") for time in frame["time"]]
    assert assign_clusters(frame.assign(session=1)).tolist() == frame["expected"].tolist()
