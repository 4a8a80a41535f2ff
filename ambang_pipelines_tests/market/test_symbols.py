import pytest

from ambang_pipelines.market.symbols import canonical, screen, spelling_advice


@pytest.mark.parametrize(
    "spelling", ["BRK.B", "brk-b", "BRK B", " $BRK/B ", "BRK-B.US", "ＢＲＫ.B."]
)
def test_a_class_share_has_one_spelling(spelling):
    assert canonical(spelling) == "BRK.B"


@pytest.mark.parametrize(
    ("spelling", "calendar", "symbol"),
    [
        *((each, "XNYS", "AAPL") for each in ["NASDAQ:AAPL", "nasdaq: aapl", "AAPL:NASDAQ"]),
        *((each, "XNYS", "AAPL") for each in ["BATS_DLY:AAPL, 60", "AAPL US Equity", "AAPL (5m)"]),
        *((each, "XNYS", "AAPL") for each in ["**AAPL**", "\x1b[32mAAPL\x1b[0m", "AAPL\0"]),
        ("NYSE:BRK-B, 1D", "XNYS", "BRK.B"),
        ("TSX:SHOP", "XNYS", "SHOP.TO"),
        ("LSE:BARC.L", "XLON", "BARC.L"),
        ("BINANCE:BTCUSDT, 1h", "24/7", "BTC/USDT"),
        ("BYBIT:BTCUSDT.P, 15", "24/7", "BTC/USDT:USDT"),
        *((each, "24/7", "BTC/USDT:USDT") for each in ["BTC-USDT-SWAP", "BTCUSDT_PERP"]),
        *((each, "24/7", "EUR/USD") for each in ["EURUSDm", "eurusd.a", "EURUSD#", "EURUSD,M15"]),
    ],
)
def test_what_is_around_a_ticker_is_dropped(spelling, calendar, symbol):
    assert canonical(spelling, calendar) == symbol


@pytest.mark.parametrize(
    ("called", "held", "calendar", "is_alike"),
    [
        ("BARC", "BARC.L", "XLON", True),
        ("MYBROKER:AAPL", "AAPL", "XNYS", True),
        ("BTC/USD", "BTC/USDT", "24/7", True),
        ("BRK.A", "BRK.B", "XNYS", False),
        ("SHOP.TO", "SHOP", "XNYS", False),
        ("MSFT", "AAPL", "XNYS", False),
    ],
)
def test_bars_under_another_spelling_are_pointed_out(called, held, calendar, is_alike):
    assert (f"{called} as {held}" in str(spelling_advice([called], [held], calendar))) == is_alike


@pytest.mark.parametrize(
    "symbol", ["NA", "US", "LSE", "UST 3M", "BCpC", "BT-A.L", "7203.T", "BTC-USD"]
)
def test_other_symbols_stay_as_they_are(symbol):
    assert canonical(symbol) == symbol


@pytest.mark.parametrize(
    ("symbol", "calendar", "reason"),
    [
        ("AAPL", "XNYS", None),
        ("BRK.B", "XNYS", None),
        ("MKC.V", "XNYS", None),
        ("BARC.L", "XLON", None),
        ("BARC.L", "XNYS", "foreign listing"),
        ("BBCA.JK", "XNYS", "foreign listing"),
        ("EUR", "XNYS", "currency"),
        ("XAU", "XNYS", "commodity"),
        ("JGB", "XNYS", "bond"),
        ("^GSPC", "XNYS", "index"),
        ("ES=F", "XNYS", "futures or currency syntax"),
        ("CRUDE OIL", "XNYS", "has a space"),
    ],
)
def test_the_screen(symbol, calendar, reason):
    assert screen(symbol, calendar) == reason
