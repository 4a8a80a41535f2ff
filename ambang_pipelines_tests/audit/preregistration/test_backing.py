"""Claims on ρ or a mean that clear both intervals, and what else they need. All is synthetic."""

import numpy as np
import pytest

from ambang_pipelines_tests.audit.preregistration.claims import SESSIONS, SPLIT, claim, lock
from ambang_pipelines_tests.planted import Planted, calls, walks

EVERY = np.arange(1, SESSIONS + 1)


def judged(folder, ambang, closes, signals, hypothesis):
    study = Planted(folder).write(closes, signals)
    lock(ambang, study.set(more=hypothesis))
    return next(study.run("hypotheses").hypotheses.itertuples())


@pytest.mark.parametrize(("side", "sign"), [("BULLISH", "positive"), ("BEARISH", "negative")])
def test_being_surest_of_high_beta_in_a_rising_market_confirms_no_rho(tmp_path, ambang, side, sign):
    closes = walks(SESSIONS + 2, [0.5, 2.5], seed=5, drift=0.003, noise=0.002)
    signals = calls(np.repeat(EVERY, 2), ["ZA", "ZB"] * SESSIONS, [0.6, 0.9] * SESSIONS, side)
    hypothesis = claim("x", estimand="spearman").replace("positive", sign)
    row = judged(tmp_path, ambang, closes, signals, hypothesis)
    assert (row.verdict, "Most of it is the market's move" in row.note) == ("withheld", True)


@pytest.mark.parametrize(("fall", "verdict"), [(0.0, "confirmed"), (0.2, "withheld")])
def test_a_holdout_that_missed_the_crashes_is_held_to_what_they_do_elsewhere(
    tmp_path, ambang, fall, verdict
):
    closes = walks(SESSIONS + 2, [1.0], seed=3, noise=0.001)
    # It gains on every other day, and makes 0.2% a day between the crashes.
    own = np.resize([0.008, -0.004], SESSIONS + 2)
    own[[20, 70, 130, SPLIT - 90]] -= fall
    closes["ZA"] *= np.cumprod(1 + own)
    row = judged(tmp_path, ambang, closes, calls(EVERY, "ZA", 0.9), claim("x", "min_effect = 10"))
    assert row.verdict == verdict
    assert verdict == "confirmed" or "Moved to other days" in row.note


@pytest.mark.parametrize(
    ("estimand", "why"), [("mean_bps", "lopsided"), ("spearman", "a taste for certain stocks")]
)
def test_a_premium_whose_loss_has_yet_to_come_confirms_nothing(tmp_path, ambang, estimand, why):
    closes = walks(SESSIONS + 2, [1.0, 1.0], seed=4, noise=0.001)
    closes["ZB"] *= 1.002 ** np.arange(SESSIONS + 2)
    signals = calls(np.repeat(EVERY, 2), ["ZA", "ZB"] * SESSIONS, [0.6, 0.9] * SESSIONS)
    row = judged(tmp_path, ambang, closes, signals, claim("x", estimand=estimand))
    assert (row.verdict, why in row.note) == ("withheld", True)


def test_calls_with_no_bars_but_their_own_have_no_placebo(tmp_path, ambang):
    # Each symbol has bars for ten sessions, and is called on the first eight of them.
    closes = walks(SESSIONS + 2, [1.0], seed=3, noise=0.001)
    stock, block = (
        closes.pop("ZA") * 1.002 ** np.arange(SESSIONS + 2),
        np.arange(SESSIONS + 2) // 10,
    )
    names = np.array([f"Z{chr(65 + n // 26)}{chr(65 + n % 26)}" for n in range(41)])
    closes = closes.assign(**{name: stock.where(block == n) for n, name in enumerate(names[:40])})
    called = EVERY[(EVERY % 10 > 0) & (EVERY % 10 < 9)]
    study = Planted(tmp_path).write(closes, calls(called, names[called // 10], 0.9))
    lock(ambang, study.set("block_sessions = 5", claim("x")))
    (row,) = study.run("hypotheses").hypotheses.itertuples()
    assert (row.verdict, "Supply earlier bars" in row.note) == ("withheld", True)
