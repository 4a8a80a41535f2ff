"""The few bars that are kept give the tables that all the bars give."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from ambang_pipelines.market.bars import Bars, BarsInMemory
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.day_ends import DayEnds
from ambang_pipelines.market.market import Market, find_adjustments
from ambang_pipelines.market.risk import find_daily_returns
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.markets import at, bars_of

DAYS = pd.date_range("2025-11-20", "2025-12-05")


def patchy_bars(symbol, step, rng):
    """Bars at any hour of any day, with holes, that begin and end at random."""
    stamps = pd.date_range(DAYS[0], DAYS[-1], freq=step, tz="UTC").as_unit("ns").asi8
    stamps = stamps[rng.integers(len(stamps) // 8) : -1 - rng.integers(len(stamps) // 8)]
    stamps = stamps[rng.random(len(stamps)) < rng.choice([0.1, 0.9])]
    return Bars(symbol, stamps, 100 + rng.random(len(stamps)))


def tables_of(bars, actions, audit):
    adjustments = find_adjustments(bars, actions, audit)
    market = Market(bars, Conventions.of(audit, bars)).adjusted_by(adjustments, actions)
    return adjustments, find_daily_returns(market)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("calendar", ["XNYS", "XTKS", "24/7"])
@pytest.mark.parametrize(
    ("resolution", "step"), [("minute", "1min"), ("15m", "15min"), ("quotes", "7min")]
)
def test_they_give_the_tables_of_all_the_bars(resolution, step, calendar, seed):
    rng = np.random.default_rng(seed)
    bars = BarsInMemory({symbol: patchy_bars(symbol, step, rng) for symbol in "ABM"}, resolution)
    actions = pd.DataFrame(
        [(symbol, day, "dividend", 1.0) for symbol in "ABM" for day in DAYS if rng.random() < 0.4],
        columns=["symbol", "ex_date", "type", "value"],
    )
    audit = AuditSettings(
        calendar=calendar, benchmark="M", cutoff=DAYS[-5].date() if seed == 0 else None
    )

    few = DayEnds.of(bars, actions, audit).bars

    assert few.most_bars <= 2 * len(DAYS) + 2 < bars.most_bars
    for ours, of_all in zip(
        tables_of(few, actions, audit), tables_of(bars, actions, audit), strict=True
    ):
        assert len(of_all) > 3
        assert_frame_equal(ours, of_all, check_exact=True)


def test_they_are_the_last_bars_before_a_close_an_ex_date_and_the_cutoff():
    kept = ["06-08 15:59", "06-08 19:59", "06-09 12:00", "06-09 15:00"]
    others = ["06-08 09:30", "06-08 16:00", "06-09 04:00", "06-09 12:01"]
    stock = bars_of("XYZ", {f"2026-{time}": 100 for time in kept + others})
    bars = BarsInMemory({"XYZ": stock, "SPY": bars_of("SPY", {"2026-06-09 12:00": 100})})
    actions = pd.DataFrame({"ex_date": pd.to_datetime(["2026-06-09"])})

    few = DayEnds.of(bars, actions, AuditSettings()).bars.load("XYZ")

    assert few.at.tolist() == [at(f"2026-{time}").value for time in kept]
