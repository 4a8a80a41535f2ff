"""The day that each mark belongs to.

1. A time of day is on its day by the exchange's clock.
2. Midnight is a date, since programs write one so, often in UTC. Among snapshots it is a time.
3. Where the curve moves from Tuesday to Saturday, midnight is the end of the day before.
"""

import pandas as pd

from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.monitor.reading.checks import require_within
from ambang_pipelines.reading import Column

_BETWEEN_SNAPSHOTS = pd.Timedelta(hours=6)


def moments(column: Column, calendar: Calendar) -> pd.DataFrame:
    """Returns each row's `day`, `timed`, `midnight` and `at`, which orders the rows of a day."""
    written = column.times("UTC")
    wall = column.parsed(written.wall, "is not a date").required()
    day = wall.dt.normalize()
    timed, midnight = wall != day, (wall == day) & ~written.date_only
    if timed.mean() > 0.5:
        gaps = wall.drop_duplicates().sort_values().diff()
        near = (gaps <= _BETWEEN_SNAPSHOTS) | (gaps.shift(-1) <= _BETWEEN_SNAPSHOTS)
        timed |= midnight & wall.isin(wall[near.index[near]])
    at = day.dt.tz_localize("UTC")
    if timed.any():
        at[timed] = column.only(timed).times().required()
        local = at[timed].dt.tz_convert(calendar.zone).dt.tz_localize(None)
        day[timed] = local.dt.normalize()
        midnight[timed] = local == day[timed]
    require_within(column, day, calendar)
    return pd.DataFrame({"day": day, "at": at, "timed": timed, "midnight": midnight})


def closed_days(
    column: Column, rows: pd.DataFrame, moved: pd.Series, calendar: Calendar
) -> tuple[pd.Series, list[str]]:
    """Returns the `day` of `moments`, put back by one where a midnight is the end of its day."""
    midnight = rows["midnight"]
    if midnight.sum() < 2 or days_late(rows["day"][moved & midnight], calendar) != 1:
        return rows["day"], []
    return rows["day"].mask(midnight, rows["day"] - pd.Timedelta(days=1)), [
        f'{column.place(midnight.idxmax())}: each midnight in "{column.name}" is read as the end '
        f"of the day before, because only then does the curve move on {calendar.name}'s sessions."
    ]


def days_late(moves: pd.Series, calendar: Calendar) -> int:
    """Returns 1 if the days of these `moves` fit the sessions only a day earlier, -1 if later, else
    0.

    A market that never closes fits no better either way. Weekly or monthly marks show nothing.
    """
    days = moves.drop_duplicates().sort_values()
    if days.diff().median() != pd.Timedelta(days=1):
        return 0
    closed = {n: (~calendar.is_session(days - pd.Timedelta(days=n))).sum() for n in (0, 1, -1)}
    return next((n for n in (1, -1) if 4 * closed[n] < closed[0]), 0)
