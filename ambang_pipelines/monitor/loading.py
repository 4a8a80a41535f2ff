"""From each monitor's files, or the gated signals, to its curve."""

from collections.abc import Callable, Iterable
from datetime import date, datetime

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.chain import unadjusted_market
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar, get_calendar
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.monitor.curve import Curve, today_on
from ambang_pipelines.monitor.gated import gated_marks
from ambang_pipelines.monitor.marks import build_curve
from ambang_pipelines.monitor.reading.curves import Marks, read_backtest, read_curve
from ambang_pipelines.monitor.rules import calendar_name
from ambang_pipelines.monitor.warnings import closed_day_warnings, curve_warnings
from ambang_pipelines.signals.tables import SIGNALS
from ambang_pipelines.store.run import Run
from ambang_pipelines.study import Study
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines.wording import count

Warn = Callable[[str], None]


def study_curves(run: Run) -> pd.DataFrame:
    """The `curves` table."""
    curves = [
        load_curve(run.study, each, run.now, run.warn, None if each.path else _gated(run, each))
        for each in run.study.monitor
    ]
    return pd.concat([curve.rows for curve in curves])


def curves_in(study: Study, rows: pd.DataFrame) -> list[Curve]:
    """Each monitor's share of the `curves` table."""
    return [
        Curve(each, calendar_of(study, each), rows[rows["strategy"] == each.name])
        for each in study.monitor
    ]


def calendar_of(study: Study, monitor: MonitorSettings) -> Calendar:
    calendar = get_calendar(calendar_name(study, monitor))
    if not monitor.path and calendar.name != get_calendar(study.audit.calendar).name:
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
    study: Study, monitor: MonitorSettings, now: datetime, warn: Warn, gated: pd.DataFrame | None
) -> Curve:
    """A monitor's curve, from its file or from the `gated` marks, with its backtest."""
    calendar = calendar_of(study, monitor)
    today = today_on(calendar, now)
    marks = read_curve(study.folder, monitor, calendar) if gated is None else Marks(gated, [])
    parts = [_built(marks, str(monitor.path), monitor, calendar, today, warn)]
    if monitor.backtest:
        parts.insert(0, _backtest(study, monitor, calendar, today, warn))
    curve = Curve(monitor, calendar, pd.concat(parts, ignore_index=True))
    warn_about(monitor.name, curve_warnings(curve, now), warn)
    return curve


def warn_about(strategy: str, messages: Iterable[str], warn: Warn) -> None:
    for message in messages:
        warn(f"{strategy}: {message}")


def _built(
    marks: Marks, path: str, monitor: MonitorSettings, calendar: Calendar, today: date, warn: Warn
) -> pd.DataFrame:
    for message in marks.warnings:
        warn(message)
    warn_about(monitor.name, closed_day_warnings(marks.rows, calendar), warn)
    try:
        return build_curve(marks.rows, monitor.name, calendar, monitor.since, today)
    except InputError as error:
        raise InputError(f"{path}: {error.problem}", error.mend) from None


def _backtest(
    study: Study, monitor: MonitorSettings, calendar: Calendar, today: date, warn: Warn
) -> pd.DataFrame:
    """Only what comes before `since`: a reference that took in the live period would follow it."""
    path = monitor.backtest.path if monitor.backtest else ""
    marks = read_backtest(study.folder, monitor, calendar)
    rows = _built(marks, path, monitor, calendar, today, warn)
    before = rows[rows["part"] == "in_sample"]
    if before.empty:
        raise InputError(
            f"{path} has no mark before {monitor.since}, when {monitor.name} went live.",
            "Give a backtest that ends before since, or set reference_sharpe instead.",
        )
    if later := len(rows) - len(before):
        warn(f"{path}: the reference leaves out {count(later, 'mark')} from {monitor.since} on.")
    return before.assign(part="backtest")


def _gated(run: Run, monitor: MonitorSettings) -> pd.DataFrame:
    """The gated signals' marks, up to the last signal of any kind or the cutoff."""
    study, calendar = run.study, calendar_of(run.study, monitor)
    if "close" not in study.horizons:
        raise InputError(
            f'The monitor "{monitor.name}" follows the gated signals at the close, and the study '
            "does not mark that horizon.",
            'Add "close" to horizons under [audit] in ambang.toml (it needs bars with an open), '
            "or give the monitor the path of a curve.",
        )
    closes, signals = run.read(MARKOUTS, ["close"]), run.read(SIGNALS)
    posted_at = signals["posted_at"][signals["funnel_stage"] != "out_of_window"]
    heard = [*calendar.session_from(closes["session"].nlargest(1))]
    heard += [*calendar.first_minute_after(to_stamps(posted_at.nlargest(1)))[1]]
    cutoff = calendar.session_at([unadjusted_market(study, run).conventions.cutoff])[0]
    last_session = min(max(heard, default=-1), cutoff)
    return gated_marks(closes, study.audit.gate, calendar, monitor.since, last_session)
