"""Wide files: those whose header names the tickers."""

import re

from ambang_pipelines.market.ingest.layouts import KEYS
from ambang_pipelines.names import as_written
from ambang_pipelines.reading import FileHead, name_key

_FIELD_OF = {
    key: field
    for field, keys in KEYS.items()
    for key in keys
    if field not in ("symbol", "timestamp") and len(key) > 1
}
# A file with one of these columns has a row for each symbol, or one symbol.
_OF_LONG_FILES = {"symbol", "ticker", "tckrsymb", *KEYS["close"]} - {"c", "price"}
# PREV_CLOSE and AVG_PRICE say which price it is, and not whose.
_QUALIFIERS = re.compile(
    "PREV|PREVIOUS|PRIOR|PRE|LAST|NEXT|ADJUSTED|UNADJ|RAW|AVG|BID|ASK|MID|SETTLE"
)
_TUPLE = re.compile(r"\('(.*)', '(.*)'\)")


def filled_columns(head: FileHead) -> tuple[str, ...]:
    """Returns the columns, less the blank one that a separator at the end of each line makes."""
    *others, last = head.columns
    is_blank = not any("".join(row[len(others) :]) for row in head.rows)
    return tuple(others) if is_blank and re.fullmatch(r"column\d+", last) else head.columns


def fields_by_ticker(head: FileHead) -> dict[str, dict[str, str]]:
    """Returns each ticker's columns, if named like ('Close', 'SPY'), Close.SPY or SPY_Close.

    LOW and OPEN are tickers too, so a name that fits both orders is read in the one that explains
    more of the file's columns.
    """
    keys = set(map(name_key, head.columns))
    if "close" in keys or (len(head.header) == 1 and not keys.isdisjoint(_OF_LONG_FILES)):
        return {}
    readings = [_fields_in_order(head, is_ticker_first) for is_ticker_first in (False, True)]
    return max(readings, key=lambda wide: sum(map(len, wide.values())))


def _fields_in_order(head: FileHead, is_ticker_first: bool) -> dict[str, dict[str, str]]:
    """Returns the columns of each ticker that has closes, trying this order first."""
    wide: dict[str, dict[str, str]] = {}
    for column in head.columns:
        if name_key(column) in _FIELD_OF:
            continue
        # A repeated column is a series of its own, which must agree with the first.
        name = as_written(column)
        repeat = column.removeprefix(name)
        pair = _TUPLE.fullmatch(name)
        if pair:
            halves = [(pair[1], pair[2])]
        else:
            halves = [(name[: m.start()], name[m.end() :]) for m in re.finditer("[._]", name)]
        swapped = [half[::-1] for half in halves]
        for word, ticker in swapped + halves if is_ticker_first else halves + swapped:
            is_ticker = ticker.isupper() and not _QUALIFIERS.fullmatch(ticker)
            sure = pair or len(head.header) > 1 or is_ticker
            if name_key(word) in _FIELD_OF and ticker and sure and name_key(ticker) != "adj":
                wide.setdefault(ticker + repeat, {})[_FIELD_OF[name_key(word)]] = column
                break
    return {
        ticker: fields for ticker, fields in wide.items() if {"close", "adj_close"} & set(fields)
    }


def closes_by_ticker(head: FileHead) -> dict[str, dict[str, str]]:
    """Date, AAPL, MSFT: a column of closes for each ticker, even for C, LOW and OPEN."""
    tickers = filled_columns(head)[1:] if head.header else ()
    keys = set(map(name_key, tickers))
    initials = {"o", "h", "l", "c"} <= keys and len(keys) < 10
    ranges = {"open", "high", "low"} <= keys and len(keys) < 20
    closing = any(_FIELD_OF.get(key) in ("close", "adj_close") or "close" in key for key in keys)
    has_words = any(name != name.upper() for name in tickers)
    if initials or ranges or closing or has_words or {"bid", "ask"} <= keys:
        return {}
    return {name: {"close": name} for name in tickers}
