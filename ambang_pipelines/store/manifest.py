"""A manifest: which immutable files make up the tables, and what they were computed from."""

from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ambang_pipelines.store.containment import InnerName
from ambang_pipelines.store.files import write_atomically

WORKING = "working.json"
PUBLISHED = "manifest.json"
PREVIOUS = "previous.json"
# Enough to list half a million files. A larger manifest is not read into memory.
MOST_BYTES = 2**26


class Part(BaseModel):
    """One file: a whole table, or one horizon of it.

    `reads` has the version of the code, the settings, and each file and part that it was made
    from. `horizons` lists those that a whole table was computed across, if any, so that adding one
    outdates only what looked at them all. `records` has the version of each kind as its step left
    it, and `now` the time that its step was handed.
    """

    model_config = ConfigDict(frozen=True)

    table: InnerName
    horizon: InnerName | None = None
    file: InnerName
    sha256: str
    rows: int
    reads: dict[str, str] = Field(default_factory=dict)
    horizons: tuple[str, ...] | None = None
    records: dict[str, str] = Field(default_factory=dict)
    now: datetime | None = None
    step_version: str = ""
    warnings: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return part_key(self.table, self.horizon)


class Manifest(BaseModel):
    """The run that wrote it, and its parts by `part_key`. A quick run names what it `skipped`."""

    model_config = ConfigDict(frozen=True)

    format: int = 1
    run_id: str = ""
    written_at: datetime | None = None
    fingerprint: str = ""
    code_version: str = ""
    draft: bool = False
    horizons: tuple[str, ...] = ()
    parts: dict[str, Part] = Field(default_factory=dict)
    skipped: tuple[str, ...] = ()

    def parts_of(self, table: str) -> list[Part]:
        return [part for part in self.parts.values() if part.table == table]

    def save(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=1).encode())


def part_key(table: str, horizon: str | None = None) -> str:
    return table if horizon is None else f"{table}[{horizon}]"


def load_manifest(path: Path) -> Manifest | None:
    """Returns the manifest at `path`, or None if it is absent or damaged. A run makes it anew."""
    try:
        too_large = path.stat().st_size > MOST_BYTES
        return None if too_large else Manifest.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
