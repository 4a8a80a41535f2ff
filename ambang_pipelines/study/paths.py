"""From a `path` setting to the files it names."""

import glob
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ambang_pipelines.errors import InputError, suggest

# What Ambang writes is never an input, even under path = ".".
_OURS = ("build", "records")
# What SQLite and DuckDB keep beside a database is read with it, and is no input of its own.
_JOURNALS = ("-wal", "-shm", "-journal", ".wal", ".wal.checkpoint")


class Selection(NamedTuple):
    """Which rows are read from the databases at `path`."""

    path: str
    table: str | None
    query: str | None


Databases = dict[Selection, dict[str, Any]]
"""The rows that each selection gave, as a sheet for each database, by its name."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """Where a `path` setting leads: to files from `folder`, or to one of `frames`, by its path.

    A frame's path is its name in angle brackets, such as <calls>. With `sheets`, each file is
    parsed once and kept there, so what is read stays as it was. `handed` has what a proposal read
    whole, until a run in the same process takes it. What is read from `databases` is always kept.
    """

    folder: Path
    frames: Mapping[str, Any] = field(default_factory=dict)
    sheets: dict[object, Any] | None = None
    databases: Databases = field(default_factory=dict)
    handed: dict[str, tuple[object, Any]] = field(default_factory=dict)

    def hand_over(self, section: str, how: object, read: Any) -> None:
        """Keeps what was read of a section. `how` is all that the reading depended on."""
        self.handed[section] = how, read

    def take_over(self, section: str, how: object) -> Any:
        """Returns what was handed over, once, if it was read in the same way. Otherwise None."""
        earlier, read = self.handed.pop(section, (None, None))
        return read if earlier == how else None

    def has(self, path: str) -> bool:
        return path in self.frames or bool(match_files(self.folder, path))

    def are_the_same(self, path: str, other: str) -> bool:
        if path in self.frames or other in self.frames:
            return self.frames.get(path) is self.frames.get(other)
        # A package has the paths, and not the files.
        if os.path.normpath(path) == os.path.normpath(other):
            return True
        return match_files(self.folder, path) == match_files(self.folder, other) != []


def match_files(folder: Path, path: str) -> list[Path]:
    """Returns the files that a file, folder or glob names, in name order.

    Hidden files are left out.
    """
    # Unlike pathlib's, these take an unknown ~user, or a name too long to exist, as no such file.
    pattern = str(Path(os.path.expanduser(path)))  # noqa: PTH111
    named = folder / pattern
    if os.path.exists(named):  # noqa: PTH110
        matches = [named]
    else:
        matches = [folder / hit for hit in glob.glob(pattern, root_dir=folder, recursive=True)]  # noqa: PTH207
    ours = tuple(f"{folder / name}{os.sep}" for name in _OURS)
    files = {file for match in matches for file in _files_under(match)}
    files = {file for file in files if file == named or not file.name.endswith(_JOURNALS)}
    return sorted(file for file in files if file == named or not str(file).startswith(ours))


def require_files(folder: Path, path: str, section: str) -> list[Path]:
    """Like `match_files`, but finding none is an error that points at `section`."""
    files = match_files(folder, path)
    if files:
        return files
    named = folder / path
    mend = f"Set path under [{section}] in ambang.toml: a file, folder or glob, from {folder}."
    if section == "bars":
        mend += " Or let `ambang fetch` download them."
    if named.is_dir():
        raise InputError(f"{path}: the folder has no files.", mend)
    neighbours = [entry.name for entry in named.parent.iterdir()] if named.parent.is_dir() else []
    hint = suggest(named.name, neighbours)
    raise InputError(f"{path}: no such file.", f"{hint} {mend}" if hint.endswith("?") else mend)


def shown(folder: Path, file: Path) -> str:
    """Returns a file's name for messages and tables: from the study, if on its drive."""
    same_drive = file.drive.lower() == folder.drive.lower()
    return (type(file)(os.path.relpath(file, folder)) if same_drive else file).as_posix()


def _files_under(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = []
    for parent, folders, names in os.walk(path, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        files += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    return files
