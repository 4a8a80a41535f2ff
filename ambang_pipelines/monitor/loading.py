"""From each monitor's files, or the gated signals, to its curve."""

from collections.abc import Iterable
from datetime import date, datetime

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar, audit_calendar, get_calendar
from ambang_pipelines.market.stamps import Floats, to_dates
from ambang_pipelines.monitor.benchmarks import benchmark_symbol, benchmark_warnings, levels_as_of
from ambang_pipelines.monitor.curve import Curve
from ambang_pipelines.monitor.gated import GatedRecord
from ambang_pipelines.monitor.marks import build_curve, latest_date
from ambang_pipelines.monitor.reading.curves import Marks, read_backtest, read_benchmark, read_curve
from ambang_pipelines.monitor.rules import calendar_name
from ambang_pipelines.monitor.tables import BENCHMARK_CLOSES, CURVES
from ambang_pipelines.monitor.warnings import (
    closed_day_warnings,
    curve_warnings,
    misdated_benchmark_warnings,
)
from ambang_pipelines.study import Study
from ambang_pipelines.study.audit import CONTINUOUS
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count


def curves_in(study: Study, rows: pd.DataFrame, gated: GatedRecord | None = None) -> list[Curve]:
    """Returns each monitor's share of the `curves` table. An older release's lacks some columns."""
    rows = rows.reindex(columns=list(CURVES.columns))
    return [
        Curve(
            monitor,
            calendar_of(study, monitor),
            rows[rows["strategy"] == monitor.name],
            None if monitor.path else gated,
        )
        for monitor in study.monitor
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
    gated_marks: pd.DataFrame | None,
    benchmark_closes: pd.DataFrame | None = None,
    gated: GatedRecord | None = None,
) -> Curve:
    """Returns the curve of a file or of the `gated_marks`, with its backtest and benchmark."""
    calendar = calendar_of(study, monitor)
    if gated_marks is None:
        marks = read_curve(study.inputs, monitor, calendar, monitor.since)
    else:
        marks = Marks(gated_marks, [])
    rows = _rows_of(marks, str(monitor.path), monitor, calendar, now)
    rows["benchmark_level"] = _benchmark_levels(study, monitor, marks, rows, now, benchmark_closes)
    if monitor.backtest:
        rows = pd.concat([_backtest(study, monitor, calendar, now), rows], ignore_index=True)
    curve = Curve(monitor, calendar, rows, None if monitor.path else gated)
    warn_about(monitor.name, [*curve_warnings(curve, now), *benchmark_warnings(curve)])
    return curve


def warn_about(strategy: str, messages: Iterable[str]) -> None:
    warn(*(f"{strategy}: {message}" for message in messages))


def _rows_of(
    marks: Marks, path: str, monitor: MonitorSettings, calendar: Calendar, now: datetime
) -> pd.DataFrame:
    warn(*marks.warnings)
    warn_about(monitor.name, closed_day_warnings(marks.rows, calendar))
    return _built(marks.rows, path, monitor.name, calendar, monitor.since, now)


def _built(
    marks: pd.DataFrame, path: str, strategy: str, calendar: Calendar, since: date, now: datetime
) -> pd.DataFrame:
    try:
        return build_curve(marks, strategy, calendar, since, now)
    except InputError as error:
        raise InputError(f"{path}: {error.problem}", error.mend) from None


def _backtest(
    study: Study, monitor: MonitorSettings, calendar: Calendar, now: datetime
) -> pd.DataFrame:
    """Returns the backtest before `since`: a reference with the live period would follow it."""
    path = monitor.backtest.path if monitor.backtest else ""
    marks = read_backtest(study.inputs, monitor, calendar)
    rows = _rows_of(marks, path, monitor, calendar, now)
    before = rows[rows["part"] == "in_sample"]
    if before.empty:
        raise InputError(
            f"{path} has no mark before {monitor.since}, when {monitor.name} went live.",
            "Give a backtest that ends before since, or set reference_sharpe instead.",
        )
    later = len(rows) - len(before)
    if later:
        warn(f"{path}: the reference leaves out {count(later, 'mark')} from {monitor.since} on.")
    return before.assign(part="backtest")


def _benchmark_levels(
    study: Study,
    monitor: MonitorSettings,
    marks: Marks,
    rows: pd.DataFrame,
    now: datetime,
    closes: pd.DataFrame | None,
) -> Floats:
    """Returns the benchmark's level, or NaN, for each of the `rows` that `marks` gave."""
    calendar = calendar_of(study, monitor)
    days = marks.rows["day"][to_dates(marks.rows["day"]) <= np.datetime64(latest_date(now))]
    if not (monitor.benchmark and monitor.benchmark.path):
        closes = BENCHMARK_CLOSES.empty() if closes is None else closes
        its = closes[closes["symbol"] == benchmark_symbol(study, monitor)]
        return levels_as_of(its.set_index("date")["close"], days, rows["date"], calendar)

    path, read = monitor.benchmark.path, read_benchmark(study.inputs, monitor.benchmark, calendar)
    warn(*read.warnings)
    warn_about(monitor.name, misdated_benchmark_warnings(read.rows, calendar, path))
    # Each of its days stands alone: a coin's weekend must not join the Friday before.
    daily = _built(read.rows, path, monitor.name, get_calendar(CONTINUOUS), date.min, now)
    levels = daily[(daily["part"] == "live") & (daily["growth"] > 0)].set_index("date")["growth"]
    found = levels_as_of(levels, days, rows["date"], calendar)
    is_inside = rows["date"].between(levels.index.min(), levels.index.max())
    gaps = rows["date"][(rows["part"] == "live") & is_inside & np.isnan(found)]
    if "period_return" in read.rows and len(gaps):
        raise InputError(
            f"{path} has no return for {count(len(gaps), 'date')} of {monitor.name}'s curve, "
            f"from {gaps.iloc[0]:%Y-%m-%d}.",
            "Add them, with 0 for a day when it did not trade, or give its closes instead.",
        )
    return found
