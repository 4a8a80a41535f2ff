"""The session that a mark belongs to."""

import pandas as pd
import pytest

from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.monitor.warnings import closed_day_warnings
from ambang_pipelines_tests.monitor.reading.files import JUNE, by_day, epochs

# The clocks go back on 2 November, and 20:00 in New York stops being midnight in UTC.
AUTUMN = pd.bdate_range("2025-10-20", "2025-11-07")


def stamped(stamps):
    return "timestamp,equity|" + "|".join(f"{at},{100 + n}" for n, at in enumerate(stamps))


@pytest.mark.parametrize("zone", [None, "America/New_York"])
@pytest.mark.parametrize(
    ("days", "stamps"),
    [
        (JUNE, epochs(JUNE, 20)),
        (AUTUMN, epochs(AUTUMN, 20)),
        (JUNE, epochs(JUNE, 24)),
        (JUNE, JUNE + pd.Timedelta(days=1)),
        (JUNE, epochs(JUNE, 0)),
        (JUNE, JUNE.tz_localize("UTC")),
    ],
    ids=["evening", "across clocks", "local end", "plain end", "local start", "a date in UTC"],
)
def test_a_midnight_is_on_the_session_that_it_marks(read, days, stamps, zone):
    assert read(stamped(stamps), timezone=zone).rows["day"].tolist() == days.tolist()


def test_a_curve_that_moves_every_day_keeps_its_dates(read):
    days = pd.date_range("2025-06-03", "2025-06-14")
    assert read(stamped(days.tz_localize("UTC"))).rows["day"].tolist() == days.tolist()


def test_midnight_among_snapshots_is_a_time(read):
    hours = pd.date_range("2025-06-02 22:00Z", periods=4, freq="h")
    assert by_day(read(stamped(hours))) == [(2, 103)]


@pytest.mark.parametrize(
    ("days", "advice"),
    [
        (JUNE + pd.Timedelta(days=1), "a day late"),
        (JUNE - pd.Timedelta(days=1), "a day early"),
        (pd.date_range("2025-06-02", "2025-06-13"), "24/7"),
    ],
)
def test_only_a_curve_that_never_rests_is_told_to_change_its_calendar(read, days, advice):
    [warning] = closed_day_warnings(read(stamped(days.date)).rows, get_calendar("XNYS"))
    assert advice in warning
    assert ("24/7" in warning) == (advice == "24/7")
