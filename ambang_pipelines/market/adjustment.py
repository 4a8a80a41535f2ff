"""Adjustment for splits and dividends.

1. Each ex-date up to the cutoff gives a factor: 1 / ratio for a split, 1 − D / P_prev for the
   day's dividends together.
2. P_prev is the last price before the ex-date begins, extended hours included, counted in the
   same shares as D.
3. A price is multiplied by the factors of every later exchange-local date.

Prices that come adjusted are not adjusted again.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import Dates, Flags, Floats, Indices, Stamps, to_dates
from ambang_pipelines.study.bars import PriceBasis


@dataclass(frozen=True, eq=False)
class Factors:
    """One symbol's factors, in order of the instants at which their ex-dates begin."""

    starts: Stamps
    factors: Floats
    is_split: Flags

    @classmethod
    def none(cls) -> "Factors":
        return cls(np.empty(0, dtype=np.int64), np.empty(0), np.empty(0, dtype=bool))

    @classmethod
    def by_symbol(cls, adjustments: pd.DataFrame, calendar: Calendar) -> dict[str, "Factors"]:
        """Returns the `adjustments` table as each symbol's factors."""
        rows = adjustments.sort_values(["symbol", "ex_date", "type"], ignore_index=True)
        starts = calendar.day_starts(rows["ex_date"])
        factors, is_split = rows["factor"].to_numpy(float), (rows["type"] == "split").to_numpy()
        return {
            str(symbol): cls(starts[at], factors[at], is_split[at])
            for symbol, at in rows.groupby("symbol").indices.items()
        }

    @classmethod
    def of_splits(cls, actions: pd.DataFrame, calendar: Calendar) -> dict[str, "Factors"]:
        """Returns every split of the `actions` table, whatever the bars' basis and cutoff."""
        splits = actions[actions["type"] == "split"]
        return cls.by_symbol(splits.assign(factor=1 / splits["value"].astype(float)), calendar)

    def at(self, stamps: Any) -> Floats:
        """Returns the product of every factor later than each stamp."""
        later = np.append(np.cumprod(self.factors[::-1])[::-1], 1.0)
        return later[np.searchsorted(self.starts, stamps, side="right")]

    def between(self, since: Stamps, until: Stamps) -> Floats:
        """Returns the product of the factors after `since` and up to `until`.

        `at(since) / at(until)` is the same but for rounding, and that rounding would let a later
        dividend move the last digit of an earlier return.
        """
        if not len(self.starts):
            return np.ones(np.shape(since))
        first = np.searchsorted(self.starts, since, side="right")
        last = np.searchsorted(self.starts, until, side="right")
        product = np.ones(first.shape)
        for step in range(int((last - first).max(initial=0))):
            inside = first + step < last
            product[inside] *= self.factors[first[inside] + step]
        return product

    def splits_only(self) -> "Factors":
        keep = self.is_split
        return Factors(self.starts[keep], self.factors[keep], keep[keep])


@dataclass(frozen=True, eq=False)
class Actions:
    """One symbol's actions: their `rows` of the `table`, and the columns that factors rest on."""

    table: pd.DataFrame
    rows: Indices
    days: Dates
    starts: Stamps
    values: Floats
    is_split: Flags

    @classmethod
    def by_symbol(cls, table: pd.DataFrame, calendar: Calendar) -> dict[str, "Actions"]:
        """Returns the `actions` table as each symbol's actions."""
        days, starts = to_dates(table["ex_date"]), calendar.day_starts(table["ex_date"])
        values, is_split = table["value"].to_numpy(float), (table["type"] == "split").to_numpy()
        return {
            str(symbol): cls(table, np.asarray(at), days[at], starts[at], values[at], is_split[at])
            for symbol, at in sorted(table.groupby("symbol").indices.items())
        }


def adjustment_rows(
    actions: Actions, bars: Bars, prices: PriceBasis, cutoff: int
) -> list[dict[str, Any]]:
    """Returns one symbol's rows of the `adjustments` table.

    An action with no earlier bar has no price to move, and gives no row.
    """
    if prices == "adjusted":
        return []
    days, starts, values, is_split = actions.days, actions.starts, actions.values, actions.is_split

    rows = []
    for start in np.unique(starts[starts <= cutoff]):
        before = int(np.searchsorted(bars.at, start)) - 1
        if before < 0:
            continue
        today = starts == start
        previous = float(bars.close[before])
        row = {"symbol": bars.symbol, "ex_date": days[today][0], "previous_price": previous}
        if prices == "raw" and (today & is_split).any():
            ratio = values[today & is_split].prod()
            rows.append(row | {"type": "split", "value": ratio, "factor": 1 / ratio})
        if (today & ~is_split).any():
            cash = np.sort(values[today & ~is_split]).sum()
            if prices == "raw":
                previous /= values[is_split & (starts > bars.at[before]) & (starts <= start)].prod()
            else:
                cash /= values[is_split & (starts > start)].prod()
            if cash >= previous:
                dividends = actions.table.iloc[actions.rows[today & ~is_split]]
                raise _dividend_too_large(dividends, cash, previous)
            rows.append(row | {"type": "dividend", "value": cash, "factor": 1 - cash / previous})
    return rows


def _dividend_too_large(dividends: pd.DataFrame, cash: float, previous: float) -> InputError:
    first = dividends.iloc[0]
    place = f"{first.source_file}, line {first.source_line}: " if "source_file" in first else ""
    return InputError(
        f"{place}{first.symbol} pays {cash:g} a share on {first.ex_date:%Y-%m-%d}, "
        f"but its last price before was {previous:g}.",
        "Give the dividend as cash per share, in the currency and unit of the bars.",
    )
