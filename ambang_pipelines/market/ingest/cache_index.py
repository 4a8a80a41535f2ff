"""What the cache knows of its files. An index that is damaged or absent only means more work."""

import gzip
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import TypeAdapter

from ambang_pipelines.market.bar_store import CACHE, Kind
from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.appending import Digest
from ambang_pipelines.market.ingest.series import LeftOut
from ambang_pipelines.market.ingest.summary import SymbolSummary
from ambang_pipelines.store.containment import InnerName
from ambang_pipelines.store.files import write_atomically
from ambang_pipelines.study import Study

SECTION = "section.json.gz"

Index = TypeVar("Index", "BatchIndex", "SectionIndex")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True)
class StoredSymbol:
    """A symbol's files under build/, each with its size and time when it was written.

    `made_from` is a hash of its sources' keys, and of how many bars each gave it.
    """

    files: dict[InnerName, tuple[int, int] | None]
    summary: SymbolSummary
    made_from: str
    first_source: str
    left_out: LeftOut
    digest: Digest | None

    @property
    def place(self) -> str:
        return " ".join(self.files)

    def is_intact(self, build: Path) -> bool:
        return all(size_and_time(build / file) == was for file, was in self.files.items())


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

    def stands(self, build: Path, now: int) -> bool:
        """Returns whether its bars are intact, and none that lay in the future is over yet."""
        intact = all(stored.is_intact(build) for stored in self.symbols.values())
        return intact and all(account.is_current(now) for account in self.accounts)


def stored_bars_stand(study: Study, now: int) -> bool:
    """Returns whether an ingest of the same files would leave the stored bars as they are."""
    kinds = [kind for kind in get_args(Kind) if getattr(study, kind)]
    found = (load_index(study.build / CACHE / kind / SECTION, SectionIndex) for kind in kinds)
    return all(index and index.stands(study.build, now) for index in found)


def save_index(path: Path, index: Index) -> None:
    """Write the index as gzip, for its checksum. Most of a large one is compressed already."""
    write_atomically(path, gzip.compress(_adapter(type(index)).dump_json(index), compresslevel=0))


def load_index(path: Path, kind: type[Index]) -> Index | None:
    try:
        index: Index = _adapter(kind).validate_json(gzip.decompress(path.read_bytes()))
    except (OSError, EOFError, ValueError, zlib.error):
        return None
    return index


def size_and_time(file: Path) -> tuple[int, int] | None:
    """Returns the file's size and time, or None if it is gone or a link to nowhere."""
    try:
        stat = file.stat()
    except OSError:
        return None
    return stat.st_size, stat.st_mtime_ns


def checksum(file: Path) -> int | None:
    """Returns the file's CRC, or None if it is gone."""
    if not file.is_file():
        return None
    crc = 0
    with file.open("rb") as stream:
        while block := stream.read(2**20):
            crc = zlib.crc32(block, crc)
    return crc
