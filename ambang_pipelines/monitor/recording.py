"""Curves joined to the records: the rows that are due, and where each strategy stands."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

import pandas as pd

from ambang_pipelines.monitor.amendments import AMENDMENT_RECORDS, removed_strategies
from ambang_pipelines.monitor.benchmarks import benchmark_symbol
from ambang_pipelines.monitor.curve import Curve, today_on
from ambang_pipelines.monitor.due import due_rows, imported_rows
from ambang_pipelines.monitor.ledger import (
    VERDICT_KEY,
    VERDICT_RECORDS,
    Ledger,
    Row,
    split_ledgers,
)
from ambang_pipelines.monitor.loading import warn_about
from ambang_pipelines.monitor.looks import LOOK_KEY, LOOK_RECORDS
from ambang_pipelines.monitor.lost import require_nothing_lost
from ambang_pipelines.monitor.reading.old_ledger import read_old_ledger
from ambang_pipelines.monitor.rows import (
    amendments_table,
    gate_table,
    readings_table,
    verdicts_table,
)
from ambang_pipelines.monitor.rules import VERSION, Rules, rules_of
from ambang_pipelines.monitor.standing import Standing
from ambang_pipelines.monitor.twins import Strategies
from ambang_pipelines.monitor.warnings import record_warnings
from ambang_pipelines.store.records import Records
from ambang_pipelines.study import Study
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing

DRAFT = "The last run was a draft."


def record_verdicts(
    study: Study, curves: Sequence[Curve], records: Records, now: datetime, *, verified: bool
) -> list[pd.DataFrame]:
    """Returns `verdicts`, `amendments`, `gate` and `current_readings`.

    A `verified` run appends the rows that are due. In a draft they count for the gate alone.
    """
    require_nothing_lost(study, records)
    due = rows_due(study, curves, records, now)
    if verified:
        due = append_rows(study, curves, records, due)
    recorded = counted = find_standings(study, curves, records)
    if due or not verified:
        unverified = {} if verified else {curve.monitor.name: DRAFT for curve in curves}
        counted = find_standings(study, curves, records, due, unverified)
    if verified:
        record_looks(recorded, records, now)
    for standing in recorded:
        warn_about(standing.name, record_warnings(standing))
    removed = recorded[0].removed
    if removed:
        warn(
            f"The ledger has verdicts for {listing(removed)}, with no [[monitor]] now. Every gate "
            "stays shut until it is back, or `ambang amend` records why."
        )
    amendments = amendments_table(records.read(AMENDMENT_RECORDS))
    return [
        verdicts_table(recorded),
        amendments,
        gate_table(counted, now),
        readings_table(counted, now),
    ]


def append_rows(
    study: Study, curves: Sequence[Curve], records: Records, due: Sequence[Row]
) -> list[Row]:
    """Appends the rows `due`, and returns those that must wait. This needs the study's lock.

    A new name for a curve on record gets no ledger until an amendment accepts it, so that taking
    the name back leaves things as they were.
    """
    standings = find_standings(study, curves, records)
    waiting = {
        standing.name
        for standing in standings
        if not standing.ledger.rows and standing.judged_before_as
    }
    records.append(VERDICT_RECORDS, [r for r in due if r["strategy"] not in waiting], VERDICT_KEY)
    return [row for row in due if row["strategy"] in waiting]


def record_looks(standings: Sequence[Standing], records: Records, now: datetime) -> None:
    """Append the looks that are due. This needs the study's lock."""
    records.append(LOOK_RECORDS, looks_due(standings, now), LOOK_KEY)


def looks_due(standings: Sequence[Standing], now: datetime) -> list[Row]:
    """Returns a look for each strategy that has more to show, and is otherwise as on record."""
    due: list[Row] = []
    for standing in standings:
        ledger, curve = standing.ledger, standing.curve
        has_changed = (
            standing.changed_rules or standing.revised_dates or standing.benchmark_revised_on
        )
        if not ledger.own or standing.outdated or has_changed or _is_only_opened(standing, now):
            continue
        news = ledger.looks_in_force.news(curve)
        if news:
            place = {"number": len(ledger.looks) + 1, "amendments": len(ledger.amendments)}
            due.append({"strategy": standing.name, **place, **news})
    return due


def _is_only_opened(standing: Standing, now: datetime) -> bool:
    """Returns whether an earlier release kept its ledger, and its marks have stopped."""
    is_old = standing.ledger.timeline[-1]["rules"]["version"] < VERSION
    stale = standing.curve.stale_sessions(now)
    return is_old and (stale is None or stale > standing.curve.monitor.max_stale_sessions)


def with_ledgers(standings: Sequence[Standing], ledgers: Mapping[str, Ledger]) -> list[Standing]:
    """Returns the same strategies, beside records that have grown."""
    return [
        replace(standing, strategies=replace(standing.strategies, ledgers=ledgers))
        for standing in standings
    ]


def read_ledgers(records: Records, due: Sequence[Row] = ()) -> dict[str, Ledger]:
    """Returns each strategy's records, with their chains checked, followed by rows `due`."""
    rows = [*records.read(VERDICT_RECORDS), *due]
    return split_ledgers(rows, records.read(AMENDMENT_RECORDS), records.read(LOOK_RECORDS))


def rows_due(study: Study, curves: Sequence[Curve], records: Records, now: datetime) -> list[Row]:
    """Returns what the ledger lacks: each strategy's imported rows, and then its months."""
    strategies, due = Strategies(read_ledgers(records), {}), []
    for curve in curves:
        ledger, rules = strategies.ledger(curve.monitor.name), _rules_of(study, curve)
        path = curve.monitor.import_ledger
        if path:
            old = read_old_ledger(study.folder, path, today_on(curve.calendar, now))
            new, differing = imported_rows(old, curve, rules, ledger)
            due += new
            if differing:
                warn(f"{path} was revised on {listing(differing)}. The first version stands.")
        due += due_rows(curve, rules, ledger)
    return due


def find_standings(
    study: Study,
    curves: Sequence[Curve],
    records: Records,
    due: Sequence[Row] = (),
    unverified: dict[str, str] | None = None,
) -> list[Standing]:
    """Returns where each strategy stands. `unverified` says why no run vouches for one."""
    ledgers = read_ledgers(records, due)
    removed = removed_strategies(ledgers, [monitor.name for monitor in study.monitor])
    strategies = Strategies(ledgers, {curve.monitor.name: curve for curve in curves})
    return [
        Standing(
            curve=curve,
            rules=_rules_of(study, curve),
            strategies=strategies,
            removed=removed,
            audited=study.signals is not None,
            unverified=(unverified or {}).get(curve.monitor.name),
            benchmark=benchmark_symbol(study, curve.monitor) or curve.monitor.benchmark_name,
        )
        for curve in curves
    ]


def _rules_of(study: Study, curve: Curve) -> Rules:
    return rules_of(study, curve.monitor, curve.backtest_hash())
