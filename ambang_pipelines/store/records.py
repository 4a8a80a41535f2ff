"""Records: evidence that is only ever appended to.

1. Each kind is a JSON Lines file. A row is a fact's own fields, with a format version, the time
   it was recorded, the hash of the row before, and its own hash.
2. `heads.json` holds each kind's row count and last hash, so that a lost tail shows.
3. Rows are made durable before the head moves. A crash between the two leaves rows that continue
   the chain, or a torn last line, and the next append settles either.
4. `logged_calls` is appended to while runs go on, so its head has a file of its own.

This catches accidents. Only git, or a frozen package, catches a deliberate rewrite.
"""

import json
import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from ambang_pipelines.errors import CheckFailed, InputError
from ambang_pipelines.store.containment import inner_name
from ambang_pipelines.store.files import (
    append_durably,
    digest,
    keep_line_endings,
    overwrite,
    read_steadily,
    sha256_of,
    write_atomically,
)

Row = dict[str, Any]

FORMAT = 4
HEADS = "heads.json"
LOGGED_CALLS = "logged_calls"
LOGGED_CALLS_FILE = f"records/{LOGGED_CALLS}.jsonl"
LOGGED_HEAD = f"{LOGGED_CALLS}.head.json"
TIME_FORMAT = "%Y-%m-%dT%H:%M:%S.%fZ"
LONGEST_LINE = 16 << 20
_LONGEST_HEADS = 2**16
CONFLICT_MARKER = re.compile(rb"^(<{7}|={7}|>{7}|\|{7})", re.MULTILINE)
_ENVELOPE: dict[str, Any] = {
    "format": int,
    "recorded_at": str,
    "previous_hash": str | None,
    "hash": str,
}
RESTORE = "Restore the records folder from git or a backup. Ambang never repairs evidence."

log = logging.getLogger("ambang")


@dataclass(frozen=True)
class Appended:
    """`revised` pairs each recorded row with the different fact that came under its key."""

    added: list[Row]
    revised: list[tuple[Row, Row]]


@dataclass(frozen=True)
class Records:
    """The records in `folder`. Anyone may read; to append, hold the study's lock."""

    folder: Path

    def kinds(self) -> list[str]:
        headed = [kind for file in self.heads_paths for kind in _heads_in(file)]
        return sorted({*headed, *(path.stem for path in self.folder.glob("*.jsonl"))})

    def version(self, kinds: Iterable[str]) -> str:
        """Changes with any byte of these kinds, or with their heads."""
        files = {kind: self.path(kind) for kind in kinds}
        return digest([(self._listed(k), f.exists() and sha256_of(f)) for k, f in files.items()])

    def read(self, kind: str) -> list[Row]:
        """Returns every row, in order, once the chain has been checked."""
        return self._load(kind)[0]

    def append(self, kind: str, facts: Iterable[Mapping[str, Any]], key: Sequence[str]) -> Appended:
        """Append each fact whose `key` fields are new. A known key adds nothing.

        Values are those of JSON: write a missing number as None, and a date as text.
        """
        rows = self.settle(kind)
        try:
            known = {tuple(row.get(name) for name in key): row for row in rows}
        except TypeError:
            raise CheckFailed(
                f"records/{kind}.jsonl was edited: a key is no plain value.", RESTORE
            ) from None
        last_hash = rows[-1]["hash"] if rows else None
        recorded_at = datetime.now(UTC).strftime(TIME_FORMAT)

        added, revised = [], []
        for given in facts:
            fact = json.loads(json.dumps(given, allow_nan=False))
            if fact.keys() & set(_ENVELOPE):
                raise ValueError(f"A fact may not have a field among {[*_ENVELOPE]}.")
            its_key = tuple(fact[name] for name in key)
            recorded = known.get(its_key)
            if recorded is None:
                row = known[its_key] = row_of(fact, recorded_at, last_hash)
                last_hash = row["hash"]
                added.append(row)
            elif fact_of(recorded) != fact:
                revised.append((recorded, fact))
        if added:
            self._write(kind, rows, added)
        return Appended(added, revised)

    def settle(self, kind: str) -> list[Row]:
        """Like `read`, but first finish what a crash left. This needs the study's lock."""
        rows, torn = self._load(kind)
        path = self.path(kind)
        if torn:
            aside = self.folder / f"{kind}.torn-{digest(torn.hex())[:12]}.txt"
            write_atomically(aside, torn, durable=True)
            os.truncate(path, path.stat().st_size - len(torn))
            log.warning(f"records/{path.name} ended in a torn line. It is now in {aside.name}.")
        head = self._listed(kind)
        if rows and head is None:
            log.warning(
                f"records/{self.heads_path(kind).name} did not list {path.name}, so a lost tail "
                f"would not have shown. It now counts the {len(rows):,} rows that are there."
            )
        if rows and head != _head_of(rows):
            self.move_head(kind, _head_of(rows))
        return rows

    def rewrite(self, kinds: Mapping[str, Sequence[Row]]) -> None:
        """Make these rows the records, linked anew. It is for merging, under the study's lock."""
        # With no heads, a crash leaves files that can be merged again.
        for file in self.heads_paths:
            file.unlink(missing_ok=True)
        for kind, rows in kinds.items():
            chain = _linked(rows)
            write_atomically(self.path(kind), as_lines(chain), durable=True)
            self.move_head(kind, _head_of(chain))

    def head(self, kind: str) -> Row:
        """Returns the count of `rows` that the kind is known to have had, and the last `hash`."""
        return self._listed(kind) or _head_of([])

    def move_head(self, kind: str, head: Row) -> None:
        file = self.heads_path(kind)
        if kind == LOGGED_CALLS:
            # A bot can't wait for a new file. Its record is whole with an old head, or with none.
            text = json.dumps({"format": FORMAT, "heads": {kind: head}})
            overwrite(file, f"{text:<160}\n".encode())
            return
        heads = {"format": FORMAT, "heads": _heads_in(file) | {kind: head}}
        text = json.dumps(heads, indent=1, sort_keys=True)
        write_atomically(file, f"{text}\n".encode(), durable=True)

    def path(self, kind: str) -> Path:
        return self.folder / f"{inner_name(kind)}.jsonl"

    def heads_path(self, kind: str) -> Path:
        return self.folder / (LOGGED_HEAD if kind == LOGGED_CALLS else HEADS)

    @property
    def heads_paths(self) -> list[Path]:
        return [self.folder / HEADS, self.folder / LOGGED_HEAD]

    def _listed(self, kind: str) -> Row | None:
        return _heads_in(self.heads_path(kind)).get(kind)

    def _write(self, kind: str, rows: list[Row], added: list[Row]) -> None:
        keep_line_endings(self.folder)
        if not rows:
            self.move_head(kind, _head_of([]))
        lines = as_lines(added)
        with self.path(kind).open("a+b") as file:
            size = file.seek(0, os.SEEK_END)
            if size and file.seek(size - 1) >= 0 and file.read(1) != b"\n":
                lines = b"\n" + lines
        append_durably(self.path(kind), lines)
        self.move_head(kind, _head_of(rows + added))

    def _load(self, kind: str) -> tuple[list[Row], bytes]:
        """Returns the rows, and a torn last line if there is one."""
        # The head is read first: a writer moves it last, so it is never ahead of the rows.
        head, path = self.head(kind), self.path(kind)
        name, heads = f"records/{path.name}", self.heads_path(kind).name

        rows: list[Row] = []
        torn = b""
        for place, line in read_lines(path):
            if CONFLICT_MARKER.match(line):
                raise _two_branches(place)
            parsed = parse_row(line)
            if parsed is None and not line.endswith(b"\n"):
                torn = line
                break
            row = check_row(parsed, place)
            if row["previous_hash"] != _head_of(rows)["hash"]:
                if row["previous_hash"] in [earlier["previous_hash"] for earlier in rows]:
                    raise _two_branches(place)
                raise CheckFailed(
                    f"{place} does not follow the row before it: a row was removed or moved.",
                    RESTORE,
                )
            rows.append(row)

        if len(rows) < head["rows"]:
            raise CheckFailed(
                f"{name} has lost its tail: it holds {len(rows):,} whole rows, "
                f"and {heads} counts {head['rows']:,}.",
                RESTORE,
            )
        if _head_of(rows[: head["rows"]]) != head:
            raise CheckFailed(f"{name}: row {head['rows']} is not the one {heads} names.", RESTORE)
        return rows, torn


@dataclass(frozen=True)
class RecordsInMemory(Records):
    """Records that start empty, and are gone with the process."""

    folder: Path = field(default_factory=Path)
    rows: dict[str, list[Row]] = field(default_factory=dict)

    def kinds(self) -> list[str]:
        return sorted(self.rows)

    def read(self, kind: str) -> list[Row]:
        return list(self.rows.get(kind, []))

    def settle(self, kind: str) -> list[Row]:
        return self.read(kind)

    def _write(self, kind: str, rows: list[Row], added: list[Row]) -> None:
        self.rows[kind] = rows + added


def row_of(fact: Mapping[str, Any], recorded_at: str, previous_hash: str | None) -> Row:
    """Returns the fact as the row that follows the one with `previous_hash`."""
    row = {"format": FORMAT, **fact, "recorded_at": recorded_at, "previous_hash": previous_hash}
    return row | {"hash": digest(row)}


def fact_of(row: Mapping[str, Any]) -> Row:
    """Returns a row without what the store added to it."""
    return {name: value for name, value in row.items() if name not in _ENVELOPE}


def _heads_in(path: Path) -> dict[str, Row]:
    try:
        text = read_steadily(path, _LONGEST_HEADS)
        if CONFLICT_MARKER.search(text):
            raise _two_branches(f"records/{path.name}")
        if path.name == LOGGED_HEAD and not text.strip(b"\0"):
            # A kill or a power cut may leave a new one so.
            return {}
        heads = json.loads(text)["heads"]
        return {kind: {"rows": int(h["rows"]), "hash": h["hash"]} for kind, h in heads.items()}
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        raise CheckFailed(f"records/{path.name} is damaged.", RESTORE) from None


def _head_of(rows: list[Row]) -> Row:
    return {"rows": len(rows), "hash": rows[-1]["hash"] if rows else None}


def read_lines(path: Path) -> Iterator[tuple[str, bytes]]:
    """Yields each line that is not blank, with its place for a message."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE + 1), b""), 1):
            place = f"records/{path.name}, line {number}"
            if len(line) > LONGEST_LINE:
                raise CheckFailed(f"{place} is longer than any row that Ambang writes.", RESTORE)
            if line.strip():
                yield place, line


def parse_row(line: bytes) -> Row | None:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def check_row(row: Row | None, place: str) -> Row:
    """Returns `row`, if it is whole in itself."""
    if row is None:
        raise CheckFailed(f"{place} is not a JSON object.", RESTORE)
    if not all(isinstance(row.get(name, ...), kind) for name, kind in _ENVELOPE.items()):
        raise CheckFailed(f"{place} was edited: it needs {', '.join(_ENVELOPE)}.", RESTORE)
    if row["hash"] != _hash_of(row):
        raise CheckFailed(f"{place} was edited: it no longer matches its hash.", RESTORE)
    if row["format"] > FORMAT:
        raise InputError(f"{place} was written by a later release of Ambang.", "Upgrade Ambang.")
    return row


def _hash_of(row: Row) -> str | None:
    with suppress(RecursionError):
        return digest({name: row[name] for name in row if name != "hash"})
    return None


def _linked(rows: Iterable[Row]) -> list[Row]:
    chain: list[Row] = []
    for row in rows:
        linked = row | {"previous_hash": chain[-1]["hash"] if chain else None}
        chain.append(linked | {"hash": _hash_of(linked)})
    return chain


def as_lines(rows: Iterable[Row]) -> bytes:
    lines = [json.dumps(row, separators=(", ", ": ")) + "\n" for row in rows]
    if any(len(line) >= LONGEST_LINE for line in lines):
        raise InputError(
            f"A row of the records would take over {LONGEST_LINE >> 20} MB.",
            "Shorten the huge text in the settings or the snapshots.",
        )
    return "".join(lines).encode()


def _two_branches(place: str) -> CheckFailed:
    return CheckFailed(
        f"{place}: two git branches have each added records, and were merged.",
        "`ambang merge STUDY` joins them, and keeps the locks and verdicts of both. "
        "Don't pick a side, or edit the files.",
    )
