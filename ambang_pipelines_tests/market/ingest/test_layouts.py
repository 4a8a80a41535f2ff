"""Every vendor's file gives the bars that it was made from."""
# Each case stays on its line, as in a table.
# ruff: noqa: E501

import gzip
import io
import zipfile
from decimal import Decimal

import pandas as pd
import pytest

from ambang_pipelines.market.ingest import chunks
from ambang_pipelines.market.ingest.file_symbols import symbol_of
from ambang_pipelines_tests.market.ingest.made import DAILY, NEW_YORK, WEEK, closes, minutes, wall

BARS = minutes(WEEK[2:4], [("09:30", "09:49")])
TIME, PRICES = BARS["timestamp"], BARS[["open", "high", "low", "close"]]
NANOS = TIME.dt.as_unit("ns").astype("int64")
ZONE = f'timezone = "{NEW_YORK}"'


def csv(names, **columns):
    frame = BARS.assign(**columns)
    return frame[names.split()].to_csv(index=False)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def scaled(by):
    return (PRICES * by).round().astype("int64").to_dict("series")


def headerless(frame):
    return frame.to_csv(index=False, header=False)


def yahoo(*tickers):
    fields = (
        BARS.set_index(TIME.rename("Datetime")).drop(columns="timestamp").rename(columns=str.title)
    )
    return pd.concat(dict.fromkeys(tickers, fields), axis=1, names=["Ticker", "Price"])


def lean():
    clock = wall(TIME)
    rows = BARS.assign(
        timestamp=(clock - clock.dt.normalize()) // pd.Timedelta("1ms"), **scaled(10**4)
    )
    return {
        f"equity/usa/minute/xyz/{day}_trade.zip": zipped(
            {f"{day}_xyz_minute_trade.csv": headerless(each)}
        )
        for day, each in rows.groupby(clock.dt.strftime("%Y%m%d"))
    } | {
        "equity/usa/minute/xyz/20240308_quote.zip": b"",
        "equity/usa/map_files/xyz.csv": "20501231,xyz",
    }


OHLCV = "open high low close volume"
DATABENTO = f"ts_event rtype {OHLCV} symbol"
MINUTE_FILES = {
    "massive_flat": ("raw", "", {"2024/03/2024-03-08.csv.gz": gzip.compress(csv(
        "ticker volume open close high low window_start transactions",
        ticker="XYZ", window_start=NANOS, transactions=9).encode())}),
    "massive": ("split_adjusted", "", {"XYZ.csv": csv(
        f"{OHLCV} vwap timestamp transactions otc",
        timestamp=NANOS // 10**6, vwap=1.5, transactions=9, otc=None)}),
    "alpaca": ("raw", "", {"all.csv": csv(
        f"symbol timestamp {OHLCV} trade_count vwap", symbol="XYZ", trade_count=9.0, vwap=1.5)}),
    "databento": ("raw", "", {"metadata.json": "{}", "symbology.csv": "raw_symbol,instrument_id,date\nXYZ,77,2024-03-08\n", "a.csv": csv(
        DATABENTO, ts_event=TIME.dt.strftime("%Y-%m-%dT%H:%M:%S.000000000Z"), rtype=33, symbol="XYZ")}),
    "databento, whole numbers": ("raw", "", {"a.csv": csv(
        DATABENTO, ts_event=NANOS, rtype=33, symbol="XYZ", **scaled(10**9))}),
    "yfinance, three header rows": ("split_adjusted", "", {"a.csv": yahoo("XYZ").swaplevel(axis=1).to_csv()}),
    "yfinance, by ticker": ("split_adjusted", "", {"a.csv": yahoo("ABC", "XYZ").to_csv()}),
    "yfinance, as Parquet": ("split_adjusted", "", {"a.parquet": yahoo("ABC", "XYZ").to_parquet()}),
    "interactive_brokers": ("split_adjusted", "", {"XYZ.csv": BARS.assign(
        timestamp=TIME.dt.tz_convert(NEW_YORK), average=1.5, barCount=9
        ).rename(columns={"timestamp": "date"}).to_csv()}),
    "interactive_brokers, in the login's zone": ("split_adjusted", 'timezone = "Asia/Tokyo"', {"XYZ.csv": csv(
        f"date {OHLCV} barCount", date=wall(TIME, "Asia/Tokyo").dt.strftime("%Y%m%d  %H:%M:%S"), barCount=9)}),
    "firstrate": ("raw", "", {"XYZ_full_1min_UNADJUSTED.txt": headerless(BARS.assign(timestamp=wall(TIME)))}),
    "firstrate, a zip of tickers": ("adjusted", "", {"all.zip": zipped({
        f"{ticker}_full_1min_adjsplitdiv.txt": headerless(BARS.assign(timestamp=wall(TIME)))
        for ticker in ("ABC", "XYZ-DELISTED")})}),
    "firstrate, a zip of one": ("adjusted", "", {"stock_X_full_1min_adjsplitdiv.zip": zipped({
        "XYZ_full_1min_adjsplitdiv.txt": headerless(BARS.assign(timestamp=wall(TIME)))})}),
    "plain, a zip of one": ("raw", "", {"prices.zip": zipped({"XYZ.csv": BARS.to_csv(index=False)})}),
    "lean": ("raw", "", lean()),
    "alpha_vantage": ("adjusted", "", {"intraday_1min_XYZ.csv": BARS.assign(timestamp=wall(TIME))[::-1]}),
    "tradingview": ("split_adjusted", "", {"BATS_XYZ, 1.csv": csv(f"time {OHLCV}", time=NANOS // 10**9)}),
    "headerless": ("raw", ZONE, {"XYZ.txt": headerless(BARS.assign(timestamp=wall(TIME)))}),
    "plain, date and time apart": ("raw", ZONE, {"XYZ.csv": csv(
        f"Date Time {OHLCV}", Date=wall(TIME).dt.date, Time=wall(TIME).dt.strftime("%H:%M"))}),
    "plain, an index with no name": ("raw", "", {"XYZ.csv": BARS.set_index("timestamp").rename_axis(None).to_csv()}),
    "plain, an index in Parquet": ("raw", "", {"XYZ.parquet": BARS.set_index("timestamp").rename_axis(None).to_parquet()}),
    "plain, decimals": ("raw", "", {"XYZ.parquet": BARS.assign(**{name: BARS[name].map(str).map(Decimal) for name in PRICES})}),
    "plain, single precision": ("raw", "", {"XYZ.parquet": BARS.astype(dict.fromkeys(PRICES, "float32"))}),
    "plain, decimal commas": ("raw", "", {"XYZ.csv": "Bars\n\n" + BARS.to_csv(index=False, sep=";", decimal=",")}),
    "plain, UTF-16": ("raw", "", {"XYZ.tsv": BARS.to_csv(index=False, sep="\t").encode("utf-16")}),
    "plain, JSON Lines": ("raw", "", {"XYZ.jsonl": BARS.to_json(orient="records", lines=True, date_format="iso")}),
    "plain, a vendor's reply": ("raw", 'records = "results"', {"XYZ.json": '{"results": ' + BARS.assign(
        timestamp=NANOS // 10**6).rename(columns=lambda name: name[0]).to_json(orient="records") + "}"}),
    "plain, named columns": ("raw", 'columns = { timestamp = "when", close = "fin" }\nconstants = { symbol = "xyz" }', {
        "prices.csv": BARS.rename(columns={"timestamp": "when", "close": "fin"})}),
    "plain, filtered": ("raw", "where = \"venue = 'A'\"", {
        "XYZ.parquet": pd.concat([BARS.assign(venue="A"), BARS.assign(venue="B", close=1.0)])}),
}  # fmt: skip


@pytest.mark.parametrize("case", MINUTE_FILES)
def test_minute_bars_as_saved(folder, case):
    prices, settings, files = MINUTE_FILES[case]
    found = folder.ingest({f"bars/{name}": content for name, content in files.items()}, settings)
    found.assert_holds(BARS)
    assert set(found.sources["layout"]) - {"ignored"} == {case.partition(",")[0]}
    assert (found.bars.resolution, found.bars.prices, found.warnings) == ("minute", prices, [])


OPEN = pd.to_datetime(["2024-03-05 14:30Z"])
DAILY_FILES = {
    "massive_flat": ("raw", "a.csv", "ticker,volume,open,close,high,low,window_start\nXYZ,12,100,100.5,101,99,1709614800000000000"),
    "massive, stamped at the close": ("split_adjusted", "XYZ.csv", "open,high,low,close,volume,vwap,timestamp,transactions\n100,101,99,100.5,12,1,1709672400000,3"),
    "databento, at midnight UTC": ("raw", "XYZ.csv", "ts_event,open,high,low,close,volume\n2024-03-05T00:00:00.000000000Z,100,101,99,100.5,12"),
    "yfinance, with Adj Close": ("split_adjusted", "XYZ.csv", "Date,Open,High,Low,Close,Adj Close,Volume\n2024-03-05,100,101,99,100.5,98.7,12"),
    "yfinance, history": ("adjusted", "XYZ.csv", "Date,Open,High,Low,Close,Volume,Dividends,Stock Splits\n2024-03-05 00:00:00-05:00,100,101,99,100.5,12,0.0,0.0"),
    "yfinance, download": ("adjusted", "a.csv", "Price,Close,High,Low,Open,Volume\nTicker,XYZ,XYZ,XYZ,XYZ,XYZ\nDate,,,,,\n2024-03-05,100.5,101,99,100,12"),
    "interactive_brokers": ("split_adjusted", "XYZ.csv", "date,open,high,low,close,volume,barCount\n20240305,100,101,99,100.5,12,3"),
    "alpha_vantage": ("raw", "daily_adjusted_XYZ.csv", "timestamp,open,high,low,close,adjusted_close,volume,dividend_amount,split_coefficient\n2024-03-05,100,101,99,100.5,98.7,12,0.0000,1.0"),
    "tiingo": ("raw", "XYZ.csv", "date,close,high,low,open,volume,adjClose,adjOpen,divCash,splitFactor\n2024-03-05T00:00:00.000Z,100.5,101,99,100,12,50,49,0.0,1.0"),
    "lean_daily": ("raw", "equity/usa/daily/xyz.zip", zipped({"xyz.csv": "20240305 00:00,1000000,1010000,990000,1005000,12"})),
    "nasdaq": ("split_adjusted", "XYZ.csv", "Date,Close/Last,Volume,Open,High,Low\n03/05/2024,$100.50,12,$100.00,$101.00,$99.00"),
    "stooq": ("adjusted", "xyz.us.txt", "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>,<OPENINT>\nXYZ.US,D,20240305,000000,100,101,99,100.5,12,0"),
    "plain, with the previous close": ("raw", "a.csv", "SYMBOL, SERIES, DATE1, PREV_CLOSE, OPEN_PRICE, HIGH_PRICE, LOW_PRICE, LAST_PRICE, CLOSE_PRICE, AVG_PRICE, TTL_TRD_QNTY\nXYZ, EQ, 05-Mar-2024, 98, 100, 101, 99, 100.4, 100.5, 100.1, 12"),
    "plain, with the previous close and no symbol": ("raw", "XYZ.csv", "DATE,PREV_CLOSE,OPEN,HIGH,LOW,PRICE,VOLUME\n2024-03-05,98,100,101,99,100.5,12"),
    "tradingview": ("split_adjusted", "NYSE_XYZ, 1D_a1b2c.csv", "time,open,high,low,close,Volume,Volume MA\n1709649000,100,101,99,100.5,12,NaN"),
}  # fmt: skip


@pytest.mark.parametrize("case", DAILY_FILES)
def test_daily_bars_as_saved_start_at_their_sessions_open(folder, case):
    prices, name, content = DAILY_FILES[case]
    found = folder.ingest({f"bars/{name}": content}, DAILY)
    bar = {"timestamp": OPEN, "open": 100, "high": 101, "low": 99, "close": 100.5, "volume": 12}
    found.assert_holds(pd.DataFrame(bar))
    assert list(found.sources["layout"]) == [case.partition(",")[0]]
    assert (found.bars.resolution, found.bars.prices, found.listed) == ("daily", prices, [])


def test_columns_that_are_no_tickers_are_never_read_as_closes(folder):
    text = "DATE,OPEN,HIGH,LOW,LTP,PREV_CLOSE\n2024-03-05,100,101,99,100.5,98"
    assert "no column for close" in folder.stop({"bars/XYZ.csv": text}, DAILY)


@pytest.mark.parametrize(
    ("publisher", "calendar", "warned"),
    [(2, "XNYS", True), (90, "XNYS", False), (2, "24/7", False)],
)
def test_databentos_utc_days_do_not_pass_as_sessions(folder, publisher, calendar, warned):
    text = f"ts_event,rtype,publisher_id,open,close,symbol\n2024-03-05T00:00:00Z,35,{publisher},9.5,9.5,XYZ\n"
    found = folder.ingest({"bars/a.csv": text}, f'{DAILY}[audit]\ncalendar = "{calendar}"')
    assert any("UTC days, with extended hours" in each for each in found.warnings) == warned


def test_adjusted_prices_take_the_adjusted_close_and_scale_the_rest(folder):
    text = "Date,Open,High,Low,Close,Adj Close\n2024-03-05,80,100,60,100,50"
    found = folder.ingest({"bars/XYZ.csv": text}, DAILY + 'prices = "adjusted"')
    assert found.frame().iloc[0].tolist()[1:] == [40, 50, 30, 50]
    assert folder.ingest({}, DAILY).frame().iloc[0].tolist()[1:] == [80, 100, 60, 100]


def test_an_adjusted_close_is_never_paired_with_a_raw_open(folder):
    text = "Date,Open,Close,Adj Close\n2024-03-05,80,100,50"
    found = folder.ingest({"bars/XYZ.csv": text}, DAILY + 'columns = { close = "Adj Close" }')
    assert (found.bars.resolution, found.bars.prices) == ("closes", "adjusted")
    assert found.frame()["close"].tolist() == [50]


def test_a_column_of_closes_for_each_ticker(folder):
    found = folder.ingest(
        {"bars/all.csv": "Date,C,NA,7203.T\n2024-03-05,1.5,2.5,\n2024-03-06,2,3,4"}, DAILY
    )
    held = {symbol: found.frame(symbol)["close"].tolist() for symbol in found.bars.last_at}
    assert held == {"C": [1.5, 2], "NA": [2.5, 3], "7203.T": [4]}
    assert found.sources[["n_rows", "n_empty", "n_kept"]].to_numpy().tolist() == [[6, 1, 5]]


@pytest.mark.parametrize("tickers", [["LOW"], ["LOW", "OPEN", "VOL", "XYZ"]])
@pytest.mark.parametrize("fields", [["Close"], ["Open", "High", "Low", "Close", "Volume"]])
@pytest.mark.parametrize("is_ticker_first", [False, True])
def test_a_ticker_named_like_a_field_is_read_in_either_order_of_the_header(
    folder, tickers, fields, is_ticker_first
):
    above = {"Open": 1, "High": 3, "Low": 0, "Close": 2, "Volume": 900}
    row = {(f, t): 10.0 * n + above[f] for n, t in enumerate(tickers, 1) for f in fields}
    saved = pd.DataFrame([row.values()], pd.Index(["2024-03-05"], name="Date"), pd.Index(row))
    saved = saved.rename_axis(columns=["Price", "Ticker"])
    saved = saved.swaplevel(axis="columns") if is_ticker_first else saved
    found = folder.ingest({"bars/all.csv": saved.to_csv()}, DAILY)
    held = {symbol: found.frame(symbol)["close"].tolist() for symbol in found.bars.last_at}
    assert held == {ticker: [10 * n + 2] for n, ticker in enumerate(tickers, 1)}


@pytest.mark.parametrize("name", ["{}", "{}_Close", "\"('Close', '{}')\""])
def test_two_columns_of_one_ticker_are_joined_and_must_agree(folder, name):
    header = ",".join(["Date", *map(name.format, ["XYZ", "KO", "XYZ"])])
    text = header + "\n2024-03-05,1.5,2.5,\n2024-03-06,2,3,{}\n2024-03-07,,3,2.25"
    found = folder.ingest({"bars/all.csv": text.format(2)}, DAILY)
    assert found.frame("XYZ")["close"].tolist() == [1.5, 2, 2.25]
    assert "XYZ has two different bars" in folder.stop({"bars/all.csv": text.format(2.1)}, DAILY)


def test_a_close_beside_a_last_price_may_be_the_day_befores(folder):
    files = {"bars/XYZ.csv": "date,last,close\n2024-03-05,11,10\n2024-03-06,12,11\n"}
    assert 'columns = { close = "last" }' in folder.stop(files, DAILY)
    named = folder.ingest(files, DAILY + '\ncolumns = { close = "last" }')
    assert named.frame("XYZ")["close"].tolist() == [11, 12]


@pytest.mark.parametrize(
    "text",
    [
        "date,last,close\n2024-03-05,11,11",
        "date,last,close\n2024-03-05,,11",
        "date,LAST,CLOSE,PREVCLOSE\n2024-03-05,11.1,11,9",
    ],
)
def test_it_is_the_days_own_if_none_differs_or_the_day_before_has_a_column(folder, text):
    assert folder.ingest({"bars/XYZ.csv": text}, DAILY).frame("XYZ")["close"].tolist() == [11]


def test_na_is_a_ticker_and_a_class_share_has_one_spelling(folder):
    files = {
        "bars/a.csv": closes(10, symbol="NA"),
        "bars/b.csv": closes(10, symbol="brk-b"),
        "bars/c.csv": closes(None, 10, symbol="BRK B"),
        "bars/d.csv": closes(10, symbol="../../out"),
    }
    found = folder.ingest(files, DAILY)
    assert dict(found.files[["symbol", "n_bars"]].to_numpy()) == {
        "../../OUT": 1,
        "BRK.B": 2,
        "NA": 1,
    }
    assert found.files["file"].str.fullmatch(r"bars/[0-9a-f]{24}\.parquet").all()


@pytest.mark.parametrize(
    ("name", "symbol"),
    {
        "bars/AAPL.csv.gz": "AAPL", "bars/brk-b.csv": "BRK.B", "bars/BRK_B_1min.csv": "BRK.B",
        "bars/aapl_1min_2024.csv": "AAPL", "bars/AAPL (1).csv": "AAPL", "bars/AAPL_D.csv": "AAPL",
        "bars/aapl/2024/03.csv": "AAPL", "bars/symbol=NA/part-0.parquet": "NA", "bars/DAY.csv": "DAY",
        "bars/7203.T.csv": "7203.T", "bars/aapl_us_d.csv": "AAPL", "bars/V.csv": "V", "bars/F_1min.csv": "F",
        "bars/AAPL.dividends.csv": "AAPL", "bars/AAPL/prices.csv": "AAPL", "bars/M_daily.csv": "M",
        "bars/AAPL_2024-01-01_2024-06-30.csv": "AAPL", "bars/AAPL_1m.csv": "AAPL",
        "bars/RELIANCE.csv": "RELIANCE", "bars/reliance.csv": "RELIANCE", "NSE/RELIANCE.csv": "RELIANCE",
        "bars/BAJAJ-AUTO.NS.csv": "BAJAJ-AUTO.NS", "bars/BAJAJ-AUTO_1min.csv": "BAJAJ-AUTO", "bars/M&M.NS.csv": "M&M.NS",
        "bars/MCDOWELL-N.NS.csv": "MCDOWELL-N.NS", "bars/3MINDIA.csv": "3MINDIA", "bars/NSE_HDFCBANK_15MIN.csv": "HDFCBANK",
        "NSE/RELIANCE/2024.csv": "RELIANCE", "bars/RELIANCE.dividends.csv": "RELIANCE", "bars/BTCUSDT-1m-2025-01.zip": "BTCUSDT",
        "bars/000660.csv": "000660", "korea/000660.csv": "000660", "SZSE/000001.csv": "000001", "bars/AAPL/000001.csv": "AAPL",
        "bars/AAPL_INTRADAY.csv": "AAPL", "bars/AAPL-DAILY.csv": None, "bars/AAPL/HISTORICAL.csv": "AAPL",
        "stock_C_full_1min.zip/CBOE_full_1min_adjsplitdiv.txt": "CBOE", "equity/usa/daily/all.zip": "ALL",
        "factor_files/all.csv": "ALL", "bars/all_us_d.csv": "ALL", "bars/BATS_CBOE, 1D.csv": "CBOE",
        "xnas-itch-20240305-20240306.ohlcv-1m.AAPL.csv.zst": "AAPL", "equs-mini-20240305.ohlcv-1m.BRK.B.csv": "BRK.B",
        "NSE/reliance.csv": "RELIANCE", "uk/SSE/2024.csv": "SSE", "bars/BSE_1min.csv": "BSE", "bars/NSE_TCS.csv": "TCS", "bars/historical.csv": None,
        "mine/prices.csv": None, "bars/2024-03-05.csv": None, "bars/AAPL_MSFT.csv": None,
    }.items(),
)  # fmt: skip
def test_the_ticker_in_a_files_name(name, symbol):
    assert symbol_of(name) == symbol


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_blocks_that_are_clean_and_blocks_that_are_odd_give_the_same_bars(
    folder, monkeypatch, ending
):
    monkeypatch.setattr(chunks, "BLOCK_BYTES", 700)
    lines = BARS.to_csv(index=False).splitlines()
    lines[15] = lines[15].replace(",", ", $", 1)
    lines[16:16] = ["", lines[0]]
    lines.append("2024-03-11 14:00:00+00:00,1,1,1,0,1")
    found = folder.ingest({"bars/XYZ.csv": ending.join(lines)})
    found.assert_holds(BARS)
    assert found.sources["first_rejection"][0].startswith("bars/XYZ.csv, line 44: the close is 0")


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("XYZ.csv.gz", gzip.compress(BARS.to_csv().encode())[:-40], "can't be read"),
        ("XYZ.parquet", BARS.to_parquet()[:-40], "can't be read"),
        ("XYZ.zip", zipped({"a.csv": "x"})[:-9], "can't be read"),
        ("XYZ.csv.gz", gzip.compress(BARS.to_csv().encode() + b"\n" * 2**25), "more than"),
        ("XYZ.csv", BARS.drop(columns="timestamp"), "no column for timestamp"),
        ("XYZ.csv", BARS.drop(columns="close"), "no column for close"),
        ("XYZ.csv", BARS.drop(columns="open"), "no column for open"),
        ("XYZ.csv", BARS.rename(columns={"high": "close", "close": "high"}), "mixed up"),
        ("prices.csv", BARS, 'constants = { symbol = "AAPL" }'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_bars_is_named(folder, name, content, said):
    message = folder.stop({f"bars/{name}": content})
    assert message.startswith(f"bars/{name}")
    assert said in message
