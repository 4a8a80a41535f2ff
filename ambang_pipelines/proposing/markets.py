"""A study has one market, so a log of several is shared out among studies."""

import re
from dataclasses import dataclass

import pandas as pd

from ambang_pipelines.market.ingest.wide import closes_by_ticker, fields_by_ticker
from ambang_pipelines.market.pairs import brokers_pair, pair_of
from ambang_pipelines.market.symbols import FOREIGN, screen
from ambang_pipelines.names import quote_text
from ambang_pipelines.proposing.proposal import Setting
from ambang_pipelines.proposing.signals import Log
from ambang_pipelines.reading import map_distinct, name_key, quote_name, read_cells, read_head, says
from ambang_pipelines.signals.values import symbols
from ambang_pipelines.study.audit import CONTINUOUS, AuditSettings
from ambang_pipelines.study.inputs import Reading
from ambang_pipelines.study.paths import Inputs, match_files

DEFAULT_CALENDAR = AuditSettings().calendar
# A market with fewer rows than both of these is left to the funnel to count.
_LEAST_SHARE, _LEAST_ROWS = 0.1, 100
_MOST_ASSETS = 8
# Some are also the tickers of funds or stocks, so the user is asked.
_COINS = ("BTC", "ETH", "XRP", "SOL", "BNB", "ADA", "DOGE", "AVAX", "BITCOIN", "ETHEREUM")
_CRYPTO = "(?i)crypto|coin|token"


@dataclass(frozen=True, eq=False)
class LogMarket:
    """`name` is that of its subfolder, and `rows` picks its rows of the log.

    `prices` has the `[bars]` settings of a symbol whose prices are one column of a shared file.
    """

    name: str
    calendar: Setting
    rows: pd.Series
    prices: tuple[Setting, ...] = ()


def markets_of(log: Log, home: Inputs, bars: str | None) -> list[LogMarket]:
    """The first also takes the rows that are of no market."""
    called = log.raw["symbol"]
    assets = _assets(home, bars, called) if bars and 0 < called.nunique() <= _MOST_ASSETS else []
    if assets:
        return assets
    calendars = map_distinct(called, _calendar_of)
    classes = log.raw["asset_class"].astype("str")
    stated = (calendars == CONTINUOUS) | classes.str.contains(_CRYPTO)
    listed = (calendars == DEFAULT_CALENDAR) & (classes == "equity")
    bare = listed & called.isin(_COINS) & ("asset_class" not in log.found)
    bare = listed if 2 * bare.sum() > listed.sum() else bare
    calendars = calendars.where(classes == "equity").mask(stated | bare, CONTINUOUS)
    counts = calendars.value_counts()
    large = counts.index[(counts >= _LEAST_SHARE * counts.sum()) | (counts >= _LEAST_ROWS)]
    markets = []
    for name in sorted(large, key=lambda name: name != DEFAULT_CALENDAR) or [DEFAULT_CALENDAR]:
        line = _calendar(name, "From the symbols.")
        if name == CONTINUOUS and not stated.any():
            comment = f'These look like coins. If they are stocks or funds, "{DEFAULT_CALENDAR}".'
            line = Setting("question", comment, line.values)
        folder = {CONTINUOUS: "crypto", DEFAULT_CALENDAR: "us"}.get(name, name.lower())
        markets.append(LogMarket(folder, line, calendars == name))
    return markets


def condition_of(market: LogMarket, markets: list[LogMarket], log: Log) -> str:
    """Returns a `where` for one of several markets.

    Every row of the log meets exactly one of them.
    """
    named = pd.concat([other.rows for other in markets[1:]], axis=1).any(axis=1)
    is_first, classes = market is markets[0], log.raw["asset_class"]
    rows = named if is_first else market.rows
    # A class also covers the symbols that the log has yet to name.
    if len(markets) == 2 and set(classes[named]).isdisjoint({"equity", *classes[~named]}):
        column, texts = log.found["asset_class"], classes[rows]
    else:
        column = log.found["symbol"]
        texts = column.text[symbols(column).isin(log.raw["symbol"][rows])]
    listed = ", ".join(map(quote_text, sorted(set(texts))))
    name = quote_name(column.name)
    return f"coalesce({name}, '') NOT IN ({listed})" if is_first else f"{name} IN ({listed})"


def _calendar_of(symbol: str) -> str | None:
    """Returns where a symbol is at home, by a suffix such as BARC.L's.

    An index or a future is nowhere.
    """
    from exchange_calendars import get_calendar_names

    if pair_of(symbol) or brokers_pair(symbol):
        return CONTINUOUS
    reason = screen(symbol, DEFAULT_CALENDAR)
    if reason != FOREIGN:
        return None if reason else DEFAULT_CALENDAR
    names = get_calendar_names(include_aliases=False)
    return next((name for name in names if screen(symbol, name) is None), None)


def _calendar(name: str, reason: str) -> Setting:
    if name == DEFAULT_CALENDAR:
        comment = f'For another exchange, its ISO 10383 code. For crypto, "{CONTINUOUS}".'
        return Setting("option", comment, {"calendar": "XLON"})
    return Setting("found", reason, {"calendar": name})


def _assets(home: Inputs, bars: str, called: pd.Series) -> list[LogMarket]:
    """Returns a study for each symbol, where a file has columns such as gold_price."""
    files = match_files(home.folder, bars)
    if len(files) != 1:
        return []
    head = read_head(files[0])
    if fields_by_ticker(head) or closes_by_ticker(head):
        return []
    # For each symbol, its columns by the rest of their names.
    kinds = {
        symbol: {
            name_key(name).replace(name_key(symbol), "", 1): name
            for name in head.columns
            if says(name, re.escape(symbol.lower()))
        }
        for symbol in called.dropna().unique()
    }
    first, *others = kinds.values()
    shared = [kind for kind in first if all(kind in names for names in others)]
    shared = [kind for kind in shared if kind not in ("open", "high", "low", "volume")]
    if not shared or any(says(name, "symbol|ticker") for name in head.columns):
        return []
    frame = read_cells(home, bars, Reading(), "bars").frame
    days = pd.to_datetime(frame.iloc[:, 0], errors="coerce", format="mixed", utc=True)
    markets = []
    for symbol, names in kinds.items():
        price = names["close" if "close" in shared else shared[0]]
        if (days[frame[price].notna()].dt.day_of_week > 4).mean() > 0.1:
            calendar = _calendar(CONTINUOUS, "There are prices at weekends.")
        else:
            calendar = _calendar(_calendar_of(symbol) or DEFAULT_CALENDAR, "From the symbol.")
        prices = (
            Setting("given", f"The prices of {symbol}.", {"columns": {"close": price}}),
            Setting("given", "", {"constants": {"symbol": symbol}}),
        )
        markets.append(LogMarket(name_key(symbol), calendar, called == symbol, prices))
    return markets
