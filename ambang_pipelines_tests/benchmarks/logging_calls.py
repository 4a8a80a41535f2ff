"""The time of one `log_call`, beside a plain append with fsync, in a short log and a long one."""

import json
import os
import statistics
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from ambang_pipelines import log_call
from ambang_pipelines.store.files import digest
from ambang_pipelines.store.records import LOGGED_CALLS, TIME_FORMAT, Records

LENGTHS = (10, 1_000_000)
_TIMED = 300


class Milliseconds(NamedTuple):
    median: float
    slow: float

    def __str__(self) -> str:
        return f"{self.median:.2f} ms, 99% within {self.slow:.2f}"


def measure(folder: Path, n_lines: int) -> tuple[Milliseconds, Milliseconds]:
    """Returns the times of a call, and of a plain append, once the study has so many calls."""
    study = folder / f"logged-{n_lines}"

    def ours() -> None:
        log_call(study, "AAPL", "buy", confidence=0.7, source="gpt", stop=180.0, why="A synthetic.")

    def plain() -> None:
        with (study / "calls.jsonl").open("ab", buffering=0) as file:
            file.write(line)
            os.fsync(file.fileno())

    ours()
    line = (study / "calls.jsonl").read_bytes()
    _lengthen(study, n_lines)
    return _timed(ours), _timed(plain)


def _lengthen(study: Path, n_lines: int) -> None:
    """Repeats the first call in the log and in its record, a microsecond apart."""
    records = Records(study / "records")
    (row,) = records.read(LOGGED_CALLS)
    del row["settings"]
    start = datetime.now(UTC)
    with (study / "calls.jsonl").open("ab") as log, records.path(LOGGED_CALLS).open("ab") as record:
        for n in range(1, n_lines):
            stamp = (start + timedelta(microseconds=n)).strftime(TIME_FORMAT)
            row["cells"]["posted_at"] = stamp
            row |= {"offset": log.tell(), "recorded_at": stamp, "previous_hash": row.pop("hash")}
            row["hash"] = digest(row)
            log.write(f"{json.dumps(row['cells'])}\n".encode())
            record.write(f"{json.dumps(row)}\n".encode())
        for file in (log, record):
            file.flush()
            os.fsync(file.fileno())
    records.move_head(LOGGED_CALLS, {"rows": n_lines, "hash": row["hash"]})


def _timed(work: Callable[[], None]) -> Milliseconds:
    taken = []
    for _ in range(_TIMED):
        start = time.perf_counter()
        work()
        taken.append(1000 * (time.perf_counter() - start))
    return Milliseconds(statistics.median(taken), statistics.quantiles(taken, n=100)[-1])
