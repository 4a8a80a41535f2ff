"""What a run says about a strategy's marks and records, beside its verdict."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta

import pandas as pd

from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.monitor.amendments import unexplained
from ambang_pipelines.monitor.curve import Curve
from ambang_pipelines.monitor.gate import NO_FORWARD_CALL
from ambang_pipelines.monitor.jumps import jumps_in, jumps_text
from ambang_pipelines.monitor.reading.moments import days_late
from ambang_pipelines.monitor.rules import sessions_text
from ambang_pipelines.monitor.standing import Standing
from ambang_pipelines.wording import count, listing


def closed_day_warnings(marks: pd.DataFrame, calendar: Calendar) -> Iterator[str]:
    """Yields a warning of moves on closed days: the curve trades elsewhere, or is misdated."""
    moved = _days_with_a_move(marks)
    days = moved[~calendar.is_session(moved)].unique()
    if len(days):
        advice = 'For a market that never closes, set calendar = "24/7" under [[monitor]].'
        yield (
            f"the curve moves on {count(len(days), 'day')} when {calendar.name} is closed (first "
            f"on {days[0]:%Y-%m-%d}). Each counts with the session before. "
            f"{_misdating(moved, calendar) or advice}"
        )


def misdated_benchmark_warnings(
    marks: pd.DataFrame, calendar: Calendar, path: str
) -> Iterator[str]:
    """Yields a warning of misdating alone, as a benchmark may trade on days that are closed."""
    advice = _misdating(_days_with_a_move(marks), calendar)
    if advice:
        yield f"its benchmark, {path}, moves when {calendar.name} is closed. {advice}"


def _days_with_a_move(marks: pd.DataFrame) -> pd.Series:
    if "equity" in marks:
        moves = (marks["equity"] - marks["flow"]) / marks["equity"].shift() - 1
    else:
        moves = marks["period_return"]
    return marks["day"][moves.abs() > 1e-9]


def _misdating(moved: pd.Series, calendar: Calendar) -> str | None:
    late = days_late(moved, calendar)
    if not late:
        return None
    return (
        f"The dates look a day {'late' if late > 0 else 'early'}: date each mark with its "
        "own session, or check timezone under [[monitor]]."
    )


def future_signal_warnings(posted_at: pd.Series, now: datetime) -> Iterator[str]:
    # A signal with a bare date is stamped with the end of its day.
    future = posted_at[posted_at > now + timedelta(days=2)]
    if len(future):
        yield (
            f"the curve leaves out {count(len(future), 'signal')} dated in the future, from "
            f"{future.min():%Y-%m-%d} on. Check the dates."
        )


def curve_warnings(curve: Curve, now: datetime) -> Iterator[str]:
    yield from _arrival_warnings(curve, now)
    for name in ("live", curve.reference_from):
        marks = curve.part(name)
        yield from _gap_warnings(curve, marks, name.replace("_", "-"))
    yield from _jump_warnings(curve.part(curve.reference_from))


def record_warnings(standing: Standing) -> Iterator[str]:
    gated = standing.curve.gated
    if gated and not gated.n_forward:
        yield f"it has no curve yet. {NO_FORWARD_CALL}"
    yield from _jump_warnings(standing.curve.live, standing.ledger.accepted_jumps)
    changes = unexplained(standing)
    if changes:
        yield (
            f"{'; '.join(changes)}. The ledger keeps its rows as they were, and go-live stays "
            "shut until this is put back or `ambang amend` records why."
        )


def _arrival_warnings(curve: Curve, now: datetime) -> Iterator[str]:
    monitor, stale = curve.monitor, curve.stale_sessions(now)
    future = curve.part("future")
    if len(future):
        yield (
            f"{count(len(future), 'mark')} from {future['date'].min():%Y-%m-%d} on can't be "
            "counted before their day comes. Check the dates."
        )
    elif not monitor.path and curve.rows["part"].eq("backtest").all():
        # `record_warnings` can tell whether any call is forward.
        return
    elif stale is None:
        last = f" The last is of {curve.rows['date'].max():%Y-%m-%d}." if len(curve.rows) else ""
        yield f"there is no mark on or after since, {monitor.since}.{last}"
    elif stale > monitor.max_stale_sessions:
        source = f"what writes {monitor.path}" if monitor.path else "the signals and the bars"
        yield (
            f"marks have stopped arriving. The last is of {curve.last_mark}, "
            f"{sessions_text(stale, curve.calendar.name)} ago. Check {source}."
        )


def _gap_warnings(curve: Curve, marks: pd.DataFrame, part: str) -> Iterator[str]:
    after_gaps = marks[marks["missed_sessions"] > 0]
    spacing = curve.spacing(marks)
    if spacing > 1:
        yield (
            f"the {part} marks come every {spacing:.1f} sessions, so a year counts as "
            f"{curve.sessions_per_year / spacing:.0f} returns."
        )
    elif len(after_gaps):
        cause = "" if curve.monitor.path else ", as none of their gated signals was priced"
        yield (
            f"no mark on {count(after_gaps['missed_sessions'].sum(), f'{part} session')}{cause} "
            f"(before {listing(after_gaps['date'].dt.date, most=3)}). Gaps are never filled."
        )


def _jump_warnings(marks: pd.DataFrame, accepted: Collection[str] = ()) -> Iterator[str]:
    jumps = jumps_in(marks, accepted)
    if len(jumps):
        yield (
            f"the equity {jumps_text(jumps)}. That counts as a return. If money was "
            'paid in or out, give it a column: columns = { flow = "..." }.'
        )
