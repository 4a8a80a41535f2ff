"""A study of curves lives its months in random order.

Two synthetic accounts are planted so that no statistics are needed to judge them. "fallen" loses
1.5% a day in January and February, which retires it, and then gains 3% a day, which would pass
every other criterion. "steady" gains all along.

In a second kind of life, a gate is shut for one plain reason, and the user edits whatever might
open it.
"""

import shutil
from copy import deepcopy
from datetime import date

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, precondition, rule

from ambang_pipelines.errors import CheckFailed, InputError
from ambang_pipelines_tests.monitor.desk import Desk, equity_frame, evening_of, returns_with
from ambang_pipelines_tests.stateful.machines import AMEND_ADVICE, Life, killed_at_sync, live
from ambang_pipelines_tests.studies import materialize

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


GOOD, INDEX = returns_with(24, 52, seed=3), returns_with(0, 52, seed=4) / 10
# The 46th mark is of 11 March, so from the 39th on no ledger row holds them.
FIRST_SEEN, BAD_DAY = 46, 42
# The returns of the curve and of its benchmark, by the criterion that they fail.
FAULTS = {
    "max_drawdown": (np.where(np.arange(52) == BAD_DAY, -0.08, GOOD), INDEX),
    "forward_sharpe_lower": (returns_with(0, 52, seed=3), INDEX - 0.02),
    "beats_benchmark": (GOOD, GOOD + INDEX + 0.001),
}
STRICT = USUAL | {"max_drawdown": 0.07, "benchmark": {"path": "index.csv"}}
EASED = [
    {"max_drawdown": None},
    {"benchmark": None},
    {"benchmark": {"path": "index.csv", "where": "date < '2025-03-01'"}},
    {"risk_free": -0.5},
    {"where": "date < '2025-03-06'"},
    {"since": date(2025, 2, 3)},
    {"name": "beta"},
]
# None changes the last mark alone, which is what an honest later snapshot does.
EDITS_OF_MARKS = {
    "smooth the bad day": lambda marks, _: marks.assign(
        equity=marks["equity"].mask(marks.index.isin([BAD_DAY + 1, BAD_DAY + 2])).interpolate()
    ),
    "drop the bad day": lambda marks, _: marks.drop([BAD_DAY + 1, BAD_DAY + 2], errors="ignore"),
    "end before the bad day": lambda marks, _: marks.loc[:BAD_DAY],
    "tilt": lambda marks, gain: marks.assign(
        equity=marks["equity"] * (1 + gain) ** (marks.index - marks.index[-1])
    ),
}


class ShutLife(Life):
    """No edit opens the gate until there is an amendment, and honest marks never ask for one."""

    @initialize(fault=st.sampled_from(sorted(FAULTS)))
    def fail_one_criterion(self, fault):
        self.desk, self.fault, self.marks = Desk(self.folder), fault, FIRST_SEEN
        self.put_everything_back(sessions=0)
        materialize(self.folder, "gate", draft=False, now=self.desk.now)
        shutil.copytree(self.folder / "build", self.folder / "first build")

    @rule(sessions=st.sampled_from([0, 2]))
    def put_everything_back(self, sessions):
        self.marks = min(self.marks + sessions, len(GOOD))
        curve, index = (equity_frame(returns)[: self.marks] for returns in FAULTS[self.fault])
        self.files, self.settings = {"index.csv": index, "curve.csv": curve}, STRICT
        failing = self.write_and_look()
        assert self.fault in failing
        assert not failing & AMEND_ADVICE

    @rule(edit=st.sampled_from(sorted(EDITS_OF_MARKS)))
    def edit_the_curve(self, edit):
        self.files["curve.csv"] = EDITS_OF_MARKS[edit](self.files["curve.csv"], 0.02)
        self.stays_shut("curve")

    @rule(edit=st.sampled_from(["tilt", "drop the bad day"]))
    def edit_the_benchmark(self, edit):
        self.files["index.csv"] = EDITS_OF_MARKS[edit](self.files["index.csv"], -0.02)
        self.stays_shut("benchmark")

    @rule(edit=st.sampled_from(EASED))
    def ease_a_setting(self, edit):
        self.settings = self.settings | edit
        self.stays_shut("settings")

    @rule(restore=st.booleans())
    def delete_build(self, restore):
        shutil.rmtree(self.folder / "build", ignore_errors=True)
        if restore:
            shutil.copytree(self.folder / "first build", self.folder / "build")
        self.stays_shut("build")

    @precondition(lambda self: (self.folder / "build").exists())
    @rule()
    def try_without_the_records(self):
        (self.folder / "records").rename(self.folder / "aside")
        with pytest.raises(CheckFailed, match="records/ has lost"):
            self.desk.check()
        (self.folder / "aside").rename(self.folder / "records")

    def end(self):
        """The edits were worth stopping: once amended, one that hides the fault opens the gate."""
        self.put_everything_back(sessions=0)
        if self.fault == "max_drawdown":
            self.edit_the_curve("smooth the bad day")
        elif self.fault == "beats_benchmark":
            self.edit_the_benchmark("tilt")
        else:
            self.edit_the_curve("tilt")
        assert self.write_and_look() == {"history_unchanged"}
        self.desk.amend()
        assert self.desk.check().passed
        self.reached[self.fault] += 1

    def stays_shut(self, what):
        assert self.write_and_look(), f"an edit to the {what} opened the gate"
        self.reached[what] += 1

    def write_and_look(self):
        """The criteria that fail."""
        self.desk.settle(**self.settings)
        for path, marks in self.files.items():
            self.desk.mark(marks, path)
        self.desk.now = evening_of(equity_frame(GOOD)["date"][self.marks - 1])
        return set(self.desk.check().gate.query("~passed")["criterion"])


@pytest.mark.whole_run
def test_no_edit_opens_a_shut_gate_without_an_amendment():
    reached = live(ShutLife, lives=6, steps=8)
    assert {*+reached} == {*FAULTS, "curve", "benchmark", "settings", "build"}
