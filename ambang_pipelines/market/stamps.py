"""Stamps: instants as int64 nanoseconds since 1970, UTC.

pandas and DuckDB hand out several units, and comparing two of them as integers silently
misplaces minutes. Every crossing between frames and arrays goes through here.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Stamps = NDArray[np.int64]
Dates = NDArray[np.datetime64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

MICROSECOND = 1000
MINUTE = 60 * 10**9
DAY = 24 * 60 * MINUTE
NO_STAMP = np.iinfo(np.int64).min


def to_stamps(times: Any) -> Stamps:
    """Times with a zone as stamps. A missing time is `NO_STAMP`."""
    if isinstance(times, pd.Series) and isinstance(times.dtype, pd.DatetimeTZDtype):
        return times.array.as_unit("ns").asi8
    index = pd.DatetimeIndex(times)
    if index.tz is None and index.notna().any():
        raise TypeError("These times have no zone, and Ambang never guesses one.")
    return index.as_unit("ns").asi8


def to_times(stamps: Any) -> pd.DatetimeIndex:
    """Stamps as the tables hold them: microseconds, UTC."""
    naive = np.asarray(stamps, dtype=np.int64).view("datetime64[ns]").astype("datetime64[us]")
    return pd.DatetimeIndex(naive).tz_localize("UTC")


def to_dates(days: Any) -> Dates:
    """Dates, or midnights with no zone, as `datetime64[D]`."""
    return np.asarray(days, dtype="datetime64[D]")


def unbroken_runs(numbers: Indices) -> list[Indices]:
    """Returns rising numbers in runs that have no gap: 1, 2, 5 gives 1, 2 and then 5."""
    return np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1) if len(numbers) else []


def iso(time: Any) -> str:
    """Returns one time or stamp as ISO 8601 UTC: 2026-06-08T13:30:00Z."""
    moment = pd.Timestamp(time, tz="UTC") if isinstance(time, int | np.integer) else time
    return str(pd.Timestamp(moment).tz_convert("UTC").isoformat()).replace("+00:00", "Z")
