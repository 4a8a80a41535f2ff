"""The bytes of a file of any length, plain or compressed, a block at a time."""

import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading.archives import MAX_RATIO
from ambang_pipelines.reading.unpack import MAX_LINE

BLOCK_BYTES = 2**24


def blocks_of(file: Path, name: str, compression: str | None) -> Iterator[memoryview]:
    """Blocks of whole lines."""
    with _reading(name), _OPENERS[compression](file) as stream:
        packed, unpacked, rest = file.stat().st_size, 0, b""
        while data := stream.read(BLOCK_BYTES):
            unpacked += len(data)
            _check_ratio(name, unpacked, packed)
            last = len(data) < BLOCK_BYTES
            data = rest + data if rest else data
            end = len(data) if last else max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
            if len(data) - end >= MAX_LINE:
                raise InputError(
                    f"{name} has a line longer than {MAX_LINE:,} characters.",
                    "Save the file with one row on each line.",
                )
            yield memoryview(data)[:end]
            rest = data[end:]
        if rest:
            yield memoryview(rest)


def tables_in(file: Path, name: str) -> Iterator[tuple[Path, str]]:
    """The file and its name; or each member in turn, if it is a zip of several tables."""
    with _reading(name):
        several = _several_members(file)
    if not several:
        yield file, name
        return
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(file) as archive:
        _check_ratio(name, sum(each.file_size for each in archive.infolist()), file.stat().st_size)
        copy = Path(scratch, "member")
        for member in several:
            with _reading(name), archive.open(member) as source, copy.open("wb") as target:
                shutil.copyfileobj(source, target)
            yield copy, f"{name}/{member}"


def _several_members(file: Path) -> list[str]:
    if file.suffix.lower() != ".zip":
        return []
    with zipfile.ZipFile(file) as archive:
        members = _members(archive)
    return members if len(members) > 1 else []


def _members(archive: zipfile.ZipFile) -> list[str]:
    files = (member for member in sorted(archive.namelist()) if not member.endswith("/"))
    hidden = (".", "__MACOSX")
    return [m for m in files if not any(part.startswith(hidden) for part in PurePosixPath(m).parts)]


@contextmanager
def _open_zip(file: Path) -> Iterator[Any]:
    with zipfile.ZipFile(file) as archive:
        if len(members := _members(archive)) != 1:
            raise zipfile.BadZipFile(f"it holds {len(members)} files. Unpack it, or name it .zip")
        with archive.open(members[0]) as stream:
            yield stream


_OPENERS: dict[str | None, Callable[[Path], Any]] = {
    None: lambda file: file.open("rb"),
    "zip": _open_zip,
    "xz": lzma.open,
    "gzip": lambda file: pa.input_stream(file, compression="gzip"),
    "bz2": lambda file: pa.input_stream(file, compression="bz2"),
    "zstd": lambda file: pa.input_stream(file, compression="zstd"),
}


def _check_ratio(name: str, unpacked: int, packed: int) -> None:
    if unpacked > max(BLOCK_BYTES - 1, packed * MAX_RATIO):
        raise InputError(
            f"{name} unpacks to more than {MAX_RATIO} times its size, which no real table does.",
            "Check where it came from. If it is sound, unpack it first.",
        )


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise InputError(
            f"{name} can't be read: {cause}.", "Check that it is whole and that you may read it."
        ) from None
