"""The price that a target is measured from: the last one known when it was posted.

1. That is the close of the last bar that had ended by then, extended hours included. One from more
   than `ended_sessions` before is no price.
2. A target is written in the prices of its day. So the adjustment of bars that come adjusted is
   undone, by the actions that are listed.
3. A split between that bar and the post is applied to the price.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.bars import BarSource
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.pairs import held_as, multiplier_of
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.stamps import DAY, MINUTE, Floats, Stamps, to_stamps
from ambang_pipelines.study.audit import AuditSettings


@dataclass(frozen=True, eq=False)
class KnownPrices:
    """A study's bars and its `actions` table, as a caller saw them at the time."""

    bars: BarSource
    actions: pd.DataFrame
    audit: AuditSettings

    def at_posting(self, calls: pd.DataFrame) -> pd.Series:
        """Returns a price for each of these signals, or NaN."""
        posted_at, prices = to_stamps(calls["posted_at"]), np.full(len(calls), np.nan)
        for symbol, rows in calls.groupby("symbol").indices.items():
            prices[rows] = self._of_symbol(str(symbol), posted_at[rows])
        return pd.Series(prices, calls.index)

    def entry_bars(self, symbols: pd.Series, calendar_t0: Stamps) -> Stamps:
        """Returns when each call is entered. With long bars, many minutes' calls share one bar."""
        entries = calendar_t0.copy()
        if self._market.conventions.has_long_bars:
            for symbol, rows in symbols.groupby(symbols).indices.items():
                t0 = calendar_t0[rows]
                bar = self._market.history(str(symbol)).opens.first_between(t0, t0 + 5 * DAY)
                entries[rows] = np.where(bar.found, bar.at, t0)
        return entries

    @cached_property
    def _market(self) -> Market:
        return Market(self.bars, Conventions.of(self.audit, self.bars, audited=False))

    @cached_property
    def splits(self) -> Mapping[str, Factors]:
        return Factors.of_splits(self.actions, self._market.conventions.calendar)

    def _of_symbol(self, symbol: str, posted_at: Stamps) -> Floats:
        conventions, closes = self._market.conventions, self._market.history(symbol).closes
        calendar, splits = conventions.calendar, self.splits.get(symbol) or Factors.none()
        oldest = np.maximum(calendar.session_at(posted_at) - conventions.ended_sessions, 0)
        unfinished = MINUTE * (conventions.resolution == "minute")
        since = calendar.day_starts(calendar.dates[oldest])
        bar = closes.last_between(since, posted_at - unfinished)
        # A close that goes by its bar's end can be at midnight, and lacks the next day's split.
        by_end = conventions.resolution not in ("minute", "quotes")
        at = np.where(bar.found, bar.at - by_end, posted_at)
        traded = bar.price / self._applied(symbol, splits).at(at)
        if calendar.is_continuous:
            traded *= multiplier_of(symbol) / multiplier_of(held_as(symbol, self.bars.last_at))
        return traded * splits.between(at, posted_at)

    def _applied(self, symbol: str, splits: Factors) -> Factors:
        """Returns the factors that the bars' prices already hold."""
        if self.bars.prices != "adjusted":
            return splits if self.bars.prices == "split_adjusted" else Factors.none()
        actions, calendar = self.actions, self._market.conventions.calendar
        dividends = actions[(actions["symbol"] == symbol) & (actions["type"] == "dividend")]
        cash = dividends.groupby("ex_date")["value"].sum()
        starts, bars = calendar.day_starts(cash.index), self.bars.load(symbol, ["close"])
        before = Prints(bars.at, bars.close).last_between(np.zeros_like(starts), starts - 1).price
        # The adjusted price before an ex-date is (P − D) times every later factor.
        factors, later = np.ones(len(starts)), 1.0
        for k in np.flatnonzero(~np.isnan(before))[::-1]:
            ex_price = before[k] / (later * splits.at(starts[k]))
            factors[k] = ex_price / (ex_price + cash.iloc[k])
            later *= factors[k]
        order = np.argsort(np.append(starts, splits.starts), kind="stable")
        return Factors(
            np.append(starts, splits.starts)[order],
            np.append(factors, splits.factors)[order],
            order >= len(starts),
        )
