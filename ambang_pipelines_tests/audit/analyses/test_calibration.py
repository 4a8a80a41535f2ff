"""The calibration of audited signals."""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.calibration.findings import calibration_answers
from ambang_pipelines.audit.calibration.scores import SIGNAL_CALIBRATION, calibrate_signals
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.display.calibration import judge_level
from ambang_pipelines.study.audit import AuditSettings


def test_a_signal_hits_on_a_positive_adjusted_return_unless_unpriced_or_on_the_benchmark():
    markouts = pd.DataFrame(
        {
            "horizon": "1d",
            "signal_id": list("abcde"),
            "symbol": ["XYZ"] * 4 + ["SPY"],
            "confidence": [1.0, 0.9, 0.6, 0.6, 0.8],
            "status": ["ok"] * 3 + ["missing_exit_bar", "ok"],
            "adjusted_bps": [5, 0, -5, np.nan, 0],
            "session": pd.Timestamp("2026-03-02"),
            "exit_at": pd.Timestamp("2026-03-03T21:00Z"),
        }
    )
    sources, audit = markouts[["signal_id"]].assign(source=None), AuditSettings(resamples=100)
    scores, curve, _ = calibrate_signals(markouts, sources, ["1d", "5d"], audit)
    scores = SIGNAL_CALIBRATION.conform(scores).fillna({"band": "all"})
    assert scores[["horizon", "band", "n"]].values.tolist() == [
        ["1d", "all", 3],
        ["1d", "60-69", 1],
        ["1d", "90-100", 2],
        ["5d", "all", 0],
    ]
    np.testing.assert_allclose(scores.brier, [(0.81 + 0.36) / 3, 0.36, 0.405, np.nan])
    assert list(curve.calibrated) == [0, 0, 1]


def answers_on(hits, claimed=0.7, open_on=None):
    """The first screen's verdicts by subject. Each source makes one call a session, at `close`."""
    days = pd.bdate_range("2025-01-06", periods=len(next(iter(hits.values()))))
    markouts = pd.concat(
        pd.DataFrame({"session": days, "source": source, "adjusted_bps": np.where(hit, 5.0, -5.0)})
        for source, hit in hits.items()
    ).reset_index(drop=True)
    markouts = markouts.assign(
        signal_id=markouts.index, symbol="XYZ", horizon="close", status="ok", confidence=claimed
    )
    markouts["exit_at"] = markouts["session"].dt.tz_localize("UTC") + pd.Timedelta(hours=20)
    if open_on is not None:
        markouts.loc[open_on, ["status", "adjusted_bps"]] = ["pending", np.nan]
    audit, sources = (
        AuditSettings(horizons=["close"], resamples=200),
        markouts[["signal_id", "source"]],
    )
    scores, _, by_source = calibrate_signals(
        markouts.drop(columns="source"), sources, ["close"], audit
    )
    totals = scores[scores["band"].isna()]
    answers = calibration_answers(totals, by_source, Phrases(audit), "close")
    return {each.subject: each.verdict for each in answers}, totals


def right(tenths, sessions):
    return np.arange(sessions) * 3 % 10 < tenths


def test_a_gap_outside_the_95_per_cent_interval_waits_for_the_daily_readers_bar():
    # Right 60% of the time at a claim of 70%: t is 0.1 × √n / 0.49, or 2.2 and then 4.1.
    said, totals = answers_on({"a": right(6, 120)})
    assert (said, totals["hit_high"].item() < 0.7) == ({}, True)
    assert judge_level(next(totals.itertuples()), "call")[:2] == ("Can't tell.", "unknown")
    assert answers_on({"a": right(6, 400)})[0] == {None: "overconfident"}


def test_sources_that_err_in_opposite_ways_are_each_named():
    said, _ = answers_on({"bold": right(5, 200), "meek": right(9, 200), "fair": right(7, 200)})
    assert said == {"bold": "overconfident", "meek": "underconfident"}


def test_a_source_that_states_strengths_is_not_called_underconfident():
    claimed = np.repeat([0.06, 0.7], 200)
    said, _ = answers_on({"strengths": right(5, 200), "bold": right(5, 200)}, claimed)
    assert said == {"bold": "overconfident"}


def test_winners_that_closed_while_an_earlier_trade_is_open_prove_nothing():
    assert answers_on({"a": right(10, 60)})[0] == {None: "underconfident"}
    assert answers_on({"a": right(10, 60)}, open_on=10)[0] == {}
