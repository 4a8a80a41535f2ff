"""One source file, from its bytes to its symbols' bars.

`read_head` costs more than parsing a day's bars, and a folder can hold 50,000 days. So what
a program plainly wrote is known by its first two lines.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.actions import listed_in, lists_actions
from ambang_pipelines.market.ingest.chunks import SourceTable, chunks_of, sheet_cells
from ambang_pipelines.market.ingest.column_map import has_prices, map_columns, require_plain_close
from ambang_pipelines.market.ingest.days import closed_days_advice
from ambang_pipelines.market.ingest.downloads import FETCHED_ACTIONS
from ambang_pipelines.market.ingest.file_symbols import (
    BINANCE,
    FREQTRADE,
    symbol_by_position,
    symbol_of,
)
from ambang_pipelines.market.ingest.layouts import LEAN_DAILY, LEAN_MINUTE, holds_no_bars
from ambang_pipelines.market.ingest.rows import bars_of
from ambang_pipelines.market.pairs import pair_of
from ambang_pipelines.names import distinct
from ambang_pipelines.reading import FileHead, read_head, under
from ambang_pipelines.reading.archives import Member, members
from ambang_pipelines.reading.read import read_sheet
from ambang_pipelines.reading.unpack import Content, content_of
from ambang_pipelines.study.bars import BarSettings, bar_minutes
from ambang_pipelines.study.inputs import Reading

_LEAN = r"(?:^|/)(?P<size>minute|hour|daily)/(?:\w+/\d{8}_trade|\w+)\.(?:zip|csv)$"
_MINUTES = {"s": 0, "m": 1, "h": 60, "d": 1440, "w": 7 * 1440, "M": 30 * 1440, "mo": 30 * 1440}
_LEAN_MINUTES = {"minute": 1, "hour": 60, "daily": 1440}

_MOST_REJECTED = 0.05
_HEADED = re.compile(
    rb"([A-Za-z][\w ]*(?:,[A-Za-z][\w ]*){4,})\r?\n([\w.,:+ -]*,\d+\.\d[\w.,:+ -]*)\r?\n"
)
_WHOLE_NUMBERS = re.compile(rb"()(\d+(?:,\d+){5})\r?\n")


def read_source(
    file: Path, account: Account, settings: BarSettings, section: str, calendar: Calendar, now: int
) -> Iterator[Bars]:
    """Yields the file's bars in parts, for `merge` to order.

    `account` is filled in as they come.
    """
    wanted = 24 * 60 if settings.resolution == "daily" else bar_minutes(settings.resolution)
    for member in [] if holds_no_bars(account.file) else map(_named, members(file, account.file)):
        account.saved_at = account.saved_at or file.stat().st_mtime_ns
        if holds_no_bars(member.name):
            continue
        minutes = minutes_in_name(member.name)
        if minutes not in (None, wanted):
            account.other_minutes = minutes
            continue
        head = _head_of(member, settings)
        if lists_actions(member.name, head.columns) and not has_prices(head, settings):
            account.layout = "actions"
            _read_actions(member, account, calendar)
        elif head.rows:
            require_plain_close(member.name, head, settings, section)
            mapping = map_columns(member.name, head, settings, section)
            # LEAN keeps every resolution in one tree.
            unwanted = LEAN_MINUTE if settings.resolution == "daily" else LEAN_DAILY
            source = SourceTable(member, head, mapping, settings, section, calendar, account, now)
            for chunk in () if mapping.layout is unwanted else chunks_of(source):
                yield from bars_of(chunk, source)
    require_mostly_bars(account, calendar, section)


def _named(member: Member) -> Member:
    """The only file of a zip goes by the zip's name, unless its own says more of its ticker."""
    inner, outer = member.path, symbol_of(member.name) if member.path else None
    own = symbol_by_position(inner) or (None if outer else symbol_of(inner))
    hidden = own not in (None, outer) and not member.name.endswith(inner)
    return replace(member, name=f"{member.name}/{inner}") if hidden else member


def require_mostly_bars(account: Account, calendar: Calendar, section: str) -> None:
    """Any download made while the market is open has unfinished bars, so those don't count."""
    n_read = account.n_rows - account.n_filtered - account.n_empty
    if account.n_rejected - account.n_unfinished > max(2, _MOST_REJECTED * n_read):
        mend = closed_days_advice([account], calendar, section) or "Mend the file. "
        if 4 * account.n_negative > n_read:
            mend = "If these are returns, give prices, such as the running product of 1 + r. "
        raise InputError(
            f"{account.first_rejection}. In all, {account.n_rejected:,} of {n_read:,} rows "
            "can't be bars.",
            f"{mend}Rows that are no bars can be left out with where{under(section)}.",
        )


def _read_actions(member: Member, account: Account, calendar: Calendar) -> None:
    """Puts the actions of a file among the bars on its account. The bars' settings don't apply."""
    name, sheet = member.name, read_sheet(content_of(member), Reading())
    for line, _, reason in sheet.faults:
        raise InputError(f"{name}, line {line}: the row {reason}.", "Mend the row, or remove it.")
    listed = listed_in(sheet_cells(sheet, Reading(), "actions"), calendar)
    if FETCHED_ACTIONS.search(name):
        listed = [action._replace(basis="as_paid") for action in listed]
    account.actions += listed
    if sheet.notes:
        account.warnings.append(sheet.notes_left_out())


def minutes_in_name(name: str) -> int | None:
    """Returns the length of the bars in a file of Binance, freqtrade or LEAN's crypto.

    Else None.
    """
    if not pair_of(symbol_by_position(name) or ""):
        return None
    found = re.search(_LEAN, name)
    if found:
        return _LEAN_MINUTES[found["size"]]
    found = re.search(BINANCE, name) or re.search(FREQTRADE, name)
    return int(found["n"]) * _MINUTES[found["unit"]] if found else None


def _head_of(member: Member, reading: Reading) -> FileHead:
    plain = None if reading.records else _of_lines(content_of(member, 2**12))
    return plain or read_head(member, reading)


def _of_lines(start: Content) -> FileHead | None:
    lines = _HEADED.match(start.data) or _WHOLE_NUMBERS.match(start.data)
    if not lines:
        return None
    header, row = (
        tuple(cell.strip() for cell in line.decode().split(",")) for line in lines.groups()
    )
    headers = (header,) if lines[1] else ()
    if headers and len(header) != len(row):
        return None
    columns = tuple(distinct(header if headers else [""] * len(row)))
    return FileHead(
        "csv", start.compression, columns, headers, (row,), "utf-8", ",", ".", len(headers)
    )
