"""Warnings about a study's data: told at once, and kept with the table that is being made."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ambang_pipelines.wording import printable_message

log = logging.getLogger("ambang")

_collector: ContextVar[tuple[list[str], bool]] = ContextVar("warnings")


def warn(*messages: str) -> None:
    collected, silent = _collector.get(([], False))
    for message in map(printable_message, messages):
        if message not in collected:
            collected.append(message)
            if not silent:
                log.warning(message)


def announce(message: str) -> None:
    """Say what is about to happen, as plainly as a warning. It is no fault, and is not kept."""
    log.warning(printable_message(message), extra={"label": "Note"})


@contextmanager
def collecting_warnings(*, silent: bool = False) -> Iterator[list[str]]:
    """The distinct warnings given inside the block. `silent` ones are not logged."""
    collected: list[str] = []
    token = _collector.set((collected, silent))
    try:
        yield collected
    finally:
        _collector.reset(token)
