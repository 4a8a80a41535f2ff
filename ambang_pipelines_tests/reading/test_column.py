"""Numbers, dates and times, however they are spelt."""

from datetime import UTC, datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading import cells_of, read_cells
from ambang_pipelines.study.inputs import Reading

NEW_YORK = "America/New_York"


def column(*cells, **settings):
    return cells_of(pd.DataFrame({"x": cells}), "a.csv", Reading(**settings)).column("x")


def utc(text):
    return pd.Timestamp(text, tz="UTC")


def test_numbers_as_people_write_them():
    spelt = {
        "1,234.5": 1234.5, "$1,200": 1200, "-$3.50": -3.5, "(3.5)": -3.5, "3.5-": -3.5, "−2": -2,
        "+4": 4, "1e-3": 0.001, ".5": 0.5, "95.1%": 0.951, "1 234 567": 1234567, "1'234.5": 1234.5,
        "12,34,567.5": 1234567.5, "2.5 USD": 2.5, "０．５": 0.5,
    }  # fmt: skip
    assert column(*spelt).numbers().required().tolist() == list(spelt.values())


def test_what_is_no_number_has_a_reason_and_a_blank_has_none():
    parsed = column("1", "inf", "about 2", "1.2.3", "1e999", "n/a", None, "NaN").numbers()
    assert parsed.values.notna().tolist() == [True] + [False] * 7
    assert parsed.reasons.notna().tolist() == [False] + [True] * 4 + [False] * 3
    with pytest.raises(InputError, match=r'a\.csv, line 2: "x" \("inf"\) is not a number'):
        parsed.optional()
    with pytest.raises(InputError, match='line 2: "x" is blank'):
        column("1", None).numbers().required()


@pytest.mark.parametrize(
    ("rows", "settings", "expected"),
    [
        ("1.234;a\n2,5;b", {}, [1234, 2.5]),
        ("1.234;a\n2.5;b", {}, [1.234, 2.5]),
        ("1.234;0,5\n2.345;1,5", {}, [1234, 2345]),
        ("1,234;a\n2,345;b", {"decimal": ","}, [1.234, 2.345]),
        ("1,234;a\n2,345;b", {}, None),
        ("1.234;a\n2.345;b", {}, None),
    ],
)
def test_the_decimal_mark_is_shown_or_asked_for(tmp_path, rows, settings, expected):
    (tmp_path / "a.csv").write_text(f"x;y\n{rows}\n")
    found = read_cells(tmp_path, "a.csv", Reading(**settings), "actions").column("x")
    if expected:
        assert found.numbers().required().tolist() == expected
    else:
        with pytest.raises(InputError, match=r"(?s)line 2.*decimal = .* under \[actions\]"):
            found.numbers()


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5))
def test_no_digit_of_a_float_is_lost(values):
    assert column(*map(repr, values), "$1").numbers().required().tolist() == [*values, 1]


def test_one_instant_in_many_spellings():
    spellings = [
        "2024-03-15T14:30:00Z", "2024-03-15 10:30:00-04:00", "2024-03-15T20:00+0530",
        "2024-03-15 14:30:00 UTC", "2024-03-15 10:30", "2024/03/15 10:30:00", "15.03.2024 10.30.00",
        "15 Mar 2024 10:30", "March 15th, 2024 at 10:30 AM ET", "15-Mar-24 10:30 EDT",
        "Fri, 15 Mar 2024 14:30:00 GMT", "Fri Mar 15 14:30:00 +0000 2024", "15 März 2024 15:30 CET",
        "20240315T143000Z", "20240315  10:30:00", "20240315103000", "2024-03-15 9:30 pm GMT+7",
        "2024-03-15 23:30:00 Asia/Tokyo", "2024-03-15T10:30:00-04:00[America/New_York]",
        "1710513000", "1710513000.0", "1710513000000", "1710513000000000", "1710513000000000000",
        "45366.4375", "2024年3月15日 10:30", "10:30 15/03/2024",
    ]  # fmt: skip
    times = column(*spellings, timezone=NEW_YORK).times().required()
    assert dict(zip(spellings, times, strict=True)) == dict.fromkeys(
        spellings, utc("2024-03-15 14:30")
    )


def test_noon_midnight_and_the_last_nanosecond():
    cells = ("2024-03-15 12:05 AM", "2024-03-15 12:05 PM", "1710513059999999999")
    assert column(*cells, timezone="UTC").times().required().tolist() == [
        utc("2024-03-15 00:05"),
        utc("2024-03-15 12:05"),
        utc("2024-03-15 14:30:59.999999"),
    ]


def test_the_end_of_the_day_and_a_needless_pm():
    times = column("2024-03-15 24:00", "2024-03-15 14:30:00.25 PM", timezone="UTC").times()
    assert times.required().tolist() == [utc("2024-03-16"), utc("2024-03-15 14:30:00.25")]


def test_mixed_offsets_are_right_and_a_repeated_hour_is_no_guess():
    cells = ("2024-11-01T09:30-04:00", "2024-11-04T09:30-05:00", "2024-11-03 01:30")
    times = column(*cells, timezone=NEW_YORK).times()
    assert times.values[:2].tolist() == [utc("2024-11-01 13:30"), utc("2024-11-04 14:30")]
    assert pd.isna(times.values[2])
    assert "occurs twice in America/New_York" in times.reasons[2]


def test_an_abbreviation_settles_the_repeated_hour():
    times = column("2024-11-03 01:30 EDT", "2024-11-03 01:30 EST").times().required()
    assert times.tolist() == [utc("2024-11-03 05:30"), utc("2024-11-03 06:30")]


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("2024-03-10 02:30", "does not exist"),
        ("2024-07-01 10:00 EST", "says EST"),
        ("2024-07-01 10:00 IST", "says IST"),
        ("2024-07-01 10:00 Mars/Olympus", "unknown time zone"),
        ("2024-02-30 10:00", "is not a time"),
        ("2024-03-15 25:00", "is not a time"),
        ("March 2024", "is not a time"),
        ("10:30", "is not a time"),
        ("7", "is not a time"),
        ("5 decoy 2026", "is not a time"),
        ("15 March", "is not a time"),
        ("today", "is not a time"),
        ("2024-03-15 14:30 AM", "is not a time"),
        ("2024-03-15 10:30:60", "is not a time"),
    ],
)
def test_an_impossible_time_has_its_reason(cell, reason):
    times = column(cell, timezone=NEW_YORK).times()
    assert times.values.isna().all()
    assert reason in times.reasons[0]


def test_a_time_with_no_zone_asks_for_one():
    with pytest.raises(InputError, match=r"(?s)no offset \(line 2: 2024-03-15 10:30\).*timezone ="):
        column("2024-03-15T10:30Z", "2024-03-15 10:30").times()


@pytest.mark.parametrize(
    ("cells", "settings", "first"),
    [
        (("03/04/2024", "13/04/2024"), {}, "2024-04-03"),
        (("03/04/2024", "03/13/2024"), {}, "2024-03-04"),
        (("03/04/24", "13/04/24"), {}, "2024-04-03"),
        (("03/04/2024", "2024-04-13"), {"date_order": "mdy"}, "2024-03-04"),
        (("24-03-04", "24-03-05"), {"date_order": "ymd"}, "2024-03-04"),
        (("04/04/2024",), {}, "2024-04-04"),
        (("03/04/2024", "2024-04-13"), {}, None),
        (("03/04/2024", "13/04/2024", "04/14/2024"), {}, None),
        (("24-03-04", "24-03-05"), {}, None),
    ],
)
def test_day_and_month_are_shown_or_asked_for(cells, settings, first):
    if first:
        assert column(*cells, **settings).dates().required()[0] == pd.Timestamp(first)
    else:
        with pytest.raises(InputError, match="date_order ="):
            column(*cells).dates()


@pytest.mark.parametrize("cell", ["2024-03-15", "2024-03-15 00:00:00"])
@pytest.mark.parametrize(
    ("zone", "hour"), [(None, "03"), ("Asia/Tokyo", "03"), ("America/Los_Angeles", "06")]
)
def test_a_bare_date_ends_in_whichever_zone_is_later(cell, zone, hour):
    times = column(cell, timezone=zone).times(day_ends_in=NEW_YORK)
    assert times.required()[0] == utc(f"2024-03-16 {hour}:59:59.999999")


@given(st.datetimes(datetime(1990, 1, 1), datetime(2050, 1, 1)), st.integers(-48, 56))
def test_any_instant_survives_any_offset(moment, quarters):
    instant = pd.Timestamp(moment.replace(tzinfo=UTC))
    assert column(instant.tz_convert(900 * quarters).isoformat()).times().required()[0] == instant


@pytest.mark.parametrize("text", ["5 decoy 2026", "5 marching 2026", "monkey 5 dec 2026"])
def test_a_word_that_only_starts_like_a_month_or_a_weekday_is_no_date(text):
    assert column(text).dates().reasons.tolist() == ["is not a date"]
