"""Results go to standard output; progress and warnings to standard error."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console

# A user's text stays text: nothing in it is read as markup, and a pipe gets whole lines.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

log = logging.getLogger("ambang")


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Print each distinct warning once."""
    seen: set[str] = set()

    def show(record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING and record.getMessage() not in seen:
            seen.add(record.getMessage())
            err.print(f"Warning: {record.getMessage()}", style="yellow")

    with _listening(show):
        yield


@contextmanager
def showing_progress(first: str) -> Iterator[Callable[[str, int, int], None]]:
    """Name each step as it starts: on a terminal in one changing line, else a line each.

    What it yields names step `done` of `total`, behind a bar that stays through any wait.
    """
    started, bar = time.monotonic(), ""

    def advance(what: str, done: int, total: int) -> None:
        nonlocal bar
        bar = f"|{'#' * (20 * done // total):-<20}| {100 * done // total:3}%  "
        log.info(what)

    with err.status(first) as status:

        def show(record: logging.LogRecord) -> None:
            if record.levelno == logging.INFO:
                line = f"{time.monotonic() - started:5.1f} s  {bar}{record.getMessage()}"
                status.update(line.replace("[", r"\[")) if err.is_terminal else err.print(line)

        with _listening(show):
            yield advance


@contextmanager
def _listening(show: Callable[[logging.LogRecord], None]) -> Iterator[None]:
    handler = logging.Handler()
    handler.emit = show  # type: ignore[method-assign, assignment]
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
