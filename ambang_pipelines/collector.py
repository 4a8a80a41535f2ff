"""Keeping Python's garbage collector out of the way.

The libraries and a log's rows make millions of objects, and by default every 700 start a sweep.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# The new objects that start a sweep, and the sweeps after which the survivors are visited again.
RARELY = (1_000_000, 100)


@contextmanager
def sweeping_rarely() -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(*RARELY)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def importing() -> Iterator[None]:
    """What is imported lives for good, so it goes to the oldest generation without a sweep."""
    with sweeping_rarely():
        yield
        # A caller who has frozen objects wants them to stay so.
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
