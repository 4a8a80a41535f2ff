"""Amendments: why rules or marks changed, or why a retired strategy goes on."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime
from itertools import groupby

from ambang_pipelines.monitor.curve import today_on
from ambang_pipelines.monitor.history import marks_until
from ambang_pipelines.monitor.jumps import jumps_text
from ambang_pipelines.monitor.ledger import Ledger, Row
from ambang_pipelines.monitor.rules import redraws_gated_curve
from ambang_pipelines.monitor.standing import Standing
from ambang_pipelines.wording import listing

AMENDMENT_RECORDS = "amendments"
AMENDMENT_KEY = ("strategy", "number")
REMOVED = "its monitor was removed or renamed"


def unexplained(standing: Standing) -> list[str]:
    """Returns what has changed that no amendment accounts for."""
    twins, revised = standing.judged_before_as, standing.revised_dates
    changes = [*standing.changed_rules]
    if twins:
        changes.append(f"the same curve had verdicts before, as {listing(twins)}")
    if revised:
        changes.append(f"the marks up to {revised[0]} were revised")
    if standing.benchmark_revised_on:
        changes.append(f"its benchmark was revised on {standing.benchmark_revised_on}")
    if standing.rests_on_jumps:
        changes.append(f"the equity {jumps_text(standing.jumps)}, with no flow")
    return changes


def removed_strategies(ledgers: Mapping[str, Ledger], names: Collection[str]) -> tuple[str, ...]:
    """Returns the strategies with verdicts on record, no monitor, and no amendment to say why."""
    return tuple(
        name
        for name, ledger in ledgers.items()
        if name not in names
        and ledger.rows
        and not any(is_removal(a) and a["rows_seen"] == len(ledger.rows) for a in ledger.amendments)
    )


def is_removal(amendment: Row) -> bool:
    return amendment["rules"] is None


def acceptance_of(standing: Standing, why: str, now: datetime) -> Row:
    """Returns an amendment that accepts today's rules, marks and twins. A RETIRE stands."""
    ledger, curve = standing.ledger, standing.curve
    last = ledger.own[-1]["date"] if ledger.own and not standing.outdated else None
    # One made before the next run can't see the marks, unless its rules draw them anew.
    accepts_marks = not standing.outdated or any(
        redraws_gated_curve(record["rules"], standing.rules) for record in standing.records_in_force
    )
    jump_days = standing.jumps["date"].dt.strftime("%Y-%m-%d").tolist()
    return _amendment(ledger, why, unexplained(standing)) | {
        "made_on": today_on(curve.calendar, now).isoformat(),
        "accepts_marks": accepts_marks,
        "jumps": jump_days if standing.rests_on_jumps else [],
        "lifted_retire": False,
        "kept_retire": bool(standing.retirements),
        "twins": standing.judged_before_as,
        "rules": standing.rules,
        "date": last,
        "marks_hash": curve.marks_hash(date.fromisoformat(last)) if last else None,
        "marks": marks_until(curve.history, last) if last else None,
    }


def lift_of(standing: Standing, why: str, now: datetime) -> Row:
    """Returns an amendment that ends each RETIRE of a strategy with nothing else to accept."""
    lifted = standing.retirements
    changes = [
        f"the RETIRE of {day}{'' if name == standing.name else f', as {name},'} was lifted"
        for name, day in lifted.items()
    ]
    lift = {"changes": changes, "lifted_retire": True, "kept_retire": False, "lifted": lifted}
    return {**acceptance_of(standing, why, now), **lift}


def removal_of(ledger: Ledger, why: str) -> Row:
    """Returns the amendment that removes a monitor. One that comes back keeps its streak."""
    nothing = {"lifted_retire": False, "rules": None, "date": None, "marks_hash": None}
    return _amendment(ledger, why, [REMOVED]) | nothing


def changes_text(amendment: Row) -> str:
    return "; ".join(amendment["changes"]) or "nothing that Ambang can see had changed"


def verdicts_text(verdicts: Sequence[Row]) -> str:
    """Returns verdicts in runs, as "3 × UNDERPOWERED to 2026-08-31, DEGRADED on 2026-09-30"."""
    runs = [list(run) for _, run in groupby(verdicts, key=lambda row: row["verdict"])]
    words = [
        f"{len(run)} × {run[0]['verdict']} to {run[-1]['date']}"
        if len(run) > 1
        else f"{run[0]['verdict']} on {run[0]['date']}"
        for run in runs
    ]
    return ", ".join(words) or "none"


def _amendment(ledger: Ledger, why: str, changes: list[str]) -> dict[str, object]:
    return {
        "strategy": ledger.strategy,
        "number": len(ledger.amendments) + 1,
        "why": why,
        "changes": changes,
        "rows_seen": len(ledger.rows),
        "verdicts_seen": ledger.verdicts_seen(),
    }
