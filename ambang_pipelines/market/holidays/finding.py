"""Which weekdays past a calendar's end were holidays.

1. Only a short gap counts, with bars before and after it. A longer one is missing data.
2. A day with no bar of the benchmark, nor of any other symbol, is a holiday.
3. If half or more of the symbols traded, it is a session that the benchmark lacks.
4. If fewer did, the bars can't tell. It stays a session, and there is no yes until it is listed in
   `closed_sessions` or `extra_sessions`.
"""

from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.market.bars import BarSource
from ambang_pipelines.market.calendar import AuditWithHolidays, audit_calendar
from ambang_pipelines.market.conventions import benchmark_of
from ambang_pipelines.market.holidays.tables import HOLIDAYS
from ambang_pipelines.market.stamps import to_dates
from ambang_pipelines.study import Study
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.wording import count, listing

# The kinds of assumption that are made here.
_KINDS = ("calendar", "holiday")


def find_holidays(bars: BarSource, audit: AuditSettings) -> pd.DataFrame:
    """Returns the `holidays` table. With no benchmark, every symbol's bars stand in for its."""
    calendar = audit_calendar(audit)
    last = calendar.session_at(max(bars.last_at.values(), default=0))
    # A log's own quotes come when they come, so a day without one shows nothing.
    if bars.resolution == "quotes" or calendar.dates[last] <= calendar.published_until:
        return HOLIDAYS.empty()

    traded = {
        symbol: np.flatnonzero(calendar.has_bars(bars.load(symbol, ["close"]).at))
        for symbol in bars.last_at
    }
    benchmark = benchmark_of(audit, traded)
    shown = traded[benchmark] if benchmark in traded else np.concatenate([*traded.values()])
    gaps = calendar.holidays_between(shown)
    gaps = gaps[~np.isin(calendar.dates[gaps], to_dates(audit.extra_sessions))]

    n_traded, n_listed = np.zeros(len(gaps), np.int64), np.zeros(len(gaps), np.int64)
    for sessions in traded.values():
        if len(sessions):
            n_traded += np.isin(gaps, sessions)
            n_listed += (sessions[0] <= gaps) & (gaps <= sessions[-1])
    # The benchmark is among those listed, and is not counted on either side.
    quiet = (n_traded == 0) | (2 * n_traded < n_listed - 1)
    days = pd.DataFrame({"date": calendar.dates[gaps], "n_traded": n_traded})
    return HOLIDAYS.typed(days[quiet])


def audit_with_holidays(audit: AuditSettings, holidays: pd.DataFrame) -> AuditSettings:
    """Returns the same settings, whose `audit_calendar` is closed on the table's holidays."""
    days = to_dates(holidays["date"][holidays["n_traded"] == 0]).tolist()
    if not days:
        return audit
    values: dict[str, Any] = dict(audit) | {"holidays": tuple(days)}
    return AuditWithHolidays.model_construct(audit.model_fields_set, **values)


def study_with_holidays(study: Study, holidays: pd.DataFrame) -> Study:
    """Returns the same study, with `audit_with_holidays` as its `audit`."""
    audit = audit_with_holidays(study.audit, holidays)
    return study if audit is study.audit else study.model_copy(update={"audit": audit})


def calendar_assumptions(
    audit: AuditSettings, holidays: pd.DataFrame | None, markouts: pd.DataFrame
) -> list[dict[str, object]]:
    """Returns the rows of `assumptions` for calls that enter or leave past the calendar's end."""
    calendar = audit_calendar(audit)
    times = markouts["exit_at"].fillna(markouts["t0"])
    if holidays is None or times.empty:
        return []
    last_day = calendar.local_dates([times.max().value])[0]
    if last_day <= calendar.published_until:
        return []

    days = to_dates(holidays["date"])
    is_closed = (holidays["n_traded"] == 0).to_numpy()
    found = count(int(is_closed.sum()), "holiday")
    rows: list[dict[str, object]] = [
        {
            "kind": "calendar",
            "text": f"The {calendar.name} calendar ends on {calendar.published_until}. After that, "
            f"each weekday is taken to be a session of the usual hours, but for {found} that the "
            "bars show.",
            "remedy": "Upgrade exchange-calendars, once it has the new year.",
            "withholds": False,
        }
    ]
    doubtful = [str(day) for day in days[~is_closed & (days <= last_day)]]
    if doubtful:
        rows.append(
            {
                "kind": "holiday",
                "text": f"The exchange is taken to have traded on {listing(doubtful)}, though "
                "only a few symbols have bars then, and the benchmark has none.",
                "remedy": f"If it was closed, set closed_sessions = [{', '.join(doubtful)}] under "
                "[audit] in ambang.toml. List a day on which it traded in extra_sessions.",
                "withholds": True,
            }
        )
    return rows


def without_published_days(
    table: str, frozen: pd.DataFrame, again: pd.DataFrame, audit: AuditSettings
) -> pd.DataFrame:
    """Returns a package's table less the rows that a newer exchange-calendars has made needless.

    They are the holidays that the calendar now has itself, and the assumptions about its end where
    the table, computed `again`, has none.
    """
    if table == HOLIDAYS.name:
        return frozen[audit_calendar(audit).is_session(frozen["date"])]
    if table == "assumptions" and not again["kind"].isin(_KINDS).any():
        return frozen[~frozen["kind"].isin(_KINDS)]
    return frozen
