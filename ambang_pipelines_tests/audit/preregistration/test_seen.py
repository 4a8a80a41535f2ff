import json

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.audit.preregistration.seen import HorizonCalls
from ambang_pipelines_tests.planted import DAYS

START = DAYS[140]


def log(sessions=200, a_session=5):
    rng, session = np.random.default_rng(0), np.repeat(np.arange(sessions), a_session)
    posted_at = DAYS[session].tz_localize("UTC") + pd.to_timedelta(rng.random(len(session)), "h")
    return pd.DataFrame(
        {
            "posted_at": posted_at.as_unit("us"),
            "session": DAYS[session],
            "symbol": rng.choice(["ZA", "ZB", "ZC"], len(session)),
            "direction": "BULLISH",
            "confidence": rng.integers(5, 10, len(session)) / 10,
            "status": "ok",
            "t0_price_raw": 100.0,
            "adjusted_bps": rng.normal(0, 100, len(session)),
            "claimed": rng.random(len(session)) < 0.8,
        }
    )


def calls_of(rows, derived=False):
    return HorizonCalls.of(rows, rows["claimed"].to_numpy(), derived=derived)


def change(before, after, derived=False):
    recorded = json.loads(json.dumps(calls_of(before, derived).unrecorded([])))
    found = calls_of(after, derived).change(recorded, START, split=True)
    return found and found.reason


def unpriced(rows, which):
    return rows.assign(
        adjusted_bps=rows["adjusted_bps"].mask(which), status=rows["status"].mask(which, "pending")
    )


LOG = log()
HELD = LOG["session"] >= START
LOSER = LOG["adjusted_bps"][HELD & LOG["claimed"]].idxmin()
UNCLAIMED = LOG[HELD & ~LOG["claimed"]].index[0]
NOISE = np.random.default_rng(1).normal(0, 1, len(LOG))


def edited(row, **values):
    rows = LOG.copy()
    rows.loc[row, list(values)] = list(values.values())
    return rows


@pytest.mark.parametrize(
    ("after", "words"),
    [
        (LOG.drop(LOSER), "Calls that were posted"),
        (LOG.drop(LOG[LOG["claimed"]].index[-1]), "Calls that were posted"),
        (LOG[:900], "Calls that were posted"),
        (edited(LOSER, direction="BEARISH"), "Calls that were posted"),
        (edited(LOSER, confidence=0.1), "Calls that were posted"),
        (edited(LOSER, claimed=False), "Calls that were posted"),
        (edited(UNCLAIMED, claimed=True), "Calls that were posted"),
        (pd.concat([LOG, edited(LOSER, symbol="ZD").loc[[LOSER]]]), "Calls that were posted"),
        (edited(LOSER, adjusted_bps=100.0), "returns have changed"),
        (unpriced(LOG, HELD & (LOG["adjusted_bps"] < -100)), "returns have changed"),
        (
            LOG.assign(adjusted_bps=LOG.adjusted_bps + 99 * (LOG.confidence - 0.7)),
            "returns have changed",
        ),
        (LOG[100:], "moves its holdout"),
        (unpriced(LOG, LOG.index < 100), "moves its holdout"),
    ],
)
def test_an_edit_of_what_was_seen_shows(after, words):
    assert words in change(LOG, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (LOG[:900], LOG),
        (LOG, LOG.sample(frac=1, random_state=0)),
        (LOG, LOG.assign(adjusted_bps=LOG["adjusted_bps"] + NOISE)),
        (LOG, edited(LOSER, adjusted_bps=LOG["adjusted_bps"][LOSER] + 20)),
        (unpriced(LOG, LOG["symbol"] == "ZB"), LOG),
        (LOG.drop(LOG[LOG["claimed"]].index[-5]), LOG),
        (LOG, edited(3, confidence=0.1)),
        (LOG, LOG.drop(UNCLAIMED)),
    ],
    ids=["new", "order", "rounding", "revision", "late bars", "late row", "old typo", "other cut"],
)
def test_honest_data_change_nothing(before, after):
    assert change(before, after) is None


def test_a_strategy_may_gain_a_call_from_a_revised_bar_but_not_other_returns():
    flat = LOG["adjusted_bps"][HELD & LOG["claimed"]].abs().idxmin()
    assert change(LOG.drop(flat), LOG, derived=True) is None
    assert "returns" in change(LOG, LOG[~HELD | (LOG["adjusted_bps"] > 0)], derived=True)


def test_a_log_that_grows_daily_is_bound_once_and_small_steps_add_up():
    recorded = []
    for day in range(150, 200):
        so_far = LOG[LOG["session"] <= DAYS[day]]
        lags = (so_far["symbol"] == "ZB") & (so_far["session"] > DAYS[day - 8])
        calls = calls_of(unpriced(so_far, lags | (so_far["session"] > DAYS[day - 5])))
        recorded += calls.unrecorded(recorded)
        assert calls.unrecorded(recorded) == []
        assert calls.change(recorded, START, split=True) is None

    recorded += calls_of(LOG).unrecorded(recorded)
    total = sum(each["sums"][0] for each in recorded if each["sums"])
    assert total == pytest.approx(LOG["adjusted_bps"][LOG["claimed"]].sum(), abs=0.1)
    for step in (0.5, 1.0):
        calls = calls_of(LOG.assign(adjusted_bps=LOG["adjusted_bps"] + step))
        recorded += calls.unrecorded(recorded)
        assert bool(calls.change(recorded, START, split=True)) == (step == 1.0)


def test_the_record_grows_with_the_months_and_not_with_the_rows():
    few, many = (len(json.dumps(calls_of(log(200, n)).unrecorded([]))) for n in (5, 500))
    assert many < 1.2 * few < 5_000
