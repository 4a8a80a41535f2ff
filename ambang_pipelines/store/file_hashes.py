"""The hashes of large inputs, each read once for as long as the system says it is untouched.

Size and time of modification prove nothing, as `cp -p` and archives set the time. No program can
set a file's time of last change (ctime), so a hash is kept under that, with the file's inode.
A copy is read once more, and has the same hash.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ambang_pipelines.stats.pool import threads
from ambang_pipelines.store.containment import links_in
from ambang_pipelines.store.files import sha256_of, write_atomically

HASHES = "hashes.json"
# A file system's clock may tick this seldom, so a newer file could change again unnoticed.
_SETTLED_NS = 2 * 10**9
# On Windows, ctime is when the file was made.
_HAS_CHANGE_TIME = os.name == "posix"

# By a file's name: its state when it was read, and its hash.
Known = dict[str, tuple[str, str]]
_KNOWN = TypeAdapter(Known)


def content_hashes(files: Sequence[Path], build: Path) -> dict[Path, str | None]:
    """Returns each file's SHA-256, or None for one that is gone. They are remembered in `build`."""
    known, started = _load(build), time.time_ns()

    def look_at(file: Path) -> tuple[str | None, str | None]:
        """Returns the file's hash, and the state under which to remember it, if any."""
        try:
            stat = file.stat()
            state = f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
            known_state, known_hash = known.get(str(file), (None, None))
            if state == known_state:
                return known_hash, None
            is_settled = _HAS_CHANGE_TIME and stat.st_ctime_ns < started - _SETTLED_NS
            return sha256_of(file), state if is_settled else None
        except FileNotFoundError:
            return None, None

    with threads() as pool:
        found = dict(zip(files, pool(look_at, files), strict=True))
    new = {str(file): (state, sha) for file, (sha, state) in found.items() if state and sha}
    if new and build.is_dir():
        _save(build, {name: entry for name, entry in known.items() if Path(name).exists()} | new)
    return {file: sha for file, (sha, _) in found.items()}


def _load(build: Path) -> Known:
    try:
        return _KNOWN.validate_json((build / HASHES).read_bytes())
    except (OSError, ValidationError):
        return {}


def _save(build: Path, known: Known) -> None:
    """Readers get here too, with no lock and maybe no right to write. A loss only costs time."""
    if not any(links_in(build.parent, f"{build.name}/{HASHES}")):
        with suppress(OSError, ValueError):
            write_atomically(build / HASHES, _KNOWN.dump_json(known))
