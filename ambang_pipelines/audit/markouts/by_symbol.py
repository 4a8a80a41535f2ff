"""Work on some rows a symbol at a time, with the results back in the order of the rows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.market.conventions import Conventions

Columns = dict[Any, np.ndarray]


def columns_by_symbol(
    rows: pd.DataFrame,
    arrays: Sequence[np.ndarray],
    run: Callable[[dict[str, Any]], list[Columns]],
    conventions: Conventions,
) -> Columns:
    """Returns the columns that `run` gives for each symbol's share of `arrays`, joined.

    Each of `arrays`, and each column that is returned, has a value for each of `rows`.
    """
    # With no row at all, the benchmark's empty share still gives every column its type.
    places = rows.groupby("symbol").indices or {conventions.benchmark: np.empty(0, dtype=np.intp)}
    found = run({str(symbol): tuple(a[at] for a in arrays) for symbol, at in places.items()})
    order = np.argsort(np.concatenate(list(places.values())))
    # Each symbol's share is let go as it is joined, so that no column is held twice for long.
    return {
        name: np.concatenate([columns.pop(name) for columns in found]).take(order, axis=0)
        for name in list(found[0])
    }
