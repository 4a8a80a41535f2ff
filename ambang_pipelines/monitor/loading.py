"""From each monitor's files, or the gated signals, to its curve."""

from collections.abc import Iterable
from datetime import date, datetime

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import BarSource
from ambang_pipelines.market.calendar import Calendar, audit_calendar, get_calendar
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.market.t0 import calendar_t0
from ambang_pipelines.monitor.benchmarks import benchmark_symbol, benchmark_warnings
from ambang_pipelines.monitor.curve import Curve
from ambang_pipelines.monitor.gated import gated_marks
from ambang_pipelines.monitor.marks import build_curve
from ambang_pipelines.monitor.reading.curves import Marks, read_backtest, read_benchmark, read_curve
from ambang_pipelines.monitor.rules import calendar_name
from ambang_pipelines.monitor.tables import BENCHMARK_CLOSES, CURVES
from ambang_pipelines.monitor.warnings import (
    closed_day_warnings,
    curve_warnings,
    future_signal_warnings,
)
from ambang_pipelines.study import Study
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count


def curves_in(study: Study, rows: pd.DataFrame) -> list[Curve]:
    """Each monitor's share of the `curves` table. An older release's lacks some columns."""
    rows = rows.reindex(columns=list(CURVES.columns))
    return [
        Curve(each, calendar_of(study, each), rows[rows["strategy"] == each.name])
        for each in study.monitor
    ]


def calendar_of(study: Study, monitor: MonitorSettings) -> Calendar:
    calendar = get_calendar(calendar_name(study, monitor))
    if calendar.name == audit_calendar(study.audit).name:
        calendar = audit_calendar(study.audit)
    elif not monitor.path:
        raise InputError(
            f'ambang.toml: the monitor "{monitor.name}" follows the gated signals, which are '
            f"priced on {study.audit.calendar}, not on {monitor.calendar}.",
            "Leave calendar out of that [[monitor]].",
        )
    if not calendar.dates[0] <= np.datetime64(monitor.since) <= calendar.dates[-1]:
        raise InputError(
            f'ambang.toml: since of the monitor "{monitor.name}", {monitor.since}, lies outside '
            f"the {calendar.name} calendar.",
            "Give the date of its first live mark.",
        )
    return calendar


def load_curve(
    study: Study,
    monitor: MonitorSettings,
    now: datetime,
    gated: pd.DataFrame | None,
    benchmark_closes: pd.DataFrame | None = None,
) -> Curve:
    """A monitor's curve, from its file or the `gated` marks, with its backtest and benchmark."""
    calendar = calendar_of(study, monitor)
    marks = read_curve(study.folder, monitor, calendar) if gated is None else Marks(gated, [])
    parts = [_built(marks, str(monitor.path), monitor, calendar, now)]
    levels = _benchmark_levels(study, monitor, parts[0], now, benchmark_closes)
    parts[0]["benchmark_level"] = levels.reindex(parts[0]["date"]).to_numpy(float)
    if monitor.backtest:
        parts.insert(0, _backtest(study, monitor, calendar, now))
    curve = Curve(monitor, calendar, pd.concat(parts, ignore_index=True))
    warn_about(monitor.name, [*curve_warnings(curve, now), *benchmark_warnings(curve)])
    return curve


def warn_about(strategy: str, messages: Iterable[str]) -> None:
    warn(*(f"{strategy}: {message}" for message in messages))


def _built(
    marks: Marks, path: str, monitor: MonitorSettings, calendar: Calendar, now: datetime
) -> pd.DataFrame:
    warn(*marks.warnings)
    warn_about(monitor.name, closed_day_warnings(marks.rows, calendar))
    try:
        return build_curve(marks.rows, monitor.name, calendar, monitor.since, now)
    except InputError as error:
        raise InputError(f"{path}: {error.problem}", error.mend) from None


def _backtest(
    study: Study, monitor: MonitorSettings, calendar: Calendar, now: datetime
) -> pd.DataFrame:
    """Only what comes before `since`: a reference that took in the live period would follow it."""
    path = monitor.backtest.path if monitor.backtest else ""
    marks = read_backtest(study.folder, monitor, calendar)
    rows = _built(marks, path, monitor, calendar, now)
    before = rows[rows["part"] == "in_sample"]
    if before.empty:
        raise InputError(
            f"{path} has no mark before {monitor.since}, when {monitor.name} went live.",
            "Give a backtest that ends before since, or set reference_sharpe instead.",
        )
    if later := len(rows) - len(before):
        warn(f"{path}: the reference leaves out {count(later, 'mark')} from {monitor.since} on.")
    return before.assign(part="backtest")


def _benchmark_levels(
    study: Study,
    monitor: MonitorSettings,
    marks: pd.DataFrame,
    now: datetime,
    closes: pd.DataFrame | None,
) -> pd.Series:
    """By date. With no benchmark, it is empty."""
    if not (monitor.benchmark and (path := monitor.benchmark.path)):
        closes = BENCHMARK_CLOSES.empty() if closes is None else closes
        its = closes[closes["symbol"] == benchmark_symbol(study, monitor)]
        return its.set_index("date")["close"]
    calendar = calendar_of(study, monitor)
    read = read_benchmark(study.folder, monitor.benchmark, calendar)
    rows = _built(read, path, monitor.model_copy(update={"since": date.min}), calendar, now)
    levels = rows[(rows["part"] == "live") & (rows["growth"] > 0)].set_index("date")["growth"]
    days = marks["date"][marks["part"] == "live"]
    gaps = days[days.between(levels.index.min(), levels.index.max()) & ~days.isin(levels.index)]
    if "period_return" in read.rows and len(gaps):
        raise InputError(
            f"{path} has no return for {count(len(gaps), 'date')} of {monitor.name}'s curve, "
            f"from {gaps.iloc[0]:%Y-%m-%d}.",
            "Add them, with 0 for a day when it did not trade, or give its closes instead.",
        )
    return levels


def gated_signals_marks(
    study: Study,
    monitor: MonitorSettings,
    markouts: pd.DataFrame,
    signals: pd.DataFrame,
    bars: BarSource,
    now: datetime,
) -> pd.DataFrame:
    """The gated signals' marks, up to the last signal of any kind, the cutoff or now."""
    calendar = calendar_of(study, monitor)
    if "close" not in study.horizons:
        raise InputError(
            f'The monitor "{monitor.name}" follows the gated signals at the close, and the study '
            "does not mark that horizon.",
            'Add "close" to horizons under [audit] in ambang.toml (it needs bars with an open), '
            "or give the monitor the path of a curve.",
        )
    closes = markouts[(markouts["horizon"] == "close") & (markouts["posted_at"] <= now)]
    posted_at = signals["posted_at"][signals["funnel_stage"] != "out_of_window"]
    warn_about(monitor.name, future_signal_warnings(posted_at, now))
    heard = [*calendar.session_from(closes["session"].nlargest(1))]
    heard += [
        *calendar_t0(to_stamps(posted_at[posted_at <= now].nlargest(1)), calendar, "minute")[1]
    ]
    conventions = Conventions.of(study.audit, bars)
    ends = calendar.session_at([conventions.cutoff - calendar.is_continuous, *to_stamps([now])])
    last_session = min(max(heard, default=-1), *ends)
    benchmark = bars.load(conventions.benchmark)
    return gated_marks(closes, study.audit.gate, calendar, monitor.since, last_session, benchmark)
