"""Warnings about a study's data: told at once, and kept with the table that is being made."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ambang_pipelines.wording import listing, printable_message

log = logging.getLogger("ambang")

_collector: ContextVar[tuple[list[str], bool]] = ContextVar("warnings")


def warn(*messages: str) -> None:
    collected, silent = _collector.get(([], False))
    for message in map(printable_message, messages):
        if message not in collected:
            collected.append(message)
            if not silent:
                log.warning(message, extra={"kept": True})


def announce(message: str) -> None:
    """Say what is about to happen, as plainly as a warning. It is no fault, and is not kept."""
    log.warning(printable_message(message), extra={"label": "Note"})


def joined(messages: Iterable[str]) -> list[str]:
    """Warnings of the form "subject: text", with the first of each kind naming the others.

    Two are of a kind if their first sentences differ in their numbers alone.
    """
    kinds: dict[str, list[str]] = {}
    for message in messages:
        _, named, text = message.partition(": ")
        kind = re.sub(r"\d[\d,.]*\d|\d", "0", text.partition(". ")[0])
        kinds.setdefault(kind if named and len(kind.split()) > 3 else message, []).append(message)
    return [
        first + (f" Likewise {listing(text.partition(': ')[0] for text in rest)}." if rest else "")
        for first, *rest in kinds.values()
    ]


@contextmanager
def collecting_warnings(*, silent: bool = False) -> Iterator[list[str]]:
    """Yields the distinct warnings given inside the block. `silent` ones are not logged."""
    collected: list[str] = []
    token = _collector.set((collected, silent))
    try:
        yield collected
    finally:
        _collector.reset(token)
