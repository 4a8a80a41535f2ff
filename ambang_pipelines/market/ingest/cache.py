"""Ingest that repeats no work.

1. A source's key is a hash of its name, content and time, the settings, the code and its libraries.
   Those with a new key are read in batches, each into one staging file. So are those that had a
   bar in the future, once its time has come.
2. `merging` takes the symbols whose sources changed from the staging files, and stores them.
3. A large file of one symbol is the usual case, so it is stored at once and never staged.

Each index is written after the files that it describes, so a kill loses only unfinished work.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from zlib import crc32

from ambang_pipelines.market.bar_store import CACHE, IN_USE, Kind
from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.cache_index import (
    SECTION,
    BatchIndex,
    CachedSource,
    SectionIndex,
    StoredSymbol,
    checksum,
    load_index,
    save_index,
    size_and_time,
)
from ambang_pipelines.market.ingest.merging import Merging, Parts, SymbolWriter, hash_of_sources
from ambang_pipelines.market.ingest.source import read_source
from ambang_pipelines.market.ingest.staging import write_staged
from ambang_pipelines.stats.pool import Pool, even_groups
from ambang_pipelines.store.file_hashes import content_hashes
from ambang_pipelines.store.files import digest, replacing, write_atomically
from ambang_pipelines.store.fingerprint import code_version, libraries_version
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.study.paths import shown

STORED_AT_ONCE = 5_000
_BYTES_A_BATCH = 2**26


@dataclass(frozen=True, eq=False)
class BarCache:
    """The cache of `[bars]` or `[daily_bars]`. Its work can go to another thread or machine.

    `intact_files` are the stored files that are known to be as they were written.
    """

    folder: Path
    build: Path
    kind: Kind
    settings: BarSettings
    calendar: Calendar
    now: int
    intact_files: frozenset[str] = frozenset()

    def update(self, files: Sequence[Path], pool: Pool) -> SectionIndex:
        """Bring the stored bars up to date with these files."""
        keys = self._keys(files)
        last = load_index(self._path(SECTION), SectionIndex) or SectionIndex("", [], {})
        if last.made_from == digest(keys) and last.stands(self.build, self.now):
            return last

        intact = {s: stored for s, stored in last.symbols.items() if stored.is_intact(self.build)}
        cache = replace(self, intact_files=frozenset(chain(*(s.files for s in intact.values()))))
        sources, new_keys = cache._sources(dict(zip(keys, files, strict=True)), pool)
        symbols = Merging(cache._writer, self._path(), sources, new_keys).symbols(intact, pool)
        index = SectionIndex(digest(keys), [source.account for source in sources.values()], symbols)
        stored = chain(symbols.values(), (source.stored for source in sources.values()))
        write_atomically(self._path(IN_USE), "\n".join(s.place for s in stored if s).encode())
        save_index(self._path(SECTION), index)
        needed = {IN_USE, "section", *(source.batch for source in sources.values())}
        for path in self._path().iterdir():
            if path.name.partition(".")[0] not in needed:
                path.unlink(missing_ok=True)
        return index

    @property
    def _writer(self) -> SymbolWriter:
        return SymbolWriter(self.build, self.calendar, self.settings.resolution, self.intact_files)

    def _keys(self, files: Sequence[Path]) -> list[int]:
        """Returns each file's key. `prices` counts only where it picks the adjusted close."""
        settings = self.settings.model_dump(exclude={"path", "prices", "skip_checks", "real_moves"})
        hours = [crc32(stamps.tobytes()) for stamps in (self.calendar.opens, self.calendar.closes)]
        adjusted = self.settings.stated_prices == "adjusted"
        code = code_version(), libraries_version()
        common = digest([code, settings, adjusted, self.calendar.name, hours])
        contents = content_hashes(files, self.build)
        hashes = (
            digest([common, shown(self.folder, file), contents[file], size_and_time(file)])
            for file in files
        )
        return [int(hashed[:16], 16) >> 1 for hashed in hashes]

    def _path(self, name: str = "") -> Path:
        return self.build / CACHE / self.kind / name

    def _sources(
        self, files: Mapping[int, Path], pool: Pool
    ) -> tuple[dict[int, CachedSource], set[int]]:
        """Returns every file as it was read, in their order, and the keys of those read now."""
        batches = pool(self._load_batch, sorted(self._path().glob("batch-*.json.gz")))
        known = {key: source for batch in batches for key, source in batch.items()}
        new = [(key, file) for key, file in files.items() if key not in known]
        sizes = [(size_and_time(file) or (0, 0))[0] for _, file in new]
        for batch in pool(self._read_batch, even_groups(new, sizes, _BYTES_A_BATCH)):
            known |= batch
        return {key: known[key] for key in files}, {key for key, _ in new}

    def _load_batch(self, path: Path) -> dict[int, CachedSource]:
        """Returns those of a batch's sources whose bars are undamaged and current."""
        batch = load_index(path, BatchIndex) or BatchIndex({}, None)
        sound = checksum(path.with_suffix("").with_suffix(".parquet")) == batch.checksum
        return {
            key: source
            for key, source in batch.sources.items()
            if (source.stored.is_intact(self.build) if source.stored else sound)
            and source.account.is_current(self.now)
        }

    def _read_batch(self, files: list[tuple[int, Path]]) -> dict[int, CachedSource]:
        name = f"batch-{digest([key for key, _ in files])[:24]}"
        sources: dict[int, CachedSource] = {}

        def parts_to_stage() -> Iterator[tuple[int, Bars]]:
            for key, file in files:
                account, counts = Account(shown(self.folder, file)), dict[str, int]()
                stored, parts = self._read(key, file, account)
                for part in parts:
                    counts[part.symbol] = counts.get(part.symbol, 0) + len(part)
                    if not stored:
                        yield key, part
                sources[key] = CachedSource(account, name, counts, stored)

        staged = self._path(f"{name}.parquet")
        with replacing(staged) as scratch:
            write_staged(scratch, parts_to_stage())
        save_index(self._path(f"{name}.json.gz"), BatchIndex(sources, checksum(staged)))
        return sources

    def _read(
        self, key: int, file: Path, account: Account
    ) -> tuple[StoredSymbol | None, Iterator[Bars]]:
        """Returns a file's bars in parts. Many bars of one symbol are stored at once."""
        parts = read_source(file, account, self.settings, self.kind, self.calendar, self.now)
        first = []
        for part in parts:
            first.append(part)
            if part.symbol != first[0].symbol:
                return None, chain(first, parts)
        n_bars = sum(map(len, first))
        if n_bars < STORED_AT_ONCE:
            return None, iter(first)
        made_from = hash_of_sources([key], [n_bars])
        stored = self._writer.store(Parts(first, [account] * len(first)), made_from)
        return stored if stored.left_out.is_repeats_alone else None, iter(first)
