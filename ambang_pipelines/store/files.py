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
    """A scratch path that takes the place of `path` once the block has succeeded."""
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
    """The SHA-256 of a value's canonical JSON."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), default=str)
    return hashlib.sha256(text.encode()).hexdigest()
