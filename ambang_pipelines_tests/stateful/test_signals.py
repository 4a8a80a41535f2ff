"""A study of signals, with a hypothesis and a gated monitor, lives its months in random order.

One synthetic stock beats its benchmark by 1% a day, and is called in every session. So calls that
read as bullish confirm the hypothesis and open the gate, and bearish ones retire the strategy.
Revised bars have it trail by as much.
"""

from collections import Counter
from functools import partial

import numpy as np
import pytest
import time_machine
from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from ambang_pipelines.cli.preregister.locking import preregister
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.monitor.feed import Feed, closes_with
from ambang_pipelines_tests.planted import calls
from ambang_pipelines_tests.stateful.machines import AMEND_ADVICE, Life, killed_at_sync, live
from ambang_pipelines_tests.studies import edit, materialize

pytestmark = pytest.mark.usefixtures("foresight_is_no_leak")

# The edge is in the sides, since a stock that rises on most days confirms nothing.
RISES = np.r_[True, True, np.random.default_rng(0).random(218) < 0.5]
EDGE = np.where(RISES, 0.01, -0.01)
CLOSES, REVISED = closes_with(EDGE), closes_with(np.r_[EDGE[:2], -EDGE[2:]])
MORE = """min_days = 10
min_live_trading_days = 15
[[hypothesis]]
name = "it pays"
horizon = "close"
estimand = "mean_bps"
sign = "positive"
"""
# Each of these turns every call but the first from right to wrong, or back.
TURNS = st.sampled_from(["directions", "path", "content", "bars"])


class SignalsLife(Life):
    """At first the calls are `right`, or wrong."""

    def __init__(self, reached, right=True):
        super().__init__(reached)
        self.feed, self.right = Feed(self.folder), right
        self.sessions, self.scale, self.turned = 50, 1.0, frozenset()
        # The model: how many sessions the user has seen, and how many of them they had seen when
        # they first committed, by a lock or a run under one, to each reading of the calls.
        self.seen, self.seen_before, self.locked = 0, {}, False
        self.retired, self.changed = None, False

    @initialize(last_resort=TURNS, lock=st.booleans())
    def begin(self, last_resort, lock):
        self.last_resort = last_resort
        self.write()
        if lock:
            self.lock()

    @rule(
        sessions=st.sampled_from([21, 170]),
        rescale=st.sampled_from([1, 0.9873, 0.25]),
        killed_at=st.integers(0, 9),
    )
    def data_arrive(self, sessions, rescale, killed_at):
        self.sessions = min(self.sessions + sessions, len(CLOSES))
        self.scale = max(self.scale * rescale, 0.2)
        self.write()
        if killed_at:
            self.run_and_kill(killed_at)
        self.run()

    @rule()
    def data_arrive_and_the_run_stops_after_the_markouts(self):
        self.sessions = min(self.sessions + 21, len(CLOSES))
        self.write()
        self.make("markouts")
        self.show()

    @rule()
    def lock(self):
        with time_machine.travel(self.feed.now):
            preregister(load_study(self.folder))
        self.locked = True
        self.seen_before.setdefault(self.turned, self.seen)

    @rule(how=TURNS, lock=st.booleans())
    def turn_the_calls_round(self, how, lock):
        self.turned, self.changed = self.turned ^ {how}, True
        self.write()
        if lock:
            self.lock()
        if self.run():
            # An amendment accepts only the marks of a published run.
            self.make("report")
            self.feed.amend(why=f"turned at {self.sessions}")
            self.changed = False

    def end(self):
        if not self.locked:
            self.lock()
        self.data_arrive(len(CLOSES), 0.9873, killed_at=3)
        if not self.is_right:
            self.turn_the_calls_round(self.last_resort, lock=False)
            self.run()

    @property
    def is_right(self):
        return self.right == (len(self.turned) % 2 == 0)

    def make(self, *names):
        with time_machine.travel(self.feed.now):
            return materialize(self.folder, *names, draft=False, now=self.feed.now)

    def show(self):
        if self.locked:
            self.seen_before.setdefault(self.turned, self.seen)
        self.seen = self.sessions

    def run_and_kill(self, sync):
        with killed_at_sync(sync):
            self.make("gate", "hypotheses")
            return
        self.reached["killed run"] += 1

    def run(self):
        """Hold a run to the model. Gives whether its gate asks for an amendment."""
        made = self.make("gate", "hypotheses")
        self.show()
        for verdict in made.hypotheses["verdict"]:
            self.reached[verdict] += 1
            if verdict == "confirmed":
                assert self.seen_before[self.turned] <= 0.7 * self.sessions + 1, "it was seen"

        # The first run has two whole months to go by, and nobody ever lifts a RETIRE here.
        self.retired = not self.is_right if self.retired is None else self.retired
        failing = set(made.gate.query("~passed")["criterion"])
        assert "retire_streak" in failing or not self.retired
        assert self.changed or not failing & AMEND_ADVICE, "only honest data has come"
        self.reached["RETIRE" if "retire_streak" in failing else "NO GO" if failing else "GO"] += 1
        return bool(failing & AMEND_ADVICE)

    def write(self):
        def signals(word):
            other = "odd" if word == "even" else "even"
            sides = ["BULLISH", *np.where(RISES[2 : self.sessions], word, other)]
            return calls(range(1, self.sessions), "ZA", 0.9, sides)

        words = ["odd", "even"] if self.right == ("content" in self.turned) else ["even", "odd"]
        sides = ["BEARISH", "BULLISH"] if "directions" in self.turned else ["BULLISH", "BEARISH"]
        closes = REVISED if "bars" in self.turned else CLOSES
        closes = (closes[: self.sessions] * [1, self.scale]).round(2)
        self.feed.supply(closes, signals(words[0]))
        signals(words[1]).to_csv(self.folder / "other.csv", index=False)
        directions = 'directions = {{ even = "{}", odd = "{}" }}'.format(*sides)
        self.feed.settle(
            MORE, signals=f"logged_live = true\n{directions}", audit="block_sessions = 2"
        )
        if "path" in self.turned:
            edit(self.folder / "ambang.toml", "signals.csv", "other.csv")


@pytest.mark.whole_run
@pytest.mark.parametrize(
    ("right", "states"),
    [(True, {"confirmed", "GO", "killed run"}), (False, {"not_confirmed", "post_hoc", "RETIRE"})],
    ids=["right", "wrong"],
)
def test_a_seen_holdout_is_never_confirmed_and_honest_data_needs_no_amendment(right, states):
    assert {*live(partial(SignalsLife, right=right), lives=3, steps=4)} >= states


@pytest.mark.whole_run
def test_a_life_that_ends_with_revised_bars_is_post_hoc_and_stays_retired():
    life = SignalsLife(reached := Counter(), right=False)
    life.begin(last_resort="bars", lock=True)
    life.teardown()
    assert {*+reached} == {"killed run", "not_confirmed", "post_hoc", "RETIRE"}
