"""The ticker in a file's name, for files that have no column of symbols."""

import re
from pathlib import PurePosixPath

from ambang_pipelines.market.symbols import canonical

_SUFFIXES = re.compile(
    r"(\.(csv|tsv|txt|dat|parquet|pq|jsonl?|ndjson|xlsx?|arrow|feather|gz|zip|bz2|xz|zst))+$"
    r"|[._ -](dividends?|splits?|actions)(?=\.)",
    re.IGNORECASE,
)
_PARTITION = re.compile(r"(?:symbol|ticker)=([^/]+)/", re.IGNORECASE)
# A class of shares or an exchange may follow. _D and _M are a resolution instead.
_TICKER = re.compile(
    r"\^?([A-Z][A-Z0-9&]{0,5}|\d{4,6}|[A-Z&]{7,12}(?=\.))"
    r"(\.[A-Z]{1,2}|[-_ ](?![DHM])[A-Z])*(-USD)?",
    re.IGNORECASE,
)
_DATE = re.compile(r"(19|20)\d\d(0\d|1[012])?|0{3}\d+|[qQ][1-4]")
_WORDS = frozenset(
    """adj adjusted aggs all bar bars chunk close closes copy daily data day days eod export file
    final full history hist index input market min minute minutes month new ohlc ohlcv old output
    part price prices quotes raw sample stock stocks test trade trades us usa utc week year
    dividends splits actions alpaca polygon yahoo ibkr""".split()  # noqa: SIM905
)
# Capitals usually mark the ticker, but not these.
_CAPITALS = re.compile("AMEX|ARCA|BATS|CBOE|DLY|NASDAQ|NYSE|OHLCV?|RTH|US|UTC")


def symbol_of(name: str) -> str | None:
    """AAPL.csv, aapl_1min_2024.csv.gz, AAPL/2024-03-05.csv and symbol=AAPL/0.parquet are AAPL."""
    if partition := _PARTITION.search(name):
        return canonical(partition[1])
    path = PurePosixPath(name)
    stem = _SUFFIXES.sub("", path.name)
    # The folder of dated files is their ticker. That of a prices.csv is one only in capitals.
    dated = any(map(str.isdigit, stem))
    for part in (stem, *(each for each in path.parent.parts[:-4:-1] if dated or each.isupper())):
        if tickers := _tickers(part):
            return canonical(tickers[0]) if len(tickers) == 1 else None
    return None


def _tickers(part: str) -> list[str]:
    if _is_ticker(part):
        return [part]
    words = re.findall(r"[\w.^&]+?(?:[-_ ][A-CK](?![A-Za-z0-9]))?(?=[-_ ,()]|$)", part)
    words = [word.lstrip("_") for word in words]
    found = [word for word in words if _is_ticker(word) and not _CAPITALS.fullmatch(word)]
    found = [word for word in found if not word.isdigit()]
    if capitals := [word for word in found if word.isupper()]:
        return [word for word in capitals if word not in "DHM"] or capitals[:1]
    return [word for word in found if word not in "dhm"] or found[:1]


def _is_ticker(word: str) -> bool:
    common = word.lower() in _WORDS and not word.isupper()
    return bool(_TICKER.fullmatch(word)) and not common and not _DATE.fullmatch(word)
