"""Where independent pieces of work run: on this machine's threads, or on a Dask cluster."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import accumulate
from math import ceil
from operator import length_hint
from typing import Any, TypeVar

from ambang_pipelines.errors import InputError
from ambang_pipelines.progress import counted
from ambang_pipelines.study.operations import ComputeSettings

# Like the built-in `map`, which is itself a valid one: results come in the order of the items.
# The function and the items must be picklable, and the function must not map in turn.
Pool = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
Item = TypeVar("Item")

CONNECT_SECONDS = 15
_RESULTS_AT_ONCE = 16


@contextmanager
def open_pool(settings: ComputeSettings) -> Iterator[Pool]:
    with _cluster(settings.dask) if settings.dask else threads(settings.threads) as pool:

        def reporting(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterable[Any]:
            total, results = length_hint(items), pool(function, items)
            return counted(results, total) if total > 1 else results

        yield reporting


@contextmanager
def threads(count: int | None = None) -> Iterator[Pool]:
    """Yields one thread per core by default. The kernels and pyarrow release the GIL."""
    count = count or cores()
    if count == 1:
        yield map
        return
    executor = ThreadPoolExecutor(count, thread_name_prefix="ambang")
    try:
        yield executor.map
    finally:
        executor.shutdown(cancel_futures=True)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def even_groups(items: Sequence[Item], sizes: Sequence[int], most: int) -> list[list[Item]]:
    """Returns neighbours in even groups, of a size of about `most` or less, and some per core."""
    total = max(1, sum(sizes))
    n_groups = cores() * ceil(total / (most * cores()))
    groups = defaultdict[int, list[Item]](list)
    for item, before in zip(items, accumulate(sizes, initial=0), strict=False):
        groups[before * n_groups // total].append(item)
    return list(groups.values())


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "Running on Dask needs the dask extra.",
            'Install it: pip install ".[dask]" in a checkout of Ambang.',
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}.",
            "Start `dask scheduler`, and give the address that it prints.",
        ) from None

    def spread(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        # The function travels once, as a task: unlike scattered data, it outlives its worker.
        shared = client.submit(_unbox, _Box(function), pure=False)
        boxes = [*map(_Box, items)]
        tasks = client.map(_call, [shared] * len(boxes), boxes, pure=False)
        lots = (tasks[at : at + _RESULTS_AT_ONCE] for at in range(0, len(tasks), _RESULTS_AT_ONCE))
        return (result for lot in lots for result in client.gather(lot))

    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at {address} has no workers.",
                f"Start one with `dask worker {address}`.",
            ) from None
        yield spread


class _Box:
    """Keeps Dask from reading a tuple or a text as a task or a key."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unbox(box: _Box) -> Any:
    return box.value


def _call(function: Callable[[Any], Any], item: _Box) -> Any:
    return function(item.value)
