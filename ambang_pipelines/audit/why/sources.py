"""Sums and means over the calls, with a row for all sources together and then one for each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from ambang_pipelines.market.stamps import Floats, Indices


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
        cells = np.bincount(self.codes * width + column, values, len(self.names) * width)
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
