"""`compute_statistics`: the statistics of a caller's own markouts, once they are checked."""

from collections.abc import Callable
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.clusters import assign_clusters
from ambang_pipelines.audit.markouts.statuses import PRICED, STATUSES
from ambang_pipelines.audit.ranks.statistics import estimate_horizons, statistics_table
from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.reading import Column, cells_of
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.vocabulary import side_of, word_key
from ambang_pipelines.stats.pool import threads as thread_pool
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.toml import from_arguments
from ambang_pipelines.wording import count, listing

REQUIRED = ("symbol", "t0", "direction", "confidence", "horizon", "adjusted_bps")
OPTIONAL = ("status", "session", "cluster_id")


def compute_statistics(
    frame: pd.DataFrame,
    *,
    gate: float = 0.95,
    resamples: int = 10_000,
    timezone: str = "America/New_York",
    threads: int | None = None,
) -> pd.DataFrame:
    """Returns the `statistics` table of any frame of markouts: a row for each horizon and estimand.

    `frame` has a row for each signal and horizon, with the columns symbol, t0, direction,
    confidence (from 0 to 1), horizon ("1h", "close", "5d"...) and adjusted_bps, which is already
    turned to the signal's direction, and is missing where the signal could not be priced.
    The columns status, session and cluster_id are used if they are there.

    `gate` is the least confidence that `gate_mean_bps` admits. Without a session column, a row's
    session is the date of its t0 in `timezone`, the exchange's. `threads` is one for each core by
    default; neither it nor the order of the rows changes a digit.

    Raises `InputError` for a frame or an argument that can't be used.
    """
    audit = from_arguments(AuditSettings, gate=gate, resamples=resamples)
    if threads is not None and (not isinstance(threads, int | np.integer) or threads < 1):
        raise InputError(f"threads={threads!r} is no count.", "Give 1 or more, or leave it out.")

    markouts = as_markouts(frame, timezone, audit.cluster_minutes)
    horizons = sorted(map(Horizon, markouts["horizon"].unique()), key=lambda h: (h.order, h))
    with thread_pool(threads) as pool:
        return statistics_table(estimate_horizons(markouts, horizons, audit, pool), audit.gate)


def as_markouts(frame: pd.DataFrame, timezone: str, cluster_minutes: int) -> pd.DataFrame:
    """Returns `frame` with every required and optional column, each in the type of `markouts`."""
    _require_columns(frame)
    for name in (*REQUIRED[:-1], *OPTIONAL):
        if name in frame:
            _refuse(frame[name], frame[name].isna(), "is missing", "Fill it in, or drop the row.")

    markouts = pd.DataFrame(
        {
            "symbol": frame["symbol"].astype("str"),
            "t0": _times(frame["t0"], _zone(timezone)),
            "direction": _spelled(frame["direction"], _side),
            "confidence": _confidences(frame["confidence"]),
            "horizon": _spelled(frame["horizon"], Horizon),
            "adjusted_bps": _numbers(frame["adjusted_bps"]),
        }
    )
    # Beside 1d, 24h is another horizon: that of a market that never shuts.
    if not (markouts["horizon"] == "1d").any():
        markouts["horizon"] = markouts["horizon"].replace("24h", "1d")
    markouts["status"] = _statuses(frame, markouts["adjusted_bps"])
    markouts["adjusted_bps"] = markouts["adjusted_bps"].where(markouts["status"].isin(PRICED))
    days = frame["session"] if "session" in frame else markouts["t0"]
    if days.dtype.kind != "M":
        days = _column(days).dates().required().set_axis(frame.index)
    markouts["session"] = days.dt.tz_localize(None).dt.normalize()
    markouts = markouts.reset_index(drop=True)
    if "cluster_id" in frame:
        return markouts.assign(cluster_id=frame["cluster_id"].astype("str").array)
    # Within each horizon, so that a horizon with other signals can't move an anchor.
    return markouts.assign(cluster_id=assign_clusters(markouts, cluster_minutes, ["horizon"]))


def _require_columns(frame: pd.DataFrame) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"The markouts are a {type(frame).__name__}, not a pandas DataFrame.",
            "Convert them first, as with .to_pandas() or pandas.DataFrame(...).",
        )
    missing = [name for name in REQUIRED if name not in frame.columns]
    if missing:
        raise InputError(
            f"The frame has no column {listing(missing, most=6)}. "
            f"It has {listing(frame.columns, most=20) or 'none'}.",
            f"Rename or add columns, so that it has {listing(REQUIRED, most=6)}.",
        )
    twice = set(frame.columns[frame.columns.duplicated()]) & {*REQUIRED, *OPTIONAL}
    if twice:
        raise InputError(f"The frame has {listing(sorted(twice))} twice.", "Keep one of each.")
    if frame.empty:
        raise InputError("The frame has no rows.", "Check the filter that made it.")


def _refuse(values: pd.Series, bad: pd.Series, fault: str, mend: str) -> None:
    rows = np.flatnonzero(bad)
    if len(rows):
        first = f"index {values.index[rows[0]]}: {values.iloc[rows[0]]}"
        raise InputError(f'"{values.name}" {fault} in {count(len(rows), "row")} ({first}).', mend)


def _column(values: pd.Series) -> Column:
    """Returns values that are not yet in their type, for the reader of every file."""
    return cells_of(values.reset_index(drop=True).to_frame(), "The frame").column(str(values.name))


def _numbers(values: pd.Series) -> pd.Series:
    # Widening a float32 0.95 would give 0.949999988, which a gate of 0.95 turns away.
    if values.dtype != np.float64:
        return _column(values).numbers().optional().set_axis(values.index)
    _refuse(values, np.isinf(values), "is not a finite number", "Give a number there.")
    return values


def _confidences(values: pd.Series) -> pd.Series:
    confidence = _numbers(values)
    mend = "Divide it by its scale: 8 out of 10 is 0.8."
    _refuse(values, ~confidence.between(0, 1), "is not from 0 to 1", mend)
    return confidence


def _spelled(values: pd.Series, spell: Callable[[str], str]) -> pd.Series:
    """Returns each distinct value in its one spelling.

    `spell` raises `ValueError` with the mend.
    """
    codes, distinct = pd.factorize(values)
    spellings = []
    for code, value in enumerate(distinct):
        try:
            spellings.append(spell(str(value)))
        except ValueError as error:
            _refuse(values, codes == code, "can't be read", str(error))
    return pd.Series(pd.array(spellings, dtype="str").take(codes), index=values.index)


def _side(text: str) -> str:
    side = side_of(word_key(text), {})
    if side is None or side not in DIRECTIONS:
        raise ValueError("Write BULLISH or BEARISH (or 1 or -1), and leave neutral rows out.")
    return side


def _status(text: str) -> str:
    if text not in STATUSES:
        raise ValueError(f"{suggest(text, STATUSES)} Or drop the column.")
    return text


def _statuses(frame: pd.DataFrame, returns: pd.Series) -> pd.Series:
    if "status" not in frame:
        return pd.Series(np.where(returns.isna(), "pending", "ok"), index=frame.index, dtype="str")
    status = _spelled(frame["status"], _status)
    mend = "Give the return, or a status that says why there is none."
    _refuse(frame["status"], status.isin(PRICED) & returns.isna(), "has no adjusted_bps", mend)
    return status


def _zone(timezone: str) -> ZoneInfo:
    try:
        return ZoneInfo(timezone)
    except (ZoneInfoNotFoundError, ValueError, TypeError, OSError):
        mend = 'Name the exchange\'s, as in "America/New_York".'
        raise InputError(f'There is no time zone "{timezone}".', mend) from None


def _times(values: pd.Series, zone: ZoneInfo) -> pd.Series:
    """Returns times on the exchange's wall clock, where one with no offset is taken to be."""
    if not isinstance(values.dtype, pd.DatetimeTZDtype):
        values = _column(values).times(zone.key).required().set_axis(values.index)
    bad = ~values.dt.year.between(1900, 2200)
    _refuse(values, bad, "is not a time", "Write it like 2026-06-08T13:30:00Z.")
    return values.dt.tz_convert(zone)
