"""A monitor with no path: from the audit's tables to its marks, and to what stands behind them.

1. The marks are those of the forward calls alone, as they were first seen, less the cost.
2. They run from the first forward call to the last row of the log that was seen in time. So calls
   that are supplied afterwards add no live day, at either end.
3. A call that entered and has no price at the close is in no mark. `unexited_calls` says what the
   gate charges for it.
"""

from datetime import datetime

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.marking import map_entries
from ambang_pipelines.audit.markouts.pricing import Entry, return_bps
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import BarSource
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import Floats, to_stamps
from ambang_pipelines.market.t0 import calendar_t0
from ambang_pipelines.monitor.gated import gated_marks
from ambang_pipelines.monitor.loading import calendar_of, warn_about
from ambang_pipelines.monitor.tables import ALL_CALL_MARKS, GATED_RECORD, UNEXITED_CALLS
from ambang_pipelines.monitor.warnings import future_signal_warnings
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.study import Study
from ambang_pipelines.study.monitor import MonitorSettings


def forward_marks(
    study: Study,
    monitor: MonitorSettings,
    forward_markouts: pd.DataFrame,
    seen_signals: pd.DataFrame,
    bars: BarSource,
    now: datetime,
) -> pd.DataFrame:
    """Returns the monitor's marks, as `gated_marks` gives them.

    With no forward call there are none.

    `seen_signals` are the rows of `signals`, each with its `first_seen_at`.
    """
    calendar, conventions = calendar_of(study, monitor), Conventions.of(study.audit, bars)
    closes = _at_the_close(study, forward_markouts)
    closes = closes[closes["posted_at"] <= now]
    rows = seen_signals[seen_signals["funnel_stage"] != "out_of_window"]
    warn_about(monitor.name, future_signal_warnings(rows["posted_at"], now))

    first_day, last_session = monitor.since, -1
    if len(closes):
        first_day = closes["session"].min().date()
        latest = _posted_in_time(study, rows[rows["posted_at"] <= now], conventions).nlargest(1)
        last_heard = max(
            *calendar.session_from([closes["session"].max()]),
            *calendar_t0(to_stamps(latest), calendar, "minute")[1],
            -1,
        )
        today = calendar.session_at(to_stamps([now]))[0]
        last_session = min(last_heard, _last_priced_session(conventions), today)
    benchmark = bars.load(conventions.benchmark)
    audit = study.audit
    return gated_marks(
        closes, audit.gate, calendar, first_day, last_session, benchmark, audit.cost_bps
    )


def gated_record_table(
    study: Study,
    forward_markouts: pd.DataFrame,
    revisions: pd.DataFrame,
    assumptions: pd.DataFrame,
    early_gains: pd.DataFrame,
) -> pd.DataFrame:
    """Returns the one row of `gated_record`."""
    withholding = assumptions[assumptions["withholds"]]
    sentences = withholding[["text", "remedy"]].stack().dropna().tolist()
    if study.signals and study.signals.logged_live and early_gains["suspect"].any():
        sentences.append(
            "The calls that count on your word look like a leak, or a wrong clock. Check the "
            "log's times, or remove logged_live, so that only calls that a run saw are counted."
        )
    row = {
        "n_forward": _at_the_close(study, forward_markouts)["adjusted_bps"].count(),
        "n_revisions": len(revisions),
        "cost_bps": study.audit.cost_bps,
        "withheld": " ".join(sentences) or None,
    }
    return GATED_RECORD.of_rows([row])


def unexited_calls_table(
    study: Study, forward_markouts: pd.DataFrame, market: Market
) -> pd.DataFrame:
    """Returns the rows of `unexited_calls`.

    A call that could not leave is held to its symbol's next price. One that has no later price is
    charged the largest move that any gated call made, as a loss.
    """
    conventions, closes = market.conventions, _at_the_close(study, forward_markouts)
    gated = closes[closes["confidence"] >= study.audit.gate]
    calendar = conventions.calendar
    due = calendar.closes[calendar.session_from(gated["session"])]
    has_no_exit = gated["t0_price_raw"].notna() & gated["adjusted_bps"].isna()
    calls = gated[has_no_exit & (due <= conventions.cutoff)]
    if calls.empty:
        return UNEXITED_CALLS.empty()
    entries = calls.assign(calendar_t0=calls["t0"])
    held = map_entries(entries, _held_until_it_trades, conventions, market.map_symbols)["bps"]
    worst = -np.max(gated["adjusted_bps"].dropna().abs().to_numpy(), initial=0)
    resumed = ~np.isnan(held)
    charged = np.where(resumed, signs_of(calls["direction"]) * held, worst)
    return UNEXITED_CALLS.stack([calls.assign(resumed=resumed, charged_bps=charged)])


def all_call_marks_table(study: Study, markouts: pd.DataFrame, market: Market) -> pd.DataFrame:
    """Returns the rows of `all_call_marks`, for each monitor with no path."""
    conventions, closes = market.conventions, _at_the_close(study, markouts)
    benchmark, last = market.bars.load(conventions.benchmark), _last_priced_session(conventions)
    frames = []
    for monitor in study.monitor:
        if not monitor.path:
            calendar = calendar_of(study, monitor)
            marks = gated_marks(closes, study.audit.gate, calendar, monitor.since, last, benchmark)
            frames.append(marks.assign(strategy=monitor.name, date=marks["day"]))
    return ALL_CALL_MARKS.stack(frames)


def _at_the_close(study: Study, markouts: pd.DataFrame) -> pd.DataFrame:
    if "close" not in study.horizons:
        name = next(monitor.name for monitor in study.monitor if not monitor.path)
        raise InputError(
            f'The monitor "{name}" follows the gated signals at the close, and the study '
            "does not mark that horizon.",
            'Add "close" to horizons under [audit] in ambang.toml (it needs bars with an open), '
            "or give the monitor the path of a curve.",
        )
    return markouts[markouts["horizon"] == "close"]


def _last_priced_session(conventions: Conventions) -> int:
    calendar = conventions.calendar
    return int(calendar.session_at(conventions.cutoff - calendar.is_continuous))


def _posted_in_time(study: Study, signals: pd.DataFrame, conventions: Conventions) -> pd.Series:
    """Returns the times of the rows seen within a session. A HOLD shows that a feed lives."""
    if study.signals and study.signals.logged_live:
        return signals["posted_at"]
    posted, seen = (
        conventions.calendar.session_at(to_stamps(signals[name]))
        for name in ("posted_at", "first_seen_at")
    )
    return signals["posted_at"][seen - posted <= 1]


def _held_until_it_trades(entry: Entry, stock: History, benchmark: History) -> dict[str, Floats]:
    """Returns a long's return to the first price from its close on, less the benchmark's."""
    conventions = stock.conventions
    close = conventions.calendar.closes[entry.session]
    bar = stock.closes.first_between(close, np.full_like(close, conventions.cutoff))
    beside = benchmark.closes.last_between(entry.t0, np.where(bar.found, bar.at, close))
    hedge = np.nan_to_num(return_bps(entry.benchmark, beside, benchmark))
    return {"bps": return_bps(entry.stock, bar, stock) - hedge}
