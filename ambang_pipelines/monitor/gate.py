"""The go-live criteria. Each function is one, and is named as the `gate` table names it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from ambang_pipelines.monitor.comparison import uncompared
from ambang_pipelines.monitor.curve import today_on
from ambang_pipelines.monitor.standing import Standing
from ambang_pipelines.monitor.verdict import DEGRADED, OK
from ambang_pipelines.stats.sequential import FIRST_LOOK
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines.wording import count, listing

_AMEND = "Put it back, or say why with `ambang amend`."


@dataclass(frozen=True)
class Outcome:
    passed: bool
    value: str | None
    required: str | None
    note: str | None = None


def judge_gate(standing: Standing, now: datetime) -> dict[str, Outcome]:
    """The outcome of every criterion that applies. The gate opens only if all of them pass."""
    return {
        criterion.__name__: criterion(standing, now)
        for criterion in CRITERIA
        if criterion is not beats_benchmark or standing.curve.monitor.benchmark_name
    }


def not_before(standing: Standing, now: datetime) -> Outcome:
    day, today = standing.curve.monitor.not_before, today_on(standing.curve.calendar, now)
    if day is None:
        return Outcome(True, str(today), None, "Not set.")
    return Outcome(today >= day, str(today), f"{day} or later")


def min_live_trading_days(standing: Standing, now: datetime) -> Outcome:
    curve = standing.curve
    n, least = curve.current.n_live, curve.monitor.min_live_trading_days
    earliest, missed = curve.session_with(least), int(curve.live["missed_sessions"].sum())
    notes = (
        earliest
        and earliest >= today_on(curve.calendar, now)
        and f"The earliest date is {earliest}.",
        missed and f"{count(missed, 'session')} had no mark.",
    )
    return Outcome(n >= least, str(n), f"at least {least}", _joined(*notes))


def forward_sharpe_lower(standing: Standing, now: datetime) -> Outcome:
    curve = standing.curve
    return _above_zero(
        curve.monitor, curve.current.n_live, curve.current.sharpe_low, curve.sequential_low
    )


def beats_benchmark(standing: Standing, now: datetime) -> Outcome:
    curve, found, name = standing.curve, standing.curve.comparison, standing.benchmark
    monitor, outside = curve.monitor, uncompared(curve.live)
    if len(outside) > monitor.max_stale_sessions:
        mend = "Add them."
        if monitor.benchmark and monitor.benchmark.symbol:
            mend = "Add any bars that are missing, and run `ambang run`."
        lacks = f"{count(len(outside), 'date')} of the curve, from {outside.iloc[0]:%Y-%m-%d}"
        return Outcome(False, None, "above 0", f"{name} lacks {lacks}. {mend}")
    outcome = _above_zero(monitor, found.n_compared, found.excess_low, found.excess_sequential_low)
    if found.n_compared > 1 and found.excess_sharpe is None:
        note = f"Its return less that of {name} does not vary, so it has no Sharpe ratio."
        return replace(outcome, note=note)
    what = f"The lower bound on the Sharpe ratio of its return less that of {name}."
    return replace(outcome, note=_joined(what, outcome.note))


def _above_zero(
    monitor: MonitorSettings, n: int, fixed: float | None, anytime: float | None
) -> Outcome:
    """A Sharpe ratio's lower end, by the monitor's choice of bound."""
    if monitor.sequential:
        low = anytime
        note = f"This is the anytime-valid bound; the 95% interval's is {_signed(fixed)}."
    else:
        low, note = fixed, f"The anytime-valid bound, for repeated looks, is {_signed(anytime)}."
    if anytime is None and n < FIRST_LOOK:
        note = f"The anytime-valid bound starts at {FIRST_LOOK} returns."
    value = None if low is None else _signed(low)
    return Outcome(low is not None and low > 0, value, "above 0", note)


def oos_monitor_verdict(standing: Standing, now: datetime) -> Outcome:
    last = standing.streak.last
    verdict = last.reading if last else None
    notes = (
        verdict not in (OK, DEGRADED) and "This is no evidence either way.",
        f"The row of {last.date}." if last else "The ledger has no row yet.",
        verdict != DEGRADED == standing.curve.current.verdict and "Today's reading is DEGRADED.",
    )
    return Outcome(verdict != DEGRADED, verdict, f"not {DEGRADED}", _joined(*notes))


def retire_streak(standing: Standing, now: datetime) -> Outcome:
    streak, limit = standing.streak, standing.curve.monitor.retire_streak
    retired = [
        f"since {day}" + ("" if name == standing.name else f" as {name}")
        for name, day in standing.retirements.items()
    ]
    note = f"RETIRE, {listing(retired)}. Lifting it takes an amendment of its own."
    return Outcome(
        not retired, str(streak.strikes), f"fewer than {limit}", note if retired else None
    )


def max_drawdown(standing: Standing, now: datetime) -> Outcome:
    deepest, limit = standing.curve.max_drawdown, standing.curve.monitor.max_drawdown
    value = None if deepest is None else f"{deepest:.2%}"
    if limit is None:
        return Outcome(True, value, None, "Not set.")
    return Outcome(round(deepest or 0, 12) <= limit, value, f"at most {limit:.2%}")


def fresh_data(standing: Standing, now: datetime) -> Outcome:
    curve = standing.curve
    stale, most = curve.stale_sessions(now), curve.monitor.max_stale_sessions
    required = f"at most {count(most, 'session')} old"
    if len(future := curve.part("future")):
        note = f"Marks are dated in the future, up to {future['date'].max():%Y-%m-%d}."
        return Outcome(False, None, required, note)
    if stale is None:
        return Outcome(False, None, required, "There is no live mark.")
    return Outcome(stale <= most, str(stale), required, f"The last mark is of {curve.last_mark}.")


def rules_unchanged(standing: Standing, now: datetime) -> Outcome:
    changes, twins, removed = standing.changed_rules, standing.judged_before_as, standing.removed
    faults = _joined(
        changes and f"Changed: {'; '.join(changes)}.",
        twins and f"The same curve had verdicts before, as {listing(twins)}.",
        removed and f"The ledger has verdicts for {listing(removed)}, with no monitor now.",
    )
    required = "unchanged or amended"
    if faults:
        return Outcome(False, "changed", required, f"{faults} {_AMEND}")
    ledger = standing.ledger
    if ledger.amendments:
        return Outcome(True, "amended", required, f"{count(len(ledger.amendments), 'amendment')}.")
    if not ledger.own:
        return Outcome(True, "unchanged", required, "The first ledger row will fix them.")
    first = ledger.own[0].get("recorded_at")
    known = sum(row.get("recorded_at") == first for row in ledger.own)
    note = f"They went on record with {known:,} months already known." if known > 1 else None
    return Outcome(True, "unchanged", required, note)


def history_unchanged(standing: Standing, now: datetime) -> Outcome:
    required = "unchanged or amended"
    if standing.outdated:
        return Outcome(False, None, required, "Only a verified run can tell.")
    if revised := standing.revised_dates:
        note = f"The marks up to {revised[0]} are not those that the ledger saw. {_AMEND}"
        return Outcome(False, "revised", required, note)
    return Outcome(True, "amended" if standing.was_revised else "unchanged", required)


def verified_run(standing: Standing, now: datetime) -> Outcome:
    if not (standing.audited or standing.unverified):
        return Outcome(True, None, None, "Not needed without [signals].")
    why = standing.unverified
    note = why and f"{why} Mend that with `ambang run`."
    return Outcome(why is None, "no" if why else "yes", "yes", note)


CRITERIA: tuple[Callable[[Standing, datetime], Outcome], ...] = (
    not_before,
    min_live_trading_days,
    forward_sharpe_lower,
    beats_benchmark,
    oos_monitor_verdict,
    retire_streak,
    max_drawdown,
    fresh_data,
    rules_unchanged,
    history_unchanged,
    verified_run,
)


def _signed(ratio: float | None) -> str:
    return "undefined" if ratio is None else f"{ratio:+.3f}"


def _joined(*sentences: object) -> str | None:
    """Those that apply: one that does not is falsy."""
    return " ".join(str(each) for each in sentences if each) or None
