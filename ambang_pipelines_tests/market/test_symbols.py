import pytest

from ambang_pipelines.market.symbols import canonical, screen


@pytest.mark.parametrize(
    "spelling", ["BRK.B", "brk-b", "BRK B", " $BRK/B ", "BRK-B.US", "ＢＲＫ.B."]
)
def test_a_class_share_has_one_spelling(spelling):
    assert canonical(spelling) == "BRK.B"


@pytest.mark.parametrize("symbol", ["NA", "BCpC", "BT-A.L", "7203.T", "BTC-USD"])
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
