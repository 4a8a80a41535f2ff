"""The ledger: a strategy's monthly rows, those imported from an older one, and its amendments."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Any

from ambang_pipelines.market.calendar import sessions_per_year
from ambang_pipelines.monitor.curve import Curve
from ambang_pipelines.monitor.history import (
    History,
    hash_of_returns,
    is_repriced,
    marks_until,
    with_differences,
)
from ambang_pipelines.monitor.looks import Looks
from ambang_pipelines.monitor.rules import Rules
from ambang_pipelines.monitor.streak import LedgerEntry, Streak, follow_streak
from ambang_pipelines.monitor.verdict import DEGRADED, OK, SharpeReading, from_summary, judge
from ambang_pipelines.study.monitor import MonitorSettings

Row = Mapping[str, Any]

VERDICT_RECORDS = "verdicts"
VERDICT_KEY = ("strategy", "date", "imported", "n_live")
# It sorts after every time.
_NOT_YET = "later"


@dataclass(frozen=True, eq=False)
class Ledger:
    """One strategy's rows, amendments and looks, each in the order in which they were appended."""

    strategy: str
    rows: Sequence[Row]
    amendments: Sequence[Row]
    looks: Sequence[Row] = ()

    @cached_property
    def own(self) -> list[Row]:
        """The rows that Ambang read from the marks."""
        return [row for row in self.rows if not row["imported"]]

    @property
    def began(self) -> str:
        """When its first row was recorded."""
        return str(self.rows[0].get("recorded_at", _NOT_YET)) if self.rows else _NOT_YET

    @property
    def twins(self) -> set[str]:
        """The strategies that its amendments have accepted as having the same returns."""
        return {name for amendment in self.amendments for name in amendment.get("twins", ())}

    @property
    def accepted_jumps(self) -> set[str]:
        """The dates of the jumps in equity that its amendments have accepted as returns."""
        return {day for amendment in self.amendments for day in amendment.get("jumps", ())}

    @cached_property
    def looks_in_force(self) -> Looks:
        """The looks since the last amendment that accepted the marks as they stood."""
        accepted = [
            amendment["number"] for amendment in self.amendments if amendment.get("accepts_marks")
        ]
        return Looks([look for look in self.looks if look["amendments"] >= max([0, *accepted])])

    @property
    def has_format_1_amendment(self) -> bool:
        return any(amendment["rules"] and is_format_1(amendment) for amendment in self.amendments)

    @cached_property
    def timeline(self) -> list[Row]:
        """The rows and the amendments that hold rules, in the order in which they came."""
        events = [(record["rows_seen"], record) for record in self.amendments if record["rules"]]
        return [
            record for _, record in sorted([*events, *enumerate(self.rows)], key=lambda e: e[0])
        ]

    @cached_property
    def marks_by_row(self) -> dict[str, History]:
        """The marks that each of its own rows saw, by the row's date. Format 1 kept none."""
        seen: dict[str, History] = {}
        history: History = {}
        for row in self.own:
            if "marks" in row:
                history = seen[row["date"]] = with_differences(history, row["marks"])
        return seen

    @cached_property
    def histories(self) -> list[History]:
        """Every version of the marks that is on record, but for those that a later one extends."""
        seen = [*self.marks_by_row.values(), {}]
        last = [old for old, new in pairwise(seen) if any(new.get(d) != old[d] for d in old)]
        return last + [
            amendment["marks"] for amendment in self.amendments if amendment.get("marks")
        ]

    def is_revised(self, record: Row, curve: Curve) -> bool:
        """Returns whether the marks behind a row, or behind an amendment, have changed since."""
        curve = curve.as_drawn_under(record["rules"])
        if record.get("marks_hash") is None or curve.has_marks_of(record):
            return False
        day = record["date"]
        if is_format_1(record):
            # The first marks on record can stand in for its own, if they have its hash.
            first = next((row for row in self.own if "marks" in row), {})
            then = marks_until(first.get("all_call_marks", first.get("marks", {})), day)
            then = then if hash_of_returns(then) == record["marks_hash"] else {}
        else:
            then = record["marks"] if is_amendment(record) else self.marks_by_row[day]
        return not is_repriced(then, marks_until(curve.history, day))

    def readings(self, curve: Curve | None) -> list[SharpeReading]:
        """Returns each row as it counts. A strategy whose monitor is gone has no `curve`."""
        return [
            self._imported_reading(row, since[0] if is_amendment(since[0]) else row, curve)
            if row["imported"]
            else SharpeReading(**{field.name: row[field.name] for field in fields(SharpeReading)})
            for row, since in zip(self.rows, self._records_in_force, strict=True)
        ]

    def streaks(self, curve: Curve | None) -> tuple[list[Streak], Streak]:
        """Returns the streak after each row, and now."""
        limits = [
            min(row.get("agreed_streak", math.inf), *(e["rules"]["retire_streak"] for e in since))
            for row, since in zip(self.rows, self._records_in_force, strict=True)
        ]
        entries = [
            LedgerEntry(row["date"], reading.verdict, self.trusts(row), limit)
            for row, reading, limit in zip(self.rows, self.readings(curve), limits, strict=True)
        ]
        # One that lifted only a twin's RETIRE leaves its own count as it was.
        lifts = [
            amendment["rows_seen"]
            for amendment in self.amendments
            if amendment["lifted_retire"]
            and self.strategy in amendment.get("lifted", [self.strategy])
        ]
        return follow_streak(entries, curve.monitor.retire_streak if curve else math.inf, lifts)

    def trusts(self, row: Row) -> bool:
        """Returns whether a row may reset the streak, or be the last verdict without being
        DEGRADED.

        Anyone can write an imported row. So it must come before the months that Ambang read for
        itself, and with the first import: one added later could undo a RETIRE.
        """
        if not row["imported"]:
            return True
        first = next(other for other in self.rows if other["imported"])
        is_earlier = not self.own or row["date"][:7] < self.own[0]["date"][:7]
        return is_earlier and row.get("recorded_at") == first.get("recorded_at")

    def rules_agreed_on(self, day: str) -> Rules | None:
        """Returns the rules of the last amendment before a day, or else the first, if any."""
        records = self.timeline[:1]
        records += [r for r in self.timeline if is_amendment(r) and r.get("made_on", "") < day]
        return records[-1]["rules"] if records else None

    def reference_under(self, rules: Rules) -> float | None:
        """Returns the reference that these rules state, or else that a row derived by them."""
        derived = [row.get("reference_sharpe") for row in self.rows if row["rules"] == rules]
        references = [rules["reference_sharpe"], *derived]
        return next((reference for reference in references if reference is not None), None)

    def verdicts_seen(self) -> list[dict[str, str]]:
        by_date = sorted(self.rows, key=lambda row: row["date"])
        return [{"date": row["date"], "verdict": row["verdict"]} for row in by_date]

    @cached_property
    def _records_in_force(self) -> list[list[Row]]:
        """For each row, the timeline from the amendment that it came under, or from the start.

        An amendment of format 1 put the rows before it under its own rules too.
        """
        timeline = self.timeline
        amended = [at for at, record in enumerate(timeline) if is_amendment(record)]
        old = [at for at in amended if is_format_1(timeline[at])]
        return [
            timeline[max([0, *old, *(place for place in amended if place < at)]) :]
            for at, record in enumerate(timeline)
            if not is_amendment(record)
        ]

    def _imported_reading(self, row: Row, under: Row, curve: Curve | None) -> SharpeReading:
        """Returns the worse of the row's readings, by the rules it came `under` and today's."""
        rules = under["rules"]
        reference = self.reference_under(rules)
        if reference is None and curve:
            reference = curve.reference
        bars = {name: rules[name] for name in ("min_days", "min_power")}
        then = MonitorSettings(name=self.strategy, since=rules["since"], **bars)
        live = from_summary(row["n_live"], row["live_sharpe"], sessions_per_year(rules["calendar"]))
        today = [judge(live, curve.reference, curve.monitor)] if curve else []
        readings = [*today, judge(live, reference, then)]
        return min(
            readings, key=lambda reading: (reading.verdict != DEGRADED, reading.verdict == OK)
        )


def is_amendment(record: Row) -> bool:
    return "why" in record


def is_format_1(record: Row) -> bool:
    return bool(record["rules"]["version"] == 1)


def split_ledgers(
    rows: Sequence[Row], amendments: Sequence[Row], looks: Sequence[Row]
) -> dict[str, Ledger]:
    """Returns the ledger of each strategy that has any record."""
    names = dict.fromkeys(row["strategy"] for row in [*rows, *amendments])
    return {
        name: Ledger(
            name,
            [row for row in rows if row["strategy"] == name],
            [row for row in amendments if row["strategy"] == name],
            [row for row in looks if row["strategy"] == name],
        )
        for name in names
    }
