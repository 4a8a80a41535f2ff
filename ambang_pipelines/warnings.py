"""Warnings about a study's data: told at once, and kept with the table that is being made."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("ambang")

_collector: ContextVar[tuple[list[str], bool]] = ContextVar("warnings")


def warn(*messages: str) -> None:
    collected, silent = _collector.get(([], False))
    for message in messages:
        if message not in collected:
            collected.append(message)
            if not silent:
                log.warning(message)


@contextmanager
def collecting_warnings(*, silent: bool = False) -> Iterator[list[str]]:
    """The distinct warnings given inside the block. `silent` ones are not logged."""
    collected: list[str] = []
    token = _collector.set((collected, silent))
    try:
        yield collected
    finally:
        _collector.reset(token)
