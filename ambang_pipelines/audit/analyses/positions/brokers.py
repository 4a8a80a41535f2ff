"""What brokers' exports do their own way: words for a side, rows that are no fill, and order."""

import re
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from ambang_pipelines.reading import Cells, Column, is_blank, name_key
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count

_WORDS = {
    "buy": "buy b bot bought long bullish buytoopen bto buyopen openlong reinvestshares",
    "sell": "sell s sld sold sale bearish",
    "short": "short sellshort shortsell shortsale soldshort ss selltoopen sto sellopen openshort",
    "cover": "cover buytocover boughttocover buytoclose btc buyclose closeshort",
    "close": "selltoclose stc sellclose closelong",
}
_ACTIONS = {word: action for action, words in _WORDS.items() for word in words.split()}
_SIGNS = {"1": "buy", "+1": "buy", "-1": "sell"}
_ORDER_TYPE = re.compile("market|limit|stop|trailing")
# Fidelity writes a sentence, which goes on to name the security.
_SENTENCES = {
    "yousoldshortsale": "short",
    "youboughtshortcover": "cover",
    "yousold": "sell",
    "youbought": "buy",
    "reinvestment": "buy",
}
_CASH = r"(?i)^(?!.*reinvest)(?:dividend|interest|deposit$|withdrawal$)"
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_EXPIRY = rf"(?:\d+/\d+/\d+|\d{{4}}-\d\d-\d\d|(?:{_MONTH}) ?\d\d(?:,? '?\d+)?)"
# `AAA 3/21/2025 Put $95`, `AAA 21MAR25 95 P`, `PUT (AAA) ... MAR 21 25` and `AAA250321P00095000`.
# A fund's name may hold "Covered Call" too, but no expiry.
CONTRACT = (
    rf"(?i){_EXPIRY} (?:\$?[\d.]+ )?(?:call|put)\b|{_EXPIRY} [\d.]+ [CP]$"
    rf"|\b(?:call|put) \(\w+\).*{_EXPIRY}|\d{{6}}[CP]\d{{8}}"
)
_OPTION_CLASS = r"(?i)opt|call|put|.*\boptions?|us_option"
_DESCRIPTIONS = ("description", "security_description", "name", "contract")
_CLASSES = (
    "asset_class",
    "asset_category",
    "asset_type",
    "security_type",
    "instrument_type",
    "sec_type",
    "option_type",
    "put_call",
    "call_put",
)
POSITION_SIDES = ("position_side", "pos_side", "hold_side")
_UNFILLED = r"(?i)(?:cancell?ed|rejected|expired|failed)"


def action_of(word: str) -> str | None:
    """Buy, sell, short (a sale that opens), cover or close (a buy or a sale that only closes)."""
    key = name_key(word)
    sentence = next((action for start, action in _SENTENCES.items() if key.startswith(start)), None)
    if sentence and re.search("cancel|cxl", key):
        return None
    return _SIGNS.get(word) or _ACTIONS.get(_ORDER_TYPE.sub("", key)) or sentence


def only_fills(cells: Cells, found: Mapping[str, Column]) -> Cells:
    """Returns the cells without the rows that trade no shares.

    Each kind is counted in a warning.
    """
    quantity, side = found["quantity"], found.get("side", cells.blank()).text
    names_trade = side.map(action_of, na_action="ignore").notna()
    empty = is_blank(quantity.text) & is_blank(found["price"].text)
    # An order that was cancelled may have been filled in part, which only its filled shares tell.
    status = None if re.search("(?i)fill|exec", quantity.name) else cells.find("status")
    level = (cells.find("DataDiscriminator") or cells.blank()).text
    has_orders = (level == "Order").groupby(cells.places["source_file"]).transform("any")
    kinds = {
        "a trade of an option, and not of shares": _are_options(cells, found),
        "a fill of zero shares": names_trade & (quantity.numbers().values == 0),
        "an order that was not filled": (status or cells.blank()).text.str.fullmatch(_UNFILLED),
        "no trade of shares": side.str.contains(_CASH)
        | (~names_trade & (empty | (quantity.numbers().values == 0))),
        "a part of a trade that has its own row": (level == "ClosedLot")
        | (has_orders & (level == "Trade")),
    }
    kept = pd.Series(True, side.index)
    for kind, rows in kinds.items():
        new = rows & kept
        if new.any():
            place, many = quantity.place(new.idxmax()), count(new.sum(), "row")
            warn(f"{place} is {kind}. Such rows are left out ({many}).")
            kept &= ~new
    return cells.only(kept)


def _are_options(cells: Cells, found: Mapping[str, Column]) -> pd.Series:
    """Returns which rows name an option. Some brokers list one under its stock's ticker."""
    is_option = pd.Series(False, cells.places.index)
    for column in filter(
        None, [found["symbol"], found.get("side"), *map(cells.find, _DESCRIPTIONS)]
    ):
        is_option |= column.text.str.contains(CONTRACT)
    for column in filter(None, map(cells.find, _CLASSES)):
        is_option |= column.text.str.fullmatch(_OPTION_CLASS)
    if strike := cells.find("strike") or cells.find("strike_price"):
        is_option |= strike.text.str.contains("[1-9]")
    return is_option


def held_sides(cells: Cells, side: Column | None) -> pd.Series:
    """Returns `long` or `short` for each fill that says which position it is of, and else null.

    In hedge mode an account holds both sides of one symbol at once, and a column tells them apart,
    or else every fill says it in words such as `Open Short`.
    """
    if side and side.text.str.fullmatch(r"(?i)(open|close)[ _]?(long|short)").all():
        return side.text.str.lower().str.replace("open|close|[ _]", "", regex=True)
    column = next(filter(None, map(cells.find, POSITION_SIDES)), cells.blank())
    sides = column.text.str.lower()
    return sides.where(sides.isin(["long", "short"]))


def booked_and_traded(column: Column) -> tuple[Column, Column]:
    """Returns the dates of booking and of trading.

    `03/05/2025 as of 03/04/2025` was booked on the first day, and traded on the second.
    """
    booked, traded = (
        replace(column, text=column.text.str.replace(other, "", regex=True))
        for other in ("(?i) as of .*", "(?i).* as of ")
    )
    return booked, traded


def oldest_first(fills: pd.DataFrame, booked: pd.Series, files: pd.Series) -> pd.DataFrame:
    """Returns the fills, oldest first.

    Fills of one date must be taken in their true order, and many files list the newest first.

    A file shows that as a whole, or for every symbol. One of a single date follows the others.
    """
    shown = {}
    for file, times in booked.groupby(files):
        for steps in (times.diff(), times.groupby(fills["symbol"]).diff()):
            back, forth = (steps < pd.Timedelta(0)).any(), (steps > pd.Timedelta(0)).any()
            if back != forth:
                shown[file] = back
    usual = bool(shown) and all(shown.values())
    parts = [
        rows[::-1] if shown.get(file, usual) else rows
        for file, rows in fills.groupby(files, sort=False)
    ]
    return pd.concat(parts[::-1] if booked.is_monotonic_decreasing and usual else parts or [fills])
