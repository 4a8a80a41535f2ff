"""The stored bars, served one symbol at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import pandas as pd

from ambang_pipelines.market.adjustment import Actions, Factors, adjustment_rows
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.bars import Bars, BarSource, pool_for
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import Cash, EarlierDays, History
from ambang_pipelines.market.official import official_closes
from ambang_pipelines.market.pairs import held_as
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.study.audit import NO_BENCHMARK, AuditSettings
from ambang_pipelines.study.bars import PriceBasis

Work = TypeVar("Work")
Result = TypeVar("Result")

PRICES = ("open", "close")


@dataclass(frozen=True, eq=False)
class Market:
    """Bars, their factors and the conventions, and the `pool` that works through the symbols.

    `dataclasses.replace` gives the same bars under other factors or conventions.
    """

    bars: BarSource
    conventions: Conventions
    factors: Mapping[str, Factors] = field(default_factory=dict)
    daily_bars: BarSource | None = None
    splits: Mapping[str, Factors] = field(default_factory=dict)
    pool: Pool = map
    earlier_days: EarlierDays | None = None

    @staticmethod
    def from_inputs(
        bar_files: BarStore,
        actions: pd.DataFrame,
        adjustments: pd.DataFrame,
        audit: AuditSettings,
        pool: Pool,
        kept: dict[type, Any],
    ) -> "Market":
        """Returns the market of a step that asks for one. A run opens it once."""
        if Market not in kept:
            kept[Market] = open_market(bar_files, actions, adjustments, audit)
        opened: Market = kept[Market]
        return replace(opened, pool=pool)

    def history(self, symbol: str, fields: Sequence[str] = PRICES) -> History:
        """Returns one symbol, up to the cutoff."""
        conventions = self.conventions
        if symbol == NO_BENCHMARK:
            return Cash.under(conventions)
        if conventions.calendar.is_continuous:
            symbol = held_as(symbol, self.bars.last_at)
        bars = self.bars.load(symbol, fields).until(conventions.last_start)
        reached = self.bars.downloaded_to.get(symbol)
        ended = len(bars) > 0 and conventions.has_ended(int(bars.at[-1]), reached)
        factors = self.factors.get(symbol) or Factors.none()
        included = None if self.bars.prices == "raw" else self.splits.get(symbol)
        days = self.earlier_days
        by_day = partial(days.history, symbol, conventions) if days else None
        return History(bars, factors, conventions, ended, self._official(bars), included, by_day)

    def map_symbols(
        self,
        function: Callable[[Work, History, History], Result],
        work: Mapping[str, Work],
        *,
        fields: Sequence[str] = PRICES,
    ) -> list[Result]:
        """Returns `function(work[symbol], its history, the benchmark's)` for each symbol, in order.

        Only the benchmark and the symbols being worked on are in memory.
        """
        pool = pool_for(self.bars, self.pool)
        return list(pool(_SymbolTask(replace(self, pool=map), function, fields), work.items()))

    def adjustments(self, actions: pd.DataFrame) -> pd.DataFrame:
        """Returns the `adjustments` table of these actions."""
        held = actions[actions["symbol"].isin(self.bars.last_at)]
        work = Actions.by_symbol(held, self.conventions.calendar)
        task = partial(_adjust, prices=self.bars.prices)
        found = replace(self, daily_bars=None).map_symbols(task, work, fields=["close"])
        columns = ["symbol", "ex_date", "type", "value", "previous_price", "factor"]
        return pd.DataFrame([row for rows in found for row in rows], columns=columns)

    def adjusted_by(self, adjustments: pd.DataFrame, actions: pd.DataFrame) -> "Market":
        """This market with its factors. Official closes and levels also need every split."""
        calendar = self.conventions.calendar
        needs_splits = self.daily_bars or (self.bars.prices != "raw" and len(actions))
        return replace(
            self,
            factors=Factors.by_symbol(adjustments, calendar),
            splits=Factors.of_splits(actions, calendar) if needs_splits else {},
        )

    def _official(self, bars: Bars) -> Bars | None:
        if self.daily_bars is None:
            return None
        return official_closes(
            self.daily_bars.load(bars.symbol, ["close"]).until(self.conventions.cutoff),
            bars,
            (self.daily_bars.prices, self.bars.prices),
            self.splits.get(bars.symbol) or Factors.none(),
            self.conventions.calendar,
            fetched=all(bars.symbol in its.downloaded_to for its in (self.bars, self.daily_bars)),
        )


def open_market(
    bars: BarStore,
    actions: pd.DataFrame,
    adjustments: pd.DataFrame,
    audit: AuditSettings,
    pool: Pool = map,
    *,
    audited: bool = True,
) -> Market:
    """Returns the stored bars with their factors. Only an `audited` market needs its benchmark."""
    main, daily = bars.open("bars"), bars.open("daily_bars")
    beside_minutes = daily if daily.last_at and main.resolution == "minute" else None
    conventions = Conventions.of(audit, main, audited=audited)
    earlier = None
    if daily.last_at and conventions.is_intraday:
        earlier = EarlierDays(daily, Actions.by_symbol(actions, conventions.calendar))
    market = Market(main, conventions, daily_bars=beside_minutes, pool=pool, earlier_days=earlier)
    return market.adjusted_by(adjustments, actions)


def find_adjustments(
    bars: BarSource, actions: pd.DataFrame, audit: AuditSettings, pool: Pool = map
) -> pd.DataFrame:
    return Market(bars, Conventions.of(audit, bars, audited=False), pool=pool).adjustments(actions)


@dataclass(eq=False)
class _SymbolTask:
    """Loads the benchmark where it runs, and only once there."""

    market: Market
    function: Callable[[Any, History, History], Any]
    fields: Sequence[str]
    benchmark: History | None = None

    def __call__(self, item: tuple[str, Any]) -> Any:
        symbol, work = item
        if self.benchmark is None:
            self.benchmark = self.market.history(self.market.conventions.benchmark, self.fields)
        return self.function(work, self.market.history(symbol, self.fields), self.benchmark)


def _adjust(
    actions: Actions, stock: History, _: History, prices: PriceBasis
) -> list[dict[str, Any]]:
    return adjustment_rows(actions, stock.bars, prices, stock.conventions.cutoff)
