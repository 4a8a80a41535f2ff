"""All that the monitors ask of the clock."""

from datetime import datetime

import pandas as pd

from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.monitor.curve import today_on
from ambang_pipelines.monitor.loading import calendar_of
from ambang_pipelines.monitor.marks import latest_date
from ambang_pipelines.study import Study


def is_same_time(study: Study, posted_at: pd.Series, then: datetime, now: datetime) -> bool:
    """Returns whether the same inputs give the same curves, verdicts and gates at both times."""

    def reading(at: datetime) -> list[object]:
        calendars = [calendar_of(study, monitor) for monitor in study.monitor]
        days = [
            (today_on(calendar, at), calendar.session_at(to_stamps([at]))[0])
            for calendar in calendars
        ]
        return [latest_date(at), *days]

    return reading(then) == reading(now) and not (posted_at > then).any()
