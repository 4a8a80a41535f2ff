"""No yes rests on a price that may be from before its call."""

import pandas as pd
import pytest

from ambang_pipelines_tests.audit.assumptions.doubted import DAYS, calls, offered
from ambang_pipelines_tests.market.ingest.made import minutes

BROKER = 'timezone = "America/New_York+7"'


@pytest.fixture
def coins(study):
    study.calendar = "24/7"
    return study


def four_hours(time="timestamp"):
    """Stamped with their ends. The price rises from 100 to 110 between 04:00 and 08:00."""
    ends = pd.date_range("2025-03-03 04:00Z", periods=4, freq="4h")
    bars = pd.DataFrame({time: ends, "open": [100, 100, 110, 110], "close": [100, 110, 110, 110]})
    return {"bars/BTC_USDT.csv": bars, "calls.csv": calls("2025-03-03T07:59:00Z", symbol="BTC")}


def test_round_the_clock_there_is_no_yes_until_the_stamp_is_stated(coins):
    coins.resolution = coins.horizon = "4h"
    guessed = coins.audit(four_hours())
    assert (guessed.bps, guessed.withheld) == (pytest.approx([1000]), ["stamp"])
    stated = coins.audit({}, 'stamp = "close"')
    assert (stated.bps, stated.kinds) == ([0], [])
    assert coins.audit({}, 'stamp = "open"').kinds == []
    found, asked = coins.proposed("24/7")
    assert "stamp" not in [*found, *asked]


@pytest.mark.parametrize(("column", "bps"), [("open_time", 1000), ("close_time", 0)])
def test_a_columns_name_says_which_end_it_marks(coins, column, bps):
    coins.resolution = coins.horizon = "4h"
    audited = coins.audit(four_hours(column), f'columns = {{ timestamp = "{column}" }}')
    assert (audited.bps, audited.kinds) == (pytest.approx([bps]), [])


@pytest.mark.parametrize(
    ("hours", "withheld"),
    [(("09:30", "15:59"), []), (("04:00", "19:59"), []), (("11:00", "13:00"), ["stamp"])],
)
def test_an_exchanges_open_confirms_the_stamp(study, hours, withheld):
    study.resolution, study.horizon = "minute", "30m"
    files = {"bars/XYZ.csv": minutes(DAYS[:2], [hours]), "calls.csv": calls(f"{DAYS[0]}T15:30:00Z")}
    assert study.audit(files).withheld == withheld


def snapshots(header, time=" 00:00:00 UTC"):
    """The price rose during 3 March, before the call."""
    rows = "".join(f"2025-03-0{day}{time},{100 if day < 4 else 110}\n" for day in range(1, 9))
    log = calls("2025-03-03T20:00:00Z", symbol="BTC")
    return {"bars/btc-usd-max.csv": f"{header}\n{rows}", "calls.csv": log}


@pytest.mark.parametrize("stated", ["", 'columns = { timestamp = "snapped_at" }'])
def test_coingeckos_midnight_price_closes_the_day_before(coins, stated):
    audited = coins.audit(snapshots("snapped_at,price"), stated)
    assert (audited.bps, audited.kinds) == ([0], [])


@pytest.mark.parametrize("time", [" 00:00:00 UTC", ""])
def test_other_midnight_prices_are_asked_about(coins, time):
    asked = coins.question(snapshots("date,price", time))
    assert coins.audit({}, offered(asked, "stamp")).bps == [0]
    assert coins.audit({}, 'stamp = "open"').bps == pytest.approx([1000])
    assert coins.proposed("24/7")[1] == ["stamp"]


@pytest.mark.parametrize(
    ("time", "stated"), [("T15:00:00Z", 'stamp = "close"'), ("", 'timezone = "Asia/Tokyo"')]
)
def test_a_day_that_ends_before_midnight_is_asked_about_if_a_call_falls_between(
    coins, time, stated
):
    assert "up to 9 h before" in coins.question(snapshots("date,close", time), stated)
    earlier = {"calls.csv": calls("2025-03-03T14:00:00Z", symbol="BTC")}
    assert coins.audit(earlier, stated).kinds == []


def test_a_stocks_price_that_was_polled_at_noon_is_no_close(study):
    rows = "".join(f"XYZ,{day}T16:00:00Z,100\n" for day in DAYS[:4])
    files = {"bars/a.csv": f"symbol,time,price\n{rows}", "calls.csv": calls(f"{DAYS[1]}T19:00:00Z")}
    assert "up to 4 h before" in study.question(files)


def metatrader(*days):
    """Hourly bars on the broker's clock. The one that starts at h o'clock opens at 97 + h."""
    header = "<DATE>\t<TIME>\t<OPEN>\t<CLOSE>\t<TICKVOL>\t<SPREAD>\n"
    rows = (
        f"{day}\t{h:02}:00:00\t{97 + h}\t{98 + h}\t9\t5\n" for day in days for h in range(3, 11)
    )
    return header + "".join(rows)


@pytest.mark.parametrize("zone", ["Europe/Athens", "Etc/GMT-2"])
def test_a_brokers_clock_is_asked_about_while_new_york_alone_is_on_summer_time(coins, zone):
    coins.resolution = coins.horizon = "1h"
    stated = f'timezone = "{zone}"'
    before = calls("2025-03-06T02:30:00Z", symbol="XAUUSD")
    files = {"bars/XAUUSD_H1.csv": metatrader("2025.03.06", "2025.03.11"), "calls.csv": before}
    assert coins.audit(files, stated).markouts["t0_price"].tolist() == [102]

    both = calls("2025-03-06T02:30:00Z", "2025-03-11T02:30:00Z", symbol="XAUUSD")
    asked = coins.question({"calls.csv": both}, stated)
    assert offered(asked, "timezone") == BROKER
    # 03:00 UTC is 05:00 on the broker's clock in winter, and 06:00 in New York's summer.
    audited = coins.audit({}, BROKER)
    assert audited.markouts["t0_price"].tolist() == [102, 103]
    assert (audited.kinds, audited.withheld) == (["timezone"], [])
    kept = coins.audit({}, f"{stated}\n{offered(asked, 'skip_checks')}")
    assert kept.markouts["t0_price"].tolist() == [102, 102]


def test_a_call_on_a_bar_that_was_not_over_is_pending(study):
    days = [*DAYS[:3], f"{DAYS[3]} 09:47:12-04:00"]
    bars = pd.DataFrame({"date": days, "open": 100, "close": [100, 100, 100, 103]})
    audited = study.audit({"bars/XYZ.csv": bars, "calls.csv": calls(f"{DAYS[1]}T22:00:00Z")})
    assert audited.markouts["status"].tolist() == ["pending"]


def test_quotes_that_repeat_while_the_market_is_shut_withhold(coins):
    coins.resolution, coins.horizon = "quotes", "1h"
    times = pd.date_range("2025-03-01 00:00:05Z", periods=8, freq="h")
    quotes = pd.DataFrame({"time": times, "price": [100] * 6 + [101, 102]})
    log = calls(*(times[:6] - pd.Timedelta("1s")), symbol="XAUUSD")
    assert coins.audit({"bars/XAUUSD.csv": quotes, "calls.csv": log}).withheld == ["quotes"]
    assert coins.audit({}, 'skip_checks = ["quotes"]').kinds == []
