"""Pairs, which is how coins, currencies and metals are named on the 24/7 calendar."""

import re
from collections.abc import Callable, Collection
from functools import partial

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
_PERPETUAL = re.compile(r"[-_. ]?PERP$|-SWAP$")
# A broker may add its own ending, as in EURUSDm, XAUUSD# or usdjpy.a.
_OF_A_BROKER = re.compile(r"(?i)([A-Z]{6})(?:m|micro|[#+!]|[-_.][a-z]{0,4})")
# A cheap coin's contract is for many of it: 1000PEPE, 1MBABYDOGE and SHIB1000.
_MULTIPLIER = re.compile(r"^(10{3,}|1M)(?=[A-Z]{2})|(?<=[A-Z]{2})(10{3,})(?=/|$)")


def pair_of(symbol: str) -> str | None:
    """Returns `BTC/USDT` for that, `BTCUSDT`, `btc-usdt` or `BINANCE:BTCUSDT`.

    None for what is no pair.

    A perpetual contract is another instrument than its spot pair: `BTCUSDT.P` is `BTC/USDT:USDT`.
    """
    found = _PAIR.fullmatch(_PERPETUAL.sub(".P", symbol.upper()))
    if not found:
        return None
    base, quote = found["base"], found["quote"]
    if not quote:
        splits = [(base.removesuffix(ending), ending) for ending in QUOTES if base.endswith(ending)]
        splits = [split for split in splits if split[0] in _KNOWN] or [
            split for split in splits if len(split[0]) > 2
        ]
        if base in _KNOWN or not splits:
            return None
        base, quote = splits[0]
    elif found["mark"] != "/" and quote not in QUOTES:
        return None
    ending = (found["contract"] or "")[1:]
    settled_in = quote if ending == "P" else ending
    return f"{base}/{quote}:{settled_in}".removesuffix(":")


def brokers_pair(symbol: str) -> str | None:
    """Returns `EUR/USD` for `EURUSDm` or `eurusd.a`, and None for what is no such name."""
    found = _OF_A_BROKER.fullmatch(symbol)
    return pair_of(found[1]) if found and is_known(found[1]) else None


def multiplier_of(symbol: str) -> int:
    """Returns how many coins one unit is: 1,000 for `1000PEPE/USDT`, and 1 for `PEPE/USDT`."""
    found = _MULTIPLIER.search(symbol)
    return int(found[0].replace("M", "000000")) if found else 1


def coin_of(name: str) -> str:
    """Returns `BTC` for that, `XBT` or `BITCOIN`."""
    return _NAMES.get(name, name)


def is_known(pair: str) -> bool:
    """Returns whether the pair's first half is a currency, or one of the best-known coins."""
    return str(pair_of(pair)).partition("/")[0] in _KNOWN


def pairs_fitting(symbol: str, held: Collection[str]) -> list[str]:
    """Returns `symbol` if it is held. Else the coin's pairs, or the pair as spot or as a perpetual.

    Failing those, it is the same coin with another multiplier, which has the same returns.
    """
    if symbol in held:
        return [symbol]
    wanted = coin_of(_PERPETUAL.sub("", symbol) or symbol).partition(":")[0]
    return _named(wanted, held, str) or _named(wanted, held, partial(_MULTIPLIER.sub, ""))


def _named(wanted: str, held: Collection[str], spelt: Callable[[str], str]) -> list[str]:
    """Returns those of `held` whose coin or whose spot pair is spelt as `wanted` is."""
    name = spelt(wanted)
    return sorted(pair for pair in held if name in (spelt(pair.split(c)[0]) for c in "/:"))


def held_as(symbol: str, held: Collection[str]) -> str:
    """Returns the symbol whose bars price `symbol`. A bare coin takes its only pair, if any."""
    first, *others = pairs_fitting(symbol, held) or [symbol]
    if others:
        raise InputError(
            f"{symbol} names no pair, and the bars hold {listing([first, *others])}.",
            f"Say which is meant: write the pair, as in {first}, or keep the bars of only one, "
            "with a narrower path or with where under [bars] in ambang.toml.",
        )
    return first
