"""Random whole numbers that depend on a name alone."""

import hashlib

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


def uniform(name: str, n: int, below: int) -> Integers:
    """Returns `n` numbers from 0 to `below` − 1."""
    words = np.frombuffer(hashlib.shake_128(name.encode()).digest(4 * n), dtype="<u4")
    return words.astype(np.int64) * below >> 32


def bell(name: str, n: int, deviation: int) -> Integers:
    """Returns `n` numbers around zero, close to normal: each is the sum of twelve bytes."""
    data = np.frombuffer(hashlib.shake_128(name.encode()).digest(12 * n), dtype=np.uint8)
    sums = data.reshape(n, 12).sum(axis=1, dtype=np.int64) - 6 * 255
    return (sums * deviation + 128) // 256
