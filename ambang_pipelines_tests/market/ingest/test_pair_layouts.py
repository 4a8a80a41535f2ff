"""Files of coins and currencies give the synthetic bars that they were made from."""
# Each case stays on its line, as in a table.
# ruff: noqa: E501

import gzip
import io

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.market.ingest.file_symbols import symbol_of
from ambang_pipelines.study.settings import load_study
from ambang_pipelines_tests.market.ingest.test_layouts import headerless, zipped

ALWAYS = '\n[audit]\ncalendar = "24/7"'
HOURLY = 'resolution = "1h"\n'
ATHENS = 'timezone = "Europe/Athens"'


def bars_of(freq):
    """Whole prices, which LEAN would scale if they were a stock's."""
    times = pd.date_range("2024-12-31 12:00Z", periods=24, freq=freq)
    opens = 6000.0 + np.arange(24)
    prices = {"open": opens, "high": opens + 2, "low": opens - 1, "close": opens + 1}
    return pd.DataFrame({"timestamp": times, **prices, "volume": 1.5})


HOURS, MINUTES = bars_of("h"), bars_of("min")
TIME, ROWS = HOURS["timestamp"], HOURS.drop(columns="timestamp")
MS, BROKER = TIME.dt.as_unit("ms").astype("int64"), TIME + pd.Timedelta(hours=2)
KLINES = HOURS.assign(timestamp=MS, close_time=MS + 3_599_999, quote_volume=9.5, count=3, taker_buy_volume=1.0, taker_buy_quote_volume=6.0, ignore=0)  # fmt: skip
DATED = pd.concat([BROKER.dt.strftime("%Y.%m.%d").rename("date"), BROKER.dt.strftime("%H:%M").rename("time"), ROWS], axis=1)  # fmt: skip


def feather(frame):
    frame.rename(columns={"timestamp": "date"}).to_feather(buffer := io.BytesIO())
    return buffer.getvalue()


FILES = {
    "binance, milliseconds and then microseconds": ("BTC/USDT", "", {
        "BTCUSDT-1h-2024-12.zip": zipped({"BTCUSDT-1h-2024-12.csv": headerless(KLINES[:12])}),
        "BTCUSDT-1h-2025-01-01.csv": headerless(KLINES.assign(timestamp=MS * 1000)[12:]),
        "BTCUSDT-1h-2024-12.zip.CHECKSUM": "0f3a  BTCUSDT-1h-2024-12.zip", "BTCUSDT-1d-2024-12.csv": "unread"}),
    "binance, futures": ("1000PEPE/USDT", "", {"1000PEPEUSDT-1h-2024-12.csv": KLINES.rename(columns={"timestamp": "open_time"})}),
    "freqtrade": ("ETH/BTC", "", {"ETH_BTC-1h.feather": feather(HOURS), "ETH_BTC-1m.feather": feather(MINUTES), "ETH_BTC-trades.feather": "unread"}),
    "freqtrade, as JSON": ("ETH/BTC", "", {"ETH_BTC-1h.json.gz": gzip.compress(HOURS.assign(timestamp=MS).to_json(orient="values").encode())}),
    "freqtrade, futures": ("XRP/USDT:USDT", "", {
        "futures/XRP_USDT_USDT-1h-futures.feather": feather(HOURS), "futures/XRP_USDT_USDT-1h-mark.feather": feather(HOURS.assign(close=1.0)),
        "futures/XRP_USDT_USDT-1h-funding_rate.feather": "unread", "futures/leverage_tiers_USDT.json": "{}"}),
    "lean_crypto": ("BTC/USD", "", {
        "hour/btcusd_trade.zip": zipped({"btcusd.csv": headerless(HOURS.assign(timestamp=TIME.dt.strftime("%Y%m%d %H:%M")))}),
        "daily/btcusd_trade.zip": zipped({"btcusd.csv": "unread"}), "minute/btcusd/20241231_trade.zip": zipped({"20241231_btcusd_minute_trade.csv": "unread"})}),
    "tradingview": ("BTC/USDT:USDT", "", {"BINANCE_BTCUSDT.P, 60_a1b2c.csv": HOURS.assign(timestamp=MS // 1000).rename(columns={"timestamp": "time"})}),
    "tradingview, with offsets": ("EUR/USD", "", {"FX_IDC_EURUSD, 60.csv": HOURS.assign(timestamp=TIME.dt.tz_convert("Asia/Jakarta")).rename(columns={"timestamp": "time"})}),
    "metatrader, 4": ("XAU/USD", ATHENS, {"XAUUSD.r60.csv": headerless(DATED)}),
    "metatrader, 5": ("EUR/USD", ATHENS, {"EURUSDm_H1_202412311400_202501011300.csv": DATED.rename(columns={"volume": "vol"}).assign(tickvol=7, spread=2).rename(
        columns=lambda name: f"<{name.upper()}>").to_csv(sep="\t", index=False)}),
    "plain, in two spellings": ("SOL/USDT", "", {"sol_usdt_1h.csv": HOURS[:9], "all.csv": HOURS[6:].assign(symbol="SOLUSDT")}),
}  # fmt: skip


@pytest.mark.parametrize("case", FILES)
def test_hourly_bars_as_saved(folder, case):
    symbol, settings, files = FILES[case]
    files = {f"bars/{name}": content for name, content in files.items()}
    found = folder.ingest(files, HOURLY + settings + ALWAYS)
    found.assert_holds(HOURS, symbol)
    assert set(found.sources["layout"]) - {"ignored"} == {case.partition(",")[0]}
    assert (list(found.bars.last_at), found.bars.prices, found.warnings) == ([symbol], "raw", [])


def test_leans_crypto_is_in_utc_and_not_scaled(folder):
    since_midnight = 60_000 * np.arange(720, 744)
    day = {"20241231_btcusd_minute_trade.csv": headerless(MINUTES.assign(timestamp=since_midnight))}
    found = folder.ingest({"bars/btcusd/20241231_trade.zip": zipped(day)}, ALWAYS)
    found.assert_holds(MINUTES, "BTC/USD")


@pytest.mark.parametrize("stated", ["minute", "5m", "4h", "daily", "quotes"])
def test_a_size_that_the_files_name_contradicts_stops(folder, stated):
    files = {"bars/ETH_BTC-1h.feather": feather(HOURS)}
    message = folder.stop(files, f'resolution = "{stated}"{ALWAYS}')
    assert message.startswith("bars/ETH_BTC-1h.feather")
    assert 'Set resolution = "1h" under [bars]' in message


def test_a_pair_with_no_file_of_the_stated_size_is_named(folder):
    files = {"bars/ETH_BTC-1h.feather": feather(HOURS), "bars/ADA_BTC-1m.feather": feather(MINUTES)}
    (warning,) = folder.ingest(files, HOURLY + ALWAYS).warnings
    assert "ADA/BTC have bars of another size" in warning


def test_metatraders_zone_is_asked_for_and_nothing_else_is(folder):
    folder.write({"bars/XAUUSD60.csv": headerless(DATED)})
    assert "broker's clock" in folder.stop({}, HOURLY + ALWAYS)
    assert folder.proposed("24/7") == ({"resolution": "1h"}, ["timezone"])


@pytest.mark.parametrize(("time", "warned"), [("00:00Z", False), ("22:00Z", True)])
def test_daily_bars_that_are_no_utc_days_get_a_warning(folder, time, warned):
    files = {"bars/EURUSD.csv": f"time,open,close\n2025-01-06T{time},1.03,1.04"}
    found = folder.ingest(files, f'resolution = "daily"{ALWAYS}')
    assert any("midnight UTC" in each for each in found.warnings) == warned


@pytest.mark.parametrize(("old", "new"), [("", ""), ("\n", ",\r\n"), (",", "; "), ("2024-03-0", "2024/3/")])  # fmt: skip
def test_a_plain_table_of_closes_needs_no_setting(folder, old, new):
    text = "date,AAPL,SPY\n2024-03-05,170.5,507\n2024-03-06,169,509.5\n"
    files = {"closes.csv": text.replace(old, new)}
    found = folder.ingest(files, path="closes.csv")
    assert (found.bars.resolution, found.prices(symbol="SPY")) == ("closes", [507, 509.5])
    assert load_study(folder.path).horizons == ("1d", "5d")

    files = {"bars/a.csv": "date,AAPL,SPY\n3/25/2024,170.5,507\n"}
    assert 'resolution = "daily"' in folder.stop(files)


@pytest.mark.parametrize(
    ("name", "symbol"),
    {"BTC-USD.csv": "BTC-USD", "ETH_BTC.csv": "ETH_BTC", "Binance_BTCUSDT_1h.csv": "BTCUSDT", "pepe-usdt.csv": "PEPE-USDT",
     "btcusdt/2025-01-01.csv": "BTCUSDT", "AAPL_usd.csv": "AAPL", "BTCUSDT_ETHUSDT.csv": None}.items(),
)  # fmt: skip
def test_the_pair_in_a_files_name(name, symbol):
    assert symbol_of(f"bars/{name}") == symbol
