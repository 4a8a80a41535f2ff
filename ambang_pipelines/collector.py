"""Keeping Python's garbage collector out of the way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def sweeping_rarely() -> Iterator[None]:
    """Imports and a log's rows make millions of objects, which need not be swept every 700.

    Those that outlive a sweep are mostly the libraries' own, so they are visited rarely again.
    """
    before = gc.get_threshold()
    gc.set_threshold(100_000, 100)
    try:
        yield
    finally:
        gc.set_threshold(*before)
