"""A run in progress: the study under its lock, and the working tables."""

import logging
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import pandas as pd

from ambang_pipelines.audit.golden.check import GoldenFile
from ambang_pipelines.audit.golden.comparison import Comparison
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar, get_calendar
from ambang_pipelines.stats.pool import Pool, open_pool
from ambang_pipelines.store.database import Connect, connect
from ambang_pipelines.store.fingerprint import fingerprint
from ambang_pipelines.store.lock import study_lock
from ambang_pipelines.store.manifest import WORKING, Manifest, Part, load_manifest, part_key
from ambang_pipelines.store.parts import read_parts, write_part
from ambang_pipelines.store.records import Records
from ambang_pipelines.store.table import Table
from ambang_pipelines.study import Study

log = logging.getLogger("ambang")


@dataclass(eq=False)
class Run:
    """What every step is handed. Make one with `open_run`.

    `horizons` are those that this run materializes; `study.horizons` are all of them.
    """

    study: Study
    draft: bool
    horizons: tuple[str, ...]
    pool: Pool
    run_id: str
    now: datetime
    parts: dict[str, Part]
    duckdb: Connect

    _warnings: list[str] = field(default_factory=list)
    _across_horizons: bool = False
    _verified: dict[tuple[str, ...], Comparison] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        """Where the tables are."""
        return self.study.build

    @property
    def calendar(self) -> Calendar:
        return get_calendar(self.study.audit.calendar)

    @property
    def records(self) -> Records:
        return Records(self.study.folder / "records")

    @cached_property
    def fingerprint(self) -> str:
        """Taken at first use, which is after a `fetch` step has added its files."""
        return fingerprint(self.study, draft=self.draft)

    @cached_property
    def golden(self) -> GoldenFile:
        return GoldenFile.of(self.study)

    def read(self, table: Table, horizons: Iterable[str] | None = None) -> pd.DataFrame:
        """An upstream table; by default with every horizon of the study.

        This is the one door to the markouts, and it opens only on passing golden cases.
        """
        wanted = tuple(self.study.horizons if horizons is None else horizons)
        if table is MARKOUTS:
            self.verify(wanted)
        parts = self.current_parts(table, wanted)
        self._across_horizons |= table.by_horizon or parts[0].horizons is not None
        return read_parts(self.folder, table, parts)

    def verify(self, horizons: Iterable[str]) -> Comparison:
        """Compare these horizons with the golden cases, or raise `CheckFailed`."""
        wanted = tuple(horizons)
        if wanted not in self._verified:
            # Markouts that are out of date are compared too: a failing case is the better reason.
            markouts = read_parts(self.folder, MARKOUTS, self._parts(MARKOUTS, wanted))
            self._verified[wanted] = self.golden.check(markouts, wanted, draft=self.draft)
        self.current_parts(MARKOUTS, wanted)
        return self._verified[wanted]

    def warn(self, *messages: str) -> None:
        """Tell the user now, and keep it with the next table written."""
        for message in messages:
            if message not in self._warnings:
                self._warnings.append(message)
                log.warning(message)

    def write(self, *outputs: tuple[Table, pd.DataFrame]) -> list[pd.DataFrame]:
        """Validate a step's tables, store them, and list them in the working manifest."""
        frames = [table.conform(frame) for table, frame in outputs]
        for (table, _), frame in zip(outputs, frames, strict=True):
            for horizon in self.horizons if table.by_horizon else [None]:
                rows = frame if horizon is None else frame[frame["horizon"] == horizon]
                self._store(table, rows, horizon)
            self._warnings = []
            if table is MARKOUTS:
                self._verified.clear()
        self._across_horizons = False
        Manifest(parts=self.parts).save(self.folder / WORKING)
        return frames

    def is_current(self, table: Table, horizon: str | None = None) -> bool:
        part = self.parts.get(part_key(table.name, horizon))
        return (
            part is not None
            and part.fingerprint == self.fingerprint
            and part.horizons in (None, self.study.horizons)
        )

    def current_parts(self, table: Table, horizons: Iterable[str]) -> list[Part]:
        """The table's files, or an error if one comes from other inputs, settings or code."""
        parts = self._parts(table, horizons)
        for part in parts:
            if not self.is_current(table, part.horizon):
                raise self._materialize_first(table, part.horizon, "is out of date")
        return parts

    def _parts(self, table: Table, horizons: Iterable[str]) -> list[Part]:
        keys = {h: part_key(table.name, h) for h in (horizons if table.by_horizon else [None])}
        for horizon, key in keys.items():
            if key not in self.parts:
                raise self._materialize_first(table, horizon, "has not been computed")
        return [self.parts[key] for key in keys.values()]

    def _materialize_first(self, table: Table, horizon: str | None, state: str) -> InputError:
        return InputError(
            f"The table {part_key(table.name, horizon)} {state}.",
            f"Materialize it first, or run everything: `ambang run {self.study.folder}`.",
        )

    def _store(self, table: Table, rows: pd.DataFrame, horizon: str | None) -> None:
        file, sha256 = write_part(self.folder, table, rows, horizon, draft=self.draft)
        self.parts[part_key(table.name, horizon)] = Part(
            table=table.name,
            horizon=horizon,
            file=file,
            sha256=sha256,
            rows=len(rows),
            fingerprint=self.fingerprint,
            horizons=self.study.horizons if self._across_horizons and not horizon else None,
            warnings=tuple(self._warnings),
        )


@contextmanager
def open_run(
    study: Study,
    *,
    draft: bool = False,
    horizons: Iterable[str] | None = None,
    run_id: str | None = None,
    now: datetime | None = None,
    duckdb: Connect = connect,
    local: bool = False,
) -> Iterator[Run]:
    """Take the study's lock and start a run. A `local` one never asks for the study's cluster."""
    compute = study.compute.model_copy(update={"dask": None}) if local else study.compute
    with study_lock(study.build.parent), open_pool(compute) as pool:
        working = load_manifest(study.build / WORKING) or Manifest()
        yield Run(
            study=study,
            draft=draft,
            horizons=tuple(horizons or study.horizons),
            pool=pool,
            run_id=run_id or str(uuid.uuid4()),
            now=now or datetime.now(UTC),
            parts=dict(working.parts),
            duckdb=duckdb,
        )
