"""The ticker in a file's name, for files that have no column of symbols.

1. A vendor's own name for a file has it in a known place.
2. Otherwise it is the one pair or ticker among the name's words, or else that of a folder.
3. Failing those, a name that is a single word, and no common one, is a ticker.
"""

import re
from pathlib import PurePosixPath

from ambang_pipelines.market.pairs import QUOTES, is_known, pair_of
from ambang_pipelines.market.symbols import canonical

_QUOTE, _SIZE = f"(?:{'|'.join(QUOTES)})", r"(?P<n>\d+)(?P<unit>mo|[smhdwM])"
BINANCE = rf"(?:^|/)([A-Z\d]{{2,}}{_QUOTE})-{_SIZE}-\d{{4}}-\d\d[^/]*$"
FREQTRADE = rf"(?:^|/)([A-Z\d]+_{_QUOTE}(?:_{_QUOTE})?)-{_SIZE}(?:-futures)?\.[a-z.]+$"
LEAN_CRYPTO = rf"(?:^|/)(?:hour|daily)/([a-z\d]{{2,}}{_QUOTE.lower()})(?:_trade)?\.(?:zip|csv)$"
# A broker may add its own ending to a symbol, as in EURUSDm or EURUSD.r.
_BROKERS = rf"(?:^|/)(?-i:([A-Z]{{3,4}}{_QUOTE})[-.#+a-z]*)"
METATRADER_4 = _BROKERS + r"(?:1|5|15|30|60|240|1440)\.csv$"
_PAIR = re.compile(rf"(?<![a-z\d])[a-z\d]{{2,}}[-_]?{_QUOTE}(?![a-z\d])", re.IGNORECASE)

_BY_POSITION = {
    "a partition": r"(?:symbol|ticker)=([^/]+)/",
    "firstrate": r"(?:^|/)([^/_]+?(?:_[A-Z])?)(?:-DELISTED)?"
    r"_(?:full|year|month|week|day)_1(?:min|day)[^/]*$",
    "lean": r"([^/]+)/\d{8}_trade\.zip$",
    "lean, unpacked": r"\d{8}_([^/]+)_minute_trade\.csv$",
    "lean, daily bars and factors": r"(?:usa/daily|factor_files)/([^/]+)\.(?:zip|csv)$",
    "databento": r"\.ohlcv-1[smhd]\.([A-Z][^/]*?)\.(?:csv|json)[^/]*$",
    "alpha_vantage": r"(?:^|/)(?:intraday_1min|daily_adjusted)_((?-i:[A-Z][A-Z.-]*))\.csv$",
    "stooq": r"([^/]+)(?:_us_d\.csv|\.us\.txt)$",
    "tradingview": r"(?:^|/)(?-i:[A-Z]+(?:_DLY|_IDC)?_([A-Z\d._&]+)), \d+[DWM]?[^/]*$",
    "binance": BINANCE,
    "freqtrade": FREQTRADE,
    "lean, hours and days of crypto": LEAN_CRYPTO,
    "metatrader 4": METATRADER_4,
    "metatrader 5": _BROKERS + r"_(?:[MH]\d+|Daily)(?:_[^/]*)?\.csv$",
}  # fmt: skip
_SUFFIXES = re.compile(
    r"(\.(csv|tsv|txt|dat|parquet|pq|jsonl?|ndjson|xlsx?|arrow|feather|gz|zip|bz2|xz|zst))+$"
    r"|[._ -](dividends?|splits?|actions)(?=\.)",
    re.IGNORECASE,
)
# A class of shares or an exchange may follow. _D and _M are a resolution instead.
_TICKER = re.compile(
    r"\^?([A-Z][A-Z0-9&]{0,5}|\d{4,6}|[A-Z&]{7,12}(?=\.))"
    r"(\.[A-Z]{1,2}|[-_ ](?![DHM])[A-Z])*(-USD)?",
    re.IGNORECASE,
)
# RELIANCE, 3MINDIA and BAJAJ-AUTO.NS. A year, or a resolution like 15MIN, is no part of one.
_LONG_TICKER = re.compile(
    r"(?!.*\d{4}|\d+(MINS?|MINUTES?|HOURS?|DAYS?|[DHM])$)"
    r"\d{0,3}[A-Z][A-Z0-9&]{1,19}(-(?![DHM]\b)[A-Z]+)?(\.[A-Z]{1,2})?"
)
_DATE = re.compile(r"(19|20)\d\d(0\d|1[012])?|0{3}\d+|[qQ][1-4]")
# Korea's and China's tickers are six digits. The lowest can also number a ticker's files.
_NUMBERED = re.compile(r"000(?!0)\d{3}")
_WORDS = frozenset(
    """adj adjusted aggs all bar bars chunk close closes copy daily data day days eod export file
    final full history hist index input market min minute minutes month new ohlc ohlcv old output
    part price prices quotes raw sample stock stocks test trade trades us usa utc week year
    dividends splits actions alpaca polygon yahoo ibkr benchmark candles combined dataset delisted
    download equities example extended historical intraday marketdata regular stockdata symbols
    tickers unadjusted universe untitled""".split()  # noqa: SIM905
)
# Capitals usually mark the ticker, but not these.
_CAPITALS = re.compile("AMEX|ARCA|BATS|CBOE|DLY|NASDAQ|NYSE|OHLCV?|RTH|US|UTC")
# An exchange's name gives way to any other ticker. Alone it can be one, as BSE and SSE are.
_VENUES = re.compile("NASDAQ|NYSE|NSE|BSE|LSE|TSX|HKEX|KRX|KOSPI|KOSDAQ|SSE|SZSE|XETRA")


def symbol_of(name: str) -> str | None:
    """AAPL.csv, aapl_1min_2024.csv.gz, AAPL/2024-03-05.csv and symbol=AAPL/0.parquet are AAPL."""
    symbol = symbol_by_position(name)
    if symbol:
        return symbol
    path = PurePosixPath(name)
    stem = _SUFFIXES.sub("", path.name)
    is_word = _is_long_ticker(stem.upper()) or re.fullmatch(r"0000\d\d", stem)
    if _NUMBERED.fullmatch(stem) or (is_word and _VENUES.fullmatch(path.parent.name.upper())):
        return canonical(stem)
    # The folder of dated files is their ticker. That of a prices.csv is one only in capitals.
    dated = any(map(str.isdigit, stem))
    for part in (
        stem,
        *(folder for folder in path.parent.parts[:-4:-1] if dated or folder.isupper()),
    ):
        tickers, pairs = _tickers(part), _pairs(part)
        tickers = pairs if len(pairs) == 1 else tickers
        if tickers:
            return canonical(tickers[0]) if len(tickers) == 1 else None
    return canonical(stem) if is_word else None


def symbol_by_position(name: str) -> str | None:
    matches = (re.search(place, name, re.IGNORECASE) for place in _BY_POSITION.values())
    return next((canonical(found[1]) for found in matches if found), None)


def _pairs(part: str) -> list[str]:
    """BTC_USDT is one name. In aapl_usd and prices_usd, the currency is only a note."""
    found = [pair for pair in _PAIR.findall(part) if pair_of(pair)]
    return [
        pair
        for pair in found
        if not re.search("[-_]", pair) or is_known(pair) or pair.upper().endswith(("USDT", "USDC"))
    ]


def _tickers(part: str) -> list[str]:
    if _is_ticker(part):
        return [part]
    long = [word for word in re.split("[_ ,()]", part) if _is_long_ticker(word)]
    hyphenated = [word for word in long if "-" in word]
    if hyphenated:
        return hyphenated
    words = re.findall(r"[\w.^&]+?(?:[-_ ][A-CK](?![A-Za-z0-9]))?(?=[-_ ,()]|$)", part)
    words = [word.lstrip("_") for word in words]
    found = [word for word in words if _is_ticker(word) and not _CAPITALS.fullmatch(word)]
    found = [word for word in found if not word.isdigit()]
    capitals = [word for word in found if word.isupper()]
    others = [word for word in capitals if word not in "DHM" and not _VENUES.fullmatch(word)]
    capitals = others or [word for word in words if _is_long_ticker(word)] or capitals
    if capitals:
        return [word for word in capitals if word not in "DHM"] or capitals[:1]
    return [word for word in found if word not in "dhm"] or found[:1]


def _is_ticker(word: str) -> bool:
    common = word.lower() in _WORDS and not word.isupper()
    return bool(_TICKER.fullmatch(word)) and not common and not _DATE.fullmatch(word)


def _is_long_ticker(word: str) -> bool:
    common = any(
        part.lower() in _WORDS or _CAPITALS.fullmatch(part) or _VENUES.fullmatch(part)
        for part in word.split("-")
    )
    return len(word) > 5 and bool(_LONG_TICKER.fullmatch(word)) and not common
