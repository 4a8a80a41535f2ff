"""Which horizons are proposed. Every log here is synthetic."""

import pytest

from ambang_pipelines.signals.read import signals_before_bars
from ambang_pipelines_tests.cli.test_init_proposals import SIDES, SURE, WAVE, N, log_of
from ambang_pipelines_tests.proposing.logs import BARS_OF_V, DATES


@pytest.mark.parametrize(
    ("name", "stated", "horizons"),
    [
        ("horizon", "20d", ("20d",)),
        ("Time Horizon", "2 weeks", ("10d",)),
        ("horizon_days", [3, 20] * 20, ("3d", "20d")),
        ("hold_days", 3, ("3d",)),
        ("horizon", ["1 day", "2 days", "1 week", "1 month"] * 10, ("own",)),
    ],
)
def test_a_horizon_that_was_plainly_meant_is_the_one_that_is_marked(
    propose, name, stated, horizons
):
    study = propose(log_of(action=SIDES, **{name: stated}), {"V.csv": BARS_OF_V})
    assert (study.signals.columns["horizon"], study.horizons) == (name, horizons)


@pytest.mark.parametrize(
    ("name", "stated"),
    [
        ("holding_days", [3, 20] * 20),
        ("timeframe", "2d"),
        ("lookback_horizon", "20d"),
        ("horizon", 4),
        ("horizon", "3m"),
        ("horizon", "4h"),
        ("horizon", ["3d"] * 39 + ["soon"]),
    ],
    ids=["a result", "a chart's", "of the past", "no unit", "months", "too short", "unreadable"],
)
def test_a_horizon_that_is_in_doubt_is_not_used(propose, name, stated):
    study = propose(log_of(action=SIDES, **{name: stated}), {"V.csv": BARS_OF_V})
    assert ("horizon" in study.signals.columns, study.horizons) == (False, ("1d", "5d"))


def test_calls_of_many_horizons_are_held_for_as_long_as_the_longest(propose):
    study = propose(log_of(action=SIDES, horizon=[f"{n} months" for n in (1, 3, 6, 12)] * 10))
    assert (study.horizons, study.audit.max_hold) == (("own",), "252d")


def test_a_forecast_for_one_day_is_of_the_next_session(propose):
    log = log_of(action=SIDES, horizon="1 day").assign(timestamp=DATES)
    assert propose(log, {"V.csv": BARS_OF_V}).horizons == ("close",)


def test_a_row_makes_a_call_for_each_horizon_that_it_states(propose):
    study = propose(
        log_of(d1_direction=SIDES, d1_confidence=SURE, d5_direction="up", d5_confidence=0.5)
    )
    assert (study.horizons, len(signals_before_bars(study))) == (("1d", "5d"), 2 * N)
    assert not propose(log_of(action=SIDES, ret_1d=WAVE, ret_5d=WAVE)).signals.per_horizon


@pytest.mark.parametrize(
    ("log", "bars", "horizons"),
    [
        (log_of(timestamp=DATES, action=SIDES), BARS_OF_V, ("close",)),
        (log_of(timestamp=DATES, action=SIDES), BARS_OF_V.drop(columns="open"), ("1d", "5d")),
        (log_of(timestamp=DATES, action=SIDES)[::3], BARS_OF_V, ("1d", "5d")),
        (log_of(timestamp=DATES, pred_ret_10d=WAVE / 50), BARS_OF_V, ("10d", "1d", "5d")),
    ],
)
def test_a_daily_forecast_is_held_for_the_next_session(propose, log, bars, horizons):
    assert propose(log, {"V.csv": bars}).horizons == horizons
