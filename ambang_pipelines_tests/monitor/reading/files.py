"""Writing a curve's file, and reading its marks."""

import pandas as pd

from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.monitor.reading.curves import read_curve
from ambang_pipelines.study.monitor import CurveSettings
from ambang_pipelines_tests.monitor.desk import sessions

JUNE = pd.bdate_range("2025-06-02", "2025-06-13")


def read_in(folder, path, **settings):
    return read_curve(folder, CurveSettings(path=path, **settings), get_calendar("XNYS"))


def by_day(marks, column="equity"):
    return list(zip(marks.rows["day"].dt.day, marks.rows[column], strict=True))


def table(**columns):
    days = sessions(len(columns["equity"])).date
    return pd.DataFrame({"date": days, **columns}).to_csv(index=False)


def epochs(days, hours):
    local = (days + pd.Timedelta(hours=hours)).tz_localize("America/New_York")
    return local.as_unit("s").astype("int64")
