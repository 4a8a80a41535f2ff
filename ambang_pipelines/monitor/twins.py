"""One strategy under several names. A RETIRE follows the returns, whatever they are called."""

from collections.abc import Mapping
from dataclasses import dataclass

from ambang_pipelines.monitor.curve import Curve
from ambang_pipelines.monitor.history import are_twins
from ambang_pipelines.monitor.ledger import Ledger, is_format_1


@dataclass(frozen=True, eq=False)
class Strategies:
    """Every ledger of a study, and today's curve of each strategy that has one."""

    ledgers: Mapping[str, Ledger]
    curves: Mapping[str, Curve]

    def ledger(self, name: str) -> Ledger:
        return self.ledgers.get(name) or Ledger(name, [], [])

    def new_twins(self, name: str, *, swapped: bool) -> list[str]:
        """Returns the names that had verdicts on these returns first, and that no amendment has
        accepted.

        Views of one curve that went on record together are independent, and an amendment of
        format 1 accepted any twin. Neither helps a strategy that has `swapped` its curve since.
        """
        mine = self.ledger(name)
        return [
            other.strategy
            for other in self.ledgers.values()
            if other.rows
            and other.strategy not in {name, *self._accepted_twins(name)}
            and (swapped or (other.began < mine.began and not mine.has_format_1_amendment))
            and self._is_twin(mine, other)
        ]

    def retirements(self, name: str, new_twins: list[str]) -> dict[str, str]:
        """Returns the date of each RETIRE against a strategy, by the name that it fell on."""
        names = [name, *new_twins]
        for twin in names:  # It grows, to take in the twins of twins.
            names += self._accepted_twins(twin) - {*names}
        retired = {twin: day for twin in sorted(names) if (day := self._retired_on(twin))}
        lifts = [amendment.get("lifted", {}) for amendment in self.ledger(name).amendments]
        return {
            twin: day
            for twin, day in retired.items()
            if twin == name or all(lift.get(twin) != day for lift in lifts)
        }

    def _retired_on(self, name: str) -> str | None:
        return self.ledger(name).streaks(self.curves.get(name))[1].retired_on

    def _accepted_twins(self, name: str) -> set[str]:
        """Returns the twins that an amendment of either strategy has accepted."""
        others = {other.strategy for other in self.ledgers.values() if name in other.twins}
        return self.ledger(name).twins | others

    def _is_twin(self, mine: Ledger, other: Ledger) -> bool:
        curve = self.curves[mine.strategy]
        if other.own and curve.has_marks_of(other.own[-1]):
            return True
        # Format 1 knew a twin by its hash alone. One that it let in stays in, until a RETIRE.
        if mine.rows and is_format_1(mine.rows[0]) and not self._retired_on(other.strategy):
            return False
        if not curve.monitor.path and any(not row["rules"]["path"] for row in other.rows):
            return True
        today = [c.history for n, c in self.curves.items() if n == other.strategy]
        return any(are_twins(curve.history, history) for history in (*today, *other.histories))
