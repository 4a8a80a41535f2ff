"""One writer at a time."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ambang_pipelines.store.containment import refuse_links, refuse_links_to

LOCK = ".ambang.lock"
LOGGING_LOCK = ".ambang.log.lock"
ALERTS = ".ambang.alerts.json"
# All that a run writes in a study, but for bars that it downloads.
WRITTEN = (LOCK, ALERTS, "build", "records", ".dagster", ".dagster.new")

log = logging.getLogger("ambang")


@contextmanager
def study_lock(folder: Path) -> Iterator[None]:
    """Hold the study's lock, waiting for it if need be. A thread may take it more than once.

    The system frees it when its holder dies. It lies outside `build/`, which may be deleted.
    Every writer takes it, so this is where a study with a link in their way is refused.
    """
    lock = FileLock(folder / LOCK, is_singleton=True)
    if not lock.is_locked:
        refuse_links(folder, *WRITTEN)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.warning(f"Another run is working on {folder}. Waiting for it to finish.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def logging_lock(folder: Path) -> Iterator[None]:
    """Hold the lock of those who log calls. No run takes it, and it is held for milliseconds."""
    refuse_links_to(folder, LOGGING_LOCK)
    if sys.platform == "win32":
        with FileLock(folder / LOGGING_LOCK).acquire(poll_interval=0.002):
            yield
    else:
        import fcntl

        # FileLock polls, so a busy writer could keep the others out. Here the system queues them.
        with (folder / LOGGING_LOCK).open("ab", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            try:
                yield
            finally:
                # Closing is not enough, if another thread has forked in the meantime.
                fcntl.flock(file, fcntl.LOCK_UN)
