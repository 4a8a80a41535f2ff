from datetime import date

import pandas as pd
import pytest

from ambang_pipelines.errors import CheckFailed
from ambang_pipelines.store.records import fact_of
from ambang_pipelines_tests.monitor.desk import Desk, equity_frame, evening_of, returns_with

CURVE = equity_frame(returns_with(-1, 85))
FIVE_READINGS = [
    ("2024-07-29", "INSUFFICIENT_DATA", 32, -3.97),
    ("2024-07-31", "INSUFFICIENT_DATA", 34, -2.34),
    ("2024-08-30", "INSUFFICIENT_DATA", 56, -1.70),
    ("2024-09-09", "OK", 61, -1.33),
    ("2024-10-01", "OK", 75, -1.32),
]


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path).settle().mark(CURVE)


def test_each_month_is_dated_its_last_session_once_a_later_one_has_a_mark(desk):
    verdicts = desk.run()["verdicts"]
    assert verdicts["date"].dt.strftime("%m-%d").tolist() == ["01-31", "02-28", "03-31", "04-30"]
    assert verdicts["n_live"].tolist() == [19, 38, 59, 80]
    assert verdicts["verdict"].tolist() == [*["INSUFFICIENT_DATA"] * 3, "UNDERPOWERED"]
    assert verdicts["backfilled"].tolist() == [True, True, True, False]


def test_a_month_waits_for_a_later_mark_and_one_without_marks_has_no_row(desk):
    desk.mark(CURVE.query("date <= '2025-04-30' and date.dt.month != 2")).run()
    assert [row["date"] for row in desk.records()] == ["2025-01-31", "2025-03-31"]


def test_running_daily_monthly_or_once_gives_the_same_ledger(tmp_path):
    curve = CURVE[:43]
    turns_of_months = [19, 20, 21, 22, 38, 39, 40, 41, 42, 43]
    ledgers = {}
    for name, looks in {"daily": turns_of_months, "monthly": [22, 43], "once": [43]}.items():
        desk = Desk(tmp_path / name).settle(min_days=20)
        for marks in looks:
            desk.mark(curve[:marks]).run()
        ledgers[name] = pd.DataFrame(map(fact_of, desk.records()))
    daily, *others = (each.drop(columns="backfilled") for each in ledgers.values())
    assert len(daily) == 2
    assert not ledgers["daily"]["backfilled"].any()
    assert all(daily.equals(other) for other in others)


def test_a_second_run_appends_nothing(desk):
    first = desk.run()["verdicts"]
    before = (desk.folder / "records/verdicts.jsonl").read_bytes()
    assert desk.run()["verdicts"].equals(first)
    assert (desk.folder / "records/verdicts.jsonl").read_bytes() == before


def test_a_draft_appends_nothing_and_never_passes(desk):
    tables = desk.mark(returns_with(6, 130)).run(draft=True)
    assert tables["verdicts"].empty
    assert not (desk.folder / "records").exists()
    assert tables["gate"].query("~passed")["criterion"].tolist() == ["verified_run"]


def test_revised_history_is_reported_and_rewrites_nothing(desk):
    before = desk.run()["verdicts"]
    revised = CURVE.assign(equity=CURVE["equity"].mask(CURVE["date"] == "2025-03-05", 1000))
    after = desk.mark(revised).run()["verdicts"]
    assert after["revised"].tolist() == [False, False, True, True]
    assert after.drop(columns="revised").equals(before.drop(columns="revised"))
    assert "the marks up to 2025-03-31 were revised" in desk.warnings


def test_saving_the_file_with_fewer_digits_is_no_revision(desk):
    desk.run()
    shorter = CURVE.assign(equity=CURVE["equity"].map("{:.15g}".format))
    assert not desk.mark(shorter[::-1]).run()["verdicts"]["revised"].any()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda rows: [*rows[:3], rows[3].replace("UNDERPOWERED", "OK")], "line 4 was edited"),
        (lambda rows: rows[:3], "verdicts.jsonl has lost its tail"),
        (lambda rows: rows[1:], "line 1 does not follow"),
    ],
)
def test_a_damaged_ledger_stops_the_run_the_gate_and_an_amendment(desk, damage, message):
    desk.run()
    path = desk.folder / "records/verdicts.jsonl"
    path.write_text("".join(damage(path.read_text().splitlines(keepends=True))))
    for command in (desk.run, desk.check, desk.amend):
        with pytest.raises(CheckFailed, match=message):
            command()


def test_old_underpowered_oks_stay_as_written_and_reset_nothing(desk):
    strike = ("2024-06-28", "DEGRADED", 70, -6.0)
    desk.settle(import_ledger="old.jsonl").old_ledger(strike, *FIVE_READINGS)
    old = desk.run()["verdicts"].query("imported")
    assert old["verdict"].tolist()[-2:] == ["OK", "OK"]
    assert old["reading"].tolist()[-2:] == ["UNDERPOWERED", "UNDERPOWERED"]
    assert old["degraded_streak"].tolist() == [1] * 6
    assert desk.run()["verdicts"]["degraded_streak"].tolist() == [1] * 10

    control = Desk(desk.folder / "control").settle(import_ledger="old.jsonl", min_power=0)
    old = control.mark(CURVE).old_ledger(strike, *FIVE_READINGS).run()["verdicts"].query("imported")
    assert old["degraded_streak"].tolist() == [1, 1, 1, 1, 0, 0]


def test_an_import_strikes_once_a_month(desk):
    daily = [(f"2024-06-{day}", "DEGRADED", 60 + day, -6.0) for day in (24, 25, 26)]
    reading = desk.settle(import_ledger="old.jsonl").old_ledger(*daily).reading()
    assert (reading.degraded_streak, reading.retired) == (1, False)


def test_a_flattering_import_cannot_break_a_streak_of_own_rows(desk):
    desk.mark(returns_with(-8, 110)).settle(import_ledger="old.jsonl")
    desk.old_ledger(("2025-05-15", "OK", 900, 5.0), ("2025-06-05", "OK", 920, 5.0))
    assert desk.reading().retired
    assert desk.gate().value["oos_monitor_verdict"] == "DEGRADED"


def test_editing_or_extending_an_import_cannot_undo_its_retire(desk):
    strikes = [("2024-06-28", "DEGRADED", 70, -6.0), ("2024-08-30", "DEGRADED", 110, -6.0)]
    assert desk.settle(import_ledger="old.jsonl").old_ledger(*strikes).reading().retired
    desk.old_ledger(("2024-07-31", "OK", 90, 9.0), ("2024-08-30", "OK", 110, 9.0))
    assert desk.reading().retired
    assert "old.jsonl was revised on 2024-08-30" in desk.warnings


def test_an_earlier_since_slips_no_month_in(desk):
    desk.settle(since=date(2025, 3, 3)).run()
    desk.settle().now = evening_of("2025-05-08")
    assert desk.run()["verdicts"]["date"].dt.month.tolist() == [3, 4]
