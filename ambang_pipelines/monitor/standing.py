"""Where a strategy stands: its curve and rules today, beside what the records hold."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ambang_pipelines.monitor.curve import Curve
from ambang_pipelines.monitor.ledger import Ledger, Row, is_revised, reading_of
from ambang_pipelines.monitor.rules import Rules, rule_changes
from ambang_pipelines.monitor.streak import Entry, Streak, follow_streak
from ambang_pipelines.monitor.verdict import Reading


@dataclass(frozen=True, eq=False)
class Standing:
    """`others` are the study's other ledgers, and `removed` those of them that lost their monitor.

    An `audited` study's verdicts need a run that passed its golden cases. `unverified` says why
    no such run vouches for this strategy, if none does.
    """

    curve: Curve
    rules: Rules
    ledger: Ledger
    others: Mapping[str, Ledger]
    removed: tuple[str, ...] = ()
    audited: bool = False
    unverified: str | None = None

    @property
    def name(self) -> str:
        return self.curve.monitor.name

    @property
    def outdated(self) -> bool:
        """A file is read afresh, but the gated signals' curve is only as good as its run."""
        return self.unverified is not None and not self.curve.monitor.path

    @cached_property
    def readings(self) -> list[Reading]:
        """Each ledger row as it counts."""
        return [reading_of(row, self.curve) for row in self.ledger.rows]

    @cached_property
    def streaks(self) -> tuple[list[Streak], Streak]:
        """The streak after each of those rows, and now."""
        ledger = self.ledger
        entries = [
            Entry(row["date"], reading.verdict, ledger.trusts(row))
            for row, reading in zip(ledger.rows, self.readings, strict=True)
        ]
        lifts = [each["rows_seen"] for each in ledger.amendments if each["lifted_retire"]]
        return follow_streak(entries, self.curve.monitor.retire_streak, lifts)

    @property
    def streak(self) -> Streak:
        return self.streaks[1]

    @cached_property
    def changed_rules(self) -> list[str]:
        """How the rules differ from the last amendment's, or else from the first row's.

        Rules that were changed for a while and then put back count too: rows were written by them.
        """
        amended = [each for each in self.ledger.amendments if each["rules"]]
        rows = self.ledger.rows[amended[-1]["rows_seen"] if amended else 0 :]
        if not (agreed := [*amended[-1:], *rows]):
            return []
        changes = dict.fromkeys(rule_changes(agreed[0]["rules"], self.rules), "")
        for row in rows:
            for change in rule_changes(agreed[0]["rules"], row["rules"]):
                changes.setdefault(change, f" for the row of {row['date']}")
        return [change + when for change, when in changes.items()]

    @cached_property
    def judged_before_as(self) -> list[str]:
        """Other names under which this very curve had verdicts before this one did."""
        if self.ledger.amendments or self.outdated:
            return []
        mine = self.ledger.own[0].get("recorded_at", "later") if self.ledger.own else "later"
        return [
            name
            for name, other in self.others.items()
            if other.own
            and other.own[0].get("recorded_at", "later") < mine
            and not is_revised(other.own[-1], self.curve)
        ]

    @cached_property
    def revised_dates(self) -> list[str]:
        """The dates up to which the marks are not those on record, and no amendment says why."""
        if self.outdated:
            return []
        checkpoints: list[Row] = []
        seen = 0
        for amendment in (each for each in self.ledger.amendments if each["rules"]):
            checkpoints += self.ledger.rows[seen : amendment["rows_seen"]]
            seen = amendment["rows_seen"]
            # One made before the next run could not see the marks that its new rules give.
            same_rules = [
                c for c in checkpoints if not rule_changes(c["rules"], amendment["rules"])
            ]
            checkpoints = [amendment] if amendment["marks_hash"] else same_rules
        checkpoints += self.ledger.rows[seen:]
        return [each["date"] for each in checkpoints if is_revised(each, self.curve)]

    @property
    def was_revised(self) -> bool:
        """Whether the marks behind any row have changed, amended or not."""
        return any(is_revised(row, self.curve) for row in self.ledger.own)
