"""One spelling for each ticker, and a screen for what a calendar can't price."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from ambang_pipelines.market.pairs import brokers_pair, pair_of
from ambang_pipelines.study.audit import CONTINUOUS
from ambang_pipelines.wording import listing

_CLASS_SHARE = re.compile(r"([A-Z]{1,5})[-/ _]([A-Z])")
# Massive tells preferred shares, warrants and rights by a small letter: BCpC is not BCPC.
_CASE_MATTERS = re.compile(r"[A-Z]{1,5}[pwr][A-Z]?")

# What a terminal, a chat or a fixed-width export leaves around a ticker.
_MARKUP = re.compile(r"\x1b\[[\d;]*m|[\0\u200b\ufeff`]|\*\*")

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
# The names that charts and terminals give an exchange, by the suffix of its listings.
_EXCHANGES = {
    name: suffix
    for suffix, names in {
        "": "US NASDAQ NYSE AMEX ARCA NYSEARCA NYSEAMERICAN BATS CBOE OTC XNAS XNYS",
        ".AX": "ASX", ".BO": "BSE", ".DE": "XETR", ".F": "FWB", ".HK": "HKEX", ".JK": "IDX",
        ".L": "LSE LON", ".MI": "MIL", ".NS": "NSE", ".SW": "SIX", ".TO": "TSX", ".V": "TSXV",
    }.items()
    for name in names.split()
}  # fmt: skip
_EXCHANGE = f"(?P<exchange>{'|'.join(_EXCHANGES)})"
_ON_AN_EXCHANGE = (
    re.compile(rf"(?i){_EXCHANGE}(?:_DLY)?: ?(?P<ticker>.+)"),
    re.compile(rf"(?i)(?P<ticker>[^:]+): ?{_EXCHANGE}"),
    re.compile(r"(?i)(?P<ticker>\S+) (?P<exchange>US)(?: Equity)?"),
)
# An alert names its chart, as in "AAPL, 1h" or "EURUSD,M15".
_INTERVAL = re.compile(r"(?:, ?(?:\d+[smhdwSMHDW]?|[DWM]|[MH]\d+)|[ _-]\(?\d+(?:m|min|[hHdD])\)?)$")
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
    """`brk-b`, `BRK B`, `$BRK/B`, `BRK-B.US` and `NYSE:BRK.B, 1h` are all `BRK.B`.

    On the 24/7 calendar, `BTCUSDT`, `BTC-USDT` and `btc_usdt` are all `BTC/USDT`.
    """
    symbol = _MARKUP.sub("", unicodedata.normalize("NFKC", symbol)).strip().removeprefix("$")
    symbol = _INTERVAL.sub("", symbol).rstrip(".") or symbol
    pair = (pair_of(symbol) or brokers_pair(symbol)) if calendar == CONTINUOUS else None
    if pair:
        return pair
    for spelling in _ON_AN_EXCHANGE:
        found = spelling.fullmatch(symbol)
        if found:
            ticker, suffix = canonical(found["ticker"]), _EXCHANGES[found["exchange"].upper()]
            return ticker.removesuffix(suffix) + suffix
    if _CASE_MATTERS.fullmatch(symbol):
        return symbol
    symbol = symbol.upper().removesuffix(".US")
    share = _CLASS_SHARE.fullmatch(symbol)
    return f"{share[1]}.{share[2]}" if share else symbol


def spelling_advice(called: Iterable[str], held: Collection[str], calendar: str) -> str | None:
    """Returns what to do if symbols with no bars look like those of some bars, and else None.

    `BARC` looks like `BARC.L`, `X:AAPL` like `AAPL`, and `BTC/USD` like `BTC/USDT`.
    """
    missing = [
        symbol for symbol in called if symbol not in held and screen(symbol, calendar) != FOREIGN
    ]
    by_stem = {_stem(symbol): symbol for symbol in sorted(held, reverse=True)} if missing else {}
    alike = {symbol: by_stem[_stem(symbol)] for symbol in missing if _stem(symbol) in by_stem}
    if not alike:
        return None
    pairs = listing((f"{symbol} as {other}" for symbol, other in sorted(alike.items())), most=3)
    return f"The bars may have {pairs}. If so, spell each alike in the log and the bars."


def _stem(symbol: str) -> str:
    """Returns the ticker or the coin alone. A class of shares is a part of its ticker."""
    pair = pair_of(symbol)
    if pair:
        return pair.partition("/")[0]
    ticker = re.split("[ ,(@]", symbol.rpartition(":")[2].strip())[0]
    stem, _, suffix = ticker.rpartition(".")
    return stem if stem and (suffix in _SUFFIXES or suffix in ("N", "O", "OQ")) else ticker


def screen(symbol: str, calendar: str) -> str | None:
    """Returns why `symbol` can't be an equity on `calendar`, or None. 24/7 takes other assets."""
    stem, _, suffix = symbol.rpartition(".")
    at_home = _US if symbol in _US_CLASS_SHARES else _SUFFIXES.get(suffix) if stem else None
    if at_home is not None and calendar not in at_home:
        return FOREIGN
    if calendar == CONTINUOUS:
        return None
    unusual = (reason for reason, syntax in _SYNTAX.items() if syntax.fullmatch(symbol))
    return _KINDS.get(symbol) or next(unusual, None)
