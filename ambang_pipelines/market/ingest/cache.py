"""Ingest that repeats no work.

1. A source's key is a hash of its name, content and time, the settings, the code and its libraries.
   Those with a new key are read in batches, each into one staging file. So are those that had a
   bar in the future, once its time has come.
2. A symbol whose sources changed is taken from the staging files, merged, summarized and stored.
3. A large file of one symbol is the usual case, so it is stored at once and never staged.

Each index is written after the files that it describes, so a kill loses only unfinished work.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain
from math import ceil
from pathlib import Path
from typing import TypeVar
from zlib import crc32

from ambang_pipelines.market.bar_store import (
    CACHE,
    IN_USE,
    Kind,
    damaged,
    read_bars,
    write_bars,
)
from ambang_pipelines.market.bars import POOLED_FROM, Bars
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
from ambang_pipelines.market.ingest.series import finish_series
from ambang_pipelines.market.ingest.source import read_source
from ambang_pipelines.market.ingest.staging import read_staged, write_staged
from ambang_pipelines.stats.pool import Pool, cores
from ambang_pipelines.store.file_hashes import content_hashes
from ambang_pipelines.store.files import digest, replacing, write_atomically
from ambang_pipelines.store.fingerprint import code_version, libraries_version
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.study.paths import shown

STORED_AT_ONCE = 5_000
_BYTES_A_BATCH = 2**26
_BARS_A_MERGE = 2**20

Item = TypeVar("Item")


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
        sources = cache._sources(dict(zip(keys, files, strict=True)), pool)
        symbols = cache._symbols(sources, intact, pool)
        index = SectionIndex(digest(keys), [source.account for source in sources.values()], symbols)
        stored = chain(symbols.values(), (source.stored for source in sources.values()))
        write_atomically(self._path(IN_USE), "\n".join(s.place for s in stored if s).encode())
        save_index(self._path(SECTION), index)
        needed = {IN_USE, "section", *(source.batch for source in sources.values())}
        for path in self._path().iterdir():
            if path.name.partition(".")[0] not in needed:
                path.unlink(missing_ok=True)
        return index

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

    def _sources(self, files: Mapping[int, Path], pool: Pool) -> dict[int, CachedSource]:
        """Returns every file as it was read, now or before, in the order of `files`."""
        batches = pool(self._load_batch, sorted(self._path().glob("batch-*.json.gz")))
        known = {key: source for batch in batches for key, source in batch.items()}
        new = [(key, file) for key, file in files.items() if key not in known]
        sizes = [(size_and_time(file) or (0, 0))[0] for _, file in new]
        for batch in pool(self._read_batch, _grouped(new, sizes, _BYTES_A_BATCH)):
            known |= batch
        return {key: known[key] for key in files}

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
        stored = self._store(first, [account] * len(first), digest([(key, n_bars)]), {})
        # Beside another file's bars, what was untradable might be judged otherwise.
        whole = not (stored.left_out.no_trades or stored.left_out.other_units)
        return stored if whole else None, iter(first)

    def _symbols(
        self, sources: Mapping[int, CachedSource], intact: Mapping[str, StoredSymbol], pool: Pool
    ) -> dict[str, StoredSymbol]:
        """Returns every symbol as it is stored, in order.

        Those whose sources changed are merged again.
        """
        keys_of = defaultdict[str, list[int]](list)
        for key, source in sources.items():
            for symbol in source.n_bars_by_symbol:
                keys_of[symbol].append(key)
        symbols = {
            symbol: stored
            for symbol, keys in keys_of.items()
            for stored in (sources[keys[0]].stored, intact.get(symbol))
            if stored and stored.made_from == _made_from(symbol, keys, sources)
        }
        stale = [
            (symbol, keys) for symbol, keys in sorted(keys_of.items()) if symbol not in symbols
        ]
        sizes = [sum(sources[k].n_bars_by_symbol[symbol] for k in keys) for symbol, keys in stale]
        groups = [dict(group) for group in _grouped(stale, sizes, _BARS_A_MERGE)]
        spread = pool if max(sizes, default=0) >= POOLED_FROM else map
        for merged in spread(partial(self._merge, sources), groups):
            symbols |= merged
        return dict(sorted(symbols.items()))

    def _merge(
        self, sources: Mapping[int, CachedSource], keys_of: Mapping[str, list[int]]
    ) -> dict[str, StoredSymbol]:
        used = (sources[key] for key in set(chain(*keys_of.values())))
        paths = sorted(
            {self._path(f"{source.batch}.parquet") for source in used if not source.stored}
        )
        found = defaultdict[tuple[str, int, str], list[Bars]](list)
        for path, key, part in read_staged(paths, keys_of.keys()):
            found[path.stem, key, part.symbol].append(part)

        merged = {}
        for symbol, keys in keys_of.items():
            parts, accounts, repeats = [], [], Counter[str]()
            for key in keys:
                own = found[sources[key].batch, key, symbol]
                stored = sources[key].stored
                if stored:
                    own = [read_bars(self.build, stored.place, symbol)]
                    repeats.update(stored.left_out.repeats)
                elif sum(map(len, own)) != sources[key].n_bars_by_symbol[symbol]:
                    raise damaged(self._path(f"{sources[key].batch}.parquet"), symbol)
                parts += own
                accounts += [sources[key].account] * len(own)
            merged[symbol] = self._store(
                parts, accounts, _made_from(symbol, keys, sources), repeats
            )
        return merged

    def _store(
        self, parts: list[Bars], accounts: list[Account], made_from: str, repeats: dict[str, int]
    ) -> StoredSymbol:
        """`accounts` are the parts' files. `repeats` are those that the parts have lost already."""
        bars, summary, left_out = finish_series(
            parts, accounts, self.calendar, self.settings.resolution
        )
        left_out = replace(left_out, repeats=Counter(left_out.repeats) + Counter(repeats))
        files = write_bars(self.build, bars, self.intact_files)
        written = {file: size_and_time(self.build / file) for file in files}
        return StoredSymbol(written, summary, made_from, accounts[0].file, left_out)


def _made_from(symbol: str, keys: list[int], sources: Mapping[int, CachedSource]) -> str:
    """A file that has not changed gives more bars as its future ones come to be over."""
    return digest([(key, sources[key].n_bars_by_symbol[symbol]) for key in keys])


def _grouped(items: Sequence[Item], sizes: Sequence[int], most: int) -> list[list[Item]]:
    """Neighbours together, in even groups of a size of about `most` or less, and some per core."""
    total = max(1, sum(sizes))
    n_groups = cores() * ceil(total / (most * cores()))
    groups = defaultdict[int, list[Item]](list)
    for item, before in zip(items, accumulate(sizes, initial=0), strict=False):
        groups[before * n_groups // total].append(item)
    return list(groups.values())
