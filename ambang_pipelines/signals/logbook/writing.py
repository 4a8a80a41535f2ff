"""Appending one call to the record and to the log, under the writers' lock.

1. The call goes on record, with the place that its line will have in the log.
2. The line is appended. Both are now on the disk.
3. The record's head moves, which says that the log had the line.

So a row beyond the head is that of a writer who was killed, or is at work, and the log's lack of it
is no revision. The next writer finishes it. A write that fails is taken back.
"""

import os
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from ambang_pipelines.signals.logbook.arguments import Cell
from ambang_pipelines.signals.logbook.layout import Layout, line_of
from ambang_pipelines.store.containment import refuse_links_to
from ambang_pipelines.store.files import append_durably
from ambang_pipelines.store.records import (
    LOGGED_CALLS,
    LOGGED_CALLS_FILE,
    LOGGED_HEAD,
    TIME_FORMAT,
    Records,
    Row,
)
from ambang_pipelines.store.tail import Tail

_TICK = timedelta(microseconds=1)


def append_call(folder: Path, layout: Layout, cells: Mapping[str, Cell]) -> datetime:
    """Returns the time that the call was given, once all three steps are done."""
    records, log = Records(folder / "records"), folder / layout.file
    refuse_links_to(folder, layout.file, LOGGED_CALLS_FILE, f"records/{LOGGED_HEAD}")
    tail = Tail.settled(records, LOGGED_CALLS, partial(_finish, log, layout.file))

    now = _time_after(tail.last)
    stamp = now.strftime(TIME_FORMAT)
    cells = {**cells, layout.columns["posted_at"]: stamp}
    size = _end_last_line(log)
    fact = {"file": layout.file, "offset": size, "cells": cells, "read_by": layout.settings.version}
    if tail.last is None or tail.last.get("read_by") != fact["read_by"]:
        fact["settings"] = layout.settings.on_record
    line = line_of(layout.file, cells)
    try:
        with tail.appending(fact, stamp):
            append_durably(log, line)
    except OSError:
        if log.is_file() and log.stat().st_size == size + len(line):
            os.truncate(log, size)
        raise
    return now


def _time_after(last: Row | None) -> datetime:
    """Returns the time now. On a coarse clock, calls still keep their order, and stay apart."""
    now = datetime.now(UTC)
    before = datetime.fromisoformat(last["recorded_at"]) if last else None
    return before + _TICK if before and now <= before < now + timedelta(seconds=1) else now


def _end_last_line(log: Path) -> int:
    """Returns the log's size, once it is empty or ends with a line break."""
    if not log.exists():
        return 0
    with log.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 1, 0))
        if file.read(1) in (b"", b"\n"):
            return size
    append_durably(log, b"\n")
    return size + 1


def _finish(log: Path, name: str, row: Row) -> None:
    """Appends what the log lacks of the line of a writer who was killed."""
    if row["file"] != name:
        return
    line = line_of(name, row["cells"])
    with log.open("a+b") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(row["offset"])
        written = file.read(len(line))
    if written == line:
        return
    if written and size == row["offset"] + len(written) and line.startswith(written):
        append_durably(log, line[len(written) :])
    elif row["recorded_at"].encode() not in log.read_bytes():
        _end_last_line(log)
        append_durably(log, line)
