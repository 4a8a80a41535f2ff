"""Brokers' reports, which hold several tables in one file.

MetaTrader's report of an account gives a row for each position, closed or open. Its headers are in
the user's language, so a position is known by where its row says buy or sell. Orders, deals,
deposits and totals are no positions.

Interactive Brokers writes a statement in sections, with a table for each. Every row starts with its
section and its kind: Header, Data, or a total or a note.
"""

from collections.abc import Sequence
from dataclasses import replace

from ambang_pipelines.names import distinct
from ambang_pipelines.reading.header import Row
from ambang_pipelines.reading.sheet import Fault, Sheet, named_sheet
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing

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
    return named_sheet(name, _COLUMNS, positions)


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


def is_statement(rows: Sequence[Row]) -> bool:
    kinds = [row[1] if len(row) > 2 else "" for row in rows[:50]]
    return kinds[:1] == ["Header"] and "Data" in kinds


def statement_sheet(
    name: str,
    rows: Sequence[Row],
    lines: Sequence[int],
    faults: list[Fault],
    decimal: str | None,
    wanted: str | None,
) -> Sheet:
    """Returns the data of the `wanted` section, or else of the only one, or else of Trades."""
    sections = list(dict.fromkeys(row[0] for row in rows if list(row[1:2]) == ["Header"]))
    wanted = wanted or (sections[0] if len(sections) == 1 else "Trades")
    if wanted not in sections:
        # A month with no trade has no such section.
        warn(
            f'{name} has no section "{wanted}", so no row is read from it. To read another, name '
            f"it with sheet: {listing(sections, most=20)}."
        )
    faults = [fault for fault in faults if fault[1].startswith(wanted)]
    header: list[str] = []
    data: dict[int, dict[str, str]] = {}
    for row, line in zip(rows, lines, strict=True):
        kind = row[1] if row[0] == wanted and len(row) > 1 else None
        if kind == "Header":
            # Stocks and currencies each have a header of their own.
            header = distinct(row)
        elif kind == "Data" and any(row[len(header) :]):
            reason = f"has {len(row)} cells where its section has {len(header)} columns"
            faults.append((line, ", ".join(row), reason))
        elif kind == "Data":
            data[line] = dict(zip(header, row, strict=False))
    names = tuple(dict.fromkeys([*(column for row in data.values() for column in row), *header]))
    return replace(named_sheet(name, names, data), decimal=decimal, faults=sorted(faults))
