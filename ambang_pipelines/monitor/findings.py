"""Each strategy in plain words: is it failing, could anyone tell yet, and when will they?"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ambang_pipelines.display.finding import Finding, Tone
from ambang_pipelines.monitor.criteria_words import asks_for
from ambang_pipelines.monitor.rules import calendar_name, sessions_text
from ambang_pipelines.monitor.tables import AMENDMENTS, CURRENT_READINGS, GATE, ReadingRow
from ambang_pipelines.monitor.verdict import DEGRADED, INSUFFICIENT_DATA, OK, gate_low, spoken
from ambang_pipelines.store.results import Results, remembered
from ambang_pipelines.study import Study
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines.wording import count, figure, listing

# Below this, an OK that rests on power alone says little, whatever min_power was set to.
_CONVINCING_POWER = 0.8
# While one of these fails, a good reading may not be the strategy's own, or not today's.
DOUBTS = {
    "fresh_data": "its marks are not up to date",
    "rules_unchanged": "its rules have changed with no amendment",
    "history_unchanged": "its past marks are in doubt",
    "verified_run": "no verified run vouches for it",
    "oos_monitor_verdict": "the last ledger verdict is DEGRADED",
    "max_drawdown": "its drawdown is past the limit",
    "log_unaltered": "its log was altered",
    "prices_settled": "its prices or its log are in doubt",
    "missing_exits": "calls with no exit could overturn it",
    "jumps_explained": "it rests on a jump that may be a deposit",
    "no_recent_collapse": "it has been losing of late",
}
# The note of each of these is told with the reading, whether or not it passes.
_TOLD = ["forward_calls", "missing_exits", "jumps_explained", "no_recent_collapse"]
_SOURCES = {"setting": "", "backtest": " (from the backtest)", "in_sample": " (in-sample)"}


@remembered
def monitor_findings(results: Results) -> list[Finding]:
    if not results.study.monitor:
        return []
    return findings_of(results.study, *map(results.read, (CURRENT_READINGS, GATE, AMENDMENTS)))


def findings_of(
    study: Study, readings: pd.DataFrame, gate: pd.DataFrame, amendments: pd.DataFrame
) -> list[Finding]:
    """Returns one finding for each row of `readings`."""
    monitors = {monitor.name: monitor for monitor in study.monitor}
    found = []
    for row in readings.astype(object).where(readings.notna(), None).itertuples():
        monitor = monitors.get(row.strategy)
        if monitor is None:
            continue
        criteria = gate[gate["strategy"] == row.strategy]
        failed = criteria["criterion"][~criteria["passed"]].tolist()
        notes = criteria["note"][criteria["criterion"].isin(_TOLD)].tolist()
        if "forward_calls" in failed and not row.retired:
            detail, numbers = " ".join(notes), (_go_live_line(failed),)
            found.append(Finding(row.strategy, "No forward record.", detail, numbers, "unknown"))
            continue
        doubts = [doubt for criterion, doubt in DOUBTS.items() if criterion in failed]
        answer, tone = _answer(row, doubts, behind="beats_benchmark" in failed)
        amended = (amendments["strategy"] == row.strategy).sum()
        sentences = [
            *_evidence(row, monitor, doubts),
            *_not_yet_enough(row, criteria),
            *_against_benchmark(row, monitor),
            *_outlook(row, monitor),
            *_cautions(row, failed, amended, calendar_name(study, monitor)),
            *notes,
            *_assumed(row, monitor),
        ]
        figures = (*_numbers(row), *_benchmark_numbers(row), _go_live_line(failed))
        found.append(Finding(row.strategy, answer, " ".join(sentences), figures, tone))
    return found


def _answer(row: ReadingRow, doubts: list[str], *, behind: bool) -> tuple[str, Tone]:
    if row.retired:
        return "RETIRE.", "bad"
    if row.verdict == DEGRADED:
        return "Failing (DEGRADED).", "bad"
    if _is_losing(row):
        return "Losing, though not below a reference.", "bad"
    if row.verdict == INSUFFICIENT_DATA and row.first_verdict_on:
        return "Too early to tell.", "unknown"
    if row.verdict != OK:
        return f"Can't tell{'' if row.returns_needed is None else ' yet'}.", "unknown"
    if row.sharpe_low <= 0 and row.power < _CONVINCING_POWER:
        return "Can't tell (OK only because min_power is low).", "unknown"
    if doubts:
        return "OK, but in doubt.", "unknown"
    if behind or (row.benchmark and row.compared_return < row.benchmark_return):
        return "OK, but not shown to beat its benchmark.", "unknown"
    return "Holding up (OK).", "good"


def _is_losing(row: ReadingRow) -> bool:
    """Returns whether the whole interval is below zero, which need not be DEGRADED."""
    return bool(row.verdict != INSUFFICIENT_DATA and row.sharpe_high < 0)


def _evidence(row: ReadingRow, monitor: MonitorSettings, doubts: list[str]) -> Iterator[str]:
    returns = count(row.n_live, "live return")
    if row.retired:
        yield (
            f"The ledger had {count(monitor.retire_streak, 'DEGRADED month')} with no OK between. "
            f"That stands until `ambang amend` lifts it. Today's reading is: {spoken(row.verdict)}."
        )
    elif row.verdict == DEGRADED:
        yield (
            f"Even the top of the interval, on {returns}, is below the reference. The ledger has "
            f"{count(row.degraded_streak, 'strike')}; {monitor.retire_streak} retire it."
        )
    elif row.verdict == INSUFFICIENT_DATA and row.n_live >= monitor.min_days:
        yield f"Its {returns} do not vary, so they have no Sharpe ratio."
    elif row.verdict == INSUFFICIENT_DATA:
        day = _forecast(row, row.first_verdict_on, monitor)
        on = f", which the mark of {day} brings" if day else ""
        yield f"It has {returns}, and a first verdict takes {monitor.min_days}{on}."
    elif _is_losing(row):
        yield f"On {returns}, the whole interval is below zero."
    elif row.verdict == OK and row.sharpe_low > 0:
        yield f"On {returns}, the whole interval is above zero."
    elif row.verdict == OK:
        yield f"On {returns}, it has not been shown to be below its reference, nor above zero."
    else:
        yield f"This is no pass: {returns} can't tell a working strategy from a dead one."
    if row.verdict == OK and doubts and not row.retired:
        yield f"But {listing(doubts, most=len(doubts))}."


def _not_yet_enough(row: ReadingRow, criteria: pd.DataFrame) -> Iterator[str]:
    """Yields why the go-live bound fails, where the 95% interval is above zero all the same."""
    bound = criteria[criteria["criterion"] == "forward_sharpe_lower"]
    if row.verdict == OK and row.sharpe_low > 0 and not row.retired:
        for note in bound["note"][~bound["passed"]]:
            yield f"That is not yet enough to go live. {note}"


def _against_benchmark(row: ReadingRow, monitor: MonitorSettings) -> Iterator[str]:
    if not row.benchmark:
        return
    ours, theirs = (_signed(total, "+.1%") for total in (row.compared_return, row.benchmark_return))
    span = "" if row.n_compared == row.n_live else f"Over {row.n_compared:,} of its returns, "
    made = f"{span}{'it' if span else 'It'} made {ours}, and {row.benchmark} made {theirs}"
    low = gate_low(monitor, row.excess_low, row.excess_sequential_low)
    if row.compared_return > row.benchmark_return and not (low is not None and low > 0):
        made += ": a lead that may be chance"
    yield f"{made}."


def _benchmark_numbers(row: ReadingRow) -> Iterator[str]:
    if not row.benchmark or row.beta is None:
        return
    excess = f"Sharpe of the excess return {_signed(row.excess_sharpe)}"
    if row.excess_low is not None:
        excess += f" ({_signed(row.excess_low)}…{_signed(row.excess_high)})"
    yield (
        f"{row.benchmark}: Sharpe {_signed(row.benchmark_sharpe)}; beta {_signed(row.beta)}; "
        f"alpha {_signed(row.alpha, '+.1%')} a year; {excess}"
    )


def _outlook(row: ReadingRow, monitor: MonitorSettings) -> Iterator[str]:
    """Yields how likely a lost edge is to be caught, and when it will be likely enough."""
    if row.reference_sharpe is None:
        yield (
            "With no reference, nothing can be DEGRADED and the test has no power. "
            "Set reference_sharpe or backtest, or give it in-sample marks before since."
        )
    elif row.returns_needed is None:
        yield (
            f"The reference, {_signed(row.reference_sharpe)}, is so low that the test can "
            "never have power: a strategy with no edge would meet it."
        )
    elif row.verdict != DEGRADED and not row.retired:
        if row.verdict != INSUFFICIENT_DATA:
            yield f"Had the edge gone, the chance of seeing it by now is {_chance(row.power)}."
        if row.returns_needed and monitor.min_power:
            years = row.returns_needed / row.periods_per_year
            day = _forecast(row, row.powered_on, monitor)
            when = f"until {day}" if day else f"about {years:,.1f} years"
            yield (
                f"Catching a lost edge {monitor.min_power:.0%} of the time takes "
                f"{count(row.returns_needed, 'more return')}: {when}."
            )


def _forecast(row: ReadingRow, day: Any, monitor: MonitorSettings) -> str:
    """Returns a date that counts on marks arriving, or no text once they have stopped."""
    arriving = (row.stale_sessions or 0) <= monitor.max_stale_sessions
    return f"{day:%Y-%m-%d}" if day and day >= row.as_of and arriving else ""


def _cautions(row: ReadingRow, failed: list[str], amended: int, calendar: str) -> Iterator[str]:
    if row.degraded_streak and row.verdict != DEGRADED and not row.retired:
        yield f"The ledger still holds {count(row.degraded_streak, 'strike')}."
    if "fresh_data" in failed and row.stale_sessions:
        yield (
            f"The last mark is of {row.last_mark:%Y-%m-%d}, "
            f"{sessions_text(row.stale_sessions, calendar)} ago."
        )
    if amended:
        yield f"It has {count(amended, 'amendment')} on record."


def _assumed(row: ReadingRow, monitor: MonitorSettings) -> Iterator[str]:
    """Yields what good news about a file takes on trust, as nothing in it could show that."""
    if not monitor.path or row.verdict != OK or row.retired:
        return
    trusted = ["its marks were made live", "no deposit is among its returns"]
    if monitor.return_unit is None and (monitor.benchmark_name or monitor.risk_free):
        trusted.append("any returns in its file are fractions")
    if row.missed_sessions:
        trusted.append("its gaps hide no loss")
    if monitor.benchmark and monitor.benchmark.path:
        trusted.append("its benchmark includes dividends")
    yield f"This assumes that {listing(trusted, most=len(trusted))}."


def _numbers(row: ReadingRow) -> Iterator[str]:
    if not row.n_live:
        return
    sharpe = [f"Sharpe {_signed(row.live_sharpe)}"]
    if row.sharpe_low is not None:
        weak = " (unreliable)" if row.verdict == INSUFFICIENT_DATA else ""
        sharpe += [f"95% interval{weak} {_signed(row.sharpe_low)}…{_signed(row.sharpe_high)}"]
    if row.sequential_low is not None:
        sharpe += [f"lower bound for daily looks {_signed(row.sequential_low)}"]
    yield "; ".join(sharpe)
    figures = [
        f"return {_signed(row.total_return, '+.1%')}",
        f"deepest drawdown {row.max_drawdown:.1%}",
    ]
    if row.reference_sharpe is not None:
        reference = f"reference {_signed(row.reference_sharpe)}{_SOURCES[row.reference_from]}"
        figures = [reference, f"power {_chance(row.power)}", *figures]
    yield "; ".join(figures)


def _signed(value: float | None, spelling: str = "+.2f") -> str:
    return "undefined" if value is None else figure(value, spelling)


def _chance(power: float) -> str:
    """Returns the power in per cent. Rounding never makes it look certain."""
    return "over 99%" if power > 0.99 else f"{power:.0%}"


def _go_live_line(failed: list[str]) -> str:
    if not failed:
        return "go-live is open: every criterion passes"
    return f"go-live is shut: it needs {listing(map(asks_for, failed), len(failed))}"
