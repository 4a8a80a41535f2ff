"""Results go to standard output; progress and warnings to standard error."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.text import Text

from ambang_pipelines import warnings
from ambang_pipelines.wording import printable

# For an encoding that lacks them, such as that of redirected output on Windows.
_IN_ASCII = {"−": "-", "×": "x", "ρ": "rho", "α": "alpha", "β": "beta", "√": "sqrt", "✓": "ok"}
_IN_ASCII |= {"≥": ">=", "≤": "<=", "≈": "~", "→": "->", "±": "+/-", "…": "..."}


class _TextConsole(Console):
    """A user's text stays text: no markup and no escape code. A pipe gets whole lines."""

    def __init__(self, *, stderr: bool = False) -> None:
        super().__init__(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=stderr)

    def render_str(self, text: str, **options: Any) -> Text:
        lacked = {a: b for a, b in _IN_ASCII.items() if not a.encode(self.encoding, "ignore")}
        lines = text.translate(str.maketrans(lacked)).split("\n")
        return super().render_str("\n".join(map(printable, lines)), **options)


out = _TextConsole()
err = _TextConsole(stderr=True)

log = logging.getLogger("ambang")


def print_data(text: str) -> None:
    """A program that reads the output gets it exactly, in UTF-8, and a terminal gets it as text."""
    if sys.stdout.isatty():
        out.print(text, end="")
    else:
        sys.stdout.buffer.write(text.encode())


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Print each distinct warning once."""
    seen: set[str] = set()

    def show(record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING and record.getMessage() not in seen:
            seen.add(record.getMessage())
            label = getattr(record, "label", "Warning")
            err.print(f"{label}: {record.getMessage()}", style="yellow")

    with listening(show):
        yield


@contextmanager
def holding_warnings(*, joined: bool) -> Iterator[Callable[[], None]]:
    """Keeps back the warnings about the study's data, and gives them together at the end.

    What it yields gives those so far.
    """
    held: dict[str, None] = {}
    given: set[str] = set()

    def is_told_now(record: logging.LogRecord) -> bool:
        is_kept = getattr(record, "kept", False)
        if is_kept:
            held[record.getMessage()] = None
        return not is_kept

    def release() -> None:
        new = [message for message in held if message not in given]
        given.update(new)
        for message in warnings.joined(new) if joined else new:
            log.warning(message)

    log.addFilter(is_told_now)
    try:
        yield release
    finally:
        log.removeFilter(is_told_now)
        release()


@contextmanager
def listening(show: Callable[[logging.LogRecord], None]) -> Iterator[None]:
    handler = logging.Handler()
    handler.emit = show  # type: ignore[method-assign, assignment]
    level = log.level
    log.setLevel(logging.DEBUG)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
