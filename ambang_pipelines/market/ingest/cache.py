"""Ingest that repeats no work.

1. A source is known by its name, size and time, the settings and `VERSION`. A new one is read, and
   its rows are set down as pieces, by symbol.
2. A symbol whose sources changed is merged from its pieces, surveyed and stored.
3. A large file of one symbol is the usual case, so it is stored at once and leaves no pieces.

Each note is written after the files that it describes, so a kill loses only unfinished work.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from ambang_pipelines.market.bar_store import Kind, read_bars, write_bars
from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.merge import merge
from ambang_pipelines.market.ingest.notes import CACHE, Written, load_note, save_note, sweep
from ambang_pipelines.market.ingest.pieces import Piece, append_piece, read_piece
from ambang_pipelines.market.ingest.source import read_source
from ambang_pipelines.market.ingest.survey import Survey, survey
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.files import digest, replacing
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.study.paths import shown

# Raise it whenever the same file would give other bars, another survey or another note.
VERSION = 1
STORED_AT_ONCE = 5_000

Note = TypeVar("Note")


@dataclass(frozen=True)
class Stored:
    """One symbol's stored bars. `made_from` stands for its sources; `repeats` counts by source."""

    written: Written
    survey: Survey
    made_from: str
    first_source: str
    repeats: dict[str, int]


@dataclass(frozen=True)
class Source:
    """One file that has been read. Its bars are in the `pieces` of `written`, or else `stored`."""

    account: Account
    symbols: list[str] = field(default_factory=list)
    pieces: list[int] = field(default_factory=list)
    written: Written | None = None
    stored: Stored | None = None


@dataclass(frozen=True)
class Catalog:
    """One section, whole."""

    made_from: str
    accounts: list[Account]
    symbols: dict[str, Stored]


_SOURCE, _CATALOG = TypeAdapter(Source), TypeAdapter(Catalog)


@dataclass(frozen=True, eq=False)
class Ingest:
    """One section's settings, and the work on it that can go to another thread or machine."""

    folder: Path
    build: Path
    kind: Kind
    settings: BarSettings
    calendar: Calendar

    def catalog(self, files: Sequence[Path], pool: Pool) -> Catalog:
        """Bring the stored bars up to date with these files."""
        keys = self._keys(files)
        last = _load(self._path("catalog"), _CATALOG) or Catalog("", [], {})
        intact = {s: each for s, each in last.symbols.items() if each.written.is_intact(self.build)}
        if last.made_from == digest(keys) and len(intact) == len(last.symbols):
            return last

        sources = list(pool(self._source, list(zip(files, keys, strict=True))))
        symbols, work = {}, []
        for symbol, rows in _pieces_by_symbol(sources):
            made_from = _made_from([keys[n] for n in dict.fromkeys(rows[:, 0].tolist())])
            for stored in (sources[rows[0, 0]][0].stored, intact.get(symbol)):
                if stored and stored.made_from == made_from:
                    symbols[symbol] = stored
            if symbol not in symbols:
                work.append((symbol, made_from, rows))
        merging = _Merging(self, [_Origin.of(source) for source, _ in sources])
        symbols |= dict(zip((each[0] for each in work), pool(merging, work), strict=True))

        accounts = [source.account for source, _ in sources]
        catalog = Catalog(digest(keys), accounts, dict(sorted(symbols.items())))
        held = chain(symbols.values(), (source.stored for source, _ in sources))
        sweep(self.build, self.kind, ["catalog", *keys], (s.written.file for s in held if s))
        save_note(self._path("catalog"), _CATALOG.dump_json(catalog))
        return catalog

    def store(self, parts: Sequence[Bars], sources: Sequence[str], made_from: str) -> Stored:
        bars, counts = merge(parts, sources)
        repeats: dict[str, int] = {}
        for n in np.flatnonzero(counts).tolist():
            repeats[sources[n]] = repeats.get(sources[n], 0) + int(counts[n])
        found = survey(bars, self.calendar, daily=self.settings.resolution == "daily")
        written = Written.now(self.build, write_bars(self.build, bars))
        return Stored(written, found, made_from, sources[0], repeats)

    def _keys(self, files: Sequence[Path]) -> list[str]:
        """`prices` changes a stored bar only where it picks the adjusted close."""
        settings = self.settings.model_dump(exclude={"path", "prices", "skip_checks"})
        hours = [int(each.sum()) for each in (self.calendar.opens, self.calendar.closes)]
        adjusted = self.settings.stated_prices == "adjusted"
        common = digest([VERSION, settings, adjusted, self.calendar.name, hours])
        stats = ((shown(self.folder, file), _size_and_time(file)) for file in files)
        return [digest([common, *stat])[:24] for stat in stats]

    def _path(self, key: str) -> Path:
        return self.build / CACHE / self.kind / f"{key}.note"

    def _source(self, item: tuple[Path, str]) -> tuple[Source, np.ndarray]:
        """The source, with its pieces taken out as an array: there can be millions in all."""
        file, key = item
        source = _load(self._path(key), _SOURCE)
        written = source and (source.stored.written if source.stored else source.written)
        if source is None or (written and not written.is_intact(self.build)):
            source = self._read(file, key)
            save_note(self._path(key), _SOURCE.dump_json(source))
        pieces = np.array(source.pieces, dtype=np.int64).reshape(-1, len(Piece._fields))
        source.pieces.clear()
        source.symbols[:] = map(sys.intern, source.symbols)
        return source, pieces

    def _read(self, file: Path, key: str) -> Source:
        account = Account(shown(self.folder, file))
        parts, first = read_source(file, account, self.settings, self.kind, self.calendar), []
        for part in parts:
            first.append(part)
            if part.symbol != first[0].symbol:
                break
        else:
            if not first:
                return Source(account)
            if sum(map(len, first)) >= STORED_AT_ONCE:
                stored = self.store(first, [account.file] * len(first), _made_from([key]))
                return Source(account, [first[0].symbol], list(Piece(0, 0, 0, 0, 0)), None, stored)

        name, symbols, pieces = f"{CACHE}/{self.kind}/{key}.pieces", [], list[int]()
        with replacing(self.build / name) as scratch, scratch.open("wb") as out:
            for part in chain(first, parts):
                symbols.append(part.symbol)
                pieces += append_piece(out, part)
        return Source(account, symbols, pieces, Written.now(self.build, name))


@dataclass(frozen=True)
class _Origin:
    """Where a source's bars are. One that is `whole` was stored at once, less its `repeats`."""

    name: str
    file: str
    whole: bool
    repeats: int

    @classmethod
    def of(cls, source: Source) -> "_Origin":
        if stored := source.stored:
            return cls(source.account.file, stored.written.file, True, sum(stored.repeats.values()))
        return cls(source.account.file, source.written.file if source.written else "", False, 0)


@dataclass(frozen=True, eq=False)
class _Merging:
    ingest: Ingest
    origins: list[_Origin]

    def __call__(self, item: tuple[str, str, np.ndarray]) -> Stored:
        symbol, made_from, rows = item
        origins, parts = [self.origins[n] for n in rows[:, 0]], []
        for origin, piece in zip(origins, map(Piece._make, rows[:, 1:].tolist()), strict=True):
            path = self.ingest.build / origin.file
            parts.append(
                read_bars(path, symbol) if origin.whole else read_piece(path, symbol, piece)
            )
        stored = self.ingest.store(parts, [origin.name for origin in origins], made_from)
        for origin in (origin for origin in origins if origin.repeats):
            stored.repeats[origin.name] = stored.repeats.get(origin.name, 0) + origin.repeats
        return stored


def _pieces_by_symbol(sources: list[tuple[Source, np.ndarray]]) -> Iterator[tuple[str, np.ndarray]]:
    """Each symbol's pieces, in the order of the files, each after its source's position."""
    symbols = np.array([name for source, _ in sources for name in source.symbols], dtype=object)
    if not len(symbols):
        return
    codes, names = pd.factorize(symbols)
    origins = np.repeat(np.arange(len(sources)), [len(pieces) for _, pieces in sources])
    rows = np.column_stack([origins, np.concatenate([pieces for _, pieces in sources])])
    rows = rows[np.argsort(codes, kind="stable")]
    yield from zip(names, np.split(rows, np.cumsum(np.bincount(codes))[:-1]), strict=True)


def _made_from(keys: list[str]) -> str:
    return digest(keys)[:24]


def _size_and_time(file: Path) -> tuple[int, int] | None:
    """None for a link to nowhere, which reading then reports."""
    try:
        stat = file.stat()
    except OSError:
        return None
    return stat.st_size, stat.st_mtime_ns


def _load(path: Path, adapter: TypeAdapter[Note]) -> Note | None:
    data = load_note(path)
    try:
        return adapter.validate_json(data) if data else None
    except ValueError:
        return None
