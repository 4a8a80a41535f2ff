"""The go-live criteria. Each function is one, and is named as the `gate` table names it.

A criterion that does not apply to a strategy returns None.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime

from ambang_pipelines.monitor.comparison import uncompared
from ambang_pipelines.monitor.curve import RECENT_RETURNS, today_on
from ambang_pipelines.monitor.jumps import jumps_text
from ambang_pipelines.monitor.rules import counts_all_calls, sessions_text
from ambang_pipelines.monitor.standing import Standing
from ambang_pipelines.monitor.verdict import DEGRADED, OK, gate_low
from ambang_pipelines.stats.sequential import FIRST_LOOK, MOST_GAINS, SequentialBound
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines.wording import count, listing, sentences

_AMEND = "Put it back, or say why with `ambang amend`."
_NOT_DECISIVE = "none that could decide it"
NO_FORWARD_CALL = (
    "No call that was on record in time has a return yet, and a log that was written afterwards "
    "could show any. Run the study as calls are made, every night at least. Or, if every call was "
    "written down when it says, set logged_live = true under [signals]."
)
# A flat session is a live day, but a few lucky trades among flat ones are no record.
_LIVE_DAYS_TO_A_MOVE = 5


@dataclass(frozen=True)
class Outcome:
    passed: bool
    value: str | None
    required: str | None
    note: str | None = None


def judge_gate(standing: Standing, now: datetime) -> dict[str, Outcome]:
    """Returns the outcome of every criterion that applies. All must pass for go-live."""
    outcomes = {criterion.__name__: criterion(standing, now) for criterion in CRITERIA}
    return {name: outcome for name, outcome in outcomes.items() if outcome is not None}


def forward_calls(standing: Standing, now: datetime) -> Outcome | None:
    gated = standing.curve.gated
    if gated is None:
        return None
    if not gated.n_forward:
        return Outcome(False, "0", "at least 1", NO_FORWARD_CALL)
    note = f"Only forward calls count, and each pays {gated.cost_bps:g} bps for its round trip."
    return Outcome(True, str(gated.n_forward), "at least 1", note)


def log_unaltered(standing: Standing, now: datetime) -> Outcome | None:
    gated = standing.curve.gated
    if gated is None:
        return None
    if not gated.n_revisions:
        return Outcome(True, "0", "no revision")
    note = (
        f"{count(gated.n_revisions, 'call is', 'calls are')} no longer as a run saw: the table "
        "revisions has each. Restore the log, or accept the edits with "
        "`ambang amend STUDY --log --why TEXT`, and run again. For a call that is repriced, "
        "restore the bars, or amend with --prices."
    )
    return Outcome(False, str(gated.n_revisions), "no revision", note)


def prices_settled(standing: Standing, now: datetime) -> Outcome | None:
    gated = standing.curve.gated
    if gated is None:
        return None
    return Outcome(not gated.withheld, "no" if gated.withheld else "yes", "yes", gated.withheld)


def missing_exits(standing: Standing, now: datetime) -> Outcome | None:
    calls = standing.curve.live_unexited_calls
    if calls.empty:
        return None
    note = f"The curve leaves out {count(len(calls), 'call')} with an entry and no exit."
    if standing.rests_on_missing_exits:
        note += (
            f" Counted at {calls['charged_bps'].mean():+,.0f} bps on average, that overturns its "
            "record. The table unexited_calls has each: add the missing bars, and run again."
        )
    return Outcome(not standing.rests_on_missing_exits, str(len(calls)), _NOT_DECISIVE, note)


def jumps_explained(standing: Standing, now: datetime) -> Outcome | None:
    jumps = standing.jumps
    if jumps.empty:
        return None
    note = f"The equity {jumps_text(jumps)}, with no flow, and that counts as a return."
    if standing.rests_on_jumps:
        note += (
            ' Its record rests on that. If money was paid in, add columns = { flow = "..." }. '
            "If it is a true gain, say so with `ambang amend`."
        )
    return Outcome(not standing.rests_on_jumps, str(len(jumps)), _NOT_DECISIVE, note)


def no_recent_collapse(standing: Standing, now: datetime) -> Outcome | None:
    """Returns a failure, or None: a good quarter is no evidence beside the whole record."""
    high = standing.curve.recent_high
    if high is None or high >= 0:
        return None
    note = (
        f"Over its last {RECENT_RETURNS} returns, the whole 95% interval of its Sharpe ratio is "
        "below zero."
    )
    return Outcome(False, _signed(high), "0 or above", note)


def not_before(standing: Standing, now: datetime) -> Outcome:
    day, today = standing.curve.monitor.not_before, today_on(standing.curve.calendar, now)
    if day is None:
        return Outcome(True, str(today), None, "Not set.")
    return Outcome(today >= day, str(today), f"{day} or later")


def min_live_trading_days(standing: Standing, now: datetime) -> Outcome:
    curve = standing.curve
    n, least = curve.current.n_live, curve.monitor.min_live_trading_days
    earliest, missed = curve.session_with(least), int(curve.live["missed_sessions"].sum())
    moves = int((curve.live["period_return"].abs() > 0).sum())
    fewest_moves = least // _LIVE_DAYS_TO_A_MOVE
    is_too_flat = n >= least and moves < fewest_moves
    notes = (
        is_too_flat and f"But only {moves} of them are not flat, and that takes {fewest_moves}.",
        earliest
        and earliest >= today_on(curve.calendar, now)
        and f"The earliest date is {earliest}.",
        missed and f"{count(missed, 'session')} had no mark.",
    )
    return Outcome(
        n >= least and not is_too_flat, str(n), f"at least {least}", sentences(*notes) or None
    )


def forward_sharpe_lower(standing: Standing, now: datetime) -> Outcome:
    curve = standing.curve
    return _above_zero(curve.monitor, curve.current.n_live, curve.current.sharpe_low, curve.bound)


def beats_benchmark(standing: Standing, now: datetime) -> Outcome | None:
    if not standing.curve.monitor.benchmark_name:
        return None
    curve, found, name = standing.curve, standing.curve.comparison, standing.benchmark
    monitor, outside = curve.monitor, uncompared(curve.live)
    if len(outside) > monitor.max_stale_sessions:
        mend = "Add them."
        if monitor.benchmark and monitor.benchmark.symbol:
            mend = "Add any bars that are missing, and run `ambang run`."
        lacks = f"{count(len(outside), 'date')} of the curve, from {outside.iloc[0]:%Y-%m-%d}"
        return Outcome(False, None, "above 0", f"{name} lacks {lacks}. {mend}")
    outcome = _above_zero(monitor, found.n_compared, found.excess_low, found.excess_bound)
    if found.n_compared > 1 and found.excess_sharpe is None:
        note = f"Its return less that of {name} does not vary, so it has no Sharpe ratio."
        return replace(outcome, note=note)
    what = f"The lower bound on the Sharpe ratio of its return less that of {name}."
    return replace(outcome, note=sentences(what, outcome.note))


def _above_zero(
    monitor: MonitorSettings, n: int, interval_low: float | None, bound: SequentialBound
) -> Outcome:
    """Returns the outcome for a Sharpe ratio of `n` returns, whose lower end must be above zero."""
    low = gate_low(monitor, interval_low, bound.low)
    if not monitor.sequential:
        note = (
            "With sequential = false this is the 95% interval's, which holds for one look only. "
            f"The bound for daily looks is {_signed(bound.low)}."
        )
    elif n < FIRST_LOOK:
        note = f"The bound for daily looks starts at {FIRST_LOOK} returns."
    elif n < bound.first_look:
        note = (
            f"It gains on {bound.gain_share:.1%} of the days that it moves, as a seller of "
            f"insurance does until the rare loss comes. Above {MOST_GAINS:.0%}, the bound waits "
            f"for {bound.first_look} returns: {bound.first_look - n} more."
        )
    elif bound.line is None:
        note = "Its returns do not vary, so they have no Sharpe ratio."
    else:
        note = (
            f"To allow for a look every day, it takes a Sharpe ratio above {bound.line:.2f} today, "
            "and less as returns come in."
        )
    value = None if low is None else _signed(low)
    return Outcome(low is not None and low > 0, value, "above 0", note)


def oos_monitor_verdict(standing: Standing, now: datetime) -> Outcome:
    last = standing.streak.last
    verdict = last.reading if last else None
    own = standing.ledger.own
    is_superseded = own and counts_all_calls(own[-1]["rules"]) and verdict != DEGRADED
    if last and is_superseded:
        # A verdict that hindsight or free trading may have bought vouches for nothing.
        verdict = standing.curve.reading(date.fromisoformat(last.date)).verdict
    notes = (
        verdict not in (OK, DEGRADED) and "This is no evidence either way.",
        f"The row of {last.date}." if last else "The ledger has no row yet.",
        is_superseded and "It counted every call, before costs, so its month is read anew.",
        verdict != DEGRADED == standing.curve.current.verdict and "Today's reading is DEGRADED.",
    )
    return Outcome(verdict != DEGRADED, verdict, f"not {DEGRADED}", sentences(*notes) or None)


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
    return Outcome(standing.curve.is_within_drawdown, value, f"at most {limit:.2%}")


def fresh_data(standing: Standing, now: datetime) -> Outcome:
    curve = standing.curve
    stale, most = curve.stale_sessions(now), curve.monitor.max_stale_sessions
    required = f"at most {sessions_text(most, curve.calendar.name)} old"
    future = curve.part("future")
    if len(future):
        note = f"Marks are dated in the future, up to {future['date'].max():%Y-%m-%d}."
        return Outcome(False, None, required, note)
    if stale is None:
        return Outcome(False, None, required, "There is no live mark.")
    return Outcome(stale <= most, str(stale), required, f"The last mark is of {curve.last_mark}.")


def rules_unchanged(standing: Standing, now: datetime) -> Outcome:
    changes, twins, removed = standing.changed_rules, standing.judged_before_as, standing.removed
    faults = sentences(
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
    if standing.revised_dates:
        day = standing.revised_dates[0]
        note = f"The marks up to {day} are not those that the ledger saw. {_AMEND}"
        return Outcome(False, "revised", required, note)
    if standing.benchmark_revised_on:
        note = f"Its benchmark on {standing.benchmark_revised_on} is not as on record. {_AMEND}"
        return Outcome(False, "revised", required, note)
    return Outcome(True, "amended" if standing.was_revised else "unchanged", required)


def verified_run(standing: Standing, now: datetime) -> Outcome:
    if not (standing.audited or standing.unverified):
        return Outcome(True, None, None, "Not needed without [signals].")
    why = standing.unverified
    note = why and f"{why} Mend that with `ambang run`."
    return Outcome(why is None, "no" if why else "yes", "yes", note)


CRITERIA: tuple[Callable[[Standing, datetime], Outcome | None], ...] = (
    not_before,
    forward_calls,
    min_live_trading_days,
    forward_sharpe_lower,
    beats_benchmark,
    missing_exits,
    jumps_explained,
    no_recent_collapse,
    oos_monitor_verdict,
    retire_streak,
    max_drawdown,
    fresh_data,
    rules_unchanged,
    history_unchanged,
    log_unaltered,
    prices_settled,
    verified_run,
)


def _signed(ratio: float | None) -> str:
    return "undefined" if ratio is None else f"{ratio:+.3f}"
