"""The decision log that TradingAgents keeps, trading_memory.md: a row for each entry.

An entry opens with a tag, `[date | ticker | rating | pending]`, in which what came of the call
later replaces `pending`. Its prose follows, up to a marker. It may state a price target
and a horizon.
"""

import re
from dataclasses import replace

from ambang_pipelines.reading.sheet import Fault, Sheet, named_sheet

_END = "<!-- ENTRY_END -->"
_TAG = re.compile(r"\s*\[([^|\r\n]*(?:\|[^|\r\n]*){3,})\][ \t]*(?:[\r\n]|$)")
_COLUMNS = ("date", "ticker", "rating", "realized_return", "realized_alpha", "realized_over")
# A horizon is free text, such as "Medium term (3-6 months)". One that names no length is blank.
_STATED = {
    "price_target": r"Price Target\**: *\**\s?\$?([\d,]*\d(?:\.\d+)?)[ \t]*$",
    "time_horizon": r"Time Horizon\**:[^\d\n]*(\d+(?: ?(?:[-–]|to) ?\d+)?[ -]"
    r"(?i:(?:trading )?day|week|month|quarter|year)s?)\b",
}


def is_decision_log(text: str) -> bool:
    return _TAG.match(text) is not None and _END in text


def decision_sheet(name: str, text: str) -> Sheet:
    rows: dict[int, dict[str, str]] = {}
    faults: list[Fault] = []
    line = 1
    for entry in re.sub(r"\r\n?", "\n", text).split(_END):
        body = entry.lstrip()
        first = line + entry.count("\n") - body.count("\n")
        line += entry.count("\n")
        tag = _TAG.match(body)
        if tag:
            fields = [field.strip() for field in tag[1].split("|")]
            known = fields[:3] if fields[3] == "pending" else fields
            rows[first] = dict(zip(_COLUMNS, known, strict=False)) | _stated(body)
        elif body:
            faults.append((first, body.splitlines()[0], "does not open with [date | ticker | ...]"))
    return replace(named_sheet(name, (*_COLUMNS, *_STATED), rows), faults=faults)


def _stated(entry: str) -> dict[str, str]:
    """Returns the terms that the decision states. Its reflection is written with hindsight."""
    decision = entry.partition("\nREFLECTION:")[0]
    found = {name: re.search(rf"(?m)^\**{line}", decision) for name, line in _STATED.items()}
    return {name: term[1] for name, term in found.items() if term}
