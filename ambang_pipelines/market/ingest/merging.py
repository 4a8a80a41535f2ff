"""From the sources that were read to each symbol's stored bars.

A symbol whose sources changed is taken from them all, merged, summarized and stored. One that only
gained later bars starts from what is stored instead, and as a rule from its end alone, so that a
night costs no more for the nights before it. Every way gives the same files.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path

from ambang_pipelines.market.bar_store import (
    damaged,
    keeps_first_file,
    read_bars,
    write_bars,
    write_second_file,
)
from ambang_pipelines.market.bars import POOLED_FROM, Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.appending import Digest, appended
from ambang_pipelines.market.ingest.cache_index import CachedSource, StoredSymbol, size_and_time
from ambang_pipelines.market.ingest.series import LeftOut, finish_series, merge
from ambang_pipelines.market.ingest.staging import read_staged
from ambang_pipelines.stats.pool import Pool, even_groups
from ambang_pipelines.store.files import digest

_BARS_A_MERGE = 2**20

# The keys of each symbol's sources, in the order of the files.
Keys = Mapping[str, Sequence[int]]
Stored = dict[str, StoredSymbol]


@dataclass(frozen=True, eq=False)
class Parts:
    """One symbol's `bars` in parts, each part's file, and the `repeats` that they lost already."""

    bars: list[Bars]
    accounts: list[Account]
    repeats: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True, eq=False)
class SymbolWriter:
    """`intact_files` are the stored files that are known to be as they were written."""

    build: Path
    calendar: Calendar
    resolution: str
    intact_files: frozenset[str]

    def store(
        self, parts: Parts, made_from: str, start: StoredSymbol | None = None
    ) -> StoredSymbol:
        """`start` has the stored bars that the parts begin with, if any are known to."""
        series = finish_series(parts.bars, parts.accounts, self.calendar, self.resolution)
        bars, _, summary, left_out = series
        left_out = replace(left_out, repeats=Counter(left_out.repeats) + parts.repeats)
        first_file = None
        if (
            start
            and left_out.is_repeats_alone
            and keeps_first_file(start.summary.n_bars, len(bars))
        ):
            first_file = next(iter(start.files))
        files = self._stamped(write_bars(self.build, bars, self.intact_files, first_file))
        kept = Digest.of(series, self.resolution)
        return StoredSymbol(files, summary, made_from, parts.accounts[0].file, left_out, kept)

    def append(self, old: StoredSymbol, new: Parts, made_from: str) -> StoredSymbol | None:
        """Adds later bars to a series' second file. Returns None if that takes its first, too."""
        assert old.digest is not None
        symbol, (first_file, second_file) = new.bars[0].symbol, old.files
        parts = [read_bars(self.build, second_file, symbol), *new.bars]
        end, repeats = merge(parts, [old.first_source, *(account.file for account in new.accounts)])
        found = appended(old.summary, old.digest, end, self.calendar)
        if found is None:
            return None
        summary, kept = found
        files = self._stamped([first_file, write_second_file(self.build, end, self.intact_files)])
        left_out = LeftOut(Counter(old.left_out.repeats) + new.repeats + repeats)
        return StoredSymbol(files, summary, made_from, old.first_source, left_out, kept)

    def _stamped(self, files: list[str]) -> dict[str, tuple[int, int] | None]:
        return {file: size_and_time(self.build / file) for file in files}


@dataclass(frozen=True, eq=False)
class Merging:
    """The `sources` by key, whose bars are `staged_in` a folder. This run read the `new_keys`."""

    writer: SymbolWriter
    staged_in: Path
    sources: Mapping[int, CachedSource]
    new_keys: Collection[int]

    def symbols(self, intact: Stored, pool: Pool) -> Stored:
        """Returns every symbol as it is now stored, in order. The `intact` are the last run's."""
        keys_of = defaultdict[str, list[int]](list)
        for key, source in self.sources.items():
            for symbol in source.n_bars_by_symbol:
                keys_of[symbol].append(key)

        done = {
            symbol: stored
            for symbol, keys in keys_of.items()
            for stored in (self.sources[keys[0]].stored, intact.get(symbol))
            if stored and stored.made_from == self._made_from(symbol, keys)
        }
        grown = {
            symbol: intact[symbol]
            for symbol in intact.keys() & (keys_of.keys() - done.keys())
            if self._only_gained_sources(symbol, keys_of[symbol], intact[symbol])
        }
        new_keys_of = {
            symbol: self._new(keys_of[symbol]) for symbol, old in grown.items() if old.digest
        }
        done |= self._in_groups(partial(self._append, grown, keys_of), new_keys_of, pool)
        of_grown = {symbol: keys_of[symbol] for symbol in grown if symbol not in done}
        done |= self._in_groups(partial(self._extend, grown), of_grown, pool)
        of_others = {symbol: keys for symbol, keys in keys_of.items() if symbol not in done}
        done |= self._in_groups(self._merge, of_others, pool)
        return dict(sorted(done.items()))

    def _in_groups(self, work: Callable[[Keys], Stored], keys_of: Keys, pool: Pool) -> Stored:
        """Does the work on groups of symbols, whose sources have about as many bars in each."""
        stale = sorted(keys_of.items())
        sizes = [sum(self._n_bars(symbol, keys)) for symbol, keys in stale]
        groups = [dict(group) for group in even_groups(stale, sizes, _BARS_A_MERGE)]
        spread = pool if max(sizes, default=0) >= POOLED_FROM else map
        return dict(chain(*(stored.items() for stored in spread(work, groups))))

    def _new(self, keys: Sequence[int]) -> list[int]:
        return [key for key in keys if key in self.new_keys]

    def _only_gained_sources(self, symbol: str, keys: Sequence[int], old: StoredSymbol) -> bool:
        """Returns whether `old` has every bar of the sources that are not new, and no other."""
        old_keys = [key for key in keys if key not in self.new_keys]
        return old.left_out.is_repeats_alone and old.made_from == self._made_from(symbol, old_keys)

    def _merge(self, keys_of: Keys) -> Stored:
        return {
            symbol: self.writer.store(parts, self._made_from(symbol, keys_of[symbol]))
            for symbol, parts in self._parts(keys_of)
        }

    def _append(self, before: Stored, keys_of: Keys, new_keys_of: Keys) -> Stored:
        """Returns those of the symbols that take their new bars without reading the first file."""
        found = {
            symbol: self.writer.append(
                before[symbol], new, self._made_from(symbol, keys_of[symbol])
            )
            for symbol, new in self._later_parts(before, new_keys_of)
        }
        return {
            symbol: replace(stored, first_source=self.sources[keys_of[symbol][0]].account.file)
            for symbol, stored in found.items()
            if stored
        }

    def _extend(self, before: Stored, keys_of: Keys) -> Stored:
        """Returns those of the symbols whose new bars all follow the stored ones, and all count.

        The others must be merged, to trace a conflict or a bar that is left out to its own file.
        """
        new_keys_of = {symbol: self._new(keys) for symbol, keys in keys_of.items()}
        extended = {}
        for symbol, new in self._later_parts(before, new_keys_of):
            old, accounts = before[symbol], [self.sources[key].account for key in keys_of[symbol]]
            # One file with closes alone decides for all, so it stands for the stored bars.
            account = max(accounts, key=lambda account: symbol in account.closes_only)
            parts = Parts(
                [read_bars(self.writer.build, old.place, symbol), *new.bars],
                [account, *new.accounts],
                new.repeats + Counter(old.left_out.repeats),
            )
            stored = self.writer.store(parts, self._made_from(symbol, keys_of[symbol]), old)
            if stored.left_out.is_repeats_alone:
                extended[symbol] = replace(stored, first_source=accounts[0].file)
        return extended

    def _later_parts(self, before: Stored, new_keys_of: Keys) -> Iterator[tuple[str, Parts]]:
        """Yields the `_parts` of each symbol whose new bars all follow the stored ones."""
        for symbol, new in self._parts(new_keys_of):
            if all((part.at > before[symbol].summary.last_at).all() for part in new.bars):
                yield symbol, new

    def _parts(self, keys_of: Keys) -> Iterator[tuple[str, Parts]]:
        """Yields each symbol, with its bars in the sources that have these keys."""
        used = (self.sources[key] for key in set(chain(*keys_of.values())))
        paths = sorted({self._staged(source) for source in used if not source.stored})
        found = defaultdict[tuple[str, int, str], list[Bars]](list)
        for path, key, part in read_staged(paths, keys_of.keys()):
            found[path.stem, key, part.symbol].append(part)

        for symbol, keys in keys_of.items():
            parts = Parts([], [])
            for key in keys:
                source = self.sources[key]
                own = found[source.batch, key, symbol]
                if source.stored:
                    own = [read_bars(self.writer.build, source.stored.place, symbol)]
                    parts.repeats.update(source.stored.left_out.repeats)
                elif sum(map(len, own)) != source.n_bars_by_symbol[symbol]:
                    raise damaged(self._staged(source), symbol)
                parts.bars.extend(own)
                parts.accounts.extend([source.account] * len(own))
            yield symbol, parts

    def _staged(self, source: CachedSource) -> Path:
        return self.staged_in / f"{source.batch}.parquet"

    def _n_bars(self, symbol: str, keys: Sequence[int]) -> list[int]:
        return [self.sources[key].n_bars_by_symbol[symbol] for key in keys]

    def _made_from(self, symbol: str, keys: Sequence[int]) -> str:
        return hash_of_sources(keys, self._n_bars(symbol, keys))


def hash_of_sources(keys: Sequence[int], n_bars: Sequence[int]) -> str:
    """Returns the `made_from` of a symbol, from its sources' keys and the bars that each gave.

    A file that has not changed gives more bars as its future ones come to be over.
    """
    return digest(list(zip(keys, n_bars, strict=True)))
