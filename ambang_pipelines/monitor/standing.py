"""Where a strategy stands: its curve and rules today, beside what the records hold."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ambang_pipelines.monitor.curve import Curve
from ambang_pipelines.monitor.history import are_twins
from ambang_pipelines.monitor.jumps import jumps_in
from ambang_pipelines.monitor.ledger import Ledger, Row, is_amendment, is_format_1
from ambang_pipelines.monitor.rules import Rules, changed_rules, redraws_gated_curve, rule_changes
from ambang_pipelines.monitor.streak import Streak
from ambang_pipelines.monitor.stress import is_overturned, with_unexited, without_gains_of
from ambang_pipelines.monitor.twins import Strategies
from ambang_pipelines.monitor.verdict import SharpeReading


@dataclass(frozen=True, eq=False)
class Standing:
    """`strategies` are all of the study's, and `removed` those of them that lost their monitor.

    An `audited` study's verdicts need a run that passed its golden cases. `unverified` says why
    no such run vouches for this strategy, if none does. `benchmark` is what it is compared with.
    """

    curve: Curve
    rules: Rules
    strategies: Strategies
    removed: tuple[str, ...] = ()
    audited: bool = False
    unverified: str | None = None
    benchmark: str | None = None

    @property
    def name(self) -> str:
        return self.curve.monitor.name

    @cached_property
    def ledger(self) -> Ledger:
        return self.strategies.ledger(self.name)

    @property
    def outdated(self) -> bool:
        """A file is read afresh, but the gated signals' curve is only as good as its run."""
        return self.unverified is not None and not self.curve.monitor.path

    @cached_property
    def readings(self) -> list[SharpeReading]:
        """Each ledger row as it counts."""
        return self.ledger.readings(self.curve)

    @cached_property
    def streaks(self) -> tuple[list[Streak], Streak]:
        """The streak after each of those rows, and now."""
        return self.ledger.streaks(self.curve)

    @property
    def streak(self) -> Streak:
        return self.streaks[1]

    @cached_property
    def retirements(self) -> dict[str, str]:
        """The date of each RETIRE that stands, its own or a twin's, by the name that it fell on."""
        return self.strategies.retirements(self.name, self.judged_before_as)

    @cached_property
    def records_in_force(self) -> list[Row]:
        """The ledger's timeline from its last amendment on, or from the start."""
        timeline = self.ledger.timeline
        return timeline[max((at for at, e in enumerate(timeline) if is_amendment(e)), default=0) :]

    @cached_property
    def changed_rules(self) -> list[str]:
        """How the rules differ from the last amendment's, or else from the first row's.

        Rules that were changed for a while and then put back count too: rows were written by them.
        """
        since = self.records_in_force
        # What an earlier version of the rules did not hold is bound from the first row that does.
        agreed: dict[int, Row] = {}
        for record in since:
            agreed.setdefault(record["rules"]["version"], record)
        changes: dict[str, str] = {}
        for first in agreed.values():
            changes |= dict.fromkeys(rule_changes(first["rules"], self.rules), "")
            for row in since[since.index(first) + 1 :]:
                for change in rule_changes(first["rules"], row["rules"]):
                    changes.setdefault(change, f" for the row of {row['date']}")
        return [change + when for change, when in changes.items()]

    @cached_property
    def judged_before_as(self) -> list[str]:
        """Other names under which these returns had verdicts first, with no amendment to say so."""
        return self.strategies.new_twins(self.name, swapped=self._has_swapped_curve)

    @cached_property
    def revised_dates(self) -> list[str]:
        """The dates up to which the marks are not those on record, and no amendment says why."""
        if self.outdated:
            return []
        checkpoints: list[Row] = []
        for record in self.ledger.timeline:
            if is_amendment(record) and record["marks_hash"]:
                checkpoints = []
            elif is_amendment(record):
                # One made before the next run could not see the marks that its new rules give.
                redraws = changed_rules if is_format_1(record) else redraws_gated_curve
                checkpoints = [c for c in checkpoints if not redraws(c["rules"], record["rules"])]
            checkpoints.append(record)
        dates = [
            point["date"] for point in checkpoints if self.ledger.is_revised(point, self.curve)
        ]
        looked_at = self.ledger.looks_in_force.revised_up_to(self.curve)
        return [*dates, looked_at] if looked_at else dates

    @cached_property
    def benchmark_revised_on(self) -> str | None:
        """The first date on which the benchmark is not as on record, with no amendment for it."""
        return self.ledger.looks_in_force.benchmark_revised_on(self.curve)

    @cached_property
    def jumps(self) -> pd.DataFrame:
        """The live marks at which the equity jumps with no flow, and no amendment says why."""
        return jumps_in(self.curve.live, self.ledger.accepted_jumps)

    @cached_property
    def rests_on_jumps(self) -> bool:
        """Whether the curve reads OK, or clears its bars, only if those jumps are true gains."""
        if self.jumps.empty:
            return False
        return is_overturned(self.curve, without_gains_of(self.curve, self.jumps))

    @cached_property
    def rests_on_missing_exits(self) -> bool:
        """Whether the gated curve does so only by leaving out calls that have no exit."""
        gated, calls = self.curve.gated, self.curve.live_unexited_calls
        if gated is None or calls.empty:
            return False
        return is_overturned(self.curve, with_unexited(self.curve, calls, gated.cost_bps))

    @property
    def was_revised(self) -> bool:
        """Whether the marks behind any row have changed, amended or not."""
        return any(self.ledger.is_revised(row, self.curve) for row in self.ledger.own)

    @property
    def _has_swapped_curve(self) -> bool:
        """Whether today's marks are another curve's, and not its own with some corrected."""
        if self.outdated or not self.ledger.own:
            return any(e["rules"]["path"] != self.rules["path"] for e in self.ledger.timeline[-1:])
        if not self.revised_dates:
            return False
        seen = self.ledger.histories
        if not seen:
            return bool(self.changed_rules)
        first = next((row for row in self.ledger.own if "marks" in row), self.ledger.own[-1])
        return not are_twins(self.curve.as_drawn_under(first["rules"]).history, seen[0])
