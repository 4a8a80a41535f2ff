"""A file of positions, or of fills. No row is skipped: a lost fill would shift every later lot."""

import pandas as pd

from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.reading import Cells, Column, name_key, read_cells
from ambang_pipelines.signals.cleaning import with_time_of_day
from ambang_pipelines.study import Study
from ambang_pipelines.study.positions import PositionSettings, match_column

_SHARED = {
    "symbol": ["ticker", "stock instrument asset"],
    "side": ["direction", "action buy_sell trade_type transaction_type", "type"],
    "quantity": ["filled_qty filled_quantity", "qty shares", "size units"],
}
_POSITION = _SHARED | {
    "opened_at": ["entry_time entry_at open_time entry_timestamp", "entry_date open_date opened"],
    "entry_price": ["open_price avg_entry_price"],
    "closed_at": ["exit_time exit_at close_time exit_timestamp", "exit_date close_date closed"],
    "exit_price": ["close_price avg_exit_price"],
}
_FILL = _SHARED | {
    "filled_at": [
        "executed_at fill_time transaction_time",
        "timestamp datetime",
        "date trade_date",
        "time",
    ],
    "price": ["fill_price filled_avg_price execution_price trade_price", "avg_price"],
}

_CLOSES_LONG = "selltoclose stc"
_CLOSES_SHORT = "cover buytocover buytoclose btc"
_OPENS_SHORT = "short sellshort shortsell ss selltoopen sto"
_BUYS = f"buy b bot bought long bullish buytoopen bto {_CLOSES_SHORT}"
_SELLS = f"sell s sld sold bearish {_OPENS_SHORT} {_CLOSES_LONG}"
_SIDES = dict.fromkeys(_BUYS.split(), "BULLISH") | dict.fromkeys(_SELLS.split(), "BEARISH")
_SIGNS = {"1": "BULLISH", "+1": "BULLISH", "-1": "BEARISH"}


def read_trades(study: Study, settings: PositionSettings, calendar: Calendar) -> pd.DataFrame:
    """A row for each position (with opened_at), or for each fill (with filled_at)."""
    cells = read_cells(study.folder, settings.path, settings, "positions")
    names = {name_key(name) for name in [*cells.frame.columns, *settings.columns]}
    opening = {name_key(name) for name in " ".join(["opened_at", *_POSITION["opened_at"]]).split()}
    trades = _positions(cells, calendar) if names & opening else _fills(cells, calendar)
    books = {match_column(name): cells.column(name).text for name in settings.match}
    return trades.assign(**books, **cells.places[["source_file", "source_line"]])


def _positions(cells: Cells, calendar: Calendar) -> pd.DataFrame:
    found = cells.match(_POSITION, required=["symbol", "opened_at", "entry_price"])
    for field in ("closed_at", "exit_price"):
        if field not in found and found.keys() & {"closed_at", "exit_price"}:
            raise cells.missing(field)
    positions = _shared(cells, found).assign(
        opened_at=_times(found["opened_at"], calendar, required=True),
        entry_price=_prices(found["entry_price"]),
        closed_at=pd.Series(pd.NaT, cells.places.index, dtype="datetime64[us, UTC]"),
        exit_price=float("nan"),
    )
    if "closed_at" in found:
        closed_at = _times(found["closed_at"], calendar, required=False)
        price = found["exit_price"].numbers().optional()
        found["closed_at"].refuse(closed_at < positions["opened_at"], "is before the opening")
        found["closed_at"].refuse(closed_at.isna() & (price > 0), "is blank beside an exit price")
        found["exit_price"].refuse(closed_at.notna() & ~(price >= 0), "must be a price, or 0")
        positions = positions.assign(closed_at=closed_at, exit_price=price.where(closed_at.notna()))
    return positions


def _fills(cells: Cells, calendar: Calendar) -> pd.DataFrame:
    found = cells.match(_FILL, required=["symbol", "filled_at", "quantity", "price"])
    fills = _shared(cells, found).assign(
        filled_at=_times(with_time_of_day(cells, found["filled_at"]), calendar, required=True),
        price=_prices(found["price"]),
        closes_only=False,
        says_short=False,
    )
    if "side" in found:
        words = found["side"].text.map(name_key, na_action="ignore")
        fills["closes_only"] = words.isin(f"{_CLOSES_LONG} {_CLOSES_SHORT}".split())
        fills["says_short"] = words.isin(_OPENS_SHORT.split())
    elif len(fills) and (fills["direction"] == "BULLISH").all():
        # With no sale in sight, the sides are more likely in a column that went unrecognized.
        raise cells.missing("side")
    # Brokers list the newest first. Fills of one date must still be taken in their true order.
    time = fills["filled_at"]
    return fills[::-1] if time.is_monotonic_decreasing and time.nunique() > 1 else fills


def _shared(cells: Cells, found: dict[str, Column]) -> pd.DataFrame:
    """Symbol, direction and quantity. With no side, the quantity's sign is the side."""
    symbol = found["symbol"]
    trades = pd.DataFrame({"symbol": symbol.parsed(symbol.text, "").required().map(canonical)})
    quantity = pd.Series(1.0, trades.index)
    if "quantity" in found:
        quantity = found["quantity"].numbers().required()
        found["quantity"].refuse(quantity == 0, "is zero")
    if side := found.get("side"):
        sides = side.text.map(
            lambda w: _SIGNS.get(w) or _SIDES.get(name_key(w)), na_action="ignore"
        )
        direction = side.parsed(sides, "is not buy, sell, long, short or cover").required()
    elif "quantity" in found:
        direction = (quantity > 0).map({True: "BULLISH", False: "BEARISH"})
    else:
        raise cells.missing("side")
    return trades.assign(direction=direction, quantity=quantity.abs())


def _times(column: Column, calendar: Calendar, *, required: bool) -> pd.Series:
    parsed = column.times(day_ends_in=calendar.zone)
    times = parsed.required() if required else parsed.optional()
    first, last = (pd.Timestamp(stamp, tz="UTC") for stamp in calendar.opens[[0, -1]])
    column.refuse((times < first) | (times >= last), f"is outside the {calendar.name} calendar")
    return times


def _prices(column: Column) -> pd.Series:
    prices = column.numbers().required()
    column.refuse(prices <= 0, "is not above zero")
    return prices
