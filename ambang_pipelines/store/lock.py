"""One writer at a time."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

log = logging.getLogger("ambang")


@contextmanager
def study_lock(folder: Path) -> Iterator[None]:
    """Hold the study's lock, waiting for it if need be. A thread may take it more than once.

    The system frees it when its holder dies. It lies outside `build/`, which may be deleted.
    """
    lock = FileLock(folder / ".ambang.lock", is_singleton=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.warning(f"Another run is working on {folder}. Waiting for it to finish.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
