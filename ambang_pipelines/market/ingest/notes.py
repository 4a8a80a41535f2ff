"""Notes on what ingest has done. One that is damaged or absent only means doing it again."""

import shutil
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ambang_pipelines.store.files import write_atomically

CACHE = "bars/cache"
_HELD = "held"


@dataclass(frozen=True)
class Written:
    """A file under build/, as it was when it was written."""

    file: str
    size: int
    mtime_ns: int

    @classmethod
    def now(cls, build: Path, file: str) -> "Written":
        stat = (build / file).stat()
        return cls(file, stat.st_size, stat.st_mtime_ns)

    def is_intact(self, build: Path) -> bool:
        try:
            return self == self.now(build, self.file)
        except FileNotFoundError:
            return False


def save_note(path: Path, data: bytes) -> None:
    write_atomically(path, b"%08x\n%b" % (zlib.crc32(data), data))


def load_note(path: Path) -> bytes | None:
    try:
        checksum, _, data = path.read_bytes().partition(b"\n")
    except FileNotFoundError:
        return None
    return data if checksum == b"%08x" % zlib.crc32(data) else None


def sweep(build: Path, kind: str, keys: Iterable[str], held: Iterable[str]) -> None:
    """Delete the files of every other key, and keep `prune` from the stored bars in `held`."""
    folder, kept = build / CACHE / kind, {*keys, _HELD}
    save_note(folder / _HELD, "\n".join(held).encode())
    for path in folder.iterdir():
        if path.stem not in kept:
            path.unlink(missing_ok=True)


def held_files(build: Path) -> set[str]:
    notes = (load_note(path) or b"" for path in (build / CACHE).glob(f"*/{_HELD}"))
    return {file for note in notes for file in note.decode().split()}


def forget(build: Path, kind: str) -> None:
    shutil.rmtree(build / CACHE / kind, ignore_errors=True)
