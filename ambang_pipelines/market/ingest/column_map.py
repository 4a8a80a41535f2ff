"""From a file's header to which column holds what, and whose bars they are."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.market.ingest.file_symbols import symbol_of
from ambang_pipelines.market.ingest.layouts import (
    KEYS,
    NAMES,
    TIME_OF_DAY,
    VendorLayout,
    recognize,
)
from ambang_pipelines.market.ingest.wide import closes_by_ticker, fields_by_ticker, filled_columns
from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.names import as_written
from ambang_pipelines.reading import FileHead, name_key, under
from ambang_pipelines.reading.ambiguity import ambiguity
from ambang_pipelines.study.bars import BarSettings, PriceBasis, Stamp
from ambang_pipelines.wording import listing

_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d)?.{0,10}|\d{6}")
_DAY = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d")
_STAMP_NAMES: dict[Stamp, re.Pattern[str]] = {
    "open": re.compile(r"(bar|candle|period|window)?(open|start)(time|ts|at)?|time(open|start)"),
    "close": re.compile(r"(bar|candle|period|window)?(close|end)(time|ts|at)?|time(close|end)"),
}
_LAST_TRADE = re.compile("last(traded?)?(price)?|ltp|pxlast")
_CLOSE_BEFORE = re.compile("(pre|prev|previous|prior)(day)?close(price)?")


class NoSymbol(InputError):
    """Nothing says whose bars a file holds."""


@dataclass(frozen=True)
class SymbolColumns:
    """The column of each field. With no `symbol`, a column gives each row's."""

    symbol: str | None
    columns: Mapping[str, str]


@dataclass(frozen=True)
class ColumnMap:
    """`time` is one column, or a date's and a time of day's. A wide file has several `series`."""

    layout: VendorLayout
    time: tuple[str, ...]
    symbol: str | None
    series: tuple[SymbolColumns, ...]
    prices: tuple[PriceBasis, ...]

    @property
    def numbers(self) -> list[str]:
        return list(dict.fromkeys(c for series in self.series for c in series.columns.values()))

    @property
    def stamp(self) -> Stamp | None:
        """The end of its bar that a time marks, where the layout or the column's name says."""
        name = name_key(self.time[0])
        named = (stamp for stamp, names in _STAMP_NAMES.items() if names.fullmatch(name))
        return next(named, self.layout.stamp)

    @property
    def has_opens(self) -> bool:
        return any("open" in series.columns for series in self.series)

    @cached_property
    def has_snapshots(self) -> bool:
        """Whether each row has one price, which is called a price and not a close."""
        name = name_key(self.series[0].columns["close"])
        return not self.has_opens and "price" in name and "clos" not in name


def has_prices(head: FileHead, settings: BarSettings) -> bool:
    """Returns whether the file can be bars, and not a list of splits or dividends."""
    named = {name_key(settings.columns.get("close", "close")), *KEYS["close"], *KEYS["adj_close"]}
    return not named.isdisjoint(map(name_key, head.columns)) or bool(fields_by_ticker(head))


def map_columns(name: str, head: FileHead, settings: BarSettings, section: str) -> ColumnMap:
    levels = {} if "close" in settings.columns else fields_by_ticker(head)
    names = [*head.columns, *(field for wide in levels.values() for field in wide)]
    layout = recognize(name, names, has_header=bool(head.header), levels=bool(levels))
    first = head.first_row
    found = _by_name(head, settings) if head.header else _by_order(head, layout)
    found |= _stated(name, head, settings, section)
    time, symbol = found.pop("timestamp", ()), next(iter(found.pop("symbol", ())), None)
    columns = {field: names[0] for field, names in found.items()}
    if not time:
        raise _missing(name, "timestamp", head, section)

    daily = settings.resolution == "daily"
    dated = time == head.columns[:1] or _DAY.match(first.get(head.columns[0], ""))
    polled = settings.resolution == "quotes"
    closes = closes_by_ticker(head) if dated and "close" not in settings.columns else {}
    # O and C may be one symbol's opens and closes within the day, or two tickers among many.
    is_one_symbol = {"open", "close"} <= columns.keys() and len(closes) <= 2 * len(columns)
    if is_one_symbol and not (daily or polled):
        closes = {}
    wide = levels or closes
    if wide:
        time = time if levels else head.columns[:1]
        series = [
            SymbolColumns(canonical(as_written(ticker)), fields) for ticker, fields in wide.items()
        ]
    elif "close" in columns or "adj_close" in columns:
        own = None if symbol in head.columns else _symbol(name, settings, section)
        series = [SymbolColumns(own, columns)]
    else:
        raise _missing(name, "close", head, section)

    if polled:
        series = [_quoted(one, name, settings, section) for one in series]
    prices = layout.prices if daily else layout.minute_prices or layout.prices
    series = [SymbolColumns(one.symbol, _closes(one.columns)) for one in series]
    if name_key(series[0].columns["close"]).startswith("adj") or _rescaled(series[0], settings):
        prices = ("adjusted",)
    return ColumnMap(layout, time, None if series[0].symbol else symbol, tuple(series), prices)


def require_plain_close(name: str, head: FileHead, settings: BarSettings, section: str) -> None:
    """Stops if a file's `close` may be that of the day before, as in a broker's quotes.

    Calls would then enter at a price from before they were made. The sign is a last price that
    differs from it, where no other column has the day before's close. This is apart from
    `map_columns`, which a proposal calls without the setting that would answer it.
    """
    names = {name_key(column): column for column in head.columns}
    last = next((names[key] for key in names if _LAST_TRADE.fullmatch(key)), None)
    close = names.get("close") or names.get("closeprice")
    if not (last and close) or "close" in settings.columns:
        return
    rows = head.frame()[[last, close]].replace("", None).dropna()
    if (rows[last] != rows[close]).mean() > 0.5 and not any(map(_CLOSE_BEFORE.fullmatch, names)):
        raise ambiguity(
            f'{name} has both "{last}" and "{close}". In a broker\'s quotes, "{close}" is that of '
            "the day before.",
            "Name the one that is the price at each row's time",
            {"columns": {"close": last}},
            section,
        )


def _quoted(series: SymbolColumns, name: str, settings: BarSettings, section: str) -> SymbolColumns:
    """Returns the columns of a quote, which is its price alone."""
    if {"open", "high", "low"} <= series.columns.keys() and "close" not in settings.columns:
        raise InputError(
            f'{name} has opens, highs and lows, as bars do, and resolution is "quotes".',
            f'Give their size{under(section)}, as in resolution = "1h". If each row is a price '
            'seen at its time, name it there: columns = { close = "..." }.',
        )
    kept = {field: column for field, column in series.columns.items() if field.endswith("close")}
    return SymbolColumns(series.symbol, kept)


def _rescaled(series: SymbolColumns, settings: BarSettings) -> bool:
    return "adj_close" in series.columns and settings.stated_prices == "adjusted"


def _closes(columns: Mapping[str, str]) -> Mapping[str, str]:
    """Returns the columns to read. Beside an adjusted close, an unadjusted open is left out."""
    close = columns.get("close") or columns["adj_close"]
    opening = columns.get("open", "")
    if name_key(close).startswith("adj") and not name_key(opening).startswith("adj"):
        kept = ("volume", "dividend", "capital_gain", "split")
        return {"close": close} | {field: columns[field] for field in kept if field in columns}
    return {**columns, "close": close}


def _by_name(head: FileHead, settings: BarSettings) -> dict[str, tuple[str, ...]]:
    first = head.first_row
    stated = {name_key(name) for name in settings.columns.values()}
    held = {name_key(name): name for name in reversed([*head.columns, *settings.constants])}
    clocks = [held.pop(key) for key in _clock_keys(held, first)]
    found: dict[str, tuple[str, ...]] = {}
    for field, keys in KEYS.items():
        names = [held[key] for key in keys if key in held and key not in stated]
        if names:
            found[field] = (names[0],)
    # pandas saves an index that has no name under a blank one.
    unnamed = (name for name in head.columns if re.fullmatch(r"column\d+|index", name))
    dated = tuple(name for name in unnamed if _DAY.match(first.get(name, "")))[:1]
    time = found.get("timestamp", dated)
    if time and clocks and not re.search(r"[1-9]\d?:|:0?[1-9]", first.get(time[0], "")):
        time += (clocks[0],)
    return found | {"timestamp": time}


def _clock_keys(held: Mapping[str, str], first: Mapping[str, str]) -> list[str]:
    keys = (key for key in map(name_key, TIME_OF_DAY.split()) if key in held)
    return [key for key in keys if _CLOCK.fullmatch(first.get(held[key], ""))]


def _by_order(head: FileHead, layout: VendorLayout) -> dict[str, tuple[str, ...]]:
    columns, fields = filled_columns(head), layout.order.split()
    two = len(columns) > 1 and ":" in head.first_row.get(columns[1], "")
    time, others = columns[: 1 + two], columns[1 + two :]
    if len(others) == 1:
        return {"timestamp": time, "close": others}
    if len(others) not in (4, 5) and layout.name != "binance":
        return {}
    return {"timestamp": time} | {f: (name,) for f, name in zip(fields[1:], others, strict=False)}


def _stated(
    name: str, head: FileHead, settings: BarSettings, section: str
) -> dict[str, tuple[str, ...]]:
    """Returns the columns that the setting `columns` names. There, "date + time" joins two."""
    known = [*head.columns, *settings.constants]
    held = {name_key(column): column for column in reversed(known)}
    found = {}
    for key, value in settings.columns.items():
        field = "timestamp" if key in ("time", "date") else key
        if field not in NAMES:
            raise InputError(
                f'columns{under(section)} names "{key}", which is no field of a bar.',
                f"Write the field first, and then your column. {suggest(key, NAMES)}",
            )
        parts = [value] if value in known else value.split(" + ")
        for part in parts:
            if name_key(part) not in held:
                raise InputError(f'{name} has no column "{part}".', suggest(part, head.columns))
        found[field] = tuple(part if part in known else held[name_key(part)] for part in parts)
    return found


def _symbol(name: str, settings: BarSettings, section: str) -> str:
    constants = {name_key(key): value for key, value in settings.constants.items()}
    for key in (name_key(settings.columns.get("symbol", "symbol")), *KEYS["symbol"]):
        if key in constants:
            return canonical(str(constants[key]))
    symbol = symbol_of(name)
    if symbol:
        return symbol
    raise NoSymbol(
        f"{name} has no column of symbols, and its name gives no one ticker.",
        f'Name the file like AAPL.csv, or set constants = {{ symbol = "AAPL" }}{under(section)}.',
    )


def _missing(name: str, field: str, head: FileHead, section: str) -> InputError:
    names = listing((f'"{column}"' for column in head.columns), most=20)
    mends = [f'Name it: columns = {{ {field} = "..." }}{under(section)}.']
    if field == "close" and len(head.columns) > 2:
        mends.append("If each column has one symbol's closes, write the tickers in capitals.")
    mends.append("If the file holds no bars, leave it out of path.")
    return InputError(f"{name} has no column for {field}. It has {names}.", " ".join(mends))
