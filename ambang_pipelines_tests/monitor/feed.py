"""A synthetic study whose one monitor follows the gated signals, on daily bars."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import time_machine

from ambang_pipelines_tests.monitor.desk import Desk, evening_of
from ambang_pipelines_tests.planted import DAYS, Planted, calls, walks
from ambang_pipelines_tests.studies import evaluated

MONITOR = '[[monitor]]\nname = "alpha"\nsince = 2021-01-05\nreference_sharpe = 1.1\n'
# So that a few strong months can open the gate.
MONITOR += "sequential = false\n"


def closes_with(edge, seed=1):
    """Prices in cents of SPY, and of ZA, which beats it by about `edge` on each session."""
    closes = walks(len(edge), [1], seed=seed)
    closes["ZA"] *= 0.3 * np.cumprod(1 + np.asarray(edge))
    return closes.round(2)


@dataclass
class Feed(Desk):
    """It has one gated call on ZA in each session."""

    closes: pd.DataFrame = field(default_factory=lambda: closes_with([0.005] * 70))

    def supply(self, closes=None, signals=None):
        """Write the bars and the signals, with a golden case. The clock moves to the last bar."""
        closes = self.closes if closes is None else closes
        signals = calls(range(1, len(closes)), "ZA", 0.9) if signals is None else signals
        # The first call enters at the close before it, where its session opens.
        spy, stock = 1e4 * (closes.iloc[1] / closes.iloc[0] - 1)[["SPY", "ZA"]]
        golden = signals[:1][["symbol", "posted_at", "direction"]].assign(
            horizon="close", status="ok", t0="", t0_price_raw="", t0_price="", signed_bps=stock
        )
        Planted(self.folder).write(closes, signals, golden=golden.assign(adjusted_bps=stock - spy))
        self.now = evening_of(DAYS[len(closes) - 1])
        return self

    def drop_bars(self, *bars):
        """Each is a session's number and a symbol."""
        rows = pd.read_csv(self.folder / "bars.csv", index_col=["date", "symbol"], dtype=str)
        rows = rows.drop([(f"{DAYS[session]:%Y-%m-%d}", symbol) for session, symbol in bars])
        rows.to_csv(self.folder / "bars.csv")

    def settle(self, more="", signals="logged_live = true", **settings):
        planted = Planted(self.folder)
        planted.set(more=MONITOR + more, horizons='["close"]', signals=signals, **settings)
        return self

    def run(self):
        with time_machine.travel(self.now):
            made = evaluated(self.folder, "gate", draft=False, now=self.now)
        self.warnings = made.warnings
        return made

    def failing_in_run(self):
        return set(self.run().gate.query("~passed")["criterion"])
