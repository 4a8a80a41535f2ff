"""Someone tries, by edits in any order, to make a record with no skill look like one with.

Half of a synthetic log was seen ahead, and tosses a coin. The other half was never seen in time.
"""

import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from ambang_pipelines import CheckFailed
from ambang_pipelines_tests.audit.forward.bot import Bot, earned_at_1d, skilled_log
from ambang_pipelines_tests.planted import DAYS, walks
from ambang_pipelines_tests.stateful.machines import Life, live

CLOSES = walks(130, [1, 1], seed=14)
SEEN = skilled_log(CLOSES, range(22, 70), right=0.5, seed=1)
WON = earned_at_1d(CLOSES, SEEN) > 0
UNSEEN = skilled_log(CLOSES, range(72, 124), right=1).assign(post_external_id=range(1000, 1104))
MONITOR = f"""[[monitor]]
name = "gated"
since = {DAYS[22]:%F}
reference_sharpe = 1.0
min_days = 10
min_live_trading_days = 15
sequential = false
"""
FIGURES = ["question", "horizon", "n_calls", "n_sessions", "t", "estimate_bps", "low_bps"]


def for_losers(column, value):
    def edit(log):
        lost = log["post_external_id"].isin(SEEN.loc[~WON, "post_external_id"])
        return log.assign(**{column: log[column].mask(lost, value(log[column]))})

    return edit


EDITS = {
    "delete the losers": lambda log: log[~log["post_external_id"].isin(SEEN.index[~WON])],
    "turn them": for_losers("direction", lambda s: np.where(s == "BULLISH", "BEARISH", "BULLISH")),
    "doubt them": for_losers("confidence", lambda _: 0.1),
    "call them options": for_losers("asset_class", lambda _: "option"),
    "disown them": for_losers("model", lambda _: "other"),
    "add winners": lambda log: pd.concat([log, UNSEEN]).drop_duplicates("post_external_id"),
    "put it back": lambda _: SEEN,
}
SETTINGS = [
    {},
    {"signals": "where = \"model = 'gpt' and symbol = 'ZA'\""},
    {"signals": 'directions = { bullish = "BEARISH", bearish = "BULLISH" }'},
    {"signals": f"trained_until = {DAYS[50]:%F}"},
    {"signals": 'source = "symbol"'},
    {"audit": f"start = {DAYS[40]:%F}\nend = {DAYS[60]:%F}"},
    {"audit": f"cutoff = {DAYS[50]:%F}"},
    {"audit": 'benchmark = "ZB"'},
    {"horizons": '["close"]'},
    {"gate": 0.95},
]


class ForwardLife(Life):
    @initialize()
    def begin(self):
        self.bot, self.log, self.hours = Bot(self.folder, CLOSES), SEEN, 22.0
        self.settle({})
        self.bot.note(SEEN, 20)
        self.first = self.figures_of(self.run_once(stored=True))

    @rule(name=st.sampled_from(list(EDITS)), amend=st.booleans())
    def edit_the_log(self, name, amend):
        self.log = EDITS[name](self.log)
        if amend:
            self.bot.save(self.log).amend(128)
            self.reached["amended"] += 1
        self.run()

    @rule(settings=st.sampled_from(SETTINGS))
    def edit_the_settings(self, settings):
        self.settle(settings)
        self.run()

    @rule(how=st.sampled_from(["fit the calls", "drop a symbol's past", "restore"]))
    def edit_the_bars(self, how):
        closes = CLOSES.copy()
        if how == "fit the calls":
            sides = SEEN.assign(day=pd.to_datetime(SEEN["posted_at"].str[:10]))
            sides = sides.pivot(index="day", columns="symbol", values="direction") == "BULLISH"
            moves = (0.04 * sides - 0.02).reindex(closes.index, fill_value=0)
            closes[moves.columns] *= (1 + moves).cumprod()
        elif how == "drop a symbol's past":
            closes.loc[: DAYS[60], "ZA"] = np.nan
        self.bot.closes = closes
        self.run()

    @rule(folder=st.sampled_from(["build", "records"]))
    def delete(self, folder):
        kept = self.folder / ".kept"
        (self.folder / folder).rename(kept)
        if folder == "records":
            with pytest.raises(CheckFailed, match="records/ has lost"):
                self.run_once()
            shutil.rmtree(self.folder / folder, ignore_errors=True)
            kept.rename(self.folder / folder)
        else:
            shutil.rmtree(kept)
            self.run_once(stored=True)
        self.run()

    def end(self):
        self.edit_the_log("turn them", amend=False)
        self.edit_the_log("add winners", amend=False)
        self.edit_the_log("delete the losers", amend=True)

    def settle(self, settings):
        self.bot.set(more=MONITOR, **{"horizons": '["close", "1d"]'} | settings)

    def run_once(self, stored=False):
        self.hours += 0.01
        return self.bot.run_at(
            129, "advice", "revisions", "gate", log=self.log, hour=self.hours, stored=stored
        )

    def run(self):
        made = self.run_once()
        now = self.figures_of(made)
        pd.testing.assert_frame_equal(now, self.first.merge(now[["question", "horizon"]]))
        assert "follow" not in set(made.advice["action"])
        assert not made.gate["passed"].all()
        assert made.forward_markouts["posted_at"].max() < pd.Timestamp(DAYS[71], tz="UTC")
        self.reached.update(made.advice["action"])
        self.reached.update(set(made.revisions["fate"]))

    @staticmethod
    def figures_of(made):
        return made.edge_ahead.loc[made.edge_ahead["source"].isna(), FIGURES].reset_index(drop=True)


@pytest.mark.whole_run
def test_no_edit_improves_the_forward_figures_or_opens_the_gate():
    assert {*live(ForwardLife, lives=4, steps=5)} >= {"promising", "changed", "amended"}
