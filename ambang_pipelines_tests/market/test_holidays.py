"""A study goes on after its exchange's calendar has ended.

The calendars are cut at the end of 2025, so that no upgrade of exchange-calendars moves their end.
"""

from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest
from exchange_calendars.exchange_calendar_xbom import XBOMExchangeCalendar
from exchange_calendars.exchange_calendar_xsau import XSAUExchangeCalendar
from exchange_calendars.exchange_calendar_xshg import XSHGExchangeCalendar

from ambang_pipelines import read_table
from ambang_pipelines.audit.bars_needed import bars_for_calls
from ambang_pipelines.cli.inputs import market_from_files
from ambang_pipelines.defs.steps import Graph
from ambang_pipelines.market.bars import Bars, BarsInMemory
from ambang_pipelines.market.calendar import audit_calendar, get_calendar
from ambang_pipelines.market.holidays.finding import (
    calendar_assumptions,
    find_holidays,
    study_with_holidays,
    without_published_days,
)
from ambang_pipelines.market.stamps import iso
from ambang_pipelines.study import load_study
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.binding import bound_settings
from ambang_pipelines_tests.studies import evaluated

HOLIDAY = "2026-01-26"
WEEKDAYS = pd.bdate_range("2026-01-01", "2026-02-27")
AUDIT = AuditSettings(calendar="XBOM", benchmark="IDX")


@pytest.fixture(scope="module", autouse=True)
def calendars_that_end_in_2025():
    with pytest.MonkeyPatch.context() as patch:
        for factory in (XBOMExchangeCalendar, XSAUExchangeCalendar, XSHGExchangeCalendar):
            patch.setattr(factory, "bound_max", classmethod(lambda _: pd.Timestamp("2025-12-31")))
        get_calendar.cache_clear()
        yield
    get_calendar.cache_clear()


@pytest.mark.parametrize(
    ("name", "days", "hours"),
    [
        ("XBOM", [4, 5, 6, 7, 8], ["03:45", "10:00", "10:00", "10:00"]),
        ("XSHG", [4, 5, 6, 7, 8], ["01:30", "03:30", "05:00", "07:00"]),
        # Riyadh trades from Sunday to Thursday.
        ("XSAU", [3, 4, 5, 6, 7], ["07:00", "12:00", "12:00", "12:00"]),
    ],
)
def test_past_its_end_a_calendar_has_the_exchanges_week_and_hours(name, days, hours):
    calendar = get_calendar(name)
    week = slice(calendar.session_from("2027-01-03"), calendar.session_until("2027-01-09") + 1)
    assert calendar.dates[week].tolist() == [date(2027, 1, day) for day in days]
    at = calendar.session_from("2027-01-04")
    found = (calendar.opens, calendar.break_starts, calendar.break_ends, calendar.closes)
    assert [iso(each[at]) for each in found] == [f"2027-01-04T{time}:00Z" for time in hours]


def held(**lacking):
    """Daily bars of each symbol on every weekday but those that it lacks."""
    calendar, bars = get_calendar("XBOM"), {}
    for symbol, days in lacking.items():
        at = calendar.opens[calendar.session_from(WEEKDAYS.difference(pd.DatetimeIndex(days)))]
        bars[symbol] = Bars(symbol, at, np.full(len(at), 100.0))
    return BarsInMemory(bars, "daily")


def found(bars, audit=AUDIT):
    holidays = find_holidays(bars, audit)
    return dict(zip(holidays["date"].astype(str), holidays["n_traded"], strict=True))


def test_a_holiday_is_a_short_gap_in_all_the_bars():
    off, fortnight = [HOLIDAY], pd.bdate_range("2026-02-02", "2026-02-13")
    assert found(held(IDX=off, A=off, B=[*off, "2026-01-28"])) == {HOLIDAY: 0}
    assert found(held(IDX=off, A=[], B=[])) == {}
    assert found(held(IDX=fortnight, A=fortnight)) == {}
    no_benchmark = AuditSettings(calendar="XBOM", benchmark="none")
    assert found(held(A=off, B=[*off, "2026-01-28"]), no_benchmark) == {HOLIDAY: 0}


def test_a_day_on_which_a_few_traded_withholds_a_yes_until_it_is_settled():
    bars = held(IDX=[HOLIDAY], A=[HOLIDAY], B=[HOLIDAY], C=[])
    times = pd.to_datetime(["2026-01-30T10:00Z"])
    markouts = pd.DataFrame({"t0": times, "exit_at": times})
    stated, doubt = calendar_assumptions(AUDIT, find_holidays(bars, AUDIT), markouts)
    assert (stated["withholds"], doubt["withholds"]) == (False, True)
    assert "ends on 2025-12-31" in stated["text"]
    assert f"closed_sessions = [{HOLIDAY}]" in doubt["remedy"]
    assert found(bars, AUDIT.model_copy(update={"extra_sessions": (date(2026, 1, 26),)})) == {}
    earlier = markouts - pd.Timedelta(days=60)
    assert calendar_assumptions(AUDIT, find_holidays(bars, AUDIT), earlier) == []


@pytest.fixture
def indian(tmp_path):
    """A stock that gains 1 a session from 100, and a call that enters on the Friday before the
    holiday, at the close of its 17th session."""
    days = WEEKDAYS.drop(HOLIDAY)
    closes = pd.DataFrame({"IDX": 500.0, "ZA": 100.0 + np.arange(len(days))}, days)
    closes.stack().rename("close").rename_axis(["date", "symbol"]).to_csv(tmp_path / "bars.csv")
    (tmp_path / "signals.csv").write_text(
        "posted_at,symbol,direction,confidence\n2026-01-23T05:00:00Z,ZA,BULLISH,0.9\n"
    )
    (tmp_path / "ambang.toml").write_text(
        'signals.path = "signals.csv"\n'
        'bars = { path = "bars.csv", resolution = "daily", prices = "raw" }\n'
        'audit = { calendar = "XBOM", benchmark = "IDX", horizons = ["1d", "5d"] }\n'
    )
    return tmp_path


def test_a_holiday_past_the_end_is_no_session_of_a_horizon(indian):
    made = evaluated(indian, "markouts")
    markouts = made.markouts
    assert markouts["status"].tolist() == ["ok", "ok"]
    assert markouts["exit_at"].dt.strftime("%m-%d").tolist() == ["01-27", "02-02"]
    assert markouts["adjusted_bps"].tolist() == pytest.approx([1e4 / 116, 5e4 / 116])

    study = load_study(indian)
    assert not market_from_files(study).market.conventions.calendar.is_session(HOLIDAY)
    observing = study_with_holidays(study, made.holidays)
    assert not audit_calendar(observing.audit).is_session(HOLIDAY)
    assert bound_settings(observing, "curve") == bound_settings(study, "curve")
    assert observing.model_dump(mode="json") == study.model_dump(mode="json")


def test_every_step_after_the_bars_is_told_the_holidays(indian):
    steps = Graph.of(load_study(indian)).makers
    for name in ("entries", "adjustments", "edge_calls", "placebo"):
        assert "holidays" in steps[name].parameters


def test_a_fetch_reaches_the_exit_of_a_call_that_is_held_over_a_long_holiday(indian):
    calls = pd.DataFrame({"symbol": ["ZA"], "posted_at": pd.to_datetime(["2026-01-23T05:00Z"])})
    needs = bars_for_calls(load_study(indian), calls, datetime(2026, 6, 1, tzinfo=UTC))
    # From the open of 26 January: five sessions, five to tell a delisting, and a holiday of eight.
    assert get_calendar("XBOM").dates[needs.sessions[-1]] == np.datetime64("2026-02-19")


@pytest.mark.whole_run
def test_a_whole_study_goes_on_and_states_its_assumption(ambang, indian, tmp_path_factory):
    (indian / "golden.csv").write_text(
        "symbol,posted_at,direction,horizon,status,signed_bps,adjusted_bps\n"
        "ZA,2026-01-23T05:00:00Z,BULLISH,5d,ok,431.03,431.03\n"
    )
    days = WEEKDAYS.drop(HOLIDAY)
    marks = pd.DataFrame({"date": days, "equity": 1000 + np.arange(len(days)) % 3})
    marks.to_csv(indian / "curve.csv", index=False)
    with (indian / "ambang.toml").open("a") as settings:
        settings.write('[[monitor]]\nname = "bot"\npath = "curve.csv"\nsince = 2026-01-01\n')

    result = ambang("run", indian)
    assert result.exit_code == 0, result.output
    assert "XBOM calendar ends on 2025-12-31" in " ".join(result.stdout.split())
    assert "missing" not in result.stderr
    assert read_table(indian, "bar_files")["n_missing_sessions"].sum() == 0
    assert read_table(indian, "curves")["missed_sessions"].sum() == 0
    assert "had no mark" not in ambang("gate", indian).stdout

    package = tmp_path_factory.mktemp("frozen") / "package"
    assert ambang("freeze", indian, "--out", package).exit_code == 0
    verified = ambang("verify", package, "--inputs", indian)
    assert verified.exit_code == 0, verified.output


def test_a_package_may_hold_holidays_that_the_calendar_has_since_learnt():
    # Christmas is in the calendar, and Christmas Eve was a session.
    frozen = pd.DataFrame({"date": pd.to_datetime(["2025-12-24", "2025-12-25"]), "n_traded": 0})
    kept = without_published_days("holidays", frozen, frozen[:0], AUDIT)
    assert kept["date"].astype(str).tolist() == ["2025-12-24"]
    assumed = pd.DataFrame({"kind": ["calendar", "split"]})
    assert without_published_days("assumptions", assumed, assumed, AUDIT).equals(assumed)
    assert without_published_days("assumptions", assumed, assumed[1:], AUDIT).equals(assumed[1:])
