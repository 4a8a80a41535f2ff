"""What was seen between the ledger's rows: the latest marks, and the benchmark beside them.

A month's row comes too late to stop an edit made just after a bad week. So once a strategy has a
ledger, each run or look at the gate that sees more appends a *look* to `records/marks_seen.jsonl`.

1. A look holds the hash of the marks up to its date. Of a gated curve it also holds those that are
   new, so that a vendor's rescaling can be told from an edit.
2. The newest marks are left out, since they change honestly: a file's last, which a later snapshot
   replaces, and a gated curve's last week, whose bars a vendor may still restate.
3. A benchmark's levels are held on the scale of the first look. A dividend rescales every earlier
   level alike, so only a level that moves against the others is a revision.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, reduce
from typing import Any

import pandas as pd

from ambang_pipelines.monitor.curve import Curve
from ambang_pipelines.monitor.history import (
    History,
    differences,
    is_repriced,
    marks_until,
    with_differences,
)

LOOK_RECORDS = "marks_seen"
LOOK_KEY = ("strategy", "number")

_OPEN_MARKS_OF_A_FILE = 1
_OPEN_GATED_MARKS = 5
# Above what rounding to cents, twice over, does to a price of 10.
_BENCHMARK_ROUNDING = 1e-3


@dataclass(frozen=True, eq=False)
class Looks:
    """One strategy's looks since the last amendment that accepted its marks, oldest first."""

    rows: Sequence[Mapping[str, Any]]

    def revised_up_to(self, curve: Curve) -> str | None:
        """Returns the latest look's date if the marks are not those that it saw, else None."""
        if self._latest is None:
            return None
        day = str(self._latest["date"])
        if curve.monitor.path and (curve.last_mark or date.min).isoformat() <= day:
            # The mark that was left open may change, but it may not vanish.
            return day
        if curve.has_marks_of(self._latest):
            return None
        return None if is_repriced(self._marks, marks_until(curve.history, day)) else day

    def benchmark_revised_on(self, curve: Curve) -> str | None:
        """Returns the first date whose benchmark level is gone or has moved, or None.

        A benchmark that has no level at all fails a criterion of its own.
        """
        levels = _benchmark_levels(curve)
        if levels.empty or self._levels.empty:
            return None
        ratio = levels.reindex(self._levels.index) / self._levels
        stands = (ratio / ratio.dropna().median() - 1).abs() <= _BENCHMARK_ROUNDING
        return min(ratio.index[~stands], default=None)

    def news(self, curve: Curve) -> dict[str, Any] | None:
        """Returns the facts of a look at an unrevised curve, or None if it would add nothing."""
        left_open = _OPEN_MARKS_OF_A_FILE if curve.monitor.path else _OPEN_GATED_MARKS
        settled = curve.live["date"].iloc[:-left_open]
        if settled.empty:
            return None
        through = settled.iloc[-1].date()
        day, marks = through.isoformat(), {}
        if not curve.monitor.path:
            marks = differences(self._marks, marks_until(curve.history, day))
        levels = self._new_levels(curve)
        if self._latest and day <= self._latest["date"] and not (marks or levels):
            return None
        hashed = curve.marks_hash(through)
        return {"date": day, "marks_hash": hashed, "marks": marks, "benchmark": levels}

    def _new_levels(self, curve: Curve) -> dict[str, float]:
        levels = _benchmark_levels(curve).iloc[:-1]
        ratio = (self._levels / levels).dropna()
        scale = ratio.median() if len(ratio) else 1.0
        new = levels[~levels.index.isin(self._levels.index)] * scale
        return {day: float(f"{level:.8g}") for day, level in new.items()}

    @cached_property
    def _latest(self) -> Mapping[str, Any] | None:
        # After two branches' records are merged, the last need not be the latest.
        return max(reversed(self.rows), key=lambda look: look["date"], default=None)

    @cached_property
    def _marks(self) -> History:
        nothing: History = {}
        return reduce(with_differences, (look["marks"] for look in self.rows), nothing)

    @cached_property
    def _levels(self) -> pd.Series:
        levels = {day: level for look in self.rows for day, level in look["benchmark"].items()}
        return pd.Series(levels, dtype=float)


def _benchmark_levels(curve: Curve) -> pd.Series:
    """Returns a named benchmark's live levels by ISO date. No other bears on the gate."""
    if not curve.monitor.benchmark_name:
        return pd.Series(dtype=float)
    marks = curve.live.dropna(subset="benchmark_level")
    return marks["benchmark_level"].set_axis(marks["date"].dt.strftime("%Y-%m-%d"))
