"""From a file to the bytes and the text inside it, within the reader's limits."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from ambang_pipelines.errors import InputError

MAX_BYTES = 2**30
MAX_LINE = 2**24
MAX_LINES = 10_000_000
MAX_DEPTH = 64
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000
# Tables shrink about tenfold. Past the first chunks, this ratio refuses a bomb at once.
MAX_RATIO, _RATIO_FROM = 500, 2**26
_CHUNK = 2**24

_STREAMS: dict[bytes, tuple[str, Callable[[Path], Any]]] = {
    b"\x1f\x8b": ("gzip", gzip.open),
    b"BZh": ("bzip2", bz2.open),
    b"\xfd7zXZ": ("xz", lzma.open),
    b"\x28\xb5\x2f\xfd": ("zstd", lambda path: pa.input_stream(path, compression="zstd")),
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_MAGIC = {b"PAR1": "parquet", b"ARROW1": "arrow", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11": "xlsx"}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_CONTROL = re.compile("[\0-\x08\x0e-\x1a]")
_FENCE = re.compile(r"\A\s*```\w*|```\s*\Z")
_JSON = re.compile(r'(?:\s*+(?://|#)[^\r\n]*+)*+\s*+(\{\s*["}\']|\[\s*([\[{\]]|$))')
DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    RuntimeError,
)


@dataclass(frozen=True)
class Content:
    """One table's bytes. A zip archive has one for each member."""

    name: str
    data: bytes
    compression: str | None = None
    whole: bool = True

    @property
    def binary_format(self) -> str | None:
        return next((kind for magic, kind in _MAGIC.items() if self.data.startswith(magic)), None)

    def decode(self, encoding: str | None) -> tuple[str, str]:
        """The text, and its encoding. What is not Unicode is taken as Windows-1252."""
        encoding = _marked(self.data) or encoding
        for candidate in [encoding] if encoding else ["utf-8", "cp1252", "latin-1"]:
            try:
                text = codecs.getincrementaldecoder(candidate)().decode(self.data, self.whole)
            except UnicodeError:
                continue
            if len(_CONTROL.findall(text[:4096])) > max(2, len(text[:4096]) // 20):
                break
            # A table copied from a chat comes with its code fence.
            return _FENCE.sub("", text) if "```" in text[:100] else text, candidate
        raise InputError(
            f"{self.name} is not {encoding + ' text' if encoding else 'a table'}.",
            "Save it as CSV (UTF-8), JSON, JSON Lines, Parquet or xlsx, or leave it out of path.",
        )


def is_json(text: str) -> bool:
    return _JSON.match(text) is not None


def unpack(file: Path, name: str, *, first: int | None = None) -> Iterator[Content]:
    """What `file` holds, known by its bytes and not by its suffix; or only the `first` bytes."""
    with _reading(name), file.open("rb") as raw:
        magic, size = raw.read(8), file.stat().st_size
        raw.seek(0)
        if magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from _members(raw, name, size, first)
            return
        streams = (stream for start, stream in _STREAMS.items() if magic.startswith(start))
        compression, opener = next(streams, (None, lambda _: raw))
        if compression is None and first is None:
            check_size(name, size, size)
        with opener(file) as stream:
            yield _content(stream, name, compression, size, first)


def _members(raw: io.BufferedReader, name: str, size: int, first: int | None) -> Iterator[Content]:
    with zipfile.ZipFile(raw) as archive:
        check_size(name, sum(member.file_size for member in archive.infolist()), size)
        if _WORKBOOK_PARTS & set(archive.namelist()):
            raw.seek(0)
            yield Content(name, raw.read())
            return
        members = sorted(
            member
            for member in archive.namelist()
            if not member.endswith("/")
            and not any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(member).parts)
        )
        for member in members:
            with archive.open(member) as stream:
                shown = f"{name}/{member}" if len(members) > 1 else name
                yield _content(stream, shown, "zip", size, first)


def _content(
    stream: Any, name: str, compression: str | None, packed: int, first: int | None
) -> Content:
    if first is not None:
        data = stream.read(first)
        return Content(name, data, compression, whole=len(data) < first)
    chunks, size = [], 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        check_size(name, size, packed)
        chunks.append(chunk)
    return Content(name, b"".join(chunks), compression)


def check_size(name: str, size: int, packed: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than {MAX_BYTES // 2**30} GiB, the limit for one file.",
            "Split it into several files in a folder.",
        )
    if size > max(_RATIO_FROM, packed * MAX_RATIO):
        raise InputError(
            f"{name} unpacks to more than {MAX_RATIO} times its size, which no real table does.",
            "Check where it came from. If it is sound, unpack it first.",
        )


def _marked(data: bytes) -> str | None:
    """The encoding that a byte-order mark states, or that the zero bytes of UTF-16 give away."""
    if mark := next((mark for mark in _MARKS if data.startswith(mark)), None):
        return _MARKS[mark]
    start = data[:64]
    zeros = {"utf-16-le": start[1::2], "utf-16-be": start[::2]}
    found = [name for name, half in zeros.items() if half.count(0) > 0.8 * len(half)]
    return found[0] if len(found) == 1 else None


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise InputError(
            f"{name} can't be read: {cause}.", "Check that it is whole and that you may read it."
        ) from None
