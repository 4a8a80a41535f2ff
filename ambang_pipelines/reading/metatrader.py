"""MetaTrader's report of an account: a row for each position, closed or open.

The report has several tables in one, with headers in the user's language. So a position is known
by where its row says buy or sell. Orders, deals, deposits and totals are no positions.
"""

from collections.abc import Sequence

from ambang_pipelines.reading.header import Row
from ambang_pipelines.reading.sheet import Sheet, text_array
from ambang_pipelines.warnings import warn

# The levels are where they stood at the end, so their names keep them from being taken for terms.
_LEVELS = ("entry_price", "last_stop", "last_take_profit")
_CLOSE = ("close_time", "exit_price", "commission")
_OF_VERSION_4 = (
    *("ticket_id", "open_time", "side", "volume", "symbol"),
    *(*_LEVELS, *_CLOSE, "taxes", "swap", "profit"),
)
_OPENING = ("open_time", "ticket_id", "symbol", "side", "volume", *_LEVELS)
_COLUMNS = (*_OPENING, *_CLOSE, "swap", "profit")
_SIDES = ("buy", "sell")


def is_report(rows: Sequence[Row]) -> bool:
    """Returns whether a header of such a report is below its title."""
    return any([*row[6:8]] == ["S / L", "T / P"] for row in rows[1:200])


def report_sheet(name: str, rows: Sequence[Row], lines: Sequence[int]) -> Sheet:
    """Returns the report's positions. One that is open has no close, and no profit yet."""
    found = zip(lines, map(_position, rows), strict=True)
    positions = {line: position for line, position in found if position}
    if not positions:
        warn(f"{name} lists no position. Save the report of an account's history, by positions.")
    columns = {each: text_array([p.get(each) for p in positions.values()]) for each in _COLUMNS}
    return Sheet(name, columns, list(positions), ".", (_COLUMNS,))


def _position(row: Row) -> dict[str, str] | None:
    if len(row) < 10:
        return None
    # In version 5, a deal has a word in the place of the volume, and an order ends in its state.
    if row[3] in _SIDES and not (row[4][:1].isalpha() or row[9][:1].isalpha()):
        cells = dict(zip(_COLUMNS, row, strict=False))
    elif row[2] in _SIDES:
        cells = dict(zip(_OF_VERSION_4, row, strict=False))
    else:
        return None
    cells["volume"] = cells["volume"].partition("/")[0]
    return cells if ":" in cells["close_time"] else {name: cells[name] for name in _OPENING}
