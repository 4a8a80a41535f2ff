"""A file of positions, or of fills. No trade is skipped: a lost one would shift every later lot."""

import pandas as pd

from ambang_pipelines.audit.analyses.positions import brokers
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.reading import Cells, Column, name_key, read_cells, under
from ambang_pipelines.signals.cleaning import with_time_of_day
from ambang_pipelines.study import Study
from ambang_pipelines.study.positions import PositionSettings, match_column

_SHARED = {
    "symbol": ["ticker", "stock instrument asset"],
    "side": ["direction", "action buy_sell trade_type transaction_type", "type", "trans_code"],
    "quantity": ["filled_qty filled_quantity", "qty shares", "size units", "no_of_shares"],
}
_POSITION = _SHARED | {
    "opened_at": ["entry_time entry_at open_time entry_timestamp", "entry_date open_date opened"],
    "entry_price": ["open_price avg_entry_price"],
    "closed_at": ["exit_time exit_at close_time exit_timestamp", "exit_date close_date closed"],
    "exit_price": ["close_price avg_exit_price"],
}
# A list of orders has what was asked for beside what was filled.
_FILL = _SHARED | {
    "quantity": ["filled_qty filled_quantity", "quantity", *_SHARED["quantity"][1:]],
    "filled_at": [
        "executed_at fill_time transaction_time",
        "timestamp datetime",
        "date trade_date",
        "time",
        "exec_time filled_time activity_date run_date",
    ],
    "price": [
        "fill_price filled_avg_price execution_price",
        "price",
        "trade_price",
        "avg_price",
        "t_price price_share price_per_share",
    ],
}
_NO_SIDE = "is not buy, sell, long, short or cover"


def read_trades(study: Study, settings: PositionSettings, calendar: Calendar) -> pd.DataFrame:
    """Returns a row for each position (with opened_at), or for each fill (with filled_at)."""
    cells = read_cells(study.inputs, settings.path, settings, "positions")
    names = {name_key(name) for name in [*cells.frame.columns, *settings.columns]}
    opening = {name_key(name) for name in " ".join(["opened_at", *_POSITION["opened_at"]]).split()}
    trades = _positions(cells, calendar) if names & opening else _fills(cells, calendar)
    books = {match_column(name): cells.column(name).text for name in settings.match}
    return trades.join(cells.places[["source_file", "source_line"]].assign(**books))


def _positions(cells: Cells, calendar: Calendar) -> pd.DataFrame:
    found = cells.match(_POSITION, required=["symbol", "opened_at", "entry_price"])
    for field in ("closed_at", "exit_price"):
        if field not in found and found.keys() & {"closed_at", "exit_price"}:
            raise cells.missing(field)
    if quantity := found.get("quantity"):
        mend = "Give the shares that were opened, and not those that are left."
        quantity.refuse(quantity.numbers().values == 0, "is zero", mend)
    positions = (
        _shared(cells, found)
        .drop(columns="action")
        .assign(
            opened_at=_times(found["opened_at"], calendar, required=True),
            entry_price=_prices(found["entry_price"]),
            closed_at=pd.Series(pd.NaT, cells.places.index, dtype="datetime64[us, UTC]"),
            exit_price=float("nan"),
        )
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
    cells = brokers.only_fills(cells, found)
    kept = found["symbol"].text.index.to_series().isin(cells.places.index)
    found = {field: column.only(kept) for field, column in found.items()}
    fills = _shared(cells, found)
    booked, traded = (
        _times(with_time_of_day(cells, column), calendar, required=True)
        for column in brokers.booked_and_traded(found["filled_at"])
    )
    actions, buys = fills.pop("action"), fills["direction"] == "BULLISH"
    held = brokers.held_sides(cells, found.get("side"))
    fills = fills.assign(
        filled_at=traded,
        price=_prices(found["price"]),
        closes_only=actions.isin(["cover", "close"])
        | (held == buys.map({True: "short", False: "long"})),
        says_short=(actions == "short") | ((held == "short") & ~buys),
        held_side=held,
    )
    if "side" not in found and len(fills) and buys.all():
        # With no sale in sight, the sides are more likely in a column that went unrecognized.
        raise cells.missing("side")
    files = cells.places["source_file"]
    negative = found["quantity"].numbers().values < 0
    found["quantity"].refuse(
        buys & negative & (buys & ~negative).groupby(files).transform("any"),
        "is below zero, unlike that of other buys",
        "If it takes back a trade, remove both rows. If it is a sale, mend its side.",
    )
    return brokers.oldest_first(fills, booked, files)


def _shared(cells: Cells, found: dict[str, Column]) -> pd.DataFrame:
    """Returns symbol, direction, action and quantity.

    With no side, the quantity's sign is the side.
    """
    symbol = found["symbol"]
    trades = pd.DataFrame({"symbol": symbol.parsed(symbol.text, "").required().map(canonical)})
    quantity = pd.Series(1.0, trades.index)
    if "quantity" in found:
        quantity = found["quantity"].numbers().required()
    if side := found.get("side"):
        actions = side.parsed(side.text.map(brokers.action_of, na_action="ignore"), _NO_SIDE)
        side.refuse(
            actions.reasons.notna(),
            _NO_SIDE,
            f"Mend the word. Leave a split out with where{under(side.section)}, and list it under "
            "[actions]. Leave a cancellation out together with the trade that it cancels.",
        )
        action = actions.required()
    elif "quantity" in found:
        action = (quantity > 0).map({True: "buy", False: "sell"})
    else:
        raise cells.missing("side")
    direction = action.isin(["buy", "cover"]).map({True: "BULLISH", False: "BEARISH"})
    return trades.assign(direction=direction, action=action, quantity=quantity.abs())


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
