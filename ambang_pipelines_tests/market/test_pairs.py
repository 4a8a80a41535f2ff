import pytest

from ambang_pipelines import InputError
from ambang_pipelines.market.pairs import held_as, pair_of
from ambang_pipelines.market.symbols import canonical, screen


@pytest.mark.parametrize(
    "spelling", ["BTC/USDT", "BTCUSDT", "BTC-USDT", "btc_usdt", " $btcusdt", "BINANCE:BTCUSDT"]
)
def test_a_pair_has_one_spelling_on_24_7(spelling):
    assert canonical(spelling, "24/7") == "BTC/USDT"


@pytest.mark.parametrize(
    ("symbol", "pair"),
    [
        ("DOTUSD", "DOT/USD"),
        ("BNBUSD", "BNB/USD"),
        ("BTCTUSD", "BTC/TUSD"),
        ("ETHBTC", "ETH/BTC"),
        ("OPUSDT", "OP/USDT"),
        ("1000PEPEUSDT", "1000PEPE/USDT"),
        ("XAUUSD", "XAU/USD"),
        ("EURUSD=X", "EUR/USD"),
        ("X:BTCUSD", "BTC/USD"),
        ("BTCUSDT.P", "BTC/USDT:USDT"),
        ("BTC/USDT:USDT", "BTC/USDT:USDT"),
        *((each, None) for each in ["BTC", "USDT", "WBTC", "STETH", "GBTC", "AAPL", "BAJAJ-AUTO"]),
    ],
)
def test_where_a_name_splits(symbol, pair):
    assert pair_of(symbol) == pair


def test_only_an_exchanges_calendar_screens_pairs_and_metals_out():
    assert [screen(each, "24/7") for each in ("BTC/USDT", "XAU", "EUR/USD")] == [None] * 3
    assert screen("BTC/USDT", "XNYS")


def test_a_coin_takes_bars_with_another_multiplier_if_it_has_no_others():
    held = ["1000PEPE/USDT:USDT", "SHIB1000/USDT", "1INCH/USDT", "BONK/USDT", "1000BONK/USDT"]
    asked = ["PEPE", "PEPE/USDT", "PEPE-PERP", "1000SHIB", "INCH", "BONK"]
    found = [*[held[0]] * 3, "SHIB1000/USDT", "INCH", "BONK/USDT"]
    assert [held_as(each, held) for each in asked] == found


def test_a_bare_coin_takes_its_one_pair_and_never_one_of_two():
    held = ["BTC/USDT", "ETH/BTC", "ETH/USDT", "BTCB/USDT", "XAU/USD", "SOL", "SOL/USD"]
    asked = ["BTC", "BITCOIN", "GOLD", "SOL", "ADA", "BTC/USD"]
    found = ["BTC/USDT", "BTC/USDT", "XAU/USD", "SOL", "ADA", "BTC/USD"]
    assert [held_as(each, held) for each in asked] == found
    with pytest.raises(InputError, match=r"ETH names no pair.*ETH/BTC and ETH/USDT"):
        held_as("ETH", held)
