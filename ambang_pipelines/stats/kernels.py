"""The compiled loops. A resample is a vector of counts, and a chunk's resamples are vector lanes.

`counts[chunk, unit, lane]` says how often a resample drew a unit. Each lane is summed on its own,
in a fixed order and without fast-math, so a result never depends on the processor or the threads.
The callers allocate every array: numba takes longer to compile an allocation than these loops.
Running sums are on the stack, where the compiler can see that nothing else writes to them.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils

from ambang_pipelines.stats.draws import CHUNK, HALF, LOW_HALF, STEP, mix

WORDS = CHUNK // 8
UNITS_AT_ONCE = 256
# Rows name their units in no order, so each unit's counts are asked for this many rows ahead.
_ROWS_AHEAD = 12

# The low bits of a double that are left empty when it is widened from a single.
LEVEL_BITS = 29
_LEVEL_MASK = 2**LEVEL_BITS - 1


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        # Neither the package nor the user's cache folder can be written: compile in each process.
        return numba.njit(**options)(function)


numba.extending.register_jitable(mix)


@numba.extending.intrinsic
def _prefetch(_: Any, array: Any, row: Any) -> Any:
    """Ask the processor to bring `array[row]` into its cache, and go on without waiting."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        held = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(held.strides, 0))
        address = builder.gep(builder.bitcast(held.data, cgutils.voidptr_t), [offset])
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        # For reading, into every level of the cache, of data and not of code.
        builder.call(hint, [address, *map(cgutils.int32_t, (0, 3, 1))])
        return context.get_dummy_value()

    return numba.void(array, numba.intp), generate


@numba.extending.intrinsic
def _stack_room(_: Any, like: Any) -> Any:
    """Returns the address of room on the stack for one value a lane, of this array's type."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(like.dtype), size=CHUNK)

    return numba.types.CPointer(like.dtype)(like), generate


@numba.njit(inline="always")
def _zero_in_each_lane(like: np.ndarray) -> np.ndarray:
    """Returns a zero of this array's type for each lane. They last until the caller returns."""
    zeros: np.ndarray = numba.carray(_stack_room(like), CHUNK)  # type: ignore[call-arg]
    for lane in range(CHUNK):
        zeros[lane] = 0
    return zeros


@_compiled
def draw(seed: np.uint64, chunk: int, block: int, ahead: np.ndarray, by_lane: np.ndarray) -> None:
    """Count each resample's draws in `by_lane[lane, unit]`: circular blocks, trimmed to the units.

    A chunk has a stream of its own, whose numbers are dealt to the lanes in turn. One 64-bit number
    gives a lane two starts, a half each. A lane is drawn to its end before the next, so that its
    counts stay in the cache. Starts are worked out `ahead`, so that many counts load at once.
    """
    lanes, units = by_lane.shape
    size, turn = np.uint64(units), np.uint64(lanes) * STEP
    first = mix(mix(seed + STEP) + np.uint64(chunk + 1) * STEP)
    pairs = units // 2 if block == 1 else 0
    for lane in range(lanes):
        counts, state = by_lane[lane], first + np.uint64(lane + 1) * STEP
        counts[:] = 0
        for done in range(0, pairs, len(ahead)):
            n_ahead = min(len(ahead), pairs - done)
            for at in range(n_ahead):
                bits = mix(state)
                state += turn
                one, other = ((bits >> HALF) * size) >> HALF, ((bits & LOW_HALF) * size) >> HALF
                ahead[at] = (one << HALF) | other
            for at in range(n_ahead):
                starts = ahead[at]
                counts[starts >> HALF] += 1
                counts[starts & LOW_HALF] += 1
        for drawn in range(2 * pairs, units, 2 * block):
            bits = mix(state)
            state += turn
            unit = ((bits >> HALF) * size) >> HALF
            for step in range(min(2 * block, units - drawn)):
                if step == block:
                    unit = ((bits & LOW_HALF) * size) >> HALF
                counts[unit] += 1
                unit += np.uint64(1)
                if unit == size:
                    unit = np.uint64(0)


@_compiled
def transpose(by_lane: np.ndarray, tile: np.ndarray, words: np.ndarray) -> None:
    """Copy `by_lane[lane, unit]` to each unit's `words`, eight lanes in each little-endian one.

    Some units at a time go by way of `tile[word, unit]`, so that both loops can be vectorized.
    """
    units = by_lane.shape[1]
    for first in range(0, units, UNITS_AT_ONCE):
        start, n_units = np.uint64(first), np.uint64(min(UNITS_AT_ONCE, units - first))
        for word in range(WORDS):
            eight = by_lane[8 * word : 8 * word + 8]
            for unit in range(n_units):
                packed = np.uint64(0)
                for lane in range(8):
                    packed |= np.uint64(eight[lane, start + unit]) << np.uint64(8 * lane)
                tile[word, unit] = packed
        theirs = words[first * WORDS :]
        for unit in range(n_units):
            for word in range(WORDS):
                theirs[np.uint64(WORDS) * unit + np.uint64(word)] = tile[word, unit]


@_compiled
def add_up(counts: np.ndarray, units: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    """Set `sums[chunk, :, lane]` to the sum of the rows of `values`, times their units' counts."""
    for chunk in range(len(counts)):
        for column in range(values.shape[1]):
            total = _zero_in_each_lane(sums)
            for row in range(len(units)):
                unit, value = units[row], values[row, column]
                for lane in range(CHUNK):
                    total[lane] += counts[chunk, unit, lane] * value
            for lane in range(CHUNK):
                sums[chunk, column, lane] = total[lane]


@_compiled
def rank_moments(
    counts: np.ndarray,
    units: np.ndarray,
    x_levels: np.ndarray,
    y_ends: np.ndarray,
    by_level: np.ndarray,
    moments: np.ndarray,
) -> None:
    """Add Σab, Σa² and Σb² to `moments[chunk, :, lane]`, a and b being twice the centred ranks.

    The rows come sorted by y, and `y_ends` says where each run of ties ends. With t copies tied
    above c smaller ones, out of n, twice the centred average rank is 2c + t − n. So:

    1. Walk up y, and add each row's count, and its count times 2c + t, to its level of x.
    2. Walk up the levels of x likewise. Σa is zero, so b's missing −n drops out of Σab.

    Σb² is (n³ − Σt³) / 3. Every term is a whole number, so the sums are exact up to about 200,000
    rows, and Σb² is exactly zero where y is constant.

    `by_level` may be of 32-bit integers, which is about twice as fast, if those hold Σt³ and
    the levels' sums. `moments[chunk, 3, lane]` gets a bound on the latter, for the caller to check.
    """
    below = _zero_in_each_lane(by_level)
    tied = _zero_in_each_lane(by_level)
    cubes = _zero_in_each_lane(by_level)
    last = len(units) - 1
    for chunk in range(len(counts)):
        ab, aa, bb = moments[chunk, 0], moments[chunk, 1], moments[chunk, 2]
        start, drawn = 0, counts[chunk]
        for end in y_ends:
            if end == start + 1:
                _prefetch(drawn, units[min(start + _ROWS_AHEAD, last)])  # type: ignore[call-arg]
                unit, level = units[start], x_levels[start]
                for lane in range(CHUNK):
                    t, c = np.int32(drawn[unit, lane]), below[lane]
                    by_level[level, 0, lane] += t
                    by_level[level, 1, lane] += t * (c + c + t)
                    cubes[lane] += t * t * t
                    below[lane] = c + t
            else:
                for row in range(start, end):
                    _prefetch(drawn, units[min(row + _ROWS_AHEAD, last)])  # type: ignore[call-arg]
                    unit = units[row]
                    for lane in range(CHUNK):
                        tied[lane] += drawn[unit, lane]
                for row in range(start, end):
                    unit, level = units[row], x_levels[row]
                    for lane in range(CHUNK):
                        t = np.int32(drawn[unit, lane])
                        by_level[level, 0, lane] += t
                        by_level[level, 1, lane] += t * (2 * below[lane] + tied[lane])
                for lane in range(CHUNK):
                    run = np.float64(tied[lane])
                    bb[lane] += run * run * run
                    below[lane] += tied[lane]
                    tied[lane] = 0
            start = end

        for lane in range(CHUNK):
            bb[lane] += cubes[lane]
            cubes[lane] = 0

        # `below` now holds n. `tied` is free to count the copies below each level of x, and `cubes`
        # to keep the most that a level has.
        for level in range(len(by_level)):
            for lane in range(CHUNK):
                own, under = np.float64(by_level[level, 0, lane]), np.float64(tied[lane])
                ab[lane] += (under + under + own - below[lane]) * by_level[level, 1, lane]
                aa[lane] += own * under * (under + own)
                tied[lane] += by_level[level, 0, lane]
                cubes[lane] = max(cubes[lane], by_level[level, 0, lane])
                by_level[level, 0, lane] = by_level[level, 1, lane] = 0
        for lane in range(CHUNK):
            n = np.float64(below[lane])
            bb[lane] = (n * n * n - bb[lane]) / 3
            moments[chunk, 3, lane] = 2 * n * cubes[lane]
            below[lane] = tied[lane] = cubes[lane] = 0


@_compiled
def sorted_rank_moments(
    keys: np.ndarray, sizes: np.ndarray, by_level: np.ndarray, moments: np.ndarray
) -> None:
    """The sums of `rank_moments`, for samples that each have an order of their own.

    The first `sizes[sample]` keys of a sample are sorted by y. A key holds its level of x in its
    low `LEVEL_BITS` bits, and y in the others. 2c + t is the start of a row's run of ties plus its
    end: one walk up finds the starts, and one down the ends, with no branch to mispredict.
    """
    for sample in range(len(keys)):
        n = sizes[sample]
        start, end, last, bb = 0, n, 0, 0.0
        for row in range(n):
            y, level = keys[sample, row] >> LEVEL_BITS, np.uint64(keys[sample, row] & _LEVEL_MASK)
            start, last = (start if y == last else row), y
            by_level[level, 0] += 1
            by_level[level, 1] += start
            bb += start * (2 * row - start + 1)
        for row in range(n - 1, -1, -1):
            y, level = keys[sample, row] >> LEVEL_BITS, np.uint64(keys[sample, row] & _LEVEL_MASK)
            end, last = (end if y == last else row + 1), y
            by_level[level, 1] += end
        ab, aa = _walk_up_x(by_level, n)
        moments[sample, 0], moments[sample, 1], moments[sample, 2] = ab, aa, bb


@_compiled
def counted_rank_moments(
    x_levels: np.ndarray,
    y_levels: np.ndarray,
    by_y: np.ndarray,
    by_level: np.ndarray,
    moments: np.ndarray,
) -> None:
    """The same sums with no sort, from `y_levels[sample, row]`. A row of level 0 is left out.

    `by_y` has a zero for each level of y. It first counts the level's rows, and then holds 2c + t.
    """
    for sample in range(len(y_levels)):
        levels, n, bb = y_levels[sample], 0, 0.0
        for y in levels:
            by_y[y] += 1
        for y in range(1, len(by_y)):
            t = by_y[y]
            by_y[y] = n + n + t
            bb += np.float64(t * n) * (n + t)
            n += t
        for row in range(len(levels)):
            if levels[row]:
                by_level[x_levels[row], 0] += 1
                by_level[x_levels[row], 1] += by_y[levels[row]]
        by_y[:] = 0
        ab, aa = _walk_up_x(by_level, n)
        moments[sample, 0], moments[sample, 1], moments[sample, 2] = ab, aa, bb


@numba.njit(inline="always")
def _walk_up_x(by_level: np.ndarray, n: int) -> tuple[float, float]:
    """Returns Σab and Σa² from each level's rows and their sum of 2c + t, and clears those."""
    ab = aa = c = 0.0
    for at in range(len(by_level)):
        t = np.float64(by_level[at, 0])
        ab += (c + c + t - n) * by_level[at, 1]
        aa += t * c * (c + t)
        c += t
        by_level[at, 0] = by_level[at, 1] = 0
    return ab, aa
