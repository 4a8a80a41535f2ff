"""Seeded draws for the bootstrap, as counts: how often each resample drew each unit.

A unit is a cluster, a session or a row. Resamples come in chunks of 64, and a chunk depends on
(seed, its number) alone, through a generator that is written out in full. So threads, workers
and library versions change nothing, and asking for more resamples keeps the earlier ones.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

CHUNK = 64
CHUNKS_PER_BATCH = 16
# The kernels read counts in no order, so they get as many at a time as a core's cache holds.
_CACHED_BYTES = 1_000_000
_CACHE_LINE = 64

# A byte is enough: the chance that one resample draws one unit 256 times is below 1e-500.
Counts = NDArray[np.uint8]

# SplitMix64 (Steele, Lea and Flood, 2014): the step between states, and the two multipliers.
STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)
HALF = np.uint64(32)
LOW_HALF = np.uint64(0xFFFFFFFF)


def mix(state: Any) -> Any:
    """Returns SplitMix64's number for a state, or for each of an array of them."""
    state = (state ^ (state >> np.uint64(30))) * _FIRST
    state = (state ^ (state >> np.uint64(27))) * _SECOND
    return state ^ (state >> np.uint64(31))


def aligned_zeros(shape: tuple[int, ...], kind: type) -> np.ndarray:
    """Returns zeros whose rows of lanes fill whole lines of the processor's cache."""
    size = math.prod(shape) * np.dtype(kind).itemsize
    room = np.zeros(size + _CACHE_LINE, dtype=np.uint8)
    return room[-room.ctypes.data % _CACHE_LINE :][:size].view(kind).reshape(shape)


@dataclass(frozen=True)
class Draws:
    """Each resample draws as many units as there are, with replacement.

    With `block` above 1 it draws runs of that many consecutive units, which wrap around the end,
    and trims the last run: the circular block bootstrap (Politis and Romano, 1992).
    """

    units: int
    seed: int
    resamples: int = 10_000
    block: int = 1

    @property
    def batches(self) -> list[range]:
        """The chunks' numbers, in pieces of work large enough to hand to a thread."""
        chunks = range(-(-self.resamples // CHUNK))
        return [chunks[at : at + CHUNKS_PER_BATCH] for at in chunks[::CHUNKS_PER_BATCH]]

    def counts(self, chunks: range) -> Iterator[Counts]:
        """Yields `counts[chunk, unit, lane]`, some chunks at a time. Each overwrites the last."""
        from ambang_pipelines.stats import kernels

        at_once = max(1, min(len(chunks), _CACHED_BYTES // (CHUNK * max(self.units, 1))))
        counts = aligned_zeros((at_once, self.units, CHUNK), np.uint8)
        by_lane = np.empty((CHUNK, self.units), dtype=np.uint8)
        tile = np.empty((kernels.WORDS, kernels.UNITS_AT_ONCE), dtype=np.uint64)
        ahead = np.empty(64, dtype=np.uint64)
        for start in range(0, len(chunks), at_once):
            some = chunks[start : start + at_once]
            for chunk, by_unit in zip(some, counts, strict=False):
                kernels.draw(np.uint64(self.seed % 2**64), chunk, int(self.block), ahead, by_lane)
                kernels.transpose(by_lane, tile, by_unit.ravel().view(np.uint64))
            yield counts[: len(some)]

    def plain_counts(self) -> Counts:
        """Returns the same draws as `counts[unit, resample]`, without the compiled loops."""
        resample = np.arange(self.resamples)
        # A run adds one at its start and takes it away at its end, which may be in a second lap.
        steps = np.zeros((2 * self.units, self.resamples), np.uint8)
        for start, length in self.runs():
            steps[start, resample] += 1
            steps[start + length, resample] -= 1
        for before, row in pairwise(steps):
            row += before
        return steps[: self.units] + steps[self.units :]

    def runs(self) -> Iterator[tuple[NDArray[np.intp], int]]:
        """Yields each run in turn: where it starts in every resample, and its length."""
        for n_drawn, start in zip(range(0, self.units, self.block), self._starts(), strict=False):
            yield start, min(self.block, self.units - n_drawn)

    def _starts(self) -> Iterator[NDArray[np.intp]]:
        """Yields the unit at which each resample's next run starts, without end."""
        chunk, lane = np.divmod(np.arange(self.resamples, dtype=np.uint64), CHUNK)
        seed = np.array([self.seed % 2**64], np.uint64)
        first = mix(mix(seed + STEP) + (chunk + 1) * STEP)
        for turn in count():
            bits = mix(first + (turn * CHUNK + lane + 1) * STEP)
            for half in (bits >> HALF, bits & LOW_HALF):
                yield ((half * self.units) >> HALF).astype(np.intp)
