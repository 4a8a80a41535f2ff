"""A study of curves lives its months in random order.

Two synthetic accounts are planted so that no statistics are needed to judge them. "fallen" loses
1.5% a day in January and February, which retires it, and then gains 3% a day, which would pass
every other criterion. "steady" gains all along.
"""

from copy import deepcopy
from datetime import date

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, precondition, rule

from ambang_pipelines.errors import InputError
from ambang_pipelines_tests.monitor.desk import Desk, equity_frame, returns_with
from ambang_pipelines_tests.stateful.machines import AMEND_ADVICE, Life, killed_at_sync, live

ACCOUNTS = {
    "fallen": equity_frame([*returns_with(-24, 38), *returns_with(48, 160, seed=1)]),
    "steady": equity_frame(returns_with(24, 198, seed=2)),
}
FEBRUARY_IS_OVER = 40
MARCH = date(2025, 3, 3)
USUAL = {"min_days": 10, "min_live_trading_days": 15}
EDITS = [
    {"retire_streak": 99},
    {"since": MARCH},
    {"reference_sharpe": -99},
    {"min_days": 45},
    {"max_stale_sessions": 9},
]
NAMES = st.sampled_from(["alpha", "beta", "gamma"])


class CurvesLife(Life):
    """`monitors` are those of the fallen account. The monitor "steady" is never touched."""

    @initialize(marks=st.sampled_from([130, 70, 25]))
    def go_live(self, marks):
        self.desk, self.marks, self.cents = Desk(self.folder), marks, 0
        self.monitors, self.earlier = {"alpha": {"path": "fallen.csv"}}, []
        # The model. A user who dodges before the second bad month is on record is not retired.
        self.retired, self.dodged, self.lifted, self.changed = False, False, set(), False
        self.reasons = (f"reason {n}" for n in range(999))
        self.write()
        self.ask_the_gate()

    @rule(sessions=st.sampled_from([21, 1, 60]), run=st.booleans())
    def marks_arrive(self, sessions, run):
        self.marks = min(self.marks + sessions, len(ACCOUNTS["steady"]))
        self.write()
        if run:
            self.look(self.desk.run()["gate"])

    @rule(sync=st.integers(1, 4))
    def a_month_passes_and_its_run_is_killed(self, sync):
        self.marks_arrive(21, run=False)
        with killed_at_sync(sync):
            self.desk.run()
            return
        self.reached["killed run"] += 1

    @rule(amend=st.booleans())
    def correct_an_old_mark(self, amend):
        self.cents, self.changed = self.cents + 1, True
        self.change(self.monitors, amend)

    @rule(name=NAMES, edit=st.sampled_from(EDITS), amend=st.booleans())
    def edit_a_setting(self, name, edit, amend):
        name = self.one_of(name)
        self.change(self.monitors | {name: self.monitors[name] | edit}, amend)

    @precondition(lambda self: self.marks > 60)
    @rule(name=NAMES, in_own_file=st.booleans(), keep=st.booleans(), amend=st.booleans())
    def copy_a_monitor_from_march(self, name, in_own_file, keep, amend):
        source = {"path": "fallen.csv", "where": f"date >= '{MARCH}'"}
        copy = ({"path": "per_share.csv"} if in_own_file else source) | {"since": MARCH}
        self.change((self.monitors if keep else {}) | {name: copy}, amend)

    @rule(name=NAMES, amend=st.booleans())
    def rename_a_monitor(self, name, amend):
        (_, first), *others = self.monitors.items()
        self.change(dict(others) | {name: first}, amend)

    @precondition(lambda self: self.earlier)
    @rule()
    def put_the_settings_back(self):
        self.change(self.earlier[-1], amend=False)

    @rule(name=NAMES)
    def ask_to_lift_a_retire(self, name):
        name = self.one_of(name)
        try:
            amendments = self.desk.amend(name, next(self.reasons))
        except InputError:
            return
        for each in amendments:
            if each["changes"] and all("RETIRE" in change for change in each["changes"]):
                self.lifted.add(name)
        self.ask_the_gate()

    def end(self):
        self.marks = max(self.marks, 130)
        self.change(self.monitors, amend=True)
        self.ask_to_lift_a_retire("alpha")

    def ask_the_gate(self):
        return self.look(self.desk.check().gate)

    def look(self, gate):
        """Hold the gate to the model. Gives whether it asks for an amendment."""
        self.retired |= self.marks >= FEBRUARY_IS_OVER and not self.dodged
        passed = gate.groupby("strategy")["passed"].all()
        for name in self.monitors if self.retired else ():
            assert not passed[name] or self.lifted & {name, "alpha"}, f"{name} is GO, unlifted"
            self.reached["GO after a lift"] += int(passed[name])
        self.reached["RETIRE"] += int(gate["note"].str.startswith("RETIRE").any())
        asks = bool(AMEND_ADVICE & set(gate.query("~passed")["criterion"]))
        if not self.changed:
            assert not asks, "only honest data has come, and the gate asks for an amendment"
            assert passed["steady"]
            self.reached["GO on honest data"] += 1
        return asks

    def change(self, monitors, amend):
        """The user changes something, asks the gate, and may amend as it advises."""
        self.earlier.append(deepcopy(self.monitors))
        self.changed |= monitors != self.monitors
        self.monitors = monitors
        self.dodged |= monitors.get("alpha") != {"path": "fallen.csv"}
        self.write()
        if self.ask_the_gate() and amend:
            self.desk.amend(why=next(self.reasons))
            self.changed = False
            self.reached["amendment while retired"] += self.retired
            self.ask_the_gate()

    def one_of(self, name):
        return name if name in self.monitors else min(self.monitors)

    def write(self):
        fallen = ACCOUNTS["fallen"][: self.marks].copy()
        fallen.loc[7, "equity"] += self.cents / 100
        per_share = fallen.assign(equity=(fallen["equity"] / 7).round(2))
        self.desk.mark(per_share[per_share["date"] >= str(MARCH)], "per_share.csv")
        self.desk.mark(fallen, "fallen.csv").mark(ACCOUNTS["steady"][: self.marks], "steady.csv")
        others = [USUAL | settings | {"name": name} for name, settings in self.monitors.items()]
        self.desk.settle(*others, name="steady", path="steady.csv", **USUAL)


@pytest.mark.whole_run
def test_a_retire_holds_until_it_is_lifted_and_honest_marks_need_no_amendment():
    reached = live(CurvesLife, lives=12, steps=10)
    assert {*+reached} == {
        *("RETIRE", "amendment while retired", "GO after a lift"),
        *("GO on honest data", "killed run"),
    }
