"""A statement in sections, as Interactive Brokers writes one: a table for each, in one file.

Every row starts with its section and its kind: Header, Data, or a total or a note.
"""

from collections.abc import Sequence

from ambang_pipelines.reading.header import Row
from ambang_pipelines.reading.names import distinct
from ambang_pipelines.reading.sheet import Fault, Sheet, check_shape, text_array
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing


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
    """The data of the `wanted` section, or else of the only one, or else of Trades."""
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
    names = tuple(dict.fromkeys([*(each for row in data.values() for each in row), *header]))
    check_shape(name, len(data), len(names))
    columns = {each: text_array([row.get(each) for row in data.values()]) for each in names}
    return Sheet(name, columns, list(data), decimal, (names,), faults=sorted(faults))
