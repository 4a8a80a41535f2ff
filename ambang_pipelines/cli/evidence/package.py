"""The format of an evidence package. Every later release must read it."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path

import pandas as pd
from pydantic import BaseModel, ConfigDict, ValidationError

from ambang_pipelines.errors import CheckFailed, InputError
from ambang_pipelines.reading.databases import study_rows
from ambang_pipelines.reading.typed import read_arrow
from ambang_pipelines.reading.unpack import unpack
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.store.containment import InnerName, links_in
from ambang_pipelines.store.files import sha256_of
from ambang_pipelines.store.manifest import MOST_BYTES, Part
from ambang_pipelines.store.parts import read_parts
from ambang_pipelines.store.table import Table
from ambang_pipelines.study import Study
from ambang_pipelines.study.paths import Databases, Selection, shown
from ambang_pipelines.wording import listing

FORMAT = 4
MANIFEST = "manifest.json"
# The manifest's own hash, as `sha256sum` writes it.
SEAL = "manifest.sha256"
GOLDEN, RECORDS, STRATEGIES = "golden", "records", "strategies"
DATABASES = "databases"


class TableFile(BaseModel):
    """`now` is the time that its step was handed, if it reads the clock.

    `method` is the version of the table's. A package of formats 1 to 3 has that of its format.
    """

    model_config = ConfigDict(frozen=True)

    table: str
    horizon: str | None
    file: str
    rows: int
    now: datetime | None = None
    method: int | None = None


class RowsFile(BaseModel):
    """The `file` of the rows that a selection read from the database called `name`."""

    model_config = ConfigDict(frozen=True)

    path: str
    table: str | None
    query: str | None
    name: str
    file: InnerName


class Package(BaseModel):
    """`files` and `inputs` map a path, in the package or in the study, to its SHA-256.

    A database moves on, so it is not among the `inputs`. The package holds what was read from it.
    """

    model_config = ConfigDict(frozen=True)

    format: int
    run_id: str
    run_at: datetime
    frozen_at: datetime
    code_version: str
    libraries: dict[str, str]
    seeds: dict[str, int]
    files: dict[InnerName, str]
    inputs: dict[str, str]
    tables: list[TableFile]
    databases: list[RowsFile] = []

    def time_of(self, table: str) -> datetime:
        return next((t.now for t in self.tables if t.table == table and t.now), self.run_at)

    def has_method_of(self, table: Table) -> bool:
        """Returns whether the package's table was computed as this release computes it."""
        stated = (listed.method for listed in self.tables if listed.table == table.name)
        return (next(stated, None) or self.format) >= table.method

    def read_tables(self, folder: Path) -> dict[str, pd.DataFrame]:
        """Returns those that this release knows, by name."""
        frames = defaultdict(list)
        for listed in self.tables:
            if (
                listed.file != table_file(listed.table, listed.horizon)
                or listed.file not in self.files
            ):
                raise CheckFailed(f"{MANIFEST} names the wrong file for {listed.table!r:.80}.")
            if listed.table in all_tables():
                frames[listed.table].append(self._read(folder, listed))
        return {name: pd.concat(parts, ignore_index=True) for name, parts in frames.items()}

    def _read(self, folder: Path, listed: TableFile) -> pd.DataFrame:
        table = all_tables()[listed.table]
        try:
            part = Part(**listed.model_dump(), sha256=self.files[listed.file])
            frame = read_parts(folder, table, [part])
            strays = listed.horizon and frame["horizon"].ne(listed.horizon).any()
        except Exception as error:
            # Arrow, pandas and the contract each have their own error for a file that is no table.
            raise CheckFailed(
                f"{listed.file} is no Parquet file of {table.name}: {error!s:.200}"
            ) from None
        if strays or len(frame) != listed.rows:
            raise CheckFailed(f"{listed.file} does not hold the rows that {MANIFEST} says.")
        return frame

    def read_databases(self, folder: Path, study: Study) -> Databases:
        """Returns rows for each of the study's selections, so that no database is ever opened."""
        held: Databases = {source.settings.selection: {} for source in study.database_inputs()}
        for listed in self.databases:
            selection = Selection(listed.path, listed.table, listed.query)
            if selection not in held or listed.file not in self.files:
                raise CheckFailed(f"{MANIFEST} lists rows that no setting reads: {listed.file}.")
            try:
                (content,) = unpack(folder / listed.file, listed.name)
                held[selection][listed.name] = read_arrow(content, None)
            except (InputError, ValueError):
                raise CheckFailed(f"{listed.file} is no Parquet file of rows.") from None
        return held

    def save(self, folder: Path) -> None:
        (folder / MANIFEST).write_bytes(self.model_dump_json(indent=1).encode() + b"\n")
        (folder / SEAL).write_bytes(_seal(folder))


def table_file(table: str, horizon: str | None) -> str:
    return f"tables/{'.'.join(filter(None, [table, horizon]))}.parquet"


def load_package(folder: Path) -> Package:
    """Returns the manifest of the package in `folder`, once it has matched its seal."""
    present = [name for name in (MANIFEST, SEAL) if (folder / name).is_file()]
    if not present or (present == [MANIFEST] and (folder / "working.json").exists()):
        raise InputError(
            f"{folder} is not an evidence package.",
            "Make one with `ambang freeze STUDY --out DIR`.",
        )
    links = sorted(links_in(folder, *(entry.name for entry in _entries(folder))))
    if links:
        raise CheckFailed(f"A package holds no links, and this one has: {listing(links)}.")
    huge = [name for name in present if (folder / name).stat().st_size > MOST_BYTES]
    if huge:
        raise CheckFailed(f"{huge[0]} is over {MOST_BYTES >> 20} MB, too large for a package's.")
    if len(present) == 1:
        raise CheckFailed(f"{SEAL if MANIFEST in present else MANIFEST} is missing.")
    if (folder / SEAL).read_bytes() != _seal(folder):
        raise CheckFailed(f"{MANIFEST} does not match {SEAL}: one of the two was changed.")
    text = (folder / MANIFEST).read_bytes()
    try:
        if _Version.model_validate_json(text).format > FORMAT:
            raise InputError(f"{folder} was frozen by a later release.", "Upgrade Ambang.")
        return Package.model_validate_json(text)
    except ValidationError as error:
        why = error.errors()[0]["msg"].rstrip(".")
        raise CheckFailed(f"{MANIFEST} can't be read: {why}.") from None


def hash_files(folder: Path) -> dict[str, str]:
    """Of all that the package holds beside its manifest, hidden files too."""
    paths = [path for entry in _entries(folder) for path in (entry, *entry.rglob("*"))]
    files = {shown(folder, path): path for path in paths if not path.is_dir()}
    return {
        name: sha256_of(path) if path.is_file() else ""
        for name, path in files.items()
        if name not in (MANIFEST, SEAL)
    }


def hash_inputs(study: Study) -> dict[str, str]:
    files = {shown(study.folder, file): file for file in [*study.other_files(), *study.bar_files()]}
    databases = {sheet.name for sheet in study_rows(study)}
    return {name: sha256_of(file) for name, file in files.items() if name not in databases}


class _Version(BaseModel):
    format: int


def _entries(folder: Path) -> list[Path]:
    """A package may be a git repository of its own."""
    return [entry for entry in folder.iterdir() if entry.name != ".git"]


def _seal(folder: Path) -> bytes:
    return f"{sha256_of(folder / MANIFEST)}  {MANIFEST}\n".encode()
