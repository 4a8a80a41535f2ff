"""Fills into positions, first in, first out.

1. Each symbol of each book is taken in time order, with every quantity counted in the shares that
   exist after its last split.
2. A fill closes the oldest open lots on the other side. What is left of it opens a lot.
3. Each part of a lot that has its own exit, or none yet, is a row.
"""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.stamps import Floats, to_stamps

STILL_OPEN = -1
# Fractional shares don't add up exactly: 0.1 + 0.2 sells all of 0.3.
_DUST = 1e-9


def match_fills(
    fills: pd.DataFrame, books: Sequence[str], splits: Mapping[str, Factors], *, long_only: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns the positions, and the fills that had to close more than was open.

    `fills` has symbol, filled_at, direction, quantity, price and closes_only. Those of one instant
    are taken in the order given.
    """
    fills = fills.sort_values("filled_at", kind="stable", ignore_index=True)
    stamps, long = to_stamps(fills["filled_at"]), (fills["direction"] == "BULLISH").to_numpy()
    factor = np.ones(len(fills))
    for symbol, at in fills.groupby("symbol").indices.items():
        factor[at] = splits.get(str(symbol), Factors.none()).at(stamps[at])
    shares = fills["quantity"].to_numpy(float) / factor
    may_open = ~fills["closes_only"].to_numpy(bool) & (long | (not long_only))

    books_rows = fills.groupby(["symbol", *books], dropna=False).ngroup()
    parts = pd.DataFrame(
        [
            part
            for rows in books_rows.groupby(books_rows).indices.values()
            for part in _parts(rows.tolist(), shares, long, may_open)
        ],
        columns=["opening", "closing", "shares"],
    ).astype({"opening": int, "closing": int, "shares": float})

    unmatched = parts["opening"] == STILL_OPEN
    held = parts[~unmatched]
    exits = fills.reindex(held["closing"]).reset_index(drop=True)
    positions = fills.take(held["opening"]).reset_index(drop=True)
    positions = positions.rename(columns={"filled_at": "opened_at", "price": "entry_price"}).assign(
        quantity=held["shares"].to_numpy() * factor[held["opening"]],
        closed_at=exits["filled_at"],
        exit_price=exits["price"],
        opening=held["opening"].to_numpy(),
    )
    return positions.drop(columns="closes_only"), fills.take(parts["closing"][unmatched])


def _parts(
    rows: list[int], shares: Floats, long: np.ndarray, may_open: np.ndarray
) -> Iterator[tuple[int, int, float]]:
    """Yields the opening and closing fills and the shares of each part of one book's symbol."""
    lots: deque[tuple[int, float]] = deque()
    for row in rows:
        left, dust = shares[row], shares[row] * _DUST
        while left > dust and lots and long[lots[0][0]] != long[row]:
            opening, held = lots.popleft()
            closed = min(held, left)
            yield opening, row, closed
            left -= closed
            if held - closed > shares[opening] * _DUST:
                lots.appendleft((opening, held - closed))
        if left > dust and may_open[row]:
            lots.append((row, left))
        elif left > dust:
            yield STILL_OPEN, row, left
    yield from ((opening, STILL_OPEN, held) for opening, held in lots)
