"""One spelling for each ticker, and a screen for what a calendar can't price."""

import re
import unicodedata

from ambang_pipelines.market.pairs import pair_of
from ambang_pipelines.study.audit import CONTINUOUS

_CLASS_SHARE = re.compile(r"([A-Z]{1,5})[-/ _]([A-Z])")
# Massive tells preferred shares, warrants and rights by a small letter: BCpC is not BCPC.
_CASE_MATTERS = re.compile(r"[A-Z]{1,5}[pwr][A-Z]?")

_US = frozenset({"XNYS"})
# A ticker's exchange suffix, and the calendars on which that listing is at home.
_SUFFIXES = {
    suffix: frozenset(calendars.split())
    for suffix, calendars in {
        "AS": "XAMS", "AX": "XASX", "BK": "XBKK", "BO": "XBOM", "BR": "XBRU", "CO": "XCSE",
        "DE": "XETR XFRA", "F": "XFRA XETR", "HE": "XHEL", "HK": "XHKG", "IR": "XDUB",
        "IS": "XIST", "JK": "XIDX", "JO": "XJSE", "KL": "XKLS", "KQ": "XKRX", "KS": "XKRX",
        "L": "XLON", "LS": "XLIS", "MC": "XMAD", "MI": "XMIL", "MX": "XMEX", "NS": "XBOM XNSE",
        "NZ": "XNZE", "OL": "XOSL", "PA": "XPAR", "SA": "BVMF", "SI": "XSES", "SS": "XSHG",
        "ST": "XSTO", "SW": "XSWX", "SZ": "XSHG", "T": "XTKS", "TA": "XTAE", "TO": "XTSE",
        "TW": "XTAI", "V": "XTSE", "VI": "XWBO", "WA": "XWAR",
    }.items()
}  # fmt: skip
_US_CLASS_SHARES = frozenset({"MKC.V"})

FOREIGN = "foreign listing"
_NOT_STOCKS = {
    "currency": "EUR GBP JPY CHF AUD NZD CNY CNH IDR INR DXY",
    "commodity": "XAU XAG XPT XPD BRENT CRUDE",
    "index": "SPX NDX DJI DJIA RUT VIX FTSE NIKKEI HSI IHSG",
    "bond": "JGB BUND GILT UST US2Y US10Y US30Y",
}
_KINDS = {symbol: kind for kind, symbols in _NOT_STOCKS.items() for symbol in symbols.split()}
_SYNTAX = {
    "has a space": re.compile(r".*\s.*"),
    "futures or currency syntax": re.compile(r".*=[FX]|/.+|.+\d!|[A-Z]{3,}[-/]?(USDT?|EUR|JPY)"),
    "index": re.compile(r"[\^.].+"),
}


def canonical(symbol: str, calendar: str = "") -> str:
    """`brk-b`, `BRK B`, `$BRK/B` and `BRK-B.US` are all `BRK.B`.

    On the 24/7 calendar, `BTCUSDT`, `BTC-USDT` and `btc_usdt` are all `BTC/USDT`.
    """
    symbol = unicodedata.normalize("NFKC", symbol).strip().removeprefix("$")
    symbol = symbol.rstrip(".") or symbol
    if calendar == CONTINUOUS and (pair := pair_of(symbol)):
        return pair
    if _CASE_MATTERS.fullmatch(symbol):
        return symbol
    symbol = symbol.upper().removesuffix(".US")
    return f"{share[1]}.{share[2]}" if (share := _CLASS_SHARE.fullmatch(symbol)) else symbol


def screen(symbol: str, calendar: str) -> str | None:
    """Why `symbol` can't be an equity listed on `calendar`, or None. 24/7 takes other assets."""
    stem, _, suffix = symbol.rpartition(".")
    at_home = _US if symbol in _US_CLASS_SHARES else _SUFFIXES.get(suffix) if stem else None
    if at_home is not None and calendar not in at_home:
        return FOREIGN
    if calendar == CONTINUOUS:
        return None
    unusual = (reason for reason, syntax in _SYNTAX.items() if syntax.fullmatch(symbol))
    return _KINDS.get(symbol) or next(unusual, None)
