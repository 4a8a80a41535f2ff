"""Work on some rows a symbol at a time, with the results back in the order of the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.market.conventions import Conventions

Columns = dict[Any, np.ndarray]


@dataclass(frozen=True, eq=False)
class BySymbol:
    """The `places` of each symbol's rows."""

    places: dict[str, np.ndarray]

    @classmethod
    def of(cls, rows: pd.DataFrame, conventions: Conventions) -> "BySymbol":
        places = {str(name): np.asarray(at) for name, at in rows.groupby("symbol").indices.items()}
        # With no row at all, the benchmark's empty share still gives every column its type.
        return cls(places or {conventions.benchmark: np.empty(0, dtype=np.intp)})

    def split(self, arrays: Sequence[np.ndarray]) -> dict[str, Any]:
        """Returns each symbol's share of arrays that have a value for each row."""
        return {name: tuple(array[at] for array in arrays) for name, at in self.places.items()}

    def join(self, found: Sequence[Columns]) -> Columns:
        """Returns the symbols' columns as one, in the order of the rows. It empties `found`."""
        order = np.argsort(np.concatenate(list(self.places.values())))
        # Each symbol's share is let go as it is joined, so that no column is held twice for long.
        return {
            name: np.concatenate([columns.pop(name) for columns in found]).take(order, axis=0)
            for name in list(found[0])
        }


def columns_by_symbol(
    rows: pd.DataFrame,
    arrays: Sequence[np.ndarray],
    run: Callable[[dict[str, Any]], list[Columns]],
    conventions: Conventions,
) -> Columns:
    """Returns the columns that `run` gives for each symbol's share of `arrays`, joined.

    Each of `arrays`, and each column that is returned, has a value for each of `rows`.
    """
    by_symbol = BySymbol.of(rows, conventions)
    return by_symbol.join(run(by_symbol.split(arrays)))
