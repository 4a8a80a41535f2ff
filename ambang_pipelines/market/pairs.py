"""Pairs, which is how coins, currencies and metals are named on the 24/7 calendar."""

import re
from collections.abc import Collection

from ambang_pipelines.errors import InputError
from ambang_pipelines.wording import listing

_MONEY = "USDT USDC USD FDUSD BUSD TUSD DAI EUR GBP JPY CHF AUD NZD CAD TRY BRL KRW IDR INR"
QUOTES = (*_MONEY.split(), "BTC", "ETH", "BNB")
# Enough to tell where a name with no separator splits: DOTUSD is DOT/USD, BTCTUSD is BTC/TUSD,
# and STETH is no pair.
_COINS = "SOL XRP ADA DOGE LTC DOT LINK AVAX TRX BCH OP AR XAU XAG STETH WSTETH CBETH PYUSD"
_KNOWN = frozenset([*QUOTES, *_COINS.split()])
_NAMES = {"BITCOIN": "BTC", "XBT": "BTC", "ETHEREUM": "ETH", "GOLD": "XAU", "SILVER": "XAG"}
# A venue may come first, as in BINANCE:BTCUSDT, and a contract's settlement last: BTC/USDT:USDT.
_PAIR = re.compile(
    r"(?:[A-Z_]+:)?(?P<base>[A-Z0-9]+)(?:(?P<mark>[-/_ ])(?P<quote>[A-Z]{3,5}))?"
    rf"(?P<contract>[:_](?:{'|'.join(QUOTES)})|\.P)?(?:=X)?"
)


def pair_of(symbol: str) -> str | None:
    """`BTC/USDT` for that, `BTCUSDT`, `btc-usdt` or `BINANCE:BTCUSDT`. None for what is no pair.

    A perpetual contract is another instrument than its spot pair: `BTCUSDT.P` is `BTC/USDT:USDT`.
    """
    found = _PAIR.fullmatch(symbol.upper())
    if not found:
        return None
    base, quote = found["base"], found["quote"]
    if not quote:
        splits = [(base.removesuffix(each), each) for each in QUOTES if base.endswith(each)]
        splits = [split for split in splits if split[0] in _KNOWN] or [
            split for split in splits if len(split[0]) > 2
        ]
        if base in _KNOWN or not splits:
            return None
        base, quote = splits[0]
    elif found["mark"] != "/" and quote not in QUOTES:
        return None
    settled_in = {"": "", "P": quote}.get(ending := (found["contract"] or "")[1:], ending)
    return f"{base}/{quote}:{settled_in}".removesuffix(":")


def coin_of(name: str) -> str:
    """`BTC` for that, `XBT` or `BITCOIN`."""
    return _NAMES.get(name, name)


def is_known(pair: str) -> bool:
    """Whether the pair's first half is a currency, or one of the best-known coins."""
    return str(pair_of(pair)).partition("/")[0] in _KNOWN


def pairs_fitting(symbol: str, held: Collection[str]) -> list[str]:
    """`symbol` if it is held. Else the coin's pairs, or the pair as spot or as a perpetual."""
    wanted = coin_of(symbol).partition(":")[0]
    if symbol in held:
        return [symbol]
    return sorted(each for each in held if wanted in (each.split("/")[0], each.split(":")[0]))


def held_as(symbol: str, held: Collection[str]) -> str:
    """The symbol whose bars price `symbol`: a bare coin takes its one pair, and never a guess."""
    first, *others = pairs_fitting(symbol, held) or [symbol]
    if others:
        raise InputError(
            f"{symbol} names no pair, and the bars hold {listing([first, *others])}.",
            f"Say which is meant: write the pair, as in {first}, or keep the bars of only one, "
            "with a narrower path or with where under [bars] in ambang.toml.",
        )
    return first
