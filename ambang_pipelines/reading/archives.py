"""Zip archives and compressed files, of any size, as binary streams.

for member in members(file, "bars.zip"):
    with member.open() as stream: ...
"""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import filetype
import pyarrow as pa

from ambang_pipelines.errors import InputError

# Tables shrink about tenfold. Past the first blocks, this ratio refuses a bomb at once.
MAX_RATIO, _RATIO_FROM = 500, 2**26
BLOCK_BYTES = 2**24

_OPENERS: dict[str, Callable[..., Any]] = {
    "gz": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
    "zst": partial(pa.input_stream, compression="zstd"),
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_DAMAGE = (OSError, EOFError, ValueError, KeyError, RuntimeError, pa.ArrowException)
_DAMAGE_OF_CODECS = (zlib.error, lzma.LZMAError, zipfile.BadZipFile)


@dataclass(frozen=True)
class Member:
    """One table's bytes: a plain file, a compressed one, or the file at `path` in a zip `archive`.

    `name` is for messages. `compression` is None, "gz", "bz2", "xz", "zst" or "zip".
    """

    file: Path
    name: str
    compression: str | None = None
    archive: zipfile.ZipFile | None = None
    path: str = ""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Yields the unpacked bytes. Damage that is met inside the block is an `InputError`."""
        opener = _OPENERS.get(self.compression or "", partial(open, mode="rb"))
        with (
            refusing_damage(self.name),
            self.archive.open(self.path) if self.archive else opener(self.file) as stream,
        ):
            yield stream

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """Yields the unpacked bytes, `size` at a time, and never those of a bomb."""
        with self.open() as stream:
            unpacked = 0
            while block := stream.read(size):
                unpacked += len(block)
                _check_ratio(self.file, self.name, unpacked)
                yield block


def members(file: Path, name: str) -> list[Member]:
    """Returns the files of a zip in name order, less the hidden ones.

    Any other file is its one member.
    """
    with refusing_damage(name):
        # A suffix can't be trusted: browsers unpack a download and leave it named .gz.
        kind = getattr(filetype.archive_match(file), "extension", None)
        if kind != "zip":
            return [Member(file, name, kind if kind in _OPENERS else None)]
        archive = zipfile.ZipFile(file)
    sizes = {entry.filename: entry.file_size for entry in archive.infolist() if not entry.is_dir()}
    _check_ratio(file, name, sum(sizes.values()))
    if _WORKBOOK_PARTS & sizes.keys():
        return [Member(file, name)]
    paths = sorted(
        path
        for path in sizes
        if not any(part.startswith((".", "__MACOSX")) for part in Path(path).parts)
    )
    # freqtrade zips its settings, its strategy and the market's moves with a backtest's result.
    paths = [
        path for path in paths if f"{path.removesuffix('.json')}_config.json" in sizes
    ] or paths
    return [
        Member(file, f"{name}/{path}" if len(paths) > 1 else name, "zip", archive, path)
        for path in paths
    ]


@contextmanager
def refusing_damage(name: str, *others: type[Exception]) -> Iterator[None]:
    """Turns what libraries raise about a damaged file, and `others`, into an `InputError`."""
    try:
        yield
    except (*_DAMAGE, *_DAMAGE_OF_CODECS, *others) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"{name} can't be read: {cause}.", "Check that it is whole and that you may read it."
        ) from None


def _check_ratio(file: Path, name: str, unpacked: int) -> None:
    if unpacked > _RATIO_FROM and unpacked > file.stat().st_size * MAX_RATIO:
        raise InputError(
            f"{name} unpacks to more than {MAX_RATIO} times its size, which no real table does.",
            "Check where it came from. If it is sound, unpack it first.",
        )
