"""One strategy's curve, read as of any session."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import Dates, Floats, to_dates, to_stamps
from ambang_pipelines.monitor.comparison import BenchmarkComparison, compare
from ambang_pipelines.monitor.gated import GatedRecord
from ambang_pipelines.monitor.history import History, hash_of, history_of, return_line
from ambang_pipelines.monitor.rules import Rules, counts_all_calls
from ambang_pipelines.monitor.verdict import SharpeReading, judge, known
from ambang_pipelines.stats.sequential import SequentialBound, sequential_bound
from ambang_pipelines.stats.sharpe import FEWEST_FOR_INTERVAL, estimate_sharpe
from ambang_pipelines.study.monitor import MonitorSettings

# The returns in which a collapse is looked for: about three months of sessions.
RECENT_RETURNS = 60


@dataclass(frozen=True, eq=False)
class Curve:
    """`rows` are the strategy's rows of the `curves` table. Only a gated curve has `gated`."""

    monitor: MonitorSettings
    calendar: Calendar
    rows: pd.DataFrame
    gated: GatedRecord | None = None

    def part(self, name: str) -> pd.DataFrame:
        return self.rows[self.rows["part"] == name]

    @cached_property
    def live(self) -> pd.DataFrame:
        return self.part("live")

    @cached_property
    def live_unexited_calls(self) -> pd.DataFrame:
        """The rows of `unexited_calls` from `since` on. A file's curve has none."""
        if self.gated is None:
            return pd.DataFrame()
        calls = self.gated.unexited_calls
        return calls[calls["session"] >= pd.Timestamp(self.monitor.since)]

    @cached_property
    def last_mark(self) -> date | None:
        return self.live["date"].iloc[-1].date() if len(self.live) else None

    @property
    def reference_from(self) -> str:
        if self.monitor.reference_sharpe is not None:
            return "setting"
        return "backtest" if self.monitor.backtest else "in_sample"

    @cached_property
    def reference(self) -> float | None:
        """The setting, or the lower end of the interval of the backtest or the in-sample part."""
        if self.reference_from == "setting":
            return self.monitor.reference_sharpe
        return known(estimate_sharpe(*self._excess(self.part(self.reference_from))).low)

    @cached_property
    def current(self) -> SharpeReading:
        return self.reading(date.max)

    def reading(self, through: date) -> SharpeReading:
        """Returns the verdict from the live marks up to a day. No later mark changes it."""
        marks = self.live[to_dates(self.live["date"]) <= np.datetime64(through)]
        return judge(estimate_sharpe(*self._excess(marks)), self.reference, self.monitor)

    @cached_property
    def bound(self) -> SequentialBound:
        """The lower bound on the live Sharpe ratio that allows for a look every day."""
        periods = self.sessions_per_year / self.spacing(self.live)
        returns = self.live["period_return"].dropna().to_numpy(float)
        return sequential_bound(returns, periods, self.monitor.risk_free / periods)

    @cached_property
    def comparison(self) -> BenchmarkComparison:
        periods = self.sessions_per_year / self.spacing(self.live)
        return compare(self.live, periods, self.monitor.risk_free)

    @property
    def max_drawdown(self) -> float | None:
        return float(self.live["drawdown"].max()) if self.current.n_live else None

    @property
    def is_within_drawdown(self) -> bool:
        limit = self.monitor.max_drawdown
        return limit is None or round(self.max_drawdown or 0, 12) <= limit

    @cached_property
    def recent_high(self) -> float | None:
        """The upper end of the latest returns' Sharpe ratio, or None if they are all there is."""
        if self.current.n_live <= RECENT_RETURNS:
            return None
        return known(estimate_sharpe(*self._excess(self.live.tail(RECENT_RETURNS))).high)

    @property
    def sessions_per_year(self) -> int:
        return self.calendar.sessions_per_year

    def spacing(self, marks: pd.DataFrame) -> float:
        """Returns the sessions to a return: 1, unless most marks follow a gap, as weekly ones do.

        A gated curve's returns each cover one session, whatever is left out between them.
        """
        missed = marks["missed_sessions"].to_numpy()[1:]
        if not self.monitor.path or len(marks) < FEWEST_FOR_INTERVAL or np.median(missed) < 1:
            return 1.0
        return float(missed.mean() + 1)

    def session_with(self, returns: int) -> date | None:
        """Returns the session that brings the live returns to this number, if no mark is missed.

        None if they are in already, or if it lies beyond the calendar.
        """
        more = returns - self.current.n_live
        if more <= 0:
            return None
        if self.last_mark:
            start = self.calendar.session_until([self.last_mark])[0]
        else:
            # A first equity is no return yet, while a first return is.
            of_returns = not self.monitor.path or self.part("in_sample")["equity"].hasnans
            start = self.calendar.session_from([self.monitor.since])[0] - of_returns
        session = start + round(more * self.spacing(self.live))
        return self.calendar.dates[session].item() if session < len(self.calendar.dates) else None

    def stale_sessions(self, now: datetime) -> int | None:
        """Returns the sessions that have opened since the last live mark's."""
        if self.last_mark is None:
            return None
        opened = self.calendar.session_at(to_stamps([now]))[0]
        return max(int(opened - self.calendar.session_until([self.last_mark])[0]), 0)

    def marks_hash(self, through: date) -> str:
        """Returns the hash of the marks up to a day, in-sample and live alike."""
        days, lines = self._dated_lines
        return hash_of(lines[: np.searchsorted(days, np.datetime64(through), side="right")])

    def as_drawn_under(self, rules: Rules) -> "Curve":
        """Returns the curve to hold against a record with these rules: this, or all calls'."""
        return self._of_all_calls if counts_all_calls(rules) else self

    def with_live_returns(self, returns: pd.Series) -> "Curve":
        """Returns this curve with other live returns, which are indexed by their dates."""
        live = self.live.set_index("date").reindex(returns.index.rename("date")).reset_index()
        growth = growth_of(returns)
        live = live.assign(part="live", period_return=returns.to_numpy(float), growth=growth)
        live["drawdown"] = drawdown_of(growth)
        live["missed_sessions"] = live["missed_sessions"].fillna(0)
        others = self.rows[self.rows["part"] != "live"]
        return replace(self, rows=pd.concat([others, live], ignore_index=True))

    def has_marks_of(self, record: Mapping[str, Any]) -> bool:
        """Returns whether the marks are exactly those that a ledger row or an amendment saw."""
        return bool(record["marks_hash"] == self.marks_hash(date.fromisoformat(record["date"])))

    def backtest_hash(self) -> str | None:
        return hash_of(_lines(self.part("backtest"))) if self.monitor.backtest else None

    @cached_property
    def history(self) -> History:
        return history_of(self._marks)

    @cached_property
    def _of_all_calls(self) -> "Curve":
        if self.gated is None:
            return self
        marks = self.gated.all_call_marks
        marks = marks[marks["strategy"] == self.monitor.name].reindex(columns=self.rows.columns)
        return Curve(self.monitor, self.calendar, marks.assign(part="live"))

    @property
    def _marks(self) -> pd.DataFrame:
        return self.rows[self.rows["part"].isin(["in_sample", "live"])]

    @cached_property
    def _dated_lines(self) -> tuple[Dates, list[str]]:
        return to_dates(self._marks["date"]), _lines(self._marks)

    def _excess(self, marks: pd.DataFrame) -> tuple[Floats, float]:
        """Returns the returns less the risk-free rate, and how many of them make a year."""
        periods = self.sessions_per_year / self.spacing(marks)
        returns = marks["period_return"].dropna().to_numpy()
        return returns - self.monitor.risk_free / periods, periods


def growth_of(returns: pd.Series) -> Floats:
    """Returns what 1 has become after each return. A loss beyond the stake ends it at 0."""
    with np.errstate(all="ignore"):
        return np.cumprod(np.maximum(1 + returns.fillna(0).to_numpy(float), 0))


def drawdown_of(growth: Floats) -> Floats:
    """Returns the fall from the peak so far, the starting value of 1 included."""
    return 1 - growth / np.maximum.accumulate(np.maximum(growth, 1))


def today_on(calendar: Calendar, now: datetime) -> date:
    """Returns the date on the exchange's wall clock."""
    return calendar.local_dates(to_stamps([now]))[0].item()


def _lines(marks: pd.DataFrame) -> list[str]:
    """Returns a line for each mark, to ten digits, so that a spreadsheet's save is no revision."""
    columns = (to_dates(marks["date"]), marks["equity"], marks["flow"], marks["period_return"])
    return [
        return_line(day, change) if np.isnan(equity) else f"{day} {equity:.9e} {flow + 0.0:.9e}"
        for day, equity, flow, change in zip(*columns, strict=True)
    ]
