"""Standings as rows of the monitor's tables."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import date, datetime, timedelta
from typing import Any

import pandas as pd

from ambang_pipelines.monitor.amendments import changes_text, verdicts_text
from ambang_pipelines.monitor.curve import today_on
from ambang_pipelines.monitor.gate import judge_gate
from ambang_pipelines.monitor.ledger import Row
from ambang_pipelines.monitor.rules import counts_all_calls
from ambang_pipelines.monitor.standing import Standing
from ambang_pipelines.monitor.tables import AMENDMENTS, CURRENT_READINGS, GATE, VERDICTS


def verdicts_table(standings: Sequence[Standing]) -> pd.DataFrame:
    rows = [
        asdict(reading)
        | {name: row[name] for name in ("strategy", "date", "verdict", "imported", "rules_hash")}
        | {
            "reading": reading.verdict,
            "degraded_streak": streak.strikes,
            "retired": streak.retired_on is not None,
            "backfilled": row.get("backfilled", False),
            "all_calls": not row["imported"] and counts_all_calls(row["rules"]),
            "revised": standing.ledger.is_revised(row, standing.curve),
            "marks_hash": row.get("marks_hash"),
        }
        for standing in standings
        for row, reading, streak in zip(
            standing.ledger.rows, standing.readings, standing.streaks[0], strict=True
        )
    ]
    return VERDICTS.of_rows(rows).sort_values(["strategy", "date"], kind="stable")


def amendments_table(amendments: Iterable[Row]) -> pd.DataFrame:
    rows = [
        {**amendment, "changes": changes_text(amendment)}
        | {"verdicts_seen": verdicts_text(amendment["verdicts_seen"])}
        for amendment in amendments
    ]
    return AMENDMENTS.of_rows(rows)


def gate_table(standings: Sequence[Standing], now: datetime) -> pd.DataFrame:
    rows = [
        {"strategy": standing.name, "criterion": criterion, **asdict(outcome)}
        for standing in standings
        for criterion, outcome in judge_gate(standing, now).items()
    ]
    return GATE.of_rows(rows)


def readings_table(standings: Sequence[Standing], now: datetime) -> pd.DataFrame:
    return CURRENT_READINGS.of_rows([_current_reading(standing, now) for standing in standings])


def _current_reading(standing: Standing, now: datetime) -> dict[str, Any]:
    curve, reading = standing.curve, standing.curve.current
    passed = all(outcome.passed for outcome in judge_gate(standing, now).values())
    return {
        **asdict(reading),
        **asdict(curve.comparison),
        "benchmark": standing.benchmark if curve.comparison.n_compared else None,
        "strategy": standing.name,
        "as_of": today_on(curve.calendar, now),
        "since": curve.monitor.since,
        "last_mark": curve.last_mark,
        "powered_on": curve.session_with(reading.n_live + (reading.returns_needed or 0)),
        "first_verdict_on": curve.session_with(curve.monitor.min_days),
        "reference_from": None if curve.reference is None else curve.reference_from,
        "sequential_low": curve.bound.low,
        "excess_sequential_low": curve.comparison.excess_bound.low,
        "periods_per_year": curve.sessions_per_year / curve.spacing(curve.live),
        "total_return": curve.live["growth"].iloc[-1] - 1 if reading.n_live else None,
        "max_drawdown": curve.max_drawdown,
        "missed_sessions": curve.live["missed_sessions"].sum(),
        "stale_sessions": curve.stale_sessions(now),
        "degraded_streak": standing.streak.strikes,
        "retired": bool(standing.retirements),
        "gate_passed": passed,
        "look_again_on": None if passed or standing.retirements else _next_look(standing, now),
    }


def _next_look(standing: Standing, now: datetime) -> date:
    """Returns the day that ends every wait for go-live or else one four weeks away."""
    curve, monitor = standing.curve, standing.curve.monitor
    today = today_on(curve.calendar, now)
    returns = max(
        monitor.min_live_trading_days, curve.bound.first_look if monitor.sequential else 0
    )
    waits = [
        day for day in (curve.session_with(returns), monitor.not_before) if day and day > today
    ]
    return max(waits, default=today + timedelta(weeks=4))
