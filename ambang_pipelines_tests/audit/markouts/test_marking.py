"""Every expected value here is worked out from the prices that the test lays down."""

from datetime import date

import pandas as pd
import pytest
from pytest import approx

from ambang_pipelines.audit.markouts.warnings import closing_jump_warnings
from ambang_pipelines.errors import InputError
from ambang_pipelines_tests.markets import at, daily, flat, mark, mark_one

DAY = "2026-06-08"
SPY = flat(DAY, "2026-06-18")
POSTED = f"{DAY} 09:59:30"
ENTRY = {f"{DAY} 10:00": (100, 101)}
LATER = {"2026-06-18 16:00": 1}


def test_a_return_runs_from_an_open_to_a_close_less_the_benchmark():
    stock = ENTRY | {f"{DAY} 11:00": (50, 103)}
    benchmark = SPY | {f"{DAY} 10:00": (200, 1), f"{DAY} 11:00": (1, 202)}
    row = mark_one(POSTED, stock, benchmark, "1h", direction="BEARISH")
    assert (row.status, row.t0, row.exit_at) == ("ok", at(f"{DAY} 10:00"), at(f"{DAY} 11:00"))
    assert (row.signed_bps, row.adjusted_bps) == approx((-300, -200))
    assert not (row.late_entry or row.stale_exit or row.clamped or row.unrecoverable)


def test_an_entry_may_be_five_minutes_late_and_the_horizon_counts_from_it():
    row = mark_one(POSTED, {f"{DAY} 10:05": 100, f"{DAY} 11:00": 1, f"{DAY} 11:05": 102}, SPY, "1h")
    assert (row.late_entry, row.t0, row.signed_bps) == (True, at(f"{DAY} 10:05"), approx(200))


@pytest.mark.parametrize(("bar", "unrecoverable"), [("10:06", False), ("09:59", True)])
def test_with_no_entry_bar_t0_stays_the_calendar_t0(bar, unrecoverable):
    row = mark_one(POSTED, {f"{DAY} {bar}": 100}, SPY, "1h")
    assert (row.status, row.t0) == ("missing_t0_bar", at(f"{DAY} 10:00"))
    assert row.unrecoverable == unrecoverable
    assert pd.isna(row.adjusted_bps)


def test_the_closing_minute_is_no_entry():
    assert mark_one(f"{DAY} 15:57", {f"{DAY} 16:00": 9}, SPY, "1d").status == "missing_t0_bar"


@pytest.mark.parametrize(("bar", "status"), [("10:30", "ok"), ("10:29", "missing_exit_bar")])
def test_an_exit_may_be_thirty_minutes_stale(bar, status):
    row = mark_one(POSTED, ENTRY | {f"{DAY} {bar}": 102} | LATER, SPY, "1h")
    assert (row.status, row.stale_exit) == (status, status == "ok")


def test_the_benchmark_covers_the_stocks_own_window():
    benchmark = SPY | {f"{DAY} 10:40": 101, f"{DAY} 11:00": 150}
    row = mark_one(POSTED, ENTRY | {f"{DAY} 10:40": 101} | LATER, benchmark, "1h")
    assert row.adjusted_bps == approx(0)


@pytest.mark.parametrize(("bar", "status"), [("09:55", "ok"), ("09:54", "missing_benchmark")])
def test_the_benchmark_may_enter_on_a_close_five_minutes_old(bar, status):
    benchmark = {f"{DAY} {bar}": (1, 100), f"{DAY} 10:01": 7, f"{DAY} 11:00": 101}
    row = mark_one(POSTED, ENTRY | {f"{DAY} 11:00": 103}, benchmark, "1h")
    assert row.status == status
    assert row.adjusted_bps == approx(200 if status == "ok" else float("nan"), nan_ok=True)


@pytest.mark.parametrize(
    ("convention", "bps"),
    [("closing_minute", 400), ("last_regular_minute", 200), ("official", 201)],
)
def test_each_session_close_convention(convention, bps):
    stock = {f"{DAY} 15:30": 100, f"{DAY} 15:59": 102, f"{DAY} 16:00": 104, f"{DAY} 16:01": 1}
    official = {"XYZ": daily({DAY: 102.01}), "SPY": daily({DAY: 100})}
    row = mark_one(f"{DAY} 15:29", stock, SPY, "1h", session_close=convention, official=official)
    assert (row.adjusted_bps, row.clamped, row.stale_exit) == (approx(bps), True, False)
    warnings = closing_jump_warnings(row.to_frame().T)
    assert len(warnings) == (convention == "closing_minute")
    assert all("XYZ 2026-06-08 (+196 bps)" in warning for warning in warnings)


def test_a_missing_official_close_is_not_made_up_from_the_minutes():
    official = {"XYZ": daily({"2026-06-09": 100}), "SPY": daily({DAY: 100})}
    row = mark_one(POSTED, SPY, SPY, "close", session_close="official", official=official)
    assert row.status == "missing_exit_bar"


def test_split_adjusted_official_closes_join_raw_minutes():
    options = {"session_close": "official", "official_basis": "split_adjusted"}
    options["official"] = {"XYZ": daily({DAY: 25.025}), "SPY": daily({DAY: 100})}
    split = [("XYZ", "2027-01-04", "split", 4)]
    assert mark_one(POSTED, SPY, SPY, "close", split, **options).adjusted_bps == approx(10)
    with pytest.raises(InputError, match="another price basis"):
        mark_one(POSTED, SPY, SPY, "close", **options)
    with pytest.raises(InputError, match="count a dividend twice"):
        mark_one(POSTED, SPY, SPY, "close", **options | {"official_basis": "adjusted"})


def test_a_half_day_closes_at_one():
    day = flat("2024-11-29", "2024-11-29")
    row = mark_one("2024-11-29 10:00", day | {"2024-11-29 13:00": 101}, day, "close")
    assert (row.exit_at, row.signed_bps) == (at("2024-11-29 13:00"), approx(100))


@pytest.mark.parametrize(("day", "ends"), [("2024-07-01", "2024-07-09"), (DAY, "2026-06-15")])
def test_five_days_are_five_sessions(day, ends):
    prices = flat(day, pd.Timestamp(day) + pd.Timedelta(days=10))
    assert mark_one(f"{day} 10:00", prices, prices, "5d").exit_at == at(f"{ends} 16:00")


def test_a_target_at_lunch_is_clamped_to_the_morning_close():
    prices = {"2025-03-04 11:30": 100, "2025-03-04 11:59": 101, "2025-03-04 13:00": 150}
    options = {"calendar": "XHKG", "zone": "Asia/Hong_Kong"}
    row = mark_one("2025-03-04 11:29", prices, prices, "1h", **options)
    assert (row.signed_bps, row.clamped, row.stale_exit) == (approx(100), True, False)


def test_what_lies_past_the_cutoff_is_pending():
    assert mark_one("2026-06-18 17:00", SPY, SPY, "1h").status == "pending"
    assert mark_one("2026-06-17 10:00", SPY, SPY, "5d").status == "pending"
    assert mark_one(POSTED, SPY, SPY, "1d", cutoff=date(2026, 6, 8)).status == "pending"
    assert mark_one(POSTED, SPY, SPY, "close", cutoff=date(2026, 6, 8)).status == "ok"


def test_the_cutoff_is_the_earlier_of_the_benchmark_and_the_other_symbols():
    rows = mark([("XYZ", POSTED, "BULLISH")], {"XYZ": flat(DAY, DAY), "SPY": SPY}, ["5d"])
    assert rows.status.tolist() == ["pending"]


def test_an_immature_signal_can_be_priced_at_its_last_regular_bar():
    stock = SPY | {"2026-06-18 16:00": 103}
    row = mark_one("2026-06-17 10:00", stock, SPY, "5d", immature="terminal_print")
    assert (row.status, row.adjusted_bps) == ("terminal_print", approx(300))


@pytest.mark.parametrize(("last", "status"), [("11", "terminal_print"), ("12", "pending")])
def test_a_symbol_has_ended_after_five_silent_sessions(last, status):
    stock = ENTRY | {f"2026-06-{last} 14:00": 80, f"2026-06-{last} 18:00": 5}
    row = mark_one(POSTED, stock, SPY, "5d")
    assert row.status == status
    assert row.signed_bps == approx(-2000 if last == "11" else float("nan"), nan_ok=True)


@pytest.mark.parametrize(
    ("back_at", "actions", "status"),
    [
        (194, [], "broken_series"),
        (6, [], "broken_series"),
        (23, [], "ok"),
        (120, [("XYZ", "2026-03-02", "split", 0.1)], "ok"),
    ],
)
def test_a_reused_ticker_is_a_broken_series(back_at, actions, status):
    benchmark = daily(dict.fromkeys(pd.bdate_range("2026-01-05", "2026-05-08").date, 100))
    stock = daily({"2026-01-05": 12, "2026-05-05": back_at, "2026-05-06": back_at})
    row = mark_one("2026-01-05 08:00", stock, benchmark, "84d", actions, resolution="daily")
    assert row.status == status


def test_a_hole_in_the_whole_download_breaks_no_series():
    prices = daily({"2026-01-05": 12, "2026-05-06": 194})
    assert mark_one("2026-01-05 08:00", prices, prices, "84d", resolution="daily").status == "ok"


def test_a_missing_close_is_never_filled_forward():
    benchmark = daily({"2026-06-08": 1, "2026-06-09": 1, "2026-06-10": 1})
    prices = {"XYZ": daily({"2026-06-08": 100, "2026-06-10": 110}), "SPY": benchmark}
    signals = [("XYZ", f"2026-06-0{day} 12:00", "BULLISH") for day in (8, 9)]
    rows = mark(signals, prices, ["1d"], resolution="closes")
    assert rows.status.tolist() == ["missing_exit_bar", "missing_t0_bar"]


def test_a_missing_benchmark_row_never_gives_unequal_windows():
    stock = daily({"2026-06-08": 100, "2026-06-09": 101, "2026-06-10": 102})
    prices = {"XYZ": stock, "SPY": daily({"2026-06-08": 100, "2026-06-10": 102})}
    rows = mark([("XYZ", POSTED, "BULLISH")], prices, ["1d", "2d"], resolution="closes")
    assert rows.status.tolist() == ["missing_benchmark", "ok"]
    assert rows.adjusted_bps[1] == approx(0)


@pytest.mark.parametrize(
    ("resolution", "horizon", "cause"),
    [("daily", "1h", "daily"), ("closes", "close", "closes alone"), ("minute", "8h", "390")],
)
def test_a_horizon_that_the_bars_cannot_mark_is_refused(resolution, horizon, cause):
    with pytest.raises(InputError, match=cause):
        mark_one(POSTED, daily({DAY: 1}), daily({DAY: 1}), horizon, resolution=resolution)


def test_a_foreign_listing_is_never_priced_on_the_wrong_calendar():
    rows = mark([("BARC.L", POSTED, "BULLISH")], {"BARC.L": SPY, "SPY": SPY}, ["1h"])
    assert rows.status.tolist() == ["missing_t0_bar"]


def test_many_signals_for_one_symbol_in_one_day_are_all_priced():
    times = ["10:00:01", "10:00:01", "10:00:02.5", "13:37:59"]
    rows = mark([("XYZ", f"{DAY} {t}", "BULLISH") for t in times], {"XYZ": SPY, "SPY": SPY}, ["1d"])
    assert rows.status.tolist() == ["ok"] * 4


def test_no_signals_give_an_empty_table():
    assert mark([], {"SPY": SPY}, ["1h", "1d"]).empty
