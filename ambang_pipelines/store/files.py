"""Writes that happen whole or not at all, and the hashes that show it."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tenacity

PARTIAL = ".partial"
GIT_ATTRIBUTES = ".gitattributes"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path that takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    try:
        yield scratch
        _replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


# Windows can't replace a file while a reader or a virus scanner has it open.
@tenacity.retry(
    retry=tenacity.retry_if_exception_type(PermissionError),
    wait=tenacity.wait_exponential(0.01),
    stop=tenacity.stop_after_attempt(9),
    reraise=True,
)
def _replace(scratch: Path, path: Path) -> None:
    scratch.replace(path)


def write_atomically(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Replace `path` with `data`. A `durable` write also survives a power cut."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    if durable:
        sync_folder(path.parent)


def append_durably(path: Path, data: bytes) -> int:
    """Returns the size that the file had, once `data` is on the disk. A failure adds nothing."""
    with path.open("ab", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[file.write(rest) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise
    if not size:
        sync_folder(path.parent)
    return size


def overwrite(path: Path, data: bytes) -> None:
    """Replace a file of under one sector in place, with one write. Read it with `read_steadily`."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o666)
    with os.fdopen(descriptor, "wb", buffering=0) as file:
        file.write(data)
        if file.seek(0, os.SEEK_END) > len(data):
            file.truncate(len(data))


def read_steadily(path: Path, most: int) -> bytes:
    """Returns the file's first bytes, once two reads agree: one alone may meet a write."""
    with path.open("rb", buffering=0) as file:
        before, now = None, file.read(most)
        while now != before:
            file.seek(0)
            before, now = now, file.read(most)
    return now


def keep_line_endings(folder: Path) -> None:
    """Tell git to leave the bytes in `folder` alone, even where `core.autocrlf` is set."""
    if not (folder / GIT_ATTRIBUTES).exists():
        write_atomically(folder / GIT_ATTRIBUTES, b"* -text\n")


def sync_folder(folder: Path) -> None:
    """Make the folder's list of files durable. Windows has no such call, and needs none."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(value: Any) -> str:
    """Returns the SHA-256 of a value's canonical JSON."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), default=str)
    return hashlib.sha256(text.encode()).hexdigest()
