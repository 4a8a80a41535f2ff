"""From marks as people keep them to rows of the `curves` table.

1. A mark belongs to the last session on or before its day, so a weekend's joins the Friday's.
2. A session's last equity counts, and its flows add up. Its returns compound.
3. Returns run between consecutive marks. A gap is counted, never filled.
4. The step from the last in-sample equity to the first live one belongs to neither part: a
   backtest and an account need not be on one scale.
"""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import to_dates
from ambang_pipelines.monitor.curve import drawdown_of, growth_of
from ambang_pipelines.monitor.history import GATED_COLUMNS
from ambang_pipelines.monitor.tables import CURVES

# Far beyond any account, and far below where the arithmetic overflows.
_LARGEST_GAIN = 1e6
_LARGEST_GROWTH = 1e100
# A file's clock may be east of the exchange's, but none is further ahead of UTC than this.
_EARLIEST_CLOCK = timedelta(hours=14)


def latest_date(now: datetime) -> date:
    """Returns the latest date that it is anywhere."""
    return (now.astimezone(UTC) + _EARLIEST_CLOCK).date()


def build_curve(
    marks: pd.DataFrame, strategy: str, calendar: Calendar, since: date, now: datetime
) -> pd.DataFrame:
    """Returns the rows of `curves`.

    `marks` come in time order, with `day` and either `period_return` or `equity` and `flow`.
    """
    today = latest_date(now)
    parts = []
    # Apart, so that a weekend that is yet to come can't join a Friday that has.
    for is_future, some in marks.groupby(to_dates(marks["day"]) > np.datetime64(today)):
        sessions = _by_session(some, calendar)
        is_live = to_dates(sessions["day"]) >= np.datetime64(since)
        part = np.where(is_future, "future", np.where(is_live, "live", "in_sample"))
        parts += [
            _with_returns(rows, calendar).assign(strategy=strategy, part=name)
            for name, rows in sessions.groupby(part, sort=False)
        ]
    return CURVES.typed(pd.concat(parts)) if parts else CURVES.empty()


def _by_session(marks: pd.DataFrame, calendar: Calendar) -> pd.DataFrame:
    """Returns one row per session, indexed by its number."""
    grouped = marks.groupby(calendar.session_until(marks["day"]))
    if "equity" in marks:
        return grouped.agg(day=("day", "last"), equity=("equity", "last"), flow=("flow", "sum"))
    # Its first day, so that a live weekend can't bring an in-sample Friday's return along.
    sessions = grouped.first()
    compounded = (1 + marks["period_return"]).groupby(grouped.ngroup()).prod().to_numpy() - 1
    # Adding 1 and taking it away again would cost a lone return its last digits.
    sessions["period_return"] = sessions["period_return"].where(grouped.size() == 1, compounded)
    return sessions


def _with_returns(rows: pd.DataFrame, calendar: Calendar) -> pd.DataFrame:
    session = rows.index.to_numpy()
    curve = rows.reindex(
        columns=["equity", "flow", "period_return", "benchmark_level", *GATED_COLUMNS]
    )
    curve["date"] = calendar.dates[session]
    if "equity" in rows:
        curve["period_return"] = (rows["equity"] - rows["flow"]) / rows["equity"].shift() - 1
        _require_flows_fit(curve)
    growth = growth_of(curve["period_return"])
    is_absurd = ~(growth < _LARGEST_GROWTH) | (curve["period_return"] > _LARGEST_GAIN)
    if is_absurd.any():
        day = curve["date"][is_absurd].iloc[0]
        raise InputError(
            f"the curve grows beyond belief by {day:%Y-%m-%d}.",
            "Check that mark, and the unit of the values.",
        )
    return curve.assign(
        missed_sessions=np.diff(session, prepend=session[0] - 1) - 1,
        growth=growth,
        drawdown=drawdown_of(growth),
    )


def _require_flows_fit(curve: pd.DataFrame) -> None:
    unfit = curve[(curve["flow"] >= curve["equity"]) & curve["period_return"].notna()]
    if len(unfit):
        mark = next(unfit.itertuples())
        raise InputError(
            f"the flow of {mark.flow:,.2f} on {mark.date:%Y-%m-%d} is as large as the equity "
            f"after it, {mark.equity:,.2f}.",
            "A flow is what was paid in or out since the mark before, not a running total, and "
            "the equity on its row includes it.",
        )
