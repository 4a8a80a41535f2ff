"""The working tables: what runs have computed so far, and which of it is still current."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from cachetools import LRUCache

from ambang_pipelines.errors import InputError
from ambang_pipelines.store.fingerprint import all_versions, files_version, settings_versions
from ambang_pipelines.store.manifest import WORKING, Manifest, Part, load_manifest, part_key
from ambang_pipelines.store.parts import is_whole, read_parts, reads_back_as_it_is, write_part
from ambang_pipelines.store.table import Table
from ambang_pipelines.study import Study

# About 130 MB.
_CACHED_CELLS = 10_000_000


class WorkingTables:
    """The working manifest of a study whose lock is held."""

    def __init__(self, study: Study, *, draft: bool) -> None:
        self.study, self.draft, self.folder = study, draft, study.build
        self.parts = dict((load_manifest(self.folder / WORKING) or Manifest()).parts)
        self.versions = settings_versions(study, draft=draft)
        self.kept: dict[type, Any] = {}
        self._frames = LRUCache[tuple[str, ...], pd.DataFrame](_CACHED_CELLS, lambda f: f.size)

    def read(
        self, table: Table, parts: Sequence[Part], columns: list[str] | None = None
    ) -> pd.DataFrame:
        """Most steps read the same few tables, which are decoded once.

        Of one that is too large to keep, only the `columns` are decoded, if any are named.
        """
        if _is_too_large_to_keep(table, parts):
            rows = read_parts(self.folder, table, parts, columns or None)
            # Arrow would hold on to the room that decoding took, and numpy can't use it.
            pa.default_memory_pool().release_unused()
            return rows
        files = tuple(part.file for part in parts)
        frame = self._frames.get(files)
        if frame is None:
            frame = read_parts(self.folder, table, parts)
            self._keep(files, frame)
        return frame.copy(deep=False)

    def read_one_of(self, table: Table, parts: Sequence[Part], part: Part) -> pd.DataFrame:
        """Returns the rows of one of `parts`, out of the frame that is kept for them all."""
        if _is_too_large_to_keep(table, parts):
            return self.read(table, [part])
        start = sum(earlier.rows for earlier in parts[: parts.index(part)])
        return self.read(table, parts)[start : start + part.rows].reset_index(drop=True)

    def write(self, table: Table, frame: pd.DataFrame, horizons: Sequence[str]) -> list[Part]:
        """Store a frame that conforms to `table`: whole, or a part for each of `horizons`."""
        shares: dict[str | None, pd.DataFrame] = {None: frame}
        if table.by_horizon:
            frame = table.in_order_of(horizons, frame)
            ends = np.cumsum([0, *((frame["horizon"] == horizon).sum() for horizon in horizons)])
            shares = {horizon: frame[ends[n] : ends[n + 1]] for n, horizon in enumerate(horizons)}
        parts = [
            write_part(self.folder, table, rows, horizon, draft=self.draft)
            for horizon, rows in shares.items()
        ]
        if reads_back_as_it_is(table, frame):
            self._keep(tuple(part.file for part in parts), frame)
        return parts

    def _keep(self, files: tuple[str, ...], frame: pd.DataFrame) -> None:
        if files and frame.size <= _CACHED_CELLS:
            self._frames[files] = frame

    def version(self, name: str) -> str | None:
        """Returns that of the code, some settings, some files or a part.

        None if there is no such thing.

        Files are versioned at first use: after any download, and before they are read.
        """
        if name in self.parts:
            return self.parts[name].sha256
        if name not in self.versions and name in self.study.input_paths():
            self.versions[name] = files_version(self.study, name)
        return self.versions.get(name)

    def moved_inputs(self) -> list[str]:
        """Returns the names of the inputs that have changed since they were versioned."""
        now = all_versions(self.study, draft=self.draft)
        self.versions = now | self.versions
        return [name for name in now if now[name] != self.versions[name]]

    def add(self, parts: Iterable[Part]) -> None:
        new = {part.key: part for part in parts if part != self.parts.get(part.key)}
        if new:
            self.parts |= new
            Manifest(parts=self.parts).save(self.folder / WORKING)

    def parts_of(self, table: Table, horizons: Sequence[str]) -> list[Part]:
        """Returns the table's files, current or not, in the order of `horizons`."""
        keys = [part_key(table.name, h) for h in (horizons if table.by_horizon else [None])]
        for key in keys:
            if key not in self.parts:
                raise self._materialize_first(key, "has not been computed")
        return [self.parts[key] for key in keys]

    def current_parts(self, table: Table, horizons: Sequence[str]) -> list[Part]:
        """Returns the same, or an error if one comes from other inputs, settings or code."""
        parts = self.parts_of(table, horizons)
        for part in parts:
            if not self.is_current(part):
                raise self._materialize_first(part.key, "is out of date")
        return parts

    def is_current(self, part: Part) -> bool:
        """Returns whether all that it was made from, however far upstream, is as it was."""
        waiting, seen = [part], {part.key}
        while waiting:
            part = waiting.pop()
            if not part.reads or part.horizons not in (None, self.study.horizons):
                return False
            if any(self.version(name) != version for name, version in part.reads.items()):
                return False
            upstream = part.reads.keys() & self.parts.keys() - seen
            waiting += [self.parts[key] for key in upstream]
            seen |= upstream
        return True

    def count_rows(self, table: Table, new: Sequence[Part]) -> int:
        """Returns the table's rows, over every horizon, once the `new` parts are added."""
        parts = self.parts | {part.key: part for part in new}
        horizons = self.study.horizons if table.by_horizon else [None]
        keys = [part_key(table.name, horizon) for horizon in horizons]
        return sum(parts[key].rows for key in keys if key in parts)

    def stale_horizons(self, tables: Collection[Table], horizons: Sequence[str]) -> list[str]:
        """Returns the `horizons` at which one of `tables` is missing, out of date or damaged."""

        def is_ready(key: str) -> bool:
            part = self.parts.get(key)
            return part is not None and self.is_current(part) and is_whole(self.folder, part)

        names = [table.name for table in tables if table.by_horizon]
        return [h for h in horizons if not all(is_ready(part_key(name, h)) for name in names)]

    def _materialize_first(self, key: str, state: str) -> InputError:
        return InputError(
            f"The table {key} {state}.",
            f"Materialize it first, or run everything: `ambang run {self.study.folder}`.",
        )


def _is_too_large_to_keep(table: Table, parts: Sequence[Part]) -> bool:
    return sum(part.rows for part in parts) * len(table.columns) > _CACHED_CELLS
