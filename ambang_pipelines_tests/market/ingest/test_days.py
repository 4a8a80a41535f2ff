"""Each bar is on its own session, and was over when it was read."""

import os

import pandas as pd
import pytest

from ambang_pipelines.market.ingest import cache
from ambang_pipelines_tests.market.ingest.made import DAILY, WEEK, closes, daily, minutes

DAY_AFTER = ["2024-03-07", "2024-03-08", "2024-03-09", "2024-03-12", "2024-03-13"]
CLOSE = DAILY + 'stamp = "close"\n'


def save(folder, name, content, at):
    folder.write({name: content})
    os.utime(folder.path / name, ns=(0, pd.Timestamp(at).value))


def test_a_session_that_was_not_over_when_saved_is_left_out_and_a_later_file_supplies_it(folder):
    save(folder, "bars/a.csv", closes(10, 11, 12), "2024-03-08 20:59Z")
    found = folder.ingest({}, DAILY)
    assert (found.prices(), found.counts("n_rejected")) == ([10, 11], [[1]])
    assert "line 4: the bar was not over when it was saved" in found.warnings[0]

    save(folder, "bars/b.csv", closes(None, None, 13), "2024-03-08 21:00Z")
    assert folder.ingest({}, DAILY).prices() == [10, 11, 13]


def test_a_minute_that_was_not_over_is_left_out(folder):
    bars = minutes(WEEK[:1], [("09:30", "09:39")])
    save(folder, "bars/XYZ.csv", bars, "2024-03-06 14:39:20Z")
    folder.ingest().assert_holds(bars[:-1])


@pytest.mark.parametrize(
    ("hours", "n_kept"),
    [
        (["", "", "", "", " 09:47:12-04:00"], 4),
        (["", "", " 11:05:00", "", ""], 4),
        (["", "", "", "", " 16:00:02-04:00"], 5),
        ([" 12:00:00"] * 5, 5),
        ([" 14:30:00Z"] * 5, 5),
        ([" 15:47:12", " 15:51:00", " 14:02:31", " 15:33:09", " 15:58:40"], 5),
    ],
)
def test_a_row_whose_own_time_is_odd_and_inside_its_session_was_not_over(folder, hours, n_kept):
    days = [day + hour for day, hour in zip(WEEK, hours, strict=True)]
    found = folder.ingest({"bars/a.csv": daily(10, 11, 12, 13, 14, days=days)}, DAILY)
    assert found.counts("n_kept", "n_rejected") == [[n_kept, 5 - n_kept]]


@pytest.mark.parametrize(
    ("last", "prices"),
    [("14", [145.5]), ("14\n", [145.5, 14]), ("14.25", [145.5, 14.25]), ("146", [145.5, 146])],
)
def test_a_close_that_breaks_off_at_the_end_of_its_file_is_not_read_yet(folder, last, prices):
    text = f"{closes(145.5)}SPY,{WEEK[0]},20\nXYZ,{WEEK[1]},{last}"
    assert folder.ingest({"bars/a.csv": text}, DAILY).prices() == prices


def test_a_file_time_from_before_its_bars_says_nothing(folder):
    save(folder, "bars/a.csv", closes(10, 11), "1980-01-01 00:00Z")
    assert folder.ingest({}, DAILY).prices() == [10, 11]


@pytest.mark.parametrize("stored_at_once", [1, 100])
def test_a_bar_in_the_future_waits_for_its_time(folder, monkeypatch, stored_at_once):
    monkeypatch.setattr(cache, "STORED_AT_ONCE", stored_at_once)
    files = {"bars/a.csv": closes(10, 11, 12, 13, 14), "bars/b.csv": closes(9, symbol="SPY")}
    found = folder.ingest(files, DAILY, now="2024-03-07 20:59Z")
    assert found.bars.last_at["XYZ"] == pd.Timestamp("2024-03-06 14:30Z").value
    assert "line 3: the bar ends in the future" in found.warnings[0]
    assert folder.ingest({}, DAILY, now="2024-03-07 21:00Z").prices() == [10, 11]
    found = folder.ingest({}, DAILY, now="2024-03-13 00:00Z")
    assert (found.prices(), found.warnings) == ([10, 11, 12, 13, 14], [])


def test_a_mistyped_year_moves_no_end(folder):
    bars = minutes(WEEK[:1])
    typo = bars[-1:].assign(timestamp=pd.Timestamp("2042-03-06 15:00Z"))
    folder.ingest({"bars/XYZ.csv": pd.concat([bars, typo])}).assert_holds(bars)


@pytest.mark.parametrize("midnight", ["T00:00:00Z", " 00:00:00", "T00:00:00-04:00"])
def test_daily_bars_stamped_with_the_next_midnight(folder, midnight):
    days = [f"2024-04-{day:02}{midnight}" for day in (4, 5, 6, 9, 10)]
    message = folder.stop({"bars/a.csv": closes(10, 11, 12, 13, 14, days=days)}, DAILY)
    assert 'set stamp = "close"' in message
    assert folder.ingest({}, CLOSE).frame()["timestamp"].dt.day.tolist() == [3, 4, 5, 8, 9]
    assert folder.proposed()[0]["stamp"] == "close"


@pytest.mark.parametrize("days", [WEEK[:3], [f"{day} 00:00:00" for day in WEEK]])
def test_dates_that_are_right_stay_whatever_the_stamp(folder, days):
    found = folder.ingest({"bars/a.csv": closes(10, 11, 12, 13, 14, days=days)}, CLOSE)
    assert found.frame()["timestamp"].dt.day.tolist()[:3] == [6, 7, 8]


def test_dates_a_day_late_are_not_taken_for_a_saturday_session(folder):
    files = {"bars/a.csv": closes(10, 11, 12, 13, 14, days=DAY_AFTER)}
    assert "each is dated a day late" in folder.stop(files, DAILY)


def test_a_session_that_the_calendar_lacks_is_named_and_can_be_added(folder):
    days = [*WEEK[:3], "2024-03-10", *WEEK[3:]]
    found = folder.ingest({"bars/a.csv": closes(10, 10, 10, 11, 11, 11, days=days)}, DAILY)
    assert "extra_sessions = [2024-03-10] under [audit]" in found.warnings[0]
    found = folder.ingest({}, DAILY + "[audit]\nextra_sessions = [2024-03-10]")
    assert (found.prices(), found.warnings) == ([10, 10, 10, 11, 11, 11], [])


def test_minute_bars_show_a_session_that_the_calendar_lacks(folder):
    found = folder.ingest({"bars/XYZ.csv": minutes([WEEK[2], "2024-03-09", WEEK[3]])})
    assert "extra_sessions = [2024-03-09]" in found.warnings[0]
    found = folder.ingest({}, "[audit]\nextra_sessions = [2024-03-09]")
    assert (found.files["n_sessions"].tolist(), found.warnings) == ([3], [])


def test_a_filler_on_a_closed_day_suggests_no_session(folder):
    text = daily(20, "20,20,20,20,0", 21, days=[WEEK[2], "2024-03-09", WEEK[3]])
    found = folder.ingest({"bars/a.csv": text}, DAILY)
    assert (found.counts("n_empty"), found.warnings) == ([[1]], [])


def test_a_session_that_no_symbol_has_may_have_been_closed(folder):
    files = {f"bars/{s}.csv": closes(10, None, 11, symbol=s) for s in ("SPY", "XYZ")}
    assert "closed_sessions = [2024-03-07]" in folder.ingest(files, DAILY).warnings[0]
    assert folder.ingest({}, DAILY + "[audit]\nclosed_sessions = [2024-03-07]").warnings == []
