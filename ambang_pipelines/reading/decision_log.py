"""The decision log that TradingAgents keeps, trading_memory.md: a row for each entry.

An entry opens with a tag, `[date | ticker | rating | pending]`, in which what came of the call
later replaces `pending`. Its prose follows, up to a marker.
"""

import re

from ambang_pipelines.reading.sheet import Fault, Sheet, text_array

_END = "<!-- ENTRY_END -->"
_TAG = re.compile(r"\s*\[([^|\n]*(?:\|[^|\n]*){3,})\][ \t\r]*$", re.MULTILINE)
_COLUMNS = ("date", "ticker", "rating", "realized_return", "realized_alpha", "realized_over")


def is_decision_log(text: str) -> bool:
    return _TAG.match(text) is not None and _END in text


def decision_sheet(name: str, text: str) -> Sheet:
    rows: dict[int, dict[str, str]] = {}
    faults: list[Fault] = []
    line = 1
    for entry in text.split(_END):
        body = entry.lstrip()
        first = line + entry.count("\n") - body.count("\n")
        line += entry.count("\n")
        if tag := _TAG.match(body):
            fields = [field.strip() for field in tag[1].split("|")]
            known = fields[:3] if fields[3] == "pending" else fields
            rows[first] = dict(zip(_COLUMNS, known, strict=False))
        elif body:
            faults.append((first, body.splitlines()[0], "does not open with [date | ticker | ...]"))
    columns = {each: text_array([row.get(each) for row in rows.values()]) for each in _COLUMNS}
    return Sheet(name, columns, list(rows), ".", (_COLUMNS,), faults=faults)
