"""One symbol as the method sees it: its bars up to the cutoff, and their factors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ambang_pipelines.market.adjustment import Actions, Factors, adjustment_rows
from ambang_pipelines.market.bars import Bars, BarSource
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.stamps import DAY, Dates, Floats, Indices, Stamps

_STRETCH = 256


@dataclass(frozen=True, eq=False)
class History:
    """`official` holds daily closes in the price basis of `bars`, where the study has them.

    `included_splits` are the listed splits that the bars' prices allow for already.
    `by_day` loads the symbol's daily bars, in a study that has them beside intraday ones.
    `dataclasses.replace` gives the same symbol under other factors or conventions.
    """

    bars: Bars
    factors: Factors
    conventions: Conventions
    ended: bool = False
    official: Bars | None = None
    included_splits: Factors | None = None
    by_day: Callable[[], "History"] | None = None

    @cached_property
    def opens(self) -> Prints:
        """The prices that can be entered at. With closes or quotes, there are no others."""
        if self.bars.open is None or self.conventions.resolution == "closes":
            return self.closes
        return Prints(self.bars.at, self.bars.open)

    @cached_property
    def closes(self) -> Prints:
        """A minute bar's close goes by the bar's stamp, and any longer bar's by its end."""
        if self.conventions.has_long_bars:
            ends = self.conventions.calendar.bar_ends(self.bars.at, self.conventions.bar_length)
            return Prints(ends, self.bars.close)
        if self.conventions.is_intraday:
            return Prints(self.bars.at, self.bars.close)
        return self._at_session_close(self.bars)

    @cached_property
    def official_closes(self) -> Prints:
        return self._at_session_close(self.official or Bars.none(self.bars.symbol))

    @cached_property
    def traded_days(self) -> Dates:
        """The sessions on whose date the symbol has a bar."""
        calendar, at = self.conventions.calendar, self.bars.at
        if not len(at):
            return calendar.dates[:0]
        first, last = calendar.local_dates(at[[0, -1]])
        days = calendar.dates[calendar.session_from(first) : calendar.session_until(last) + 1]
        starts, ends = calendar.day_starts(days), calendar.day_starts(days + np.timedelta64(1, "D"))
        return days[np.searchsorted(at, ends) > np.searchsorted(at, starts)]

    @cached_property
    def resumptions(self) -> Indices:
        """The bars that come more than five days after the one before."""
        # Only a stretch that lasts that long can hold such a gap, so most are never looked into.
        at = self.bars.at
        edges = np.append(np.arange(0, len(at), _STRETCH), len(at) - 1)
        long = np.flatnonzero(np.diff(at[edges]) > 5 * DAY) if len(at) else edges[:0]
        bars = (edges[long, None] + np.arange(1, _STRETCH + 1)).ravel()
        bars = bars[bars < len(at)]
        return bars[at[bars] - at[bars - 1] > 5 * DAY]

    @cached_property
    def session_closes(self) -> tuple[Indices, Prints]:
        """Each session with a regular-hours bar, and its last such close, unadjusted."""
        calendar, at = self.conventions.calendar, self.bars.at
        if not len(at):
            return np.empty(0, dtype=np.intp), self.closes
        first, last = calendar.session_at(at[[0, -1]])
        sessions = np.arange(max(first, 0), last + 1)
        bar = np.searchsorted(at, calendar.closes[sessions]) - 1
        traded = (bar >= 0) & (at[bar] >= calendar.opens[sessions])
        return sessions[traded], Prints(self.closes.at[bar[traded]], self.closes.price[bar[traded]])

    @cached_property
    def daily_returns(self) -> tuple[Indices, Floats]:
        """Each session with a close that follows another, and its adjusted return."""
        sessions, returns = self._between_closes()
        if self.by_day is None or not len(sessions):
            return sessions, returns
        days, by_day = self.by_day()._between_closes()
        earlier = days < sessions[0]
        return np.append(days[earlier], sessions), np.append(by_day[earlier], returns)

    def _between_closes(self) -> tuple[Indices, Floats]:
        sessions, closes = self.session_closes
        if len(sessions) < 2:
            return sessions[:0], np.empty(0)
        before = closes.price[:-1] * self.factors.between(closes.at[:-1], closes.at[1:])
        consecutive = np.diff(sessions) == 1
        return sessions[1:][consecutive], (closes.price[1:] / before - 1)[consecutive]

    def _at_session_close(self, daily: Bars) -> Prints:
        calendar = self.conventions.calendar
        stamps: Stamps = calendar.closes[calendar.session_at(daily.at)]
        return Prints(stamps, daily.close)


class MapSymbols(Protocol):
    """Runs function(work[symbol], that symbol's History, the benchmark's) for each, in order."""

    def __call__(
        self,
        function: Callable[[Any, History, History], Any],
        work: Mapping[str, Any],
        *,
        fields: Sequence[str] = ...,
    ) -> list[Any]: ...


class _Constant(Prints):
    def first_between(self, earliest: Stamps, latest: Stamps) -> Prints:
        return Prints(earliest, np.ones(np.shape(earliest)))

    def last_between(self, earliest: Stamps, latest: Stamps) -> Prints:
        return self.first_between(latest, latest)


@dataclass(frozen=True, eq=False)
class Cash(History):
    """What `benchmark = "none"` subtracts: a price of 1 at every moment, so no look-up fails."""

    @classmethod
    def under(cls, conventions: Conventions) -> "Cash":
        at = conventions.calendar.opens
        return cls(Bars(conventions.benchmark, at, np.ones(len(at))), Factors.none(), conventions)

    @cached_property
    def closes(self) -> Prints:
        return _Constant(self.bars.at, self.bars.close)

    @cached_property
    def official_closes(self) -> Prints:
        return self.closes


@dataclass(frozen=True, eq=False)
class EarlierDays:
    """The bars of `[daily_bars]`, which give σ and β a history from before intraday bars begin."""

    bars: BarSource
    actions: Mapping[str, Actions]

    def history(self, symbol: str, conventions: Conventions) -> History:
        """Returns a symbol's daily closes, with the factors that their price basis needs."""
        calendar, cutoff = conventions.calendar, conventions.cutoff
        bars = self.bars.load(symbol, ["close"]).until(cutoff)
        factors = Factors.none()
        if symbol in self.actions:
            rows = adjustment_rows(self.actions[symbol], bars, self.bars.prices, cutoff)
            factors = Factors.by_symbol(pd.DataFrame(rows), calendar)[symbol] if rows else factors
        return History(bars, factors, replace(conventions, resolution=self.bars.resolution))
