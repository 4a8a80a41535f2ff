from datetime import date

import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import audit_calendar, get_calendar
from ambang_pipelines.market.stamps import iso
from ambang_pipelines.study.audit import AuditSettings


@pytest.mark.parametrize(
    ("name", "day", "hours"),
    [
        ("XBOM", "2026-02-01", ["03:45", "10:00", "10:00", "10:00"]),
        # The clocks change that morning.
        ("XNYS", "2024-03-10", ["13:30", "20:00", "20:00", "20:00"]),
        # The day before is a half day.
        ("XNYS", "2024-11-30", ["14:30", "21:00", "21:00", "21:00"]),
        ("XHKG", "2024-03-09", ["01:30", "04:00", "05:00", "08:00"]),
    ],
)
def test_an_extra_session_has_the_usual_hours(name, day, hours):
    calendar = audit_calendar(AuditSettings(calendar=name, extra_sessions=[day]))
    at = calendar.session_from(day)
    found = (calendar.opens, calendar.break_starts, calendar.break_ends, calendar.closes)
    assert [iso(each[at]) for each in found] == [f"{day}T{time}:00Z" for time in hours]
    assert not get_calendar(name).is_session(day)


def test_a_closed_session_goes_and_a_date_that_the_calendar_has_right_changes_nothing():
    audit = AuditSettings(
        closed_sessions=["2024-03-06", "2024-03-09"], extra_sessions=["2024-03-07"]
    )
    calendar = audit_calendar(audit)
    first = calendar.session_from("2024-03-05")
    assert calendar.dates[first : first + 4].tolist() == [date(2024, 3, n) for n in (5, 7, 8, 11)]
    assert iso(calendar.opens[first + 1]) == "2024-03-07T14:30:00Z"


def test_amendments_that_cannot_hold_are_refused():
    with pytest.raises(ValueError, match="Keep one"):
        AuditSettings(closed_sessions=["2024-03-06"], extra_sessions=["2024-03-06"])
    with pytest.raises(InputError, match="extra_sessions has 2062-02-01"):
        audit_calendar(AuditSettings(extra_sessions=["2062-02-01"]))


def test_an_exchange_with_no_calendar_is_told_the_one_with_its_sessions():
    with pytest.raises(InputError, match='Use "XBOM"'):
        get_calendar("XNSE")
