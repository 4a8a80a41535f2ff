"""One symbol's bars from any number of files, in order of time and without repeats."""

from collections.abc import Sequence

import numpy as np

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import FIELDS, Bars
from ambang_pipelines.market.stamps import Indices, iso
from ambang_pipelines.wording import count

# Two downloads of one bar can differ by the noise of single precision.
_NOISE = 1e-6
_PRICES = FIELDS[:4]


def merge(parts: Sequence[Bars], sources: Sequence[str]) -> tuple[Bars, Indices]:
    """The bars, and how many repeats each part had. `sources` names each part's file.

    Rows of one stamp must agree on their prices. The one with the most volume is kept, so the
    order of the rows changes nothing.
    """
    symbol = parts[0].symbol
    at = joined(parts, "at")
    held = [name for name in FIELDS if any(getattr(part, name) is not None for part in parts)]
    fields = {name: joined(parts, name) for name in held}
    if (at[1:] > at[:-1]).all():
        return Bars(symbol, at, **fields), np.zeros(len(parts), dtype=np.intp)

    origin = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    order = np.argsort(at, kind="stable")
    repeat = np.append(False, np.diff(at[order]) == 0)
    repeats = np.bincount(origin[order[repeat]], minlength=len(parts))
    if repeat.any():
        shared = repeat | np.append(repeat[1:], False)
        rows = order[shared]
        order[shared] = rows[np.lexsort([*(-values[rows] for values in fields.values()), at[rows]])]
        kept = order[np.maximum.accumulate(np.where(repeat, 0, np.arange(len(at))))]
        files = np.asarray(sources, dtype=object)[origin]
        _require_agreement(Bars(symbol, at, **fields), kept[repeat], order[repeat], files)
    rows = order[~repeat]
    return Bars(symbol, at[rows], **{name: x[rows] for name, x in fields.items()}), repeats


def _require_agreement(bars: Bars, kept: Indices, repeats: Indices, files: np.ndarray) -> None:
    for name in reversed(_PRICES):
        prices = getattr(bars, name)
        if prices is None:
            continue
        differ = np.flatnonzero(abs(prices[repeats] / prices[kept] - 1) > _NOISE)
        if len(differ):
            one, other = sorted([kept[differ[0]], repeats[differ[0]]])
            raise InputError(
                f"{' and '.join(dict.fromkeys(files[[one, other]]))}: {bars.symbol} has two "
                f"different bars for {iso(bars.at[one])}, with the {name} {prices[one]:.10g} and "
                f"{prices[other]:.10g} ({count(len(differ), 'conflict')} in all).",
                "Keep one of them: remove the other file or rows, or leave them out with `where`. "
                "Adjusted prices from two downloads, and bars from two venues, rarely agree.",
            )


def joined(parts: Sequence[Bars], name: str) -> np.ndarray:
    """One field of all the parts, end to end. It is NaN where a part lacks it."""
    arrays = [np.full(len(p), np.nan) if (x := getattr(p, name)) is None else x for p in parts]
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
