import os
import time

import dagster as dg
import pandas as pd
import pytest
import time_machine

from ambang_pipelines import InputError
from ambang_pipelines.defs.build import build_definitions
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.studies import edit, move_a_golden_return


def schedule_of(study, settings=""):
    with (study / "ambang.toml").open("a") as file:
        file.write(settings)
    return build_definitions(load_study(study)).schedules[0]


def requests_at(schedule, when):
    moment = pd.Timestamp(when, tz=schedule.execution_timezone).to_pydatetime()
    context = dg.build_schedule_context(scheduled_execution_time=moment)
    return schedule.evaluate_tick(context).run_requests


@pytest.mark.parametrize(
    ("day", "runs"), [("2025-01-08", 1), ("2025-01-09", 0), ("2025-01-11", 0), ("2025-11-28", 1)]
)
def test_the_schedule_follows_the_exchanges_sessions(small, day, runs):
    schedule = schedule_of(small)
    assert (schedule.cron_schedule, schedule.execution_timezone) == (
        "0 17 * * *",
        "America/New_York",
    )
    requests = requests_at(schedule, f"{day} 17:00")
    assert len(requests) == runs
    assert all(each.tags["dagster/asset_partition_range_end"] == "5d" for each in requests)


def test_another_exchange_has_its_own_hours(small):
    schedule = schedule_of(small, 'calendar = "XLON"\n[schedule]\nminutes_after_close = 15\n')
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("45 16 * * *", "Europe/London")


def test_a_cron_line_runs_whatever_the_exchange_does(small):
    schedule = schedule_of(small, '[schedule]\ncron = "5 0 * * *"\ntimezone = "UTC"\n')
    assert len(requests_at(schedule, "2025-01-12 00:05")) == 1


@pytest.mark.parametrize("line", ['cron = "daily"', 'cron = "5 0 * * *"\ntimezone = "Mars"'])
def test_a_bad_cron_line_or_zone_is_explained(small, line):
    with pytest.raises(InputError, match="five fields and a zone"):
        schedule_of(small, f"[schedule]\n{line}\n")


def test_the_sensor_asks_once_for_each_settled_change(ran):
    sensor = build_definitions(load_study(ran)).sensors[0]
    for file in [ran / "ambang.toml", *load_study(ran).other_files()]:
        os.utime(file, (0, 0))
    context = dg.build_sensor_context()
    assert "up to date" in sensor(context).skip_message

    edit(ran / "signals.csv", "BULLISH", "BEARISH")
    os.utime(ran / "signals.csv", (time.time(), time.time()))
    assert "still changing" in sensor(context).skip_message
    for file in [ran / "signals.csv", *(ran / "bars").iterdir()]:
        os.utime(file, (0, 0))
    assert isinstance(sensor(context), dg.RunRequest)
    assert "already asked" in sensor(context).skip_message

    edit(ran / "ambang.toml", "gate =", "gaet =")
    assert "unknown setting" in sensor(context).skip_message


def test_a_sensor_that_is_older_than_an_upgrade_asks_for_no_endless_runs(ran, monkeypatch):
    monkeypatch.setattr("ambang_pipelines.store.fingerprint.libraries_version", lambda: "older")
    with time_machine.travel("2020-01-01"):
        sensor = build_definitions(load_study(ran)).sensors[0]
    assert "up to date" in sensor(dg.build_sensor_context()).skip_message


def test_the_sensor_asks_for_a_run_once_a_broken_golden_case_is_restored(ambang, ran, monkeypatch):
    sensor, context = build_definitions(load_study(ran)).sensors[0], dg.build_sensor_context()
    golden = (ran / "golden.csv").read_bytes()
    move_a_golden_return(ran)
    assert ambang("run", ran).exit_code == 1
    (ran / "golden.csv").write_bytes(golden)
    monkeypatch.setattr("ambang_pipelines.defs.automation.SETTLE_SECONDS", 0)
    assert isinstance(sensor(context), dg.RunRequest)
    assert "already asked" in sensor(context).skip_message


def test_the_schedule_goes_on_after_its_calendar_has_ended(small):
    schedule = schedule_of(small, 'calendar = "XBOM"\n')
    assert schedule.cron_schedule == "30 16 * * *"
    friday, saturday = (requests_at(schedule, f"2040-01-{day} 16:30") for day in ("06", "07"))
    assert (len(friday), len(saturday)) == (1, 0)


@pytest.mark.parametrize(
    ("calendar", "size", "cron", "runs", "skips"),
    [
        ("24/7", "1h", "2 * * * *", ["00:02", "13:02"], []),
        ("24/7", "4h", "2 * * * *", ["00:02", "16:02"], ["01:02", "15:02"]),
        ("XNYS", "1h", "21,51 * * * *", ["10:51", "16:21"], ["09:21", "09:51", "16:51"]),
    ],
)
def test_a_watchlist_on_intraday_bars_runs_after_each(tmp_path, calendar, size, cron, runs, skips):
    (tmp_path / "ambang.toml").write_text(
        f'bars = {{ path = "bars", resolution = "{size}" }}\naudit.calendar = "{calendar}"\n'
        'strategies = { path = "rules", symbols = ["AAA"] }\n'
    )
    schedule = schedule_of(tmp_path)
    assert (schedule.name, schedule.cron_schedule) == ("after_each_bar", cron)
    assert [when for when in runs + skips if requests_at(schedule, f"2025-01-08 {when}")] == runs
