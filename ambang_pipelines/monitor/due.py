"""The rows that a ledger lacks.

A month's row is dated its last session, and is due once a later session has a mark. It is read
from the marks up to its date alone, so it does not matter when, or how often, the study runs. It
holds the hash of those marks, and the marks themselves where they differ from the row before's.
"""

from dataclasses import asdict
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.monitor.curve import Curve
from ambang_pipelines.monitor.history import (
    History,
    differences,
    marks_until,
    with_differences,
)
from ambang_pipelines.monitor.ledger import Ledger, Row
from ambang_pipelines.monitor.rules import Rules, rules_hash
from ambang_pipelines.monitor.verdict import known


def month_ends(curve: Curve) -> list[date]:
    """The last session of each month that has a live mark and a mark after it."""
    months = np.unique(curve.live["date"].to_numpy().astype("datetime64[M]"))[:-1]
    last_days = (months + 1).astype("datetime64[D]") - 1
    return list(curve.calendar.dates[curve.calendar.session_until(last_days)].tolist())


def due_rows(curve: Curve, rules: Rules, ledger: Ledger) -> list[Row]:
    """The months after the last row. One before it is never slipped in."""
    last = max((row["date"][:7] for row in ledger.own), default="")
    ends = [end for end in month_ends(curve) if f"{end:%Y-%m}" > last]
    seen: History = next(reversed(ledger.marks_by_row.values()), {})
    rows: list[Row] = []
    for end in ends:
        marks = differences(seen, marks_until(curve.history, end.isoformat()))
        seen = with_differences(seen, marks)
        rows.append(
            _row(curve, end, rules)
            | asdict(curve.reading(end))
            | {"imported": False, "backfilled": end != ends[-1]}
            | {"marks_hash": curve.marks_hash(end), "marks": marks}
        )
    return rows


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
        row |= {"n_live": int(each.n_live), "imported": True, "reference_sharpe": curve.reference}
        first = recorded.setdefault((row["date"], row["n_live"]), row)
        if first is row:
            new.append(row)
        elif any(first[name] != value for name, value in written.items()):
            differing.append(row["date"])
    return new, differing


def _row(curve: Curve, day: date, rules: Rules) -> dict[str, Any]:
    return {
        "strategy": curve.monitor.name,
        "date": day.isoformat(),
        "rules_hash": rules_hash(rules),
        "rules": rules,
    }
