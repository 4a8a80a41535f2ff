"""Gates and recalibration, from the calls that had matured."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.isotonic import IsotonicRegression

from ambang_pipelines_tests.audit.advice.desk import desk, of
from ambang_pipelines_tests.audit.edge.books import book, long_bars
from ambang_pipelines_tests.planted import DAYS, walks

CLOSES = walks(40, np.ones(5), seed=2)


@pytest.fixture(scope="module")
def made():
    made = desk(book(CLOSES, 500, seed=4), long_bars(CLOSES), "2d", cost_bps=7)
    made.rows = made.markouts.merge(made.edge_calls[["signal_id", "source"]]).merge(
        made.walk_forward
    )
    return made


def best_gate(matured):
    net = {gate: matured.query("confidence >= @gate")["adjusted_bps"] - 7 for gate in LEVELS}
    merit = {g: x.sum() / (x**2).sum() ** 0.5 for g, x in net.items() if len(x) >= 30}
    return max(merit, key=merit.get, default=np.nan)


def chance(matured, confidence):
    if len(matured) < 30:
        return np.full(len(confidence), np.nan)
    stated, hit = matured["confidence"], matured["adjusted_bps"] > 0
    usual = (hit.sum() + 25) / (len(hit) + 50)
    fit = IsotonicRegression(out_of_bounds="clip").fit(
        [*stated, stated.min(), stated.max()], [*hit, usual, usual], [1] * len(hit) + [50, 50]
    )
    return fit.predict(confidence)


LEVELS = [0.5, 0.6, 0.7, 0.8, 0.9, 1.0]


@pytest.mark.parametrize(("source", "prefix"), [("a", ""), (None, "pooled_")])
def test_each_session_learns_from_the_exits_of_earlier_ones(made, source, prefix):
    rows = made.rows if source is None else made.rows[made.rows["source"] == source]
    for session, todays in rows.groupby("session"):
        matured = rows[rows["exit_at"].dt.tz_localize(None) < session]
        np.testing.assert_equal(todays[f"{prefix}gate"].unique(), best_gate(matured))
        expected = chance(matured, todays["confidence"])
        np.testing.assert_allclose(todays[f"{prefix}calibrated"], expected)
    assert 0.05 < rows[f"{prefix}gate"].isna().mean() < 0.5


def test_the_sweep_and_the_map_are_of_all_that_has_matured(made):
    matured = made.rows.query("source == 'b' and status == 'ok'")
    sweep, levels = of(made.thresholds, "b"), of(made.recalibration, "b")
    above = [matured.query("confidence >= @gate")["adjusted_bps"] for gate in LEVELS]
    assert list(sweep["gate"]) == list(levels["confidence"]) == LEVELS
    assert list(sweep["share"]) == pytest.approx([len(each) / len(matured) for each in above])
    assert list(sweep["mean_bps"]) == pytest.approx([each.mean() for each in above])
    assert list(sweep["net_bps"]) == pytest.approx([each.mean() - 7 for each in above])
    assert list(sweep.loc[sweep["chosen"], "gate"]) == [best_gate(matured)]
    np.testing.assert_allclose(levels["calibrated"], chance(matured, LEVELS))


def test_the_brier_scores_are_of_calls_that_the_map_had_not_seen(made):
    unseen = made.rows.query("source == 'b' and status == 'ok' and calibrated.notna()")
    (row,), hit = of(made.recalibration_scores, "b").itertuples(), unseen["adjusted_bps"] > 0
    assert row.n == len(unseen)
    assert row.brier_stated == pytest.approx(((unseen["confidence"] - hit) ** 2).mean())
    assert row.brier_calibrated == pytest.approx(((unseen["calibrated"] - hit) ** 2).mean())
    assert row.brier_calibrated == pytest.approx(0.25, abs=0.01)


@settings(max_examples=3)
@given(st.integers(0, 999), st.integers(12, 28), st.booleans())
def test_nothing_after_an_entry_changes_its_gate_its_chance_or_the_account(seed, last, with_opens):
    closes = walks(32, np.ones(4), seed=seed)
    signals = book(closes, 250, seed=seed)
    later = signals["posted_at"] > str(DAYS[last + 1].date())

    def run(signals, closes):
        opens = closes.shift().bfill() if with_opens else None
        return desk(signals, long_bars(closes, opens), "2d", 5)

    # The entry's own close is changed too, as nobody knew it when the call was made.
    other = closes.copy()
    other.iloc[last:] = closes.iloc[last - 1] * walks(32, np.ones(4), seed=1)[last:] / 100
    then, now = run(signals[~later], other), run(signals, closes)
    kept = now.walk_forward[now.walk_forward["signal_id"].isin(then.walk_forward["signal_id"])]
    pd.testing.assert_frame_equal(kept.reset_index(drop=True), then.walk_forward)
    before = [
        each.portfolio_sessions[each.portfolio_sessions["session"] < DAYS[last]].reset_index(
            drop=True
        )
        for each in (then, now)
    ]
    pd.testing.assert_frame_equal(*before)
    assert before[0].query("rule == 'walk_forward'")["n_taken"].sum() > 0
