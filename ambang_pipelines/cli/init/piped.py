"""Calls on standard input. They can be read only once, so the study keeps a copy."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading.unpack import MAX_BYTES, check_size
from ambang_pipelines.store.containment import links_in
from ambang_pipelines.store.files import write_atomically

STANDARD_INPUT = "-"
PIPED_FILE = "signals.stdin"


@contextmanager
def as_file(log: str, folder: Path, *, may_replace: bool = True) -> Iterator[str]:
    """Yields `log`, or for "-" the path of a copy of standard input in `folder`.

    If the block fails, the folder is left as it was. Unless it `may_replace` an earlier copy, the
    input must only add to that.
    """
    if log != STANDARD_INPUT:
        yield log
        return
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file.", "Name a folder for the study, new or not.")
    home = folder.resolve()
    file, content = home / PIPED_FILE, _read_standard_input()
    if any(links_in(home, PIPED_FILE)):
        raise InputError(f"{folder / PIPED_FILE} is a link.", "Remove it, or name another folder.")
    earlier = file.read_bytes() if file.exists() else None
    if earlier and not (may_replace or content.startswith(earlier)):
        raise InputError(
            f"{folder} is the study of other calls than those on standard input.",
            f"Name a new folder with --out. To replace its calls, say --out {folder}.",
        )
    made = [parent for parent in file.parents if not parent.exists()]
    write_atomically(file, content)
    try:
        yield str(file)
    except BaseException:
        if earlier is None:
            file.unlink()
        else:
            write_atomically(file, earlier)
        with suppress(OSError):
            for parent in made:
                parent.rmdir()
        raise


def _read_standard_input() -> bytes:
    is_piped = sys.stdin is not None and not sys.stdin.isatty()
    content = sys.stdin.buffer.read(MAX_BYTES + 1) if is_piped else b""
    if not content.strip():
        raise InputError(
            "Nothing came on standard input.",
            "Check the command before the |, or name a file in place of the -.",
        )
    check_size("Standard input", len(content))
    return content
