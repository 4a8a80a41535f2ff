"""How far a run has come. It is logged, and whoever shows progress listens."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

log = logging.getLogger("ambang")

Item = TypeVar("Item")


@dataclass(frozen=True)
class RunBegun:
    """A run has begun, with this many steps."""

    total: int


@dataclass(frozen=True)
class StepBegun:
    """The next of them has begun."""

    name: str


@dataclass(frozen=True)
class ItemsDone:
    """Within a step, `done` of `total` like pieces of work are finished."""

    done: int
    total: int


@dataclass(frozen=True)
class Answered:
    """The first screen is known and on record. `results` has its tables, and the run goes on."""

    results: Any


@dataclass(frozen=True)
class Published:
    """The run's tables are published. `results` has them, and has read most of them already."""

    results: Any


def report(event: RunBegun | StepBegun | ItemsDone | Answered | Published) -> None:
    if isinstance(event, StepBegun):
        log.info(event.name, extra={"progress": event})
    else:
        log.debug(event, extra={"progress": event})


def counted(results: Iterable[Item], total: int) -> Iterator[Item]:
    """Yields `results`, with each one reported as it arrives."""
    report(ItemsDone(0, total))
    for done, result in enumerate(results, 1):
        report(ItemsDone(done, total))
        yield result
