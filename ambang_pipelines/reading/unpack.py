"""From a file to the bytes and the text inside it, within the reader's limits."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading.archives import Member, members

MAX_BYTES = 2**30
MAX_LINE = 2**24
MAX_LINES = 10_000_000
MAX_DEPTH = 64
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000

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
    """What each member of `file` holds, or only its `first` bytes."""
    return (content_of(member, first) for member in members(file, name))


def content_of(member: Member, first: int | None = None) -> Content:
    if first is not None:
        with member.open() as stream:
            data = stream.read(first)
        return Content(member.name, data, member.compression, whole=len(data) < first)
    if not member.compression:
        check_size(member.name, member.file.stat().st_size)
    blocks = []
    for block in member.blocks():
        blocks.append(block)
        check_size(member.name, sum(map(len, blocks)))
    return Content(member.name, b"".join(blocks), member.compression)


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than {MAX_BYTES // 2**30} GiB, the limit for one file.",
            "Split it into several files in a folder.",
        )


def _marked(data: bytes) -> str | None:
    """The encoding that a byte-order mark states, or that the zero bytes of UTF-16 give away."""
    if mark := next((mark for mark in _MARKS if data.startswith(mark)), None):
        return _MARKS[mark]
    start = data[:64]
    zeros = {"utf-16-le": start[1::2], "utf-16-be": start[::2]}
    found = [name for name, half in zeros.items() if half.count(0) > 0.8 * len(half)]
    return found[0] if len(found) == 1 else None
