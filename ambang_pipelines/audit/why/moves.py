"""A symbol's moves around each call, less the benchmark's, and their sums by source."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from ambang_pipelines.market.risk import ReturnGrid
from ambang_pipelines.market.stamps import Floats, Indices
from ambang_pipelines.signals.sides import signs_of


@dataclass(frozen=True, eq=False)
class BySource:
    """`names` has each row's source, and null in the first. `codes` has each call's own row."""

    names: ExtensionArray
    codes: Indices

    @classmethod
    def of(cls, calls: pd.DataFrame) -> "BySource":
        codes, names = pd.factorize(calls["source"], sort=True)
        return cls(pd.array([None, *names], dtype="str"), codes + 1)

    @property
    def n_sharing(self) -> Indices:
        """For each row, the number of tests that share its α."""
        return np.array([1] + [len(self.names) - 1] * (len(self.names) - 1))

    def sums(self, values: np.ndarray, column: Indices | int = 0, width: int = 1) -> Floats:
        """Returns the sums of a value for each call, which falls in one of `width` columns."""
        places = self.codes * width + column if width > 1 else self.codes
        cells = np.bincount(places, values, len(self.names) * width)
        sums = cells.reshape(-1, width).astype(float)
        sums[0] = sums.sum(axis=0)
        return sums

    def counts(self, flags: np.ndarray) -> Indices:
        """Returns how many of each row's calls have their flag set."""
        return self.sums(flags)[:, 0].astype(int)

    def means(self, values: Floats) -> Floats:
        """Returns each row's mean of the values that are not NaN, or NaN where it has none."""
        is_known = ~np.isnan(values)
        counts, sums = self.counts(is_known), self.sums(np.where(is_known, values, 0))[:, 0]
        return sums / np.where(counts > 0, counts, np.nan)


@dataclass(frozen=True, eq=False)
class Moves:
    """The calls that take part, in `calls` with their `run_ups`, and the returns around them."""

    calls: pd.DataFrame
    grid: ReturnGrid

    @cached_property
    def side(self) -> Floats:
        return signs_of(self.calls["direction"])

    @cached_property
    def sources(self) -> BySource:
        return BySource.of(self.calls)

    @cached_property
    def column(self) -> Indices:
        return self.grid.columns(self.calls["symbol"])

    def sessions(self, name: str) -> Indices:
        return self.grid.calendar.session_from(self.calls[name])

    def share(self, name: str) -> Floats:
        """Returns a column of bps as fractions."""
        return self.calls[name].to_numpy(float) / 1e4

    def days(self, name: str, lags: range) -> Iterator[tuple[Indices, Floats, Floats]]:
        """Yields, for each lag from the column of sessions `name`: the session, its move and σ."""
        start = self.sessions(name)
        for lag in lags:
            cell = self.grid.rows(start + lag) * self.grid.stock.shape[1] + self.column
            yield start + lag, self.grid.excess.take(cell), self.grid.sigma.take(cell)
