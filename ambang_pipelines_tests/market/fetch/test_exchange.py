"""Coins: the real ccxt against stand-ins for three exchanges, and Yahoo's."""

import sys
import time
from datetime import UTC, datetime, timedelta

import ccxt
import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.fetch.choice import choose_bars
from ambang_pipelines.market.fetch.needs import Needs
from ambang_pipelines.market.fetch.vendors.vendor import BarRequest, open_client, vendor_named
from ambang_pipelines.study import load_study
from ambang_pipelines.study.fetch import FetchSettings
from ambang_pipelines_tests.market.fetch.exchanges import coin_price, seconds
from ambang_pipelines_tests.market.fetch.servers import is_for_bars
from ambang_pipelines_tests.market.fetch.studies import DAILY, recorded, run_fetch, table_of
from ambang_pipelines_tests.studies import edit

every_exchange = pytest.mark.parametrize("exchange", ["binance", "coinbase", "kraken"])


@pytest.fixture
def ask(server, clock):
    def ask(exchange, start="2024-06-10", end="2024-06-30", resolution="1h", symbol="BTC/USD"):
        settings = FetchSettings(exchange=exchange, base_url=server.url, requests_per_minute=10**6)
        vendor = vendor_named("ccxt", settings)
        client = open_client(vendor, settings, get_calendar("24/7"), clock.sleep, clock)
        times = (pd.Timestamp(each, tz="UTC") for each in (start, end))
        return client.bars(BarRequest(symbol, *times, resolution, "raw"))

    return ask


def hours(start, end):
    return [*pd.date_range(start, end, freq="h", inclusive="left", tz="UTC")]


@every_exchange
def test_every_page_is_read_and_no_column_is_mixed_up(server, ask, exchange):
    # Binance's pages then hold fewer bars than ccxt believes.
    server.page_size = 200
    bars = ask(exchange)
    assert bars["timestamp"].tolist() == hours("2024-06-10", "2024-06-30")
    assert len(server.asked_for_bars()) == {"binance": 3, "coinbase": 2, "kraken": 1}[exchange]
    ends = [coin_price("BTC/USD", seconds(f"2024-06-29T{hour}:00")) for hour in (22, 23)]
    assert bars.iloc[-2, 1:].tolist() == [ends[0], max(ends), min(ends), ends[1], 2.5]


@every_exchange
def test_a_stretch_with_no_trade_is_not_the_end(server, ask, exchange):
    quiet = range(seconds("2024-06-03"), seconds("2024-06-29"))
    server.coins.trades = lambda _, second: second not in quiet
    expected = hours("2024-06-02", "2024-06-03") + hours("2024-06-29", "2024-06-30")
    assert ask(exchange, "2024-06-02")["timestamp"].tolist() == expected


@every_exchange
@pytest.mark.parametrize(("size", "last"), [("5m", "2024-07-01T11:55"), ("daily", "2024-06-30")])
def test_the_bar_that_is_still_forming_is_left_out(ask, exchange, size, last):
    bars = ask(exchange, "2024-06-30", "2024-07-01T12:00:30", size)
    assert bars["timestamp"].max() == pd.Timestamp(last, tz="UTC")


@pytest.mark.parametrize(
    ("exchange", "reply", "wait"),
    [
        ("binance", (429, {"code": -1003, "msg": "Too many requests"}, {"Retry-After": 7}), 7),
        ("coinbase", (429, ""), 61),
        ("coinbase", (200, {"message": "try later"}), 1),
        ("kraken", (200, {"error": ["EGeneral:Too many requests"]}), 1),
        ("kraken", (520, "<html>"), 1),
    ],
)
def test_a_busy_exchange_is_waited_for(server, ask, clock, exchange, reply, wait):
    server.spoil(reply)
    assert (len(ask(exchange)), clock.waits) == (480, [wait])


@every_exchange
@pytest.mark.parametrize(
    ("status", "said"),
    [(451, "(?s)HTTP 451.*your country"), (429, "HTTP 429, after 5 tries"), (302, "HTTP 302")],
)
def test_a_refusal_stops_the_fetch_and_stores_nothing(server, coins, exchange, status, said):
    server.meddle = lambda *_: (status, {"code": 0}, {"Location": f"{server.url}/moved"})
    study = coins(exchange=exchange)
    with pytest.raises(InputError, match=said):
        run_fetch(study, "ccxt", choosing=True)
    assert not (study.folder / "bars").exists()
    assert len(server.requests) == (5 if status == 429 else 1)


def test_an_exchanges_own_error_is_quoted(server, ask):
    server.spoil((200, {"error": ["EGeneral:Invalid arguments"]}))
    with pytest.raises(InputError, match=r"Kraken refused.*Invalid arguments"):
        ask("kraken")


def test_days_that_start_in_another_zone_are_refused(server, ask):
    server.spoil(lambda page: [[row[0] + 16 * 3_600_000, *row[1:]] for row in page])
    with pytest.raises(InputError, match="midnight UTC"):
        ask("binance", resolution="daily")


@every_exchange
def test_every_request_of_ccxts_goes_through_the_session_that_is_confined(server, ask, exchange):
    """It names its own hosts, so what arrives here was rerouted, and nothing else was tried."""
    sent, fetch = [], ccxt.Exchange.fetch
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ccxt.Exchange, "fetch", lambda *args: sent.append(args) or fetch(*args))
        ask(exchange)
    assert len(sent) == len(server.requests) > len(server.asked_for_bars())


@pytest.mark.parametrize(
    ("posted", "size"),
    [("2024-06-28", "15m"), ("2024-06-06", "1h"), ("2024-04-01", "4h"), ("2023-09-01", "daily")],
)
def test_an_exchange_that_keeps_only_recent_bars_gives_a_size_that_reaches(coins, posted, size):
    study = coins(exchange="kraken", posted=[f"{posted}T22:30:00Z"], horizons='["5m", "1d"]')
    run_fetch(study, "ccxt", choosing=True)
    ((first, last),) = recorded(study)["ETH/USD"]
    assert load_study(study.folder).bars.resolution == size
    assert first <= posted < last
    # Kraken's 720 bars don't reach the 61 days before the call, unless they are daily.
    assert bool(load_study(study.folder).daily_bars) == (size != "daily")


@pytest.mark.parametrize(
    ("horizons", "size"),
    [('["1h", "close", "5d"]', "1h"), ('["90m"]', "15m"), ('["own"]', "5m"), ('["7m"]', "minute")],
)
def test_an_exchanges_bars_are_no_finer_than_the_horizons_need(coins, horizons, size):
    study = coins(horizons=horizons)
    now, calendar = datetime(2024, 7, 1, tzinfo=UTC), get_calendar("24/7")
    days = range(*calendar.session_from(["2024-06-06", "2024-06-08"]))
    vendor = vendor_named("ccxt", study.fetch)
    client = open_client(vendor, study.fetch, calendar, time.sleep, time.monotonic)
    needs = Needs(None, ("ETH/USD",), {}, days, days)
    assert choose_bars(study, needs, vendor, client, now).bars.resolution == size


@pytest.mark.parametrize(
    # ccxt allows Coinbase a request every 34 ms, and counts one for bars as three.
    ("stated", "rate"),
    [("", 588), ("requests_per_minute = 90\n", 90)],
)
def test_the_wait_that_is_announced_is_the_wait(server, coins, clock, caplog, stated, rate):
    file = coins().folder / "ambang.toml"
    edit(file, "requests_per_minute = 1000000\n", stated)
    settings = load_study(file).fetch
    client = open_client(
        vendor_named("ccxt", settings), settings, get_calendar("24/7"), clock.sleep, clock
    )
    client.transport.announce_wait(60 * rate + 100)
    sent, start = [], pd.Timestamp("2024-06-01", tz="UTC")
    server.meddle = lambda request, _: sent.append(clock()) if is_for_bars(request) else None
    client.bars(BarRequest("ETH/USD", start, start + timedelta(hours=15), "minute", "raw"))
    assert np.diff(sent) == pytest.approx([60 / rate] * 2, rel=0.001)
    assert f"at least {60 + 100 // rate} minutes" in caplog.text
    assert f"at {rate} a minute" in caplog.text


def test_a_stated_size_that_is_not_kept_stops_and_is_no_delisting(coins, caplog):
    study = coins(exchange="kraken", bars='resolution = "5m"')
    with pytest.raises(InputError, match=r"(?s)Kraken gave no bars for ETH/USD.*only its latest"):
        run_fetch(study, "ccxt", choosing=True)
    assert recorded(study) == {}
    assert "it may keep only recent bars" in caplog.text


def test_spellings_are_one_pair_and_a_bare_coin_takes_the_pair_that_fits(server, coins, caplog):
    study = coins(["BTCUSDT", "BTC-USDT", "BTC", "ETH", "SOL/USD"], "binance", bars=DAILY)
    run_fetch(study, "ccxt")
    assert set(recorded(study)) == {"BTC/USDT", "ETH/USDT"}
    assert "ETH as ETH/USDT" in caplog.text
    assert "Binance has no SOL/USD. It has SOL/USDT." in caplog.text


def test_a_coin_that_stops_trading_costs_the_others_nothing_and_is_seen_to_stop(server, coins):
    server.coins.trades = lambda pair, at: pair != "ETH/USD" or at < seconds("2024-06-08")
    study = coins(["ETH/USD", "ETH/USD", "SOL/USDT"], bars=DAILY)
    assert run_fetch(study, "ccxt").downloads["n_missing"].tolist() == [0, 0]
    before = len(server.requests)
    assert (run_fetch(study, "ccxt").n_bars, len(server.requests)) == (0, before)


def test_another_exchanges_prices_must_join(server, coins):
    run_fetch(coins(bars=DAILY), "ccxt", now="2024-06-09T12:00")
    server.spoil(lambda page: [[*row[:4], float(row[4]) * 1.1, *row[5:]] for row in page])
    with pytest.raises(InputError, match="Binance would not join"):
        run_fetch(coins(exchange="binance", bars=DAILY), "ccxt")


def test_what_cannot_work_stops_before_any_request(server, coins, make, monkeypatch):
    for study, vendor, said in [
        (lambda: coins(exchange="krakken"), "ccxt", 'Did you mean "kraken"'),
        (lambda: coins(bars='resolution = "4h"'), "ccxt", "It has minute, 5m, .* 6h and daily"),
        (lambda: coins(), "alpaca", "yfinance or ccxt"),
        (lambda: make(), "ccxt", 'calendar = "24/7"'),
        (lambda: coins(exchange='kraken"\nvendor = "alpaca'), "ccxt", "takes no exchange"),
    ]:
        with pytest.raises(InputError, match=said):
            run_fetch(study(), vendor, choosing=True)
    monkeypatch.delitem(sys.modules, "ambang_pipelines.market.fetch.vendors.exchange")
    monkeypatch.setitem(sys.modules, "ccxt", None)
    with pytest.raises(InputError, match=r'pip install "\.\[ccxt\]"'):
        run_fetch(coins(), "ccxt")
    assert server.requests == []


def test_yahoo_names_the_coin_and_says_when_dollars_stand_in(coins, caplog):
    study = coins(["BTC-USD", "ETHUSDT", "XAU/USD", "SOL/USDT:USDT"], None, bars=DAILY)
    run_fetch(study, "yfinance", choosing=True)
    assert set(recorded(study)) == {"BTC/USD", "ETH/USDT"}
    assert "BTC/USD is priced as Yahoo's BTC-USD, Made-up BTC." in caplog.text
    assert "ETH/USDT is priced as Yahoo's ETH-USD, Made-up ETH, in dollars" in caplog.text
    assert "SOL/USDT:USDT and XAU/USD: Yahoo has no perpetuals, spot metals" in caplog.text


@pytest.mark.whole_run
@pytest.mark.parametrize(("exchange", "days_ago"), [("kraken", 20), (None, 100)])
def test_the_command_prices_a_call_across_midnight(ambang, server, coins, exchange, days_ago):
    server.coins.now, server.coins.pairs = int(time.time()), ("BTC/USD", "ETH/USD")
    day = (datetime.now(UTC) - timedelta(days_ago)).date()
    study = coins(["ETH"], exchange, posted=[f"{day}T22:30:00Z"], horizons='["4h"]')
    done = ambang("fetch", study.folder)
    assert f"from {'Kraken' if exchange else 'Yahoo'}" in done.stdout, done.stderr
    bought, sold = (coin_price("ETH/USD", seconds(f"{day}T23:00") + h * 3600) for h in (0, 4))
    marked = table_of(study, "markouts")["signed_bps"].item()
    assert marked == pytest.approx(1e4 * (sold / bought - 1))
