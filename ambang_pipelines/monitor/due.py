"""The rows that a ledger lacks.

A month's row is dated its last session, and is due once a later session has a mark. It is read
from the marks up to its date alone, so it does not matter when, or how often, the study runs. It
holds the hash of those marks, and the marks themselves where they differ from the row before's.

A month that was DEGRADED by the rules agreed when it ended stays so, whatever they have become.
"""

from dataclasses import asdict, replace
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
from ambang_pipelines.monitor.ledger import Ledger, Row, is_format_1
from ambang_pipelines.monitor.rules import Rules, changed_rules, rules_hash
from ambang_pipelines.monitor.verdict import DEGRADED, known


def month_ends(curve: Curve) -> list[date]:
    """Returns the last session of each month that has a live mark and a mark after it."""
    months = np.unique(curve.live["date"].to_numpy().astype("datetime64[M]"))[:-1]
    last_days = months + np.timedelta64(1, "M") - np.timedelta64(1, "D")
    return list(curve.calendar.dates[curve.calendar.session_until(last_days)].tolist())


def due_rows(curve: Curve, rules: Rules, ledger: Ledger) -> list[Row]:
    """Returns the months after the last row. One before it is never slipped in."""
    last = max((row["date"][:7] for row in ledger.own), default="")
    ends = [end for end in month_ends(curve) if f"{end:%Y-%m}" > last]
    seen: History = next(reversed(ledger.marks_by_row.values()), {})
    rows: list[Row] = []
    for end in ends:
        marks = differences(seen, marks_until(curve.history, end.isoformat()))
        seen = with_differences(seen, marks)
        rows.append(
            _row(curve, end, rules)
            | _judged(curve, end, rules, ledger)
            | {"imported": False, "backfilled": end != ends[-1]}
            | {"marks_hash": curve.marks_hash(end), "marks": marks}
        )
    if rows and ledger.own and is_format_1(ledger.own[-1]) and curve.gated:
        # Rows of format 1 kept only a hash. With their marks on record, a rescaling can be told.
        last_row = ledger.own[-1]
        history = curve.as_drawn_under(last_row["rules"]).history
        rows[0] = {**rows[0], "all_call_marks": marks_until(history, last_row["date"])}
    return rows


def _judged(curve: Curve, end: date, rules: Rules, ledger: Ledger) -> dict[str, Any]:
    """Returns a month's verdict and figures. Easing the rules after its end dodges no strike."""
    reading, agreed = curve.reading(end), ledger.rules_agreed_on(end.isoformat())
    if agreed is None or not changed_rules(agreed, rules):
        return asdict(reading)
    bars = {name: agreed[name] for name in ("min_days", "min_power", "risk_free")}
    bars["reference_sharpe"] = ledger.reference_under(agreed)
    before = replace(curve, monitor=curve.monitor.model_copy(update=bars)).reading(end)
    if before.verdict == DEGRADED and reading.verdict != DEGRADED:
        reading = before
    return asdict(reading) | {"agreed_streak": agreed["retire_streak"]}


def imported_rows(
    old: pd.DataFrame, curve: Curve, rules: Rules, ledger: Ledger
) -> tuple[list[Row], list[str]]:
    """Returns an older ledger's new rows, and the dates of those that say something else."""
    recorded = {(row["date"], row["n_live"]): row for row in ledger.rows if row["imported"]}
    new: list[Row] = []
    differing = []
    for imported in old.itertuples():
        written = {"verdict": imported.verdict, "live_sharpe": known(imported.live_sharpe)}
        row = _row(curve, imported.date.date(), rules) | written
        row |= {
            "n_live": int(imported.n_live),
            "imported": True,
            "reference_sharpe": curve.reference,
        }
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
