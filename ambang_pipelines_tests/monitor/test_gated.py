from datetime import date

import pandas as pd

from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.monitor.gated import gated_marks

CLOSES = pd.DataFrame(
    [
        ("2026-06-02", 0.8, 10.0),
        ("2026-06-02", 0.9, 30.0),
        ("2026-06-02", 0.9, None),
        ("2026-06-02", 0.5, 999.0),
        ("2026-06-03", 0.5, 999.0),
        ("2026-06-04", 0.9, None),
        ("2026-06-08", 0.9, -50.0),
        ("2026-06-09", 0.9, 70.0),
    ],
    columns=["session", "confidence", "adjusted_bps"],
).astype({"session": "datetime64[us]"})


def marks(closes, since, last):
    calendar = get_calendar("XNYS")
    found = gated_marks(closes, 0.8, calendar, since, calendar.session_from([last])[0])
    return dict(zip(found["day"].dt.day, found["period_return"], strict=True))


def test_quiet_sessions_are_flat_and_unpriced_ones_are_left_out():
    found = marks(CLOSES, date(2026, 6, 1), date(2026, 6, 8))
    assert found == {1: 0, 2: 0.002, 3: 0, 5: 0, 8: -0.005}


def test_signals_before_since_are_marked_too():
    assert list(marks(CLOSES, date(2026, 6, 8), date(2026, 6, 9))) == [2, 3, 5, 8, 9]


def test_no_signal_gives_no_mark():
    assert marks(CLOSES[:0], date(2026, 6, 1), date(2026, 5, 1)) == {}
