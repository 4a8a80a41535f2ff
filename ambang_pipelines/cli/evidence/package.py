"""The format of an evidence package. Every later release must read it."""

from datetime import datetime
from pathlib import Path, PurePosixPath, PureWindowsPath

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from ambang_pipelines.errors import CheckFailed, InputError
from ambang_pipelines.store.files import sha256_of
from ambang_pipelines.store.manifest import Manifest, Part, part_key
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.study import Study
from ambang_pipelines.study.paths import shown

FORMAT = 1
MANIFEST = "manifest.json"
# The manifest's own hash, as `sha256sum` writes it.
SEAL = "manifest.sha256"


class TableFile(BaseModel):
    model_config = ConfigDict(frozen=True)

    table: str
    horizon: str | None
    file: str
    rows: int


class Package(BaseModel):
    """`files` and `inputs` map a path, in the package or in the study, to its SHA-256."""

    model_config = ConfigDict(frozen=True)

    format: int
    run_id: str
    run_at: datetime
    frozen_at: datetime
    code_version: str
    libraries: dict[str, str]
    seeds: dict[str, int]
    files: dict[str, str]
    inputs: dict[str, str]
    tables: list[TableFile]

    @field_validator("files")
    @classmethod
    def _stay_inside(cls, files: dict[str, str]) -> dict[str, str]:
        for path in (kind(name) for name in files for kind in (PurePosixPath, PureWindowsPath)):
            if path.anchor or ".." in path.parts:
                raise ValueError(f"{path} lies outside the package")
        return files

    def open_tables(self, folder: Path) -> Tables:
        parts = {
            part_key(each.table, each.horizon): Part(
                **each.model_dump(), sha256=self.files[each.file]
            )
            for each in self.tables
            if each.file in self.files
        }
        return Tables(folder, Manifest(run_id=self.run_id, parts=parts))

    def save(self, folder: Path) -> None:
        (folder / MANIFEST).write_bytes(self.model_dump_json(indent=1).encode() + b"\n")
        (folder / SEAL).write_bytes(_seal(folder))


def load_package(folder: Path) -> Package:
    """The manifest of the package in `folder`, once it has matched its seal."""
    present = [name for name in (MANIFEST, SEAL) if (folder / name).is_file()]
    if not present or (present == [MANIFEST] and (folder / "working.json").exists()):
        raise InputError(
            f"{folder} is not an evidence package.",
            "Make one with `ambang freeze STUDY --out DIR`.",
        )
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
        raise CheckFailed(f"{MANIFEST} can't be read: {error.errors()[0]['msg']}.") from None


def hash_inputs(study: Study) -> dict[str, str]:
    files = [*study.other_files(), *study.bar_files()]
    return {shown(study.folder, file): sha256_of(file) for file in files}


class _Version(BaseModel):
    format: int


def _seal(folder: Path) -> bytes:
    return f"{sha256_of(folder / MANIFEST)}  {MANIFEST}\n".encode()
