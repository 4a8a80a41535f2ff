"""Which changes to the gated signals' marks are revisions, and where their curve ends."""

import pandas as pd
import pytest

from ambang_pipelines_tests.monitor.desk import evening_of
from ambang_pipelines_tests.monitor.feed import Feed
from ambang_pipelines_tests.planted import DAYS, calls

pytestmark = pytest.mark.usefixtures("foresight_is_no_leak")

REVISED = {"history_unchanged"}


@pytest.fixture
def feed(tmp_path):
    return Feed(tmp_path).settle("min_live_trading_days = 20").supply()


def rescaled(closes, stock, benchmark=1.0):
    return (closes * [benchmark, stock]).round(2)


def test_a_rescaling_with_its_rounding_is_no_revision_and_a_moved_price_is(feed):
    before = feed.run().curves["period_return"]
    split = feed.supply(rescaled(feed.closes, 0.9873 / 4, 0.9961)).run()
    assert (split.curves["period_return"] - before).abs().max() > 5e-4
    assert split.gate["passed"].all()
    assert not split.verdicts["revised"].any()
    feed.closes.iloc[30, 1] += 0.06
    assert feed.supply().failing_in_run() == REVISED


def test_rows_of_format_1_allow_for_a_rescaling_once_a_later_row_holds_their_marks(feed):
    # As in that release, trading is free.
    feed.settle("min_live_trading_days = 20", audit="cost_bps = 0").supply(feed.closes[:45]).run()
    feed.store_as_format_1().supply().run()
    assert feed.supply(rescaled(feed.closes, 0.9873)).failing_in_run() == set()


def test_a_price_that_comes_late_is_no_revision(feed):
    closes = feed.closes.assign(ZB=feed.closes["ZA"] * 2 + 9)
    signals = pd.concat([calls(range(1, 70), "ZA", 0.9), calls([10, 20], "ZB", 0.9)])
    signals["post_external_id"] = range(len(signals))
    feed.supply(closes, signals).drop_bars((10, "ZB"), (30, "ZA"))
    assert feed.run().curves["missed_sessions"].sum() == 1
    assert feed.supply(closes, signals).failing_in_run() == set()


@pytest.mark.parametrize("direction", ["NEUTRAL", "BULLISH"])
def test_a_signal_dated_next_year_does_not_revive_a_dead_feed(feed, direction):
    signals = calls([*range(1, 40), 330], "ZA", 0.9)
    signals.loc[39, "direction"] = direction
    made = feed.supply(signals=signals).run()
    assert made.curves["date"].max() == DAYS[39]
    assert set(made.gate.query("~passed")["criterion"]) == {"fresh_data"}
    assert "leaves out 1 signal dated in the future" in made.warnings


def test_bars_dated_in_the_future_add_no_mark(feed):
    feed.now = evening_of(DAYS[39])
    assert feed.run().curves["date"].max() == DAYS[39]
