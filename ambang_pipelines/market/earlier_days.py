"""Daily bars beside intraday ones, which give σ and β a history from before those begin."""

from dataclasses import dataclass, replace

import pandas as pd

from ambang_pipelines.market.adjustment import Factors, adjustment_rows
from ambang_pipelines.market.bars import BarSource
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History


@dataclass(frozen=True, eq=False)
class EarlierDays:
    """The bars of `[daily_bars]`, and the `actions` table."""

    bars: BarSource
    actions: pd.DataFrame

    def history(self, symbol: str, conventions: Conventions) -> History:
        """Return a symbol's daily closes, with the factors that their own price basis calls for."""
        calendar, cutoff = conventions.calendar, conventions.cutoff
        bars = self.bars.load(symbol, ["close"]).until(cutoff)
        actions, factors = self.actions[self.actions["symbol"] == symbol], Factors.none()
        if len(actions):
            rows = adjustment_rows(actions, bars, calendar, self.bars.prices, cutoff)
            factors = Factors.by_symbol(pd.DataFrame(rows), calendar)[symbol] if rows else factors
        return History(bars, factors, replace(conventions, resolution=self.bars.resolution))
