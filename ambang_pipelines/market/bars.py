"""One symbol's bars, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from ambang_pipelines.market.stamps import Flags, Floats, Indices, Stamps
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.study.bars import PriceBasis

# The setting of that name, or "closes": daily bars that have a close and nothing else.
Resolution = str
BY_DAY = ("daily", "closes")
PRICE_FIELDS = ("open", "high", "low", "close")
FIELDS = (*PRICE_FIELDS, "volume")
# The actions that prices in each basis allow for already.
ADJUSTED_FOR = {"raw": set(), "split_adjusted": {"split"}, "adjusted": {"split", "dividend"}}
# With fewer bars than this in a symbol, threads would only contend for the interpreter.
POOLED_FROM = 50_000


@dataclass(frozen=True, eq=False)
class Bars:
    """Bars in strictly rising order of `at`, the stamp of their start.

    A daily bar starts at its session's open. Prices are positive, and as the file gave them. A
    field that was not loaded, or that the source lacks, is None. Only a close is never NaN.
    """

    symbol: str
    at: Stamps
    close: Floats
    open: Floats | None = None
    high: Floats | None = None
    low: Floats | None = None
    volume: Floats | None = None

    @classmethod
    def none(cls, symbol: str) -> "Bars":
        """Returns the bars of a symbol that has none."""
        return cls(symbol, np.empty(0, dtype=np.int64), *(np.empty(0) for _ in FIELDS))

    def __len__(self) -> int:
        return len(self.at)

    def until(self, stamp: int) -> "Bars":
        """Returns the bars that start at or before `stamp`. Nothing is copied."""
        return self.only(slice(int(np.searchsorted(self.at, stamp, side="right"))))

    def only(self, rows: slice | Flags | Indices) -> "Bars":
        held = {name: getattr(self, name) for name in ("at", *FIELDS)}
        return replace(self, **{name: x[rows] for name, x in held.items() if x is not None})


class BarSource(Protocol):
    """Bars that are loaded one symbol at a time. A source can be pickled."""

    @property
    def resolution(self) -> Resolution: ...

    @property
    def prices(self) -> PriceBasis: ...

    @property
    def last_at(self) -> Mapping[str, int]:
        """The stamp of each symbol's last bar. Its keys are the symbols held."""

    @property
    def downloaded_to(self) -> Mapping[str, int]:
        """The stamp that each symbol's download reached, where that is known."""

    @property
    def most_bars(self) -> int:
        """How many bars the symbol with the most has."""

    def load(self, symbol: str, fields: Sequence[str] = ("open", "close")) -> Bars:
        """Returns the symbol's bars, or `Bars.none`."""


@dataclass(frozen=True)
class BarsInMemory:
    """A `BarSource` over bars that are already loaded."""

    held: Mapping[str, Bars]
    resolution: Resolution = "minute"
    prices: PriceBasis = "raw"
    downloaded_to: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def last_at(self) -> Mapping[str, int]:
        return {symbol: int(bars.at[-1]) for symbol, bars in self.held.items() if len(bars)}

    @property
    def most_bars(self) -> int:
        return max(map(len, self.held.values()), default=0)

    def load(self, symbol: str, fields: Sequence[str] = ("open", "close")) -> Bars:
        if symbol not in self.held:
            return Bars.none(symbol)
        return as_loaded(self.held[symbol], self.resolution, fields)


def pool_for(bars: BarSource, pool: Pool) -> Pool:
    """Returns `pool` for work on each symbol's bars, or `map` where they are too few for it."""
    return pool if bars.most_bars >= POOLED_FROM else map


def fields_to_load(resolution: Resolution, fields: Sequence[str]) -> Sequence[str]:
    return ["close"] if resolution in ("closes", "quotes") else fields


def as_loaded(bars: Bars, resolution: Resolution, fields: Sequence[str]) -> Bars:
    """Returns the bars with their close and these fields alone, where such bars have them."""
    wanted = {"close", *fields_to_load(resolution, fields)}
    columns: dict[str, Any] = {
        name: getattr(bars, name) if name in wanted else None for name in FIELDS
    }
    if "open" in wanted and bars.open is None:
        # With no opens at all, it would be entered at its closes while others are at their opens.
        columns["open"] = np.full(len(bars), np.nan)
    return replace(bars, **columns)
