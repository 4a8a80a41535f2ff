"""Questions about a column that puts a log's time or side in doubt, though no field reads it.

Left unasked, each would enter calls before they were made, or read them the wrong way round.
"""

import re
from contextlib import suppress
from itertools import permutations

import pandas as pd

from ambang_pipelines.proposing import columns
from ambang_pipelines.proposing.columns import Found
from ambang_pipelines.proposing.proposal import Proposal, Setting
from ambang_pipelines.reading import Ambiguity, Cells, Column, name_key, quote_name, says
from ambang_pipelines.signals.vocabulary import FIELDS
from ambang_pipelines.wording import count

_WRITTEN = re.compile(
    "(time|timestamp)?(logged|recorded|written|sent|received|emitted|generated|created|issued|"
    "decided)(at|time|timestamp|ts)?(utc)?"
)
# A shorter delay hardly moves an entry. A longer one is that of a backtest or an import.
_LEAST_DELAY, _MOST_DELAY = pd.Timedelta(minutes=1), pd.Timedelta(days=4)
_PUTS, _CALLS = ("put", "p"), ("call", "c")


def later_time(cells: Cells, proposal: Proposal) -> Setting | None:
    """Returns a question if a column says that the calls were written down after their time.

    That time is then likely the bar's or the news's that prompted them.
    """
    written = [name for name in cells.frame if _WRITTEN.fullmatch(name_key(name))]
    if not written or "posted_at" in proposal.settings.get("columns", {}):
        return None
    usual = _usual_times(cells)
    for early, late in permutations(dict.fromkeys([*usual, *written]), 2):
        delay = _usual_delay(cells, early, late) if early in usual and late in written else None
        if delay and _LEAST_DELAY < delay <= _MOST_DELAY:
            comment = (
                f'"{late}" is about {_spoken(delay)} after "{early}". Name the one that says when '
                "a call could first be acted on."
            )
            line = Setting("question", comment, {"columns": {"posted_at": late}})
            return line if proposal.lacks(line) else None
    return None


def _usual_times(cells: Cells) -> list[str]:
    """Returns the column that would be read as the time, or those that tie for it."""
    fields = {name: FIELDS.get(name, []) for name in ("posted_at", *cells.reading.columns)}
    try:
        column = cells.match(fields).get("posted_at")
    except Ambiguity:
        best = set(map(name_key, FIELDS["posted_at"][0].split()))
        return [name for name in cells.frame if name_key(name) in best]
    return [column.name] if column else []


def _usual_delay(cells: Cells, early: str, late: str) -> pd.Timedelta | None:
    """Returns the median time from one column to the other, if most rows have both."""
    with suppress(Ambiguity):
        since, until = (
            cells.column(name).times("UTC", day_ends_in="UTC") for name in (early, late)
        )
        delays = (until.values - since.values)[~until.date_only].dropna()
        if 2 * len(delays) > len(cells):
            return pd.Timedelta(delays.median())
    return None


def _spoken(delay: pd.Timedelta) -> str:
    minutes = round(delay / pd.Timedelta(minutes=1))
    return count(minutes, "minute") if minutes < 120 else count(round(minutes / 60), "hour")


def other_side(cells: Cells, found: Found, proposal: Proposal) -> Setting | None:
    """Returns a question if another column overrules the direction, or turns some rows round."""
    if "direction" not in found:
        return None
    asked = (
        question(found["direction"], column)
        for column in columns.free(cells, found)
        for question in (_final_side, _closing_orders, _puts)
    )
    return next((line for line in asked if line and proposal.lacks(line)), None)


def _final_side(side: Column, other: Column) -> Setting | None:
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


def _closing_orders(side: Column, other: Column) -> Setting | None:
    """In an exchange's hedge mode, a buy on the short side ends a short, and calls no rise."""
    if name_key(other.name) not in ("positionside", "posside"):
        return None
    n_closing = int((side.text + other.text).str.lower().isin(["buyshort", "selllong"]).sum())
    if not n_closing:
        return None
    comment = (
        f'By "{other.name}", {count(n_closing, "row closes", "rows close")} a position, which is '
        "no call. Leave those out."
    )
    both = f"lower(concat({quote_name(side.name)}, {quote_name(other.name)}))"
    return Setting("question", comment, {"where": f"{both} NOT IN ('buyshort', 'selllong')"})


def _puts(side: Column, other: Column) -> Setting | None:
    if not says(other.name, "option|options|contract|type|right|put"):
        return None
    kinds = other.text.str.lower()
    is_order = side.text.str.contains("(?i)buy|bought|sell|sold")
    n_puts = int((kinds.isin(_PUTS) & is_order).sum())
    # One letter could stand for anything, unless the column has no other words.
    if not n_puts or not (kinds.eq("put").any() or kinds.dropna().isin(_PUTS + _CALLS).all()):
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
    kind = f"lower(coalesce({quote_name(other.name)}, ''))"
    return Setting("question", comment, {"where": f"{kind} NOT IN ('put', 'p')"})
