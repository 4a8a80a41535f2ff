"""Grading: each receipt against the first price at or after its due time.

1. The exit has the entry's symbol and price source.
2. It is counted in the entry's shares, so that a split is no move.
3. LONG needs a move above half the ATR, SHORT one below minus that, and NO_TRADE one within it.
4. A receipt has no exit once the other snapshots have gone on for a week past its due time. If its
   prices resume, it is graded after all.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ambang_pipelines.market.stamps import NO_STAMP, Floats, Indices, Stamps, to_stamps, to_times
from ambang_pipelines.strategy.tables import BROKEN_SERIES, NO_PRICE_CAME, SIDES
from ambang_pipelines.wording import count, listing

SERIES = ["symbol", "price_source"]
GRADED_COLUMNS = [*SERIES, "receipt_id", "created_at", "due_at", "side", "price", "atr14"]
THRESHOLD_ATRS = 0.5
# 100.3 − 100.1 is a hair above 0.2 in binary. Closer than this share of the price is a tie.
_TIE = 1e-14
_LATE = pd.Timedelta(days=7)


@dataclass(frozen=True, eq=False)
class Prices:
    """`shares` and `breaks` count from the start of the series. What is not found has no stamp."""

    at: Stamps
    price: Floats
    shares: Floats
    breaks: Floats


@dataclass(frozen=True, eq=False)
class PriceSeries:
    """The snapshots that have a price, in time order for each symbol and price source."""

    rows: dict[tuple[str, str], Indices]
    prices: Prices

    @classmethod
    def of(cls, snapshots: pd.DataFrame) -> "PriceSeries":
        priced = snapshots[[*SERIES, "taken_at", "source", "price", "split_ratio"]]
        priced = priced.dropna(subset="price").sort_values(["taken_at", "source"])
        ratio = priced["split_ratio"]
        series = priced.assign(shares=ratio.fillna(1), breaks=ratio.isna()).groupby(SERIES)
        counted = series["shares"].cumprod(), series["breaks"].cumsum()
        columns = (column.to_numpy(float) for column in (priced["price"], *counted))
        return cls(series.indices, Prices(to_stamps(priced["taken_at"]), *columns))

    def first_from(self, receipts: pd.DataFrame, times: pd.Series) -> Prices:
        """Returns the first price of each receipt's series at or after its time."""
        return self._pick(receipts, to_stamps(times), 0)

    def last_until(self, receipts: pd.DataFrame, times: pd.Series) -> Prices:
        return self._pick(receipts, to_stamps(times) + 1, -1)

    def _pick(self, receipts: pd.DataFrame, stamps: Stamps, step: int) -> Prices:
        prices, picked = self.prices, np.full(len(receipts), -1)
        for name, asking in receipts.groupby(SERIES).indices.items():
            rows = self.rows.get(name)
            if rows is not None:
                place = np.searchsorted(prices.at[rows], stamps[asking]) + step
                picked[asking] = np.append(rows, -1)[place]
        return Prices(
            np.append(prices.at, NO_STAMP)[picked],
            np.append(prices.price, np.nan)[picked],
            np.append(prices.shares, 1)[picked],
            np.append(prices.breaks, 0)[picked],
        )


def grade(receipts: pd.DataFrame, snapshots: pd.DataFrame, *, restate: bool) -> pd.DataFrame:
    """Returns the `outcomes` of the receipts whose exit has come, or is overdue.

    A vendor restates adjusted bars after each action, so a recorded entry may be in other units
    than today's exit. With `restate`, today's price at the entry's time converts between them.
    """
    series = PriceSeries.of(snapshots)
    start = series.last_until(receipts, receipts["created_at"])
    end = series.first_from(receipts, receipts["due_at"])
    entry, atr = receipts["price"].to_numpy(float), receipts["atr14"].to_numpy(float)
    has_exit = end.at != NO_STAMP

    exit_price = end.price * (end.shares / start.shares)
    if restate:
        has_exit &= start.at == to_stamps(receipts["created_at"])
        exit_price *= entry / start.price
    broken = end.breaks > start.breaks
    exit_price[broken | ~has_exit] = np.nan
    is_overdue = to_stamps(receipts["due_at"] + _LATE) < series.prices.at.max(initial=0)
    resolved = has_exit | is_overdue

    move, threshold = exit_price - entry, THRESHOLD_ATRS * np.where(atr > 0, atr, np.nan)
    tied = abs(abs(move) - threshold) <= _TIE * np.maximum(abs(entry), abs(exit_price))
    move = np.where(tied, np.sign(move) * threshold, move)
    correct = (receipts["side"] == right_side(move, threshold)).to_numpy()

    obstacles = {
        "The receipt has no positive atr14.": np.isnan(threshold),
        "The receipt has no price.": np.isnan(entry),
        NO_PRICE_CAME: ~has_exit,
        BROKEN_SERIES: broken,
    }
    obstacle = np.select(list(obstacles.values()), range(len(obstacles)), -1)[resolved]
    result = np.where(obstacle < 0, correct[resolved], 2)
    return pd.DataFrame(
        {
            "receipt_id": receipts["receipt_id"].array[resolved],
            "result": pd.array(["wrong", "correct", "not_evaluable"], dtype="str").take(result),
            "move": move[resolved],
            "threshold": threshold[resolved],
            "exit_at": to_times(np.where(has_exit, end.at, NO_STAMP)[resolved]),
            "exit_price": exit_price[resolved],
            "note": pd.array(list(obstacles), dtype="str").take(obstacle, allow_fill=True),
        },
        index=receipts.index[resolved],
        copy=False,
    )


def right_side(move: Floats, threshold: Floats) -> pd.api.extensions.ExtensionArray:
    """Returns the decision that each move bears out."""
    place = np.select([move > threshold, move < -threshold], [0, 1], 2)
    return pd.array(SIDES, dtype="str").take(place)


def late_exit_warnings(receipts: pd.DataFrame, outcomes: pd.DataFrame) -> list[str]:
    """Returns a warning if exits came over a week late.

    `outcomes` has the index of `receipts`, as `grade` returns it.
    """
    graded = outcomes["exit_at"][outcomes["result"] != "not_evaluable"]
    late = graded.index[graded - receipts["due_at"][graded.index] > _LATE]
    if late.empty:
        return []
    return [
        f"The exit came more than a week after the due time for {count(len(late), 'receipt')}, "
        f"as the snapshots of {listing(sorted(set(receipts['symbol'][late])))} have gaps. "
        "Such a move covers far more than the horizon."
    ]
