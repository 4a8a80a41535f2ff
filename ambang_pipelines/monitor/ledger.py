"""The ledger: one row per strategy and month, and the rows imported from an older one.

A month's row is dated its last session, and is due once a later session has a mark. It is read
from the marks up to its date alone, so it does not matter when, or how often, the study runs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.monitor.curve import Curve
from ambang_pipelines.monitor.rules import Rules, rules_hash
from ambang_pipelines.monitor.verdict import Reading, from_summary, judge, known

Row = Mapping[str, Any]

VERDICT_RECORDS = "verdicts"
VERDICT_KEY = ("strategy", "date", "imported", "n_live")


@dataclass(frozen=True, eq=False)
class Ledger:
    """One strategy's rows and amendments, each in the order in which they were appended."""

    strategy: str
    rows: Sequence[Row]
    amendments: Sequence[Row]

    @cached_property
    def own(self) -> list[Row]:
        """The rows that Ambang read from the marks."""
        return [row for row in self.rows if not row["imported"]]

    def trusts(self, row: Row) -> bool:
        """Whether a row may reset the streak, or be the last verdict without being DEGRADED.

        Anyone can write an imported row. So it must come before the months that Ambang read for
        itself, and with the first import: one added later could undo a RETIRE.
        """
        if not row["imported"]:
            return True
        first = next(each for each in self.rows if each["imported"])
        is_earlier = not self.own or row["date"][:7] < self.own[0]["date"][:7]
        return is_earlier and row.get("recorded_at") == first.get("recorded_at")

    def verdicts_seen(self) -> list[dict[str, str]]:
        by_date = sorted(self.rows, key=lambda row: row["date"])
        return [{"date": row["date"], "verdict": row["verdict"]} for row in by_date]


def split_ledgers(rows: Sequence[Row], amendments: Sequence[Row]) -> dict[str, Ledger]:
    """The ledger of each strategy that has any record."""
    names = dict.fromkeys(row["strategy"] for row in [*rows, *amendments])
    return {
        name: Ledger(
            name,
            [row for row in rows if row["strategy"] == name],
            [row for row in amendments if row["strategy"] == name],
        )
        for name in names
    }


def month_ends(curve: Curve) -> list[date]:
    """The last session of each month that has a live mark and a mark after it."""
    months = np.unique(curve.live["date"].to_numpy().astype("datetime64[M]"))[:-1]
    last_days = (months + 1).astype("datetime64[D]") - 1
    return list(curve.calendar.dates[curve.calendar.session_until(last_days)].tolist())


def due_rows(curve: Curve, rules: Rules, ledger: Ledger) -> list[Row]:
    """The months after the last row. One before it is never slipped in."""
    last = max((row["date"][:7] for row in ledger.own), default="")
    ends = [end for end in month_ends(curve) if f"{end:%Y-%m}" > last]
    return [
        _row(curve, end, rules)
        | asdict(curve.reading(end))
        | {"imported": False, "backfilled": end != ends[-1], "marks_hash": curve.marks_hash(end)}
        for end in ends
    ]


def imported_rows(
    old: pd.DataFrame, curve: Curve, rules: Rules, ledger: Ledger
) -> tuple[list[Row], list[str]]:
    """The rows of an older ledger that are new, and the dates of those that say something else."""
    recorded = {(row["date"], row["n_live"]): row for row in ledger.rows if row["imported"]}
    new: list[Row] = []
    differing = []
    for each in old.itertuples():
        written = {"verdict": each.verdict, "live_sharpe": known(each.live_sharpe)}
        row = _row(curve, each.date.date(), rules) | written
        row |= {"n_live": int(each.n_live), "imported": True}
        first = recorded.setdefault((row["date"], row["n_live"]), row)
        if first is row:
            new.append(row)
        elif any(first[name] != value for name, value in written.items()):
            differing.append(row["date"])
    return new, differing


def reading_of(row: Row, curve: Curve) -> Reading:
    """A row as it counts. An imported one is judged anew, from its own count and Sharpe ratio."""
    if not row["imported"]:
        return Reading(**{field.name: row[field.name] for field in fields(Reading)})
    live = from_summary(row["n_live"], row["live_sharpe"], curve.sessions_per_year)
    return judge(live, curve.reference, curve.monitor)


def is_revised(row: Row, curve: Curve) -> bool:
    """Whether the marks behind a row, or behind an amendment, have changed since."""
    then = row.get("marks_hash")
    return then is not None and then != curve.marks_hash(date.fromisoformat(row["date"]))


def _row(curve: Curve, day: date, rules: Rules) -> dict[str, Any]:
    return {
        "strategy": curve.monitor.name,
        "date": day.isoformat(),
        "rules_hash": rules_hash(rules),
        "rules": rules,
    }
