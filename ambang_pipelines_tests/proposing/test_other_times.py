"""Columns that put a log's time in doubt. Every log here is synthetic."""

import pandas as pd
import pytest

from ambang_pipelines.signals.read import signals_before_bars
from ambang_pipelines_tests.cli.test_init_proposals import DAYS, SIDES, SURE, log_of
from ambang_pipelines_tests.proposing.logs import DATES


@pytest.mark.parametrize(
    ("early", "late"),
    [("timestamp", "logged_at"), ("as_of", "created_at"), ("time", "sentAt"), ("ts", "bar_end_ts")],
)
def test_a_later_time_of_writing_is_asked_about_and_is_the_one_offered(propose, early, late):
    log = log_of(action=SIDES, **{late: DAYS.strftime("%FT21:00Z")})
    study = propose(log.rename(columns={"timestamp": early}))
    assert propose.asked == ["posted_at"]
    assert set(signals_before_bars(study)["posted_at"].dt.hour) == {21}


@pytest.mark.parametrize(
    "written",
    [DAYS.strftime("%FT16:00:20Z"), DAYS.strftime("%FT15:00Z"), "2025-12-01T09:00Z", DATES, "gpt"],
    ids=["at once", "earlier", "a backtest", "a date", "no time"],
)
def test_another_time_of_writing_changes_nothing(propose, written):
    study = propose(log_of(action=SIDES, logged=written, ai=SURE))
    assert (propose.asked, set(signals_before_bars(study)["posted_at"].dt.hour)) == (
        ["confidence"],
        {16},
    )


@pytest.mark.parametrize(
    ("name", "zones"), [("timezone", ["Asia/Tokyo", "UTC"]), ("utc_offset", ["+09:00", "+0000"])]
)
@pytest.mark.parametrize("is_split", [False, True])
def test_times_with_no_offset_are_offered_the_zones_beside_them(propose, name, zones, is_split):
    clocks = ["00:00:00", "15:00:00"] * 20
    log = log_of(action=SIDES, **{name: zones * 20}).assign(timestamp=DATES + " " + clocks)
    if is_split:
        log = log.drop(columns="timestamp").assign(date=DATES, time=clocks)
    times = signals_before_bars(propose(log))["posted_at"]
    assert (propose.asked, set(times.dt.strftime("%H:%M"))) == (["posted_at"], {"15:00"})
    assert set(signals_before_bars(propose(log, timezone="UTC"))["posted_at"].dt.hour) == {0, 15}


@pytest.mark.parametrize(
    ("clock", "zone", "asked"),
    [
        ("T16:00Z", "Asia/Tokyo", []),
        ("", "Asia/Tokyo", []),
        (" 16:00", -300, ["timezone"]),
        (" 16:00", "demand", ["timezone"]),
    ],
)
def test_a_zone_is_not_offered_where_it_is_needless_or_is_none(propose, clock, zone, asked):
    propose(log_of(action=SIDES, zone=zone).assign(timestamp=DATES + clock))
    assert propose.asked == asked


@pytest.mark.parametrize("time", ["date", "transaction_date"])
def test_the_day_of_a_filing_is_the_time_that_is_offered(propose, time):
    filed = (DAYS + pd.Timedelta(days=35)).strftime("%F")
    log = log_of(action=SIDES, **{time: DATES}, filing_date=filed).drop(columns="timestamp")
    assert propose(log).signals.columns["posted_at"] == "filing_date"
    assert propose.asked == ["posted_at"]
