"""What the cache knows of its files. An index that is damaged or absent only means more work."""

import gzip
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.series import LeftOut
from ambang_pipelines.market.ingest.summary import SymbolSummary
from ambang_pipelines.store.containment import InnerName
from ambang_pipelines.store.files import write_atomically

Index = TypeVar("Index", "BatchIndex", "SectionIndex")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True)
class StoredSymbol:
    """A symbol's file under build/, and its size and time when it was written.

    `made_from` is a hash of its sources' keys, and of how many bars each gave it.
    """

    file: InnerName
    size_and_time: tuple[int, int] | None
    summary: SymbolSummary
    made_from: str
    first_source: str
    left_out: LeftOut

    def is_intact(self, build: Path) -> bool:
        return size_and_time(build / self.file) == self.size_and_time


@dataclass(frozen=True)
class CachedSource:
    """A file that has been read. Its bars are `stored`, or else in its batch's staging file."""

    account: Account
    batch: InnerName
    n_bars_by_symbol: dict[str, int]
    stored: StoredSymbol | None = None


@dataclass(frozen=True)
class BatchIndex:
    """The files that were read together, by key, and the checksum of their staging file."""

    sources: dict[int, CachedSource]
    checksum: int | None


@dataclass(frozen=True)
class SectionIndex:
    """The result for `[bars]` or `[daily_bars]`. `made_from` is a hash of all its files' keys."""

    made_from: str
    accounts: list[Account]
    symbols: dict[str, StoredSymbol]


def save_index(path: Path, index: Index) -> None:
    """As gzip, for its checksum."""
    write_atomically(path, gzip.compress(_adapter(type(index)).dump_json(index), compresslevel=1))


def load_index(path: Path, kind: type[Index]) -> Index | None:
    try:
        index: Index = _adapter(kind).validate_json(gzip.decompress(path.read_bytes()))
    except (OSError, EOFError, ValueError, zlib.error):
        return None
    return index


def size_and_time(file: Path) -> tuple[int, int] | None:
    """None for a file that is gone, or a link to nowhere."""
    try:
        stat = file.stat()
    except OSError:
        return None
    return stat.st_size, stat.st_mtime_ns


def checksum(file: Path) -> int | None:
    """DuckDB does not verify the checksums in Parquet."""
    if not file.is_file():
        return None
    crc = 0
    with file.open("rb") as stream:
        while block := stream.read(2**20):
            crc = zlib.crc32(block, crc)
    return crc
