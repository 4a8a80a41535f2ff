"""The settings for a call's time, symbol and direction, where a column's name leaves doubt."""

import re
from contextlib import suppress

import pandas as pd

from ambang_pipelines.proposing import columns
from ambang_pipelines.proposing.proposal import UNKNOWN, Proposal, Setting
from ambang_pipelines.proposing.symbols import lone_symbol
from ambang_pipelines.proposing.wide import per_symbol, with_hint
from ambang_pipelines.reading import Ambiguity, Cells, Column, quote_name
from ambang_pipelines.signals.layouts import net_trade, with_chance_of_a_move
from ambang_pipelines.signals.values import is_word
from ambang_pipelines.signals.vocabulary import FIELDS, SIDE_WORDS
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.study.paths import Inputs
from ambang_pipelines.wording import count

CORE = ("posted_at", "symbol", "direction", "confidence")
_MOST_WORDS = 8
# These suggest a side, but can mean something else, so they are only offered as an answer.
_HINTS = dict.fromkeys(["rise", "higher", "increase", "call", "bought", "bot", "b", "l"], "BULLISH")
_HINTS |= dict.fromkeys(["entry", "enter"], "BULLISH")
_HINTS |= dict.fromkeys(["fall", "lower", "decrease", "put", "sold", "sld", "s"], "BEARISH")
_DENIALS = {"no", "not", "don", "dont", "avoid", "close", "exit", "cover", "reduce", "trim", "stop"}


def by_name(cells: Cells, settings: SignalSettings) -> dict[str, Column]:
    """Returns the columns that are named for a field.

    A `signal` of many numbers is no direction. Named as one, it is the log's number.
    """
    fields = {name: FIELDS.get(name, []) for name in (*CORE[:3], *cells.reading.columns)}
    found = cells.match(fields)
    if "confidence" not in found:
        # Of several that are named alike, the values choose.
        with suppress(Ambiguity):
            found = cells.match(fields | {"confidence": FIELDS["confidence"]})
    if "direction" in found and _is_a_number(found["direction"], settings):
        number = found.pop("direction")
        if "direction" in settings.columns and "confidence" not in settings.columns:
            found["confidence"] = number
    if "bought" in found:
        found |= net_trade(found["bought"], found["sold"])
    return with_chance_of_a_move(found)


def _is_a_number(sides: Column, settings: SignalSettings) -> bool:
    """Returns whether the column is no set of classes. One that is named may have a few more."""
    numbers = columns.numbers_of(sides)
    if "direction" not in settings.columns:
        return numbers.nunique() > 3
    has_classes = numbers.nunique() <= _MOST_WORDS and (numbers % 1 == 0).all()
    return not (has_classes or settings.directions)


def inner_columns(cells: Cells, found: dict[str, Column], proposal: Proposal) -> Setting | None:
    """Returns the line for fields that are in a nested object, such as `order.symbol`."""
    names = {field: f"{field} {FIELDS[field][0]}" for field in CORE if field not in found}
    inner = {field: columns.named(cells, found, common) for field, common in names.items()}
    named = {field: column.name for field, column in inner.items() if column and "." in column.name}
    side = inner.get("direction")
    if side and columns.numbers_of(side).nunique() > 3:
        named.pop("direction", None)
    line = Setting("found", "", {"columns": named})
    return line if proposal.lacks(line) else None


def absent(cells: Cells, found: dict[str, Column], name: str) -> Setting | None:
    """Returns a question about a field that no column is named for."""
    if name in found:
        return None
    likely = [column.name for column in columns.candidates(cells, found, name)]
    if name == "symbol" and not likely:
        comment = "No column holds a ticker. Name the one that these calls are about."
        return Setting("question", comment, {"constants": {"symbol": "TICKER"}})
    if name == "symbol" and len(likely) == 1 and likely[0].lower() in ("pair", "coin"):
        return Setting("found", "", {"columns": {name: likely[0]}})
    hint = "Confirm or change this one." if likely else "Name it."
    setting = {"columns": {name: next(iter(likely), UNKNOWN)}}
    return Setting("question", f"{cells.missing(name).problem} {hint}", setting)


def symbol_setting(
    inputs: Inputs,
    cells: Cells,
    found: dict[str, Column],
    settings: SignalSettings,
    bars: str | None,
) -> Setting | None:
    """Returns the line for a log with no column of symbols. Bars of only one settle it."""
    line = absent(cells, found, "symbol")
    if not (line and "constants" in line.values):
        return line
    path = str(getattr(cells.reading, "path", ""))
    symbol = lone_symbol(inputs, bars) if bars and not inputs.are_the_same(bars, path) else None
    if symbol is None:
        return per_symbol(cells, found, settings) or with_hint(line, cells, found)
    comment = "No column holds a ticker, and the bars are of this one alone."
    return Setting("found", comment, {"constants": {"symbol": symbol}})


def midnights(column: Column, proposal: Proposal) -> Setting | None:
    """Dates that were saved as midnights are known as such only if no row has a time of day."""
    midnight = column.text.dropna().str.contains(r"[T ]00:00:00(?:\.0+)?$")
    if proposal.is_given("where") or "where" in proposal.settings or not 0.9 < midnight.mean() < 1:
        return None
    comment = (
        f'"{column.name}" is midnight in all but {count(int((~midnight).sum()), "row")}. If these '
        "are dates, the calls would be entered up to a day before they were made. Leave those few "
        "rows out, and the rest are read as dates."
    )
    name = quote_name(column.name)
    return Setting("question", comment, {"where": f"{name} = {name}::DATE"})


def direction_setting(
    cells: Cells, found: dict[str, Column], proposal: Proposal, settings: SignalSettings
) -> Setting | None:
    """Returns a question about the direction, unless a column or a number plainly gives it."""
    if "direction" in settings.columns:
        return None
    is_declined = proposal.is_given("columns", "direction")
    grades = None if is_declined else columns.new_grades(cells, found)
    if grades:
        comment = f'"{found["direction"].name}" only says how a rating changed.'
        return Setting("found", comment, {"columns": {"direction": grades.name}})
    doubted = found.pop("direction") if _may_be_outcome(cells, found) else None
    number = found.get("confidence") or next(iter(columns.scores(cells, found)), None)
    meaning = number and columns.meaning_of(number, found)
    leans = meaning and meaning.evident and meaning.means not in ("confidence", columns.UNUSABLE)
    if "direction" in found or leans or settings.signed or settings.means != "confidence":
        return None
    others = columns.candidates(cells, found, "direction")
    if doubted:
        name = next((column.name for column in others if column.name != doubted.name), UNKNOWN)
        comment = f'"{doubted.name}" may hold what came of each call. Name the column of the calls.'
        return Setting("question", comment, {"columns": {"direction": name}})
    if is_declined:
        return None
    flag = columns.named(cells, found, "is_short")
    if flag and not others:
        values = {"columns": {"direction": flag.name}, "directions": columns.sides_by_flag(flag)}
        return Setting("found", f'"{flag.name}" gives the side.', values)
    if number and "confidence" not in found and columns.is_a_place(number) and not others:
        return _list_of_picks(number)
    if meaning and meaning.means in ("factor", "chance_up", "price_target") and not others:
        return None
    return absent(cells, found, "direction")


def _list_of_picks(place: Column) -> Setting:
    """Returns the question for a numbered list. As a factor, its first pick would be sold short."""
    comment = (
        f'No column gives a direction, and "{place.name}" looks like a place in a list. '
        'Confirm that every row is a buy. If it ranks all the symbols, set means = "factor" '
        "instead. That buys the highest, so negate the column first if 1 is the best."
    )
    return Setting("question", comment, {"constants": {"direction": "BUY"}})


def _may_be_outcome(cells: Cells, found: dict[str, Column]) -> bool:
    """In a table that a model was tested on, a `label` of 0 and 1 is the truth."""
    column = found.get("direction")
    if column is None:
        return False
    is_label = column.name.lower() == "label" and len(columns.numbers_of(column)) > 0
    return is_label or columns.is_filled_later(column, found)


def unknown_words(
    rejected: pd.DataFrame, found: dict[str, Column], settings: SignalSettings
) -> Setting | None:
    """Returns a question about a few words of a direction or confidence that are unknown."""
    cases = {
        "directions": (
            "known direction|known rating",
            '"BULLISH", "BEARISH" or "NEUTRAL"',
            _likeliest_side,
        ),
        "confidences": ("is not a number", "a value from 0 to 1", lambda _: 0.5),
    }
    for key, (reason, answers, example) in cases.items():
        rows = rejected[rejected["reason"].str.contains(reason)]
        words = sorted(
            set(filter(is_word, rows["value"].str.lower())) - set(getattr(settings, key))
        )
        if 0 < len(words) <= _MOST_WORDS and len(rows) > 0.01 * len(found["symbol"].text):
            comment = f'Give each of these words of "{rows["field"].iloc[0]}" {answers}.'
            return Setting("question", comment, {key: {word: example(word) for word in words}})
    return None


def _likeliest_side(phrase: str) -> str:
    """Returns the side that the words of a phrase such as "order_type_buy" agree on, or NEUTRAL."""
    words = re.findall(r"[^\W_]+", phrase)
    sides = {SIDE_WORDS.get(word) or _HINTS.get(word) for word in words if word.isalpha()} - {None}
    is_denied = not _DENIALS.isdisjoint(words)
    return str(sides.pop()) if len(sides) == 1 and not is_denied else "NEUTRAL"
