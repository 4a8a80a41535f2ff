"""Each check stops or warns on bad bars, names the setting that fits, and is quiet on good ones."""
# Each case stays on its line, as in a table.
# ruff: noqa: E501

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines_tests.market.ingest.made import DAILY, NEW_YORK, WEEK, closes, minutes, wall

REGULAR, EXTENDED = minutes(), minutes(hours=[("04:00", "19:59")])
MONTH = [str(day.date()) for day in pd.bdate_range("2024-04-01", "2024-04-30")]
ONE_MINUTE = pd.Timedelta("1min")


def retimed(bars, change):
    return {"bars/XYZ.csv": bars.assign(timestamp=change(bars["timestamp"]))}


@pytest.mark.parametrize("bars", [REGULAR, EXTENDED, REGULAR[:390], REGULAR.drop(columns="volume")])
def test_new_york_time_labelled_utc_stops_with_the_settings_that_mend_it(folder, bars):
    message = folder.stop(retimed(bars, lambda times: wall(times).dt.tz_localize("UTC")))
    assert f'timezone = "{NEW_YORK}" and ignore_offsets = true' in message
    folder.ingest({}, f'timezone = "{NEW_YORK}"\nignore_offsets = true').assert_holds(bars)


@pytest.mark.parametrize("zone", ["UTC", "America/Chicago", "Asia/Kolkata", "Asia/Tokyo"])
def test_a_wrong_timezone_stops_with_the_right_one(folder, zone):
    files = retimed(EXTENDED, lambda times: wall(times, zone))
    assert f'set timezone = "{zone}" under [bars]' in folder.stop(files, f'timezone = "{NEW_YORK}"')
    folder.ingest({}, f'timezone = "{zone}"').assert_holds(EXTENDED)


def test_one_week_in_the_wrong_zone_among_good_ones_stops(folder):
    bars = minutes(MONTH)
    bars.loc[5 * 390 : 10 * 390 - 1, "timestamp"] += pd.Timedelta("1h")
    assert "1 h after XNYS does, on 5 sessions from 2024-04-08" in folder.stop(
        {"bars/XYZ.csv": bars}
    )


def test_times_with_no_offset_are_asked_about(folder):
    assert f'suggest timezone = "{NEW_YORK}"' in folder.stop(retimed(REGULAR, wall))


@pytest.mark.parametrize("bars", [REGULAR, EXTENDED, REGULAR[:390]])
def test_bars_stamped_at_their_end_stop_and_so_does_the_reverse(folder, bars):
    assert 'set stamp = "close"' in folder.stop(retimed(bars, lambda times: times + ONE_MINUTE))
    folder.ingest({}, 'stamp = "close"').assert_holds(bars)
    assert 'set stamp = "open"' in folder.stop({"bars/XYZ.csv": bars}, 'stamp = "close"')


def test_a_bar_stamped_with_its_last_second(folder):
    files = retimed(REGULAR, lambda times: times + pd.Timedelta("59.999s"))
    assert 'set stamp = "close"' in folder.stop(files)
    folder.ingest({}, 'stamp = "close"').assert_holds(REGULAR)


@pytest.mark.parametrize(
    ("bars", "settings", "said"),
    [
        (minutes(step=5), "", "are 5 minutes apart"),
        (minutes(step=60), "", "are 60 minutes apart"),
        (
            pd.concat([minutes(WEEK[:4]), minutes(WEEK[4:], step=2)]),
            "",
            "2 minutes apart, from 2024-03-12",
        ),
        (minutes(step=0.5), "", "not on a whole minute"),
        (minutes(hours=[("00:00", "00:00")]), "", 'set resolution = "daily"'),
        (minutes(hours=[("09:30", "09:30")]), "", 'set resolution = "daily"'),
        (REGULAR[:5].assign(timestamp=WEEK), "", 'set resolution = "daily"'),
        (REGULAR, DAILY, 'set resolution = "minute"'),
        (
            REGULAR[:9].assign(timestamp=pd.date_range("2024-03-05", periods=9, freq="7D")),
            DAILY,
            "7 days apart",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_resolution_stops(folder, bars, settings, said):
    assert said in folder.stop({"bars/XYZ.csv": bars}, settings)


def test_a_check_can_be_turned_off(folder):
    bars = minutes(step=5)
    folder.ingest({"bars/XYZ.csv": bars}, 'skip_checks = ["resolution"]').assert_holds(bars)


TOKYO = minutes(hours=[("09:00", "11:29"), ("12:30", "14:59")], zone="Asia/Tokyo")
HAND_MADE = [(time, time) for time in ("09:30", "10:00", "10:30", "11:00", "15:59", "16:00")]
GOOD = {
    "the auction minute": (minutes(hours=[("09:30", "16:00")]), "XNYS"),
    "extended hours": (EXTENDED, "XNYS"),
    "all night": (minutes(hours=[("00:00", "23:59")]), "XNYS"),
    "a half day": (minutes(["2024-11-29"], [("09:30", "12:59")]), "XNYS"),
    "one late opening": (minutes(hours=[("09:30", "16:00")])[1:], "XNYS"),
    "a morning of news": (minutes(WEEK[:1], [("04:00", "11:00")]), "XNYS"),
    "a few sparse bars": (minutes(MONTH, HAND_MADE), "XNYS"),
    "one bar": (REGULAR[:1], "XNYS"),
    "a lunch break": (TOKYO, "XTKS"),
    "London": (minutes(hours=[("08:00", "16:29")], zone="Europe/London"), "XLON"),
    "no close": (minutes(WEEK[:3], [("00:00", "23:59")], zone="UTC"), "24/7"),
}


@pytest.mark.parametrize("case", GOOD)
def test_good_bars_raise_no_alarm(folder, case):
    bars, calendar = GOOD[case]
    found = folder.ingest({"bars/XYZ.parquet": bars}, f'[audit]\ncalendar = "{calendar}"')
    found.assert_holds(bars)
    assert found.warnings == []


def test_thin_stocks_raise_no_alarm(folder):
    bars, random = minutes(MONTH, [("04:00", "19:59")]), np.random.default_rng(1)
    thin = [
        bars.sample(frac=share, random_state=random).assign(
            symbol=f"T{n}", volume=lambda rows: random.lognormal(5, 1.5, len(rows)).round()
        )
        for n, share in enumerate(np.geomspace(0.002, 0.9, 40))
    ]
    found = folder.ingest({"bars/all.parquet": pd.concat(thin)})
    assert (len(found.files), found.warnings) == (40, [])


def test_a_missing_day_is_reported_and_never_filled(folder):
    found = folder.ingest({"bars/a.csv": closes(100, None, 110)}, DAILY)
    assert found.frame()["close"].tolist() == [100, 110]
    assert found.files[["n_sessions", "n_missing_sessions"]].to_numpy().tolist() == [[2, 1]]
    assert "2024-03-07 for XYZ" in found.warnings[0]


def test_sessions_that_were_never_downloaded_are_not_missing(folder):
    ranges = '[["2024-03-06", "2024-03-06"], ["2024-03-11", "2024-03-15"]]'
    record = '{"format": 1, "symbols": {"XYZ": ' + ranges + "}}"
    files = {"bars/a.csv": closes(100, None, None, 101, 102), "bars/.downloads.json": record}
    found = folder.ingest(files, DAILY)
    assert found.warnings == []
    assert found.bars.downloaded_to == {"XYZ": pd.Timestamp("2024-03-15 20:00Z").value}
    assert "damaged" in folder.stop({"bars/.downloads.json": record[:-3]}, DAILY)


def test_repeats_count_once_and_conflicts_stop(folder):
    files = {
        "bars/XYZ/1.csv": pd.concat([REGULAR[:900], REGULAR[:7]]),
        "bars/XYZ/2.csv": REGULAR[880:],
    }
    found = folder.ingest(files)
    found.assert_holds(REGULAR)
    assert found.sources["n_repeats"].tolist() == [7, 20]

    other = REGULAR[880:881].assign(close=lambda bar: bar["close"] + 0.01)
    message = folder.stop({"bars/XYZ/2.csv": other})
    assert (
        "bars/XYZ/1.csv and bars/XYZ/2.csv: XYZ has two different bars for 2024-03-08T16:10:00Z"
        in message
    )


@pytest.mark.parametrize(
    ("row", "reason"),
    {
        "2024-03-13T14:00Z,0,1,1,1,1": "the open is 0",
        "2024-03-13T14:00Z,1,1,1,-1,1": "the close is -1",
        "2024-03-13T14:00Z,1,1,1,inf,1": 'the close "inf" is not a number',
        "2024-03-13T14:00Z,1,1,1,halted,1": 'the close "halted" is not a number',
        "2024-03-13T14:00Z,,1,1,1,1": "the open is blank",
        "2024-03-13T14:00Z,101,102,100,10": "the close is far outside",
        "2024-03-13T14:00:30Z,1,1,1,1,1": "the time is not on a whole minute",
        "2024-13-13T14:00Z,1,1,1,1,1": 'the time "2024-13-13T14:00Z" is not a time',
        "1970-01-01T14:00Z,1,1,1,1,1": "the time is outside the XNYS calendar",
        ",1,1,1,1,1": "it has no time",
        "2024-03-13T14:00Z,1,1,1,1,1,1,1": "the row has 8 cells",
    }.items(),
)
def test_a_row_that_is_no_bar_is_left_out_with_its_reason(folder, row, reason):
    bars = REGULAR[:9]
    found = folder.ingest(
        {"bars/XYZ.csv": f"{bars.to_csv(index=False)}{row}\n2024-03-13T15:00Z,,,,,\n"}
    )
    found.assert_holds(bars)
    counts = found.sources[["n_rows", "n_rejected", "n_empty", "n_kept"]]
    assert counts.to_numpy().tolist() == [[11, 1, 1, 9]]
    assert f"bars/XYZ.csv, line 11: {reason}" in found.warnings[0]


def test_many_bad_rows_stop(folder):
    bars = REGULAR[:100].assign(close=lambda rows: rows["close"].mask(rows.index % 10 == 3, 0))
    assert "10 of 100 rows" in folder.stop({"bars/XYZ.csv": bars})


def test_daily_bars_a_day_early_stop(folder):
    days = [str((pd.Timestamp(day) - pd.Timedelta("1D")).date()) for day in MONTH]
    assert "2024-03-31 is no session" in folder.stop(
        {"bars/a.csv": closes(*[10] * 22, days=days)}, DAILY
    )


def test_days_before_the_calendar_and_a_coins_weekends_are_no_faults(folder):
    files = {
        "bars/a.csv": closes(1, 1, 1, 9, days=["1985-01-02", "1985-01-03", "1985-01-04", WEEK[0]]),
        "bars/b.csv": closes(9, 9, 9, days=[WEEK[2], "2024-03-09", "2024-03-10"], symbol="BTC-USD"),
    }
    found = folder.ingest(files, DAILY)
    assert (found.sources["n_filtered"].tolist(), found.warnings) == ([3, 2], [])


def test_filler_bars_are_no_trades(folder):
    bars = REGULAR[:9].assign(barCount=3)
    bars.loc[4, ["open", "high", "low", "close", "volume"]] = [100, 100, 100, 100, 0]
    folder.ingest({"bars/XYZ.csv": bars}).assert_holds(REGULAR[:9].drop(4))


def test_a_ticker_that_comes_back_at_another_price_is_reported(folder):
    files = {
        "bars/a.csv": closes(12, *[None] * 15, 194, days=MONTH),
        "bars/b.csv": closes(*[500] * 22, days=MONTH, symbol="SPY"),
    }
    assert (
        "XYZ (12 to 194, from 2024-04-01 to 2024-04-23)" in folder.ingest(files, DAILY).warnings[0]
    )


@pytest.mark.parametrize(
    ("files", "settings", "questions"),
    [
        (retimed(REGULAR, lambda t: wall(t) + ONE_MINUTE), {"timezone": NEW_YORK, "stamp": "close"}, ["prices"]),
        (retimed(EXTENDED, lambda t: wall(t, "America/Chicago")), {"timezone": "America/Chicago"}, ["prices"]),
        (retimed(REGULAR, lambda t: wall(t).dt.tz_localize("UTC")), {"timezone": NEW_YORK, "ignore_offsets": True}, ["prices"]),
        (retimed(REGULAR[:5], wall), {}, ["timezone", "prices"]),
        ({"bars/XYZ.csv": "date,adj_close\n04/04/2024,9\n04/03/2024,9"}, {"resolution": "daily", "prices": "adjusted"}, ["date_order"]),
        ({"bars/XYZ.csv": "date,adj_close\n2024-03-05,9"}, {"resolution": "daily", "prices": "adjusted"}, []),
    ],
)  # fmt: skip
def test_init_infers_what_the_bars_show_and_asks_the_rest(folder, files, settings, questions):
    folder.write(files)
    assert folder.proposed() == (settings, questions)


def test_init_states_no_stamp_that_rests_on_a_guessed_zone(folder):
    late = minutes(hours=[("10:00", "16:00")], step=30)
    folder.write(retimed(late, wall))
    assert folder.proposed() == ({"resolution": "30m"}, ["timezone", "stamp", "prices"])


def test_init_states_no_basis_for_files_that_it_did_not_read(folder):
    folder.write({f"bars/A{letter}.csv": "date,adj_close\n2024-03-05,9" for letter in "BCDEFGHIJKLMNOPQRSTU"})  # fmt: skip
    assert folder.proposed() == ({"resolution": "daily"}, [])
