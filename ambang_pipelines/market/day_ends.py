"""The few intraday bars that adjustments and daily returns rest on, read once for both.

An adjustment needs the last bar before its ex-date begins, and a daily return the last bar before
each session's close. The cutoff may come before either.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.bars import Bars, BarsInMemory, BarSource, pool_for
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.stamps import Stamps
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.study.audit import AuditSettings


@dataclass(frozen=True, eq=False)
class DayEnds:
    """`bars` give the `adjustments` and `daily_returns` of all the bars, but can price no call."""

    bars: BarSource

    @classmethod
    def of(
        cls, bars: BarSource, actions: pd.DataFrame, audit: AuditSettings, pool: Pool = map
    ) -> "DayEnds":
        conventions = Conventions.of(audit, bars, audited=False)
        if not conventions.is_intraday:
            return cls(bars)
        calendar = conventions.calendar
        ex_dates = calendar.day_starts(actions["ex_date"])
        ends = np.union1d(calendar.closes, np.append(ex_dates, conventions.last_start + 1))
        found = pool_for(bars, pool)(partial(_last_bars_before, ends, bars), list(bars.last_at))
        held = {its.symbol: its for its in found}
        return cls(BarsInMemory(held, bars.resolution, bars.prices, bars.downloaded_to))

    @staticmethod
    def from_inputs(
        bar_files: BarStore,
        actions: pd.DataFrame,
        audit: AuditSettings,
        pool: Pool,
        kept: dict[type, Any],
    ) -> "DayEnds":
        """Returns the study's own. Finding them reads every bar, so a run does it once."""
        if DayEnds not in kept:
            kept[DayEnds] = DayEnds.of(bar_files.open(), actions, audit, pool)
        day_ends: DayEnds = kept[DayEnds]
        return day_ends


def _last_bars_before(ends: Stamps, source: BarSource, symbol: str) -> Bars:
    """Returns the symbol's last bar before each of `ends`, and its very last, for the cutoff."""
    bars = source.load(symbol, ["close"])
    first, last = ends.searchsorted(bars.at[[0, -1]], side="right")
    n_before = np.union1d(bars.at.searchsorted(ends[first:last]), [len(bars)])
    return bars.only(n_before - 1)
