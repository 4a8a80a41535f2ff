"""The end of a record: appending a row in a time that does not grow with the rows before it.

Only the last row is checked. Whoever reads the record checks the whole chain.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ambang_pipelines.store.files import append_durably, keep_line_endings
from ambang_pipelines.store.records import (
    LONGEST_LINE,
    Records,
    Row,
    as_lines,
    check_row,
    parse_row,
    row_of,
)


@dataclass(frozen=True)
class Tail:
    """The `last` of a kind's `n_rows`, which its head names. Hold the lock of its writers."""

    records: Records
    kind: str
    last: Row | None
    n_rows: int

    @classmethod
    def settled(cls, records: Records, kind: str, finish: Callable[[Row], None]) -> Self:
        """Returns the tail. A last row that is beyond the head is first handed to `finish`."""
        head, path = records.head(kind), records.path(kind)
        line = _last_line(path)
        last = parse_row(line) if line.endswith(b"\n") else None
        if last is not None:
            check_row(last, f"The last line of records/{path.name}")
            if last["hash"] == head["hash"]:
                return cls(records, kind, last, head["rows"])
            if last["previous_hash"] == head["hash"]:
                finish(last)
                records.move_head(kind, {"rows": head["rows"] + 1, "hash": last["hash"]})
                return cls(records, kind, last, head["rows"] + 1)
        # It is new, torn or damaged, or a power cut has left its head behind.
        rows = records.read(kind)
        if rows and rows[-1]["hash"] != head["hash"]:
            finish(rows[-1])
        records.settle(kind)
        if _last_line(path)[-1:] not in (b"", b"\n"):
            append_durably(path, b"\n")
        return cls(records, kind, rows[-1] if rows else None, len(rows))

    @contextmanager
    def appending(self, fact: Mapping[str, Any], recorded_at: str) -> Iterator[None]:
        """Appends the fact before the block, and moves the head after it.

        If the system refuses a write, the row is taken back.
        """
        row = row_of(fact, recorded_at, self.last["hash"] if self.last else None)
        if self.last is None:
            keep_line_endings(self.records.folder)
            self.records.move_head(self.kind, {"rows": 0, "hash": None})
        path = self.records.path(self.kind)
        size = append_durably(path, as_lines([row]))
        try:
            yield
            self.records.move_head(self.kind, {"rows": self.n_rows + 1, "hash": row["hash"]})
        except OSError:
            os.truncate(path, size)
            raise


def _last_line(path: Path) -> bytes:
    """Returns the file's last line, with its line break if it has one."""
    if not path.exists():
        return b""
    with path.open("rb") as file:
        size, length = file.seek(0, os.SEEK_END), 2**12
        while True:
            file.seek(max(size - length, 0))
            end = file.read()
            start = end.rfind(b"\n", 0, -1) + 1
            if start or length >= min(size, LONGEST_LINE):
                return end[start:]
            length *= 8
