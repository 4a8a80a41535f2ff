"""A curve's marks as the records hold them, and what counts as the same marks.

A file's marks are the user's own, so any change to them is a revision. The gated signals' marks
come from a vendor's prices, which are rounded anew at each dividend or split, and may come late.
"""

import hashlib
from collections.abc import Iterable, Mapping
from typing import NotRequired, TypedDict

import numpy as np
import pandas as pd

from ambang_pipelines.market.stamps import Floats, to_dates
from ambang_pipelines.stats.sharpe import FEWEST_FOR_INTERVAL


class Mark(TypedDict):
    """Named as in the `curves` table. Only a gated mark has the last three."""

    period_return: float | None
    rounding: NotRequired[float]
    n_signals: NotRequired[int]
    n_priced: NotRequired[int]


# Marks by their ISO dates.
History = Mapping[str, Mark]

GATED_COLUMNS = ["rounding", "n_signals", "n_priced"]
# Two curves are twins if this share of their returns agree, to this share of a usual move.
_AGREEING = 0.9
_CLOSENESS = 0.1


def history_of(rows: pd.DataFrame) -> History:
    """Returns the marks in rows of `curves`, to ten digits: a spreadsheet's save is no revision."""
    history = {}
    for day, row in zip(to_dates(rows["date"]).astype(str), rows.itertuples(), strict=True):
        change = None if np.isnan(row.period_return) else round(row.period_return, 10) + 0.0
        history[str(day)] = mark = Mark(period_return=change)
        if pd.notna(getattr(row, "rounding", None)):
            mark["rounding"] = round(row.rounding, 10)
            mark["n_signals"], mark["n_priced"] = int(row.n_signals), int(row.n_priced)
    return history


def marks_until(history: History, day: str) -> History:
    return {marked: mark for marked, mark in history.items() if marked <= day}


def hash_of(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def return_line(day: object, change: float) -> str:
    return f"{day} {round(change, 10) + 0.0:.10f}"


def hash_of_returns(history: History) -> str:
    """Returns what `Curve.marks_hash` gave for these marks of a curve of returns."""
    return hash_of(return_line(day, history[day]["period_return"] or 0) for day in sorted(history))


def differences(then: History, now: History) -> dict[str, Mark | None]:
    """Returns the marks that are new or moved beyond rounding, and None for those now gone."""
    gone: dict[str, Mark | None] = dict.fromkeys(sorted(then.keys() - now.keys()))
    return gone | {day: m for day, m in now.items() if day not in then or _moved(then[day], m)}


def with_differences(history: History, marks: Mapping[str, Mark | None]) -> History:
    return {day: mark for day, mark in {**history, **marks}.items() if mark}


def is_repriced(then: History, now: History) -> bool:
    """Returns whether gated marks differ only by the rounding of prices, or by late prices."""
    if not then or any("rounding" not in mark for mark in (*then.values(), *now.values())):
        return False
    for day, mark in differences(then, now).items():
        if mark is None:
            return False
        # A session had no mark if none of its gated signals was priced.
        old = then.get(day)
        was_waiting = old["n_signals"] == mark["n_signals"] if old else day > min(then)
        if not (was_waiting and mark["n_priced"] > (old["n_priced"] if old else 0)):
            return False
    return True


def are_twins(one: History, other: History) -> bool:
    """Returns whether two curves have the same returns where they overlap, at any scale or
    leverage.

    1. Returns are compounded between the dates that both have, and again one session apart, as a
       file on another clock would have them. Those on which neither moved are left out.
    2. The scale is their median ratio.
    3. Nine in ten must agree to a tenth of a usual move, which allows for rounding, fees and a few
       edited marks. Curves that are only correlated do not.
    """
    if min(len(one), len(other)) < FEWEST_FOR_INTERVAL:
        return False
    (days, levels), (other_days, other_levels) = _log_levels(one), _log_levels(other)
    _, at, other_at = np.intersect1d(days, other_days, return_indices=True)
    for lag in (0, -1, 1):
        inside = (other_at + lag >= 0) & (other_at + lag < len(other_levels))
        steps = (levels[at[inside]], other_levels[other_at[inside] + lag])
        if _are_proportional(*(np.expm1(np.diff(step)) for step in steps)):
            return True
    return False


def _moved(then: Mark, now: Mark) -> bool:
    before, after = then["period_return"], now["period_return"]
    counts = [(mark.get("n_signals"), mark.get("n_priced")) for mark in (then, now)]
    if before is None or after is None or counts[0] != counts[1]:
        return then != now
    return abs(after - before) > then.get("rounding", 0) + now.get("rounding", 0)


def _log_levels(history: History) -> tuple[list[str], Floats]:
    days = sorted(history)
    changes = np.array([history[day]["period_return"] or 0 for day in days])
    return days, np.cumsum(np.log1p(np.maximum(changes, -0.999)))


def _are_proportional(x: Floats, y: Floats) -> bool:
    moved = (x != 0) | (y != 0)
    x, y = x[moved], y[moved]
    if np.count_nonzero(x) < FEWEST_FOR_INTERVAL:
        return False
    scale = np.median(y[x != 0] / x[x != 0])
    usual = np.median(abs(y - np.median(y)))
    return bool(scale > 0 and np.mean(abs(y - scale * x) < _CLOSENESS * usual) >= _AGREEING)
