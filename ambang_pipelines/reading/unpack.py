"""From a file to the bytes and the text inside it, within the reader's limits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ambang_pipelines.decoding import decode
from ambang_pipelines.errors import InputError
from ambang_pipelines.reading.archives import Member, members

MAX_BYTES = 2**30
MAX_LINE = 2**24
# A whole JSON document is often one line.
MAX_JSON_LINE = 2**27
MAX_LINES = 10_000_000
MAX_DEPTH = 64
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000

_MAGIC = {b"PAR1": "parquet", b"ARROW1": "arrow", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11": "xlsx"}
_DATABASE = re.compile(rb"SQLite format 3\0|.{8}DUCK.\0", re.DOTALL)
_FENCE = re.compile(r"\A\s*```\w*|```\s*\Z")
_JSON = re.compile(r'(?:\s*+(?://|#)[^\r\n]*+)*+\s*+(\{\s*["}\']|\[\s*([\[{\]]|$))')
_OPENS_JSON = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*+[\[{]")
_CONTROL = re.compile("[\0-\x08\x0e-\x1a]")
_OPENS_TOO_DEEP = re.compile(rb'(?:\s*+(?:\[|\{\s*+"[^"]*+"\s*+:)){%d}' % (2 * MAX_DEPTH))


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
        """Returns the text and its encoding. A file of control characters is no table."""
        if _DATABASE.match(self.data):
            raise InputError(
                f"{self.name} is a database.",
                "Only signals, curves and positions are read from one, and not from inside an "
                "archive. Export this table as CSV or Parquet.",
            )
        refusal = InputError(
            f"{self.name} is not {encoding + ' text' if encoding else 'a table'}.",
            "Save it as CSV (UTF-8), JSON, JSON Lines, Parquet or xlsx, or leave it out of path.",
        )
        try:
            text, found = decode(self.data, encoding)
        except UnicodeError:
            raise refusal from None
        start = text[:4096]
        if len(_CONTROL.findall(start)) > max(2, len(start) // 20):
            raise refusal
        # A table copied from a chat comes with its code fence.
        return _FENCE.sub("", text) if "```" in text[:100] else text, found


def is_json(text: str) -> bool:
    return _JSON.match(text) is not None


def unpack(file: Path, name: str) -> Iterator[Content]:
    """Returns what each member of `file` holds."""
    return (content_of(member) for member in members(file, name))


def content_of(member: Member, first: int | None = None) -> Content:
    """Returns the member's bytes, or only about the `first` of them."""
    if first is not None:
        with member.open() as stream:
            data = stream.read(first)
        if len(data) < first:
            return Content(member.name, data, member.compression)
        # Half a character would rule out the file's encoding. No Unicode form is cut here.
        ends = (n for n in range(first // 4 * 4 - 4, 0, -4) if data[n : n + 2].isascii())
        return Content(member.name, data[: next(ends, first)], member.compression, whole=False)
    if not member.compression:
        check_size(member.name, member.file.stat().st_size)
    blocks: list[bytes] = []
    for block in member.blocks():
        blocks.append(block)
        check_size(member.name, sum(map(len, blocks)))
        _check_text(member.name, blocks)
    return Content(member.name, b"".join(blocks), member.compression)


def _check_text(name: str, blocks: list[bytes]) -> None:
    """Refuse a file by the `blocks` read so far: decoding it would take several times its size."""
    if Content(name, blocks[0]).binary_format:
        return
    if _OPENS_TOO_DEEP.match(blocks[0]):
        raise too_deep(name)
    unbroken = 0
    for block in reversed(blocks):
        end = max(block.rfind(b"\n"), block.rfind(b"\r"))
        unbroken += len(block) - end - 1
        if end >= 0:
            break
    is_document = _OPENS_JSON.match(blocks[0])
    # A character takes up to four bytes. Lines of CSV are measured exactly once they are text.
    if unbroken > (MAX_JSON_LINE if is_document else 4 * MAX_LINE):
        number = 1 + sum(block.count(b"\n") for block in blocks)
        raise long_line(name, number, MAX_JSON_LINE if is_document else MAX_LINE)


def long_line(name: str, number: int, most: int) -> InputError:
    return InputError(
        f"{name}, line {number}: the line is longer than {most:,} characters.",
        "Save the file with one row on each line.",
    )


def too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested more than {MAX_DEPTH} levels deep.", "Save it flatter.")


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than {MAX_BYTES // 2**30} GiB, the limit for one file.",
            "Split it into several files in a folder.",
        )
