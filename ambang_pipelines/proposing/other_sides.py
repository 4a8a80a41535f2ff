"""The settings for a column that overrules a log's side, or says that a row only closes.

Left unread, each would turn calls the wrong way round, or count an exit as a call of its own.
"""

import re

import pandas as pd

from ambang_pipelines.audit.analyses.positions.brokers import CONTRACT, POSITION_SIDES
from ambang_pipelines.proposing import columns
from ambang_pipelines.proposing.columns import Found
from ambang_pipelines.proposing.proposal import Proposal, Setting
from ambang_pipelines.reading import Cells, Column, name_key, quote_name, says
from ambang_pipelines.signals.turns import WHAT_A_SELL_DOES
from ambang_pipelines.signals.vocabulary import word_key
from ambang_pipelines.wording import count

_PUTS, _CALLS = ("put", "p"), ("call", "c")
# In the name of a contract.
_A_PUT = r"\bput\b| p$|\dp\d"
_SIDES = {*map(name_key, POSITION_SIDES), "side", "direction", "action", "position", "isshort"}
# A column of these words says whether a row opens or closes. By its name it must be of the order,
# since a `status` of open and close is the trade's, and a `session` the time of day.
_OF_THE_ORDER = "type|kind|event|intent|effect|offset|entry|action|open close"
_OPENS = {"open", "toopen", "opening", "o", "entry", "enter", "in"}
_CLOSES = {"close", "toclose", "closing", "c", "exit", "out"}


def other_side(cells: Cells, found: Found, proposal: Proposal) -> Setting | None:
    """Returns the next line about such a column. One with no values is a stop, and comes again."""
    if "direction" not in found:
        return None
    checks = (_final_side, _position_after, _closing_rows, _short_entries, _closing_orders, _puts)
    lines = (
        line_about(found["direction"], column, proposal)
        for line_about in checks
        for column in columns.free(cells, found)
    )
    due = (line for line in lines if line and (proposal.lacks(line) or not line.values))
    return next(due, None)


def _final_side(side: Column, other: Column, _: Proposal) -> Setting | None:
    if not says(other.name, "final") or columns.is_named_as_outcome(other.name):
        return None
    if columns.is_flag_or_count(other):
        return None
    first, final = columns.sides_of(side), columns.sides_of(other)
    n_changed = int((first != final)[first.notna() & final.notna()].sum())
    if not n_changed or final.notna().mean() <= 0.8:
        return None
    comment = (
        f'"{other.name}" differs from "{side.name}" in {count(n_changed, "row")}. Name the column '
        "of the calls."
    )
    return Setting("question", comment, {"columns": {"direction": other.name}})


def _position_after(side: Column, other: Column, _: Proposal) -> Setting | None:
    """TradingView's alerts give an order, and the position that it leaves: long, short or flat."""
    if name_key(other.name) not in ("marketposition", "strategymarketposition"):
        return None
    n_flat = int((other.text.str.lower() == "flat").sum())
    comment = (
        f'By "{other.name}", "{side.name}" only closes a position in {count(n_flat, "row")}. Name '
        "the column of the calls."
    )
    return Setting("question", comment, {"columns": {"direction": other.name}}) if n_flat else None


def _closing_rows(side: Column, other: Column, _: Proposal) -> Setting | None:
    """Returns the line for a column that marks exits, such as `type` or `reduce_only`."""
    is_flag = name_key(other.name) in ("reduceonly", "isexit", "closeposition")
    if not (is_flag or says(other.name, _OF_THE_ORDER)):
        return None
    words = set(map(word_key, other.text.dropna().unique()))
    closing = words & ({"true", "1", "yes"} if is_flag else _CLOSES)
    has_no_other_word = is_flag or (words & _OPENS and words <= _OPENS | _CLOSES)
    # A word has one meaning in both columns.
    is_also_a_side = not closing.isdisjoint(map(word_key, side.text.dropna().unique()))
    if not (closing and has_no_other_word) or is_also_a_side:
        return None
    values = {"columns": {"action": other.name}, "directions": dict.fromkeys(closing, "CLOSE")}
    return Setting("found", f'"{other.name}" says which rows close earlier calls.', values)


def _short_entries(side: Column, other: Column, _: Proposal) -> Setting | None:
    """Where every row is a buy, that word only means an entry, and `is_short` has the side."""
    if name_key(other.name) != "isshort" or not columns.sides_of(side).eq("BULLISH").all():
        return None
    n_short = int(other.flags().values.sum())
    comment = (
        f'By "{other.name}", {count(n_short, "row is", "rows are")} short, though "{side.name}" is '
        "always long. Name the column of the calls."
    )
    values = {"columns": {"direction": other.name}, "directions": columns.sides_by_flag(other)}
    return Setting("question", comment, values) if n_short else None


def _closing_orders(side: Column, other: Column, proposal: Proposal) -> Setting | None:
    """A buy beside `short` ends a short, and calls no rise. Either column may have either word."""
    if name_key(other.name) not in _SIDES or "action" in proposal.settings.get("columns", {}):
        return None
    is_order = side.text.str.fullmatch("(?i)buy|sell").any()
    order, held = (side, other) if is_order else (other, side)
    if is_order and name_key(other.name) == "isshort":
        held_words, held_in_sql = _flag_as_words(other)
    else:
        held_words, held_in_sql = held.text, quote_name(held.name)
    n_closing = int((order.text + held_words).str.lower().isin(["buyshort", "selllong"]).sum())
    if not n_closing:
        return None
    comment = f'By "{other.name}", {count(n_closing, "row closes", "rows close")} a position'
    if not held_words.str.fullmatch("(?i)short").any():
        comment += f". {WHAT_A_SELL_DOES}."
        by_order = {} if is_order else {"columns": {"direction": order.name}}
        return Setting("question", comment, {"sells": "close", **by_order})
    both = f"lower(concat({quote_name(order.name)}, {held_in_sql}))"
    return proposal.leaving_out(
        f"{comment}, which is no call. Leave those out.",
        f"{both} NOT IN ('buyshort', 'selllong')",
        unless=("columns", "direction"),
    )


def _flag_as_words(is_short: Column) -> tuple[pd.Series, str]:
    """Returns "short" or "long" for each row, and the SQL that gives the same."""
    words = is_short.flags().values.map({True: "short", False: "long"}).astype("str")
    flag = f"TRY_CAST({quote_name(is_short.name)} AS BOOLEAN)"
    return words, f"CASE {flag} WHEN true THEN 'short' WHEN false THEN 'long' END"


def _puts(side: Column, other: Column, proposal: Proposal) -> Setting | None:
    if not says(other.name, "option|options|contract|type|right|put|description"):
        return None
    kinds, name = other.text.str.lower(), quote_name(other.name)
    # One letter could stand for anything, unless the column has no other words.
    if kinds.eq("put").any() or kinds.dropna().isin(_PUTS + _CALLS).all():
        is_put, kept_if = kinds.isin(_PUTS), f"lower(coalesce({name}, '')) NOT IN ('put', 'p')"
    else:
        is_put = kinds.str.contains(CONTRACT) & kinds.str.contains(_A_PUT)
        kept_if = f"NOT regexp_matches(lower(coalesce({name}, '')), '{_A_PUT}')"
    is_order = side.text.str.contains("(?i)buy|bought|sell|sold")
    n_puts = int((is_put & is_order).sum())
    if not n_puts:
        return None
    if n_puts == is_order.sum():
        comment = f'By "{other.name}", these are puts, where a buy calls a fall. Give each side.'
        words = side.text[is_order].str.lower().unique()
        sides = {word: "BEARISH" if re.search("buy|bought", word) else "NEUTRAL" for word in words}
        return Setting("question", comment, {"directions": sides})
    comment = (
        f'By "{other.name}", {count(n_puts, "row is", "rows are")} of puts, where a buy calls a '
        "fall. Leave those out, or give the log a column with each row's view of the stock."
    )
    return proposal.leaving_out(comment, kept_if, unless=("columns", "direction"))
