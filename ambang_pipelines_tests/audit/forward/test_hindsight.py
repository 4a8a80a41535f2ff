"""Logs that were altered afterwards, and calls that a model may remember. All are synthetic."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import time_machine

from ambang_pipelines import InputError, compute_edge
from ambang_pipelines.alerts.conditions import run_conditions
from ambang_pipelines.audit.answer import Answer
from ambang_pipelines.audit.forward.findings import (
    in_doubt_if_revised,
    revision_answers,
)
from ambang_pipelines_tests.planted import DAYS, Planted, calls, row_of, walks

pytestmark = pytest.mark.usefixtures("foresight_is_no_leak")
CLOSES = walks(80, [1, 1], seed=5)
LOG = calls(np.repeat(range(1, 71), 2), ["ZA", "ZB"] * 70, [0.6, 0.7, 0.7, 0.6] * 35, model="gpt")
# A call enters at the close before its session, and 1d ends at the close after it.
_RETURNS = CLOSES.shift(-1) / CLOSES.shift(1) - 1
EARNED = pd.Series(_RETURNS[["ZA", "ZB"]].sub(_RETURNS["SPY"], axis=0)[1:71].to_numpy().ravel())
WON = EARNED > 0


def run_at(study, log, session, *tables):
    log.to_csv(study.folder / "signals.csv", index=False)
    with time_machine.travel(DAYS[session].tz_localize("UTC").to_pydatetime()):
        return study.run(*tables)


@pytest.fixture
def study(tmp_path):
    return Planted(tmp_path).write(CLOSES, LOG).set()


def edge_of(study, log, before=80):
    """The edge test of a log, on the bars from before this session."""
    bars = pd.read_csv(study.folder / "bars.csv")
    bars = bars[bars["date"] < f"{DAYS[before]:%F}"]
    return compute_edge(
        log, bars, horizons=["1d"], resolution="daily", gate=0.8, skip_checks=["opens"]
    )


def test_deleted_losers_are_named_and_still_count_among_the_calls_seen_ahead(study):
    run_at(study, LOG[:120], 11, "sightings")
    kept = LOG[WON | (LOG.index >= 120)]
    made = run_at(study, kept, 79, "hindsight")

    lost = int((~WON[:120]).sum())
    counts = made.hindsight.set_index("seen")["n_calls"].to_dict()
    assert counts == {
        "ahead": WON[20:120].sum(),
        "later": 20,
        "removed": lost,
        "before_record": WON[:20].sum(),
    }
    assert sorted(made.revisions["adjusted_bps"]) == pytest.approx(sorted(1e4 * EARNED[:120][~WON]))
    worst = LOG.loc[EARNED[:120].idxmin()]
    assert f"{lost} calls were removed after a run saw them. Losing calls have" in made.warnings
    assert f"Gone: gpt's {worst['symbol']} of {worst['posted_at'][:10]}" in made.warnings
    # Session 10's two calls were seen within a session, and enter with those of session 11.
    delayed = LOG[18:20].assign(posted_at=LOG["posted_at"][20])
    pd.testing.assert_frame_equal(
        made.edge_ahead, edge_of(study, pd.concat([delayed, LOG[20:120]]), before=79)
    )


def test_raised_confidences_are_named_and_count_as_they_were_seen(study):
    run_at(study, LOG, 1, "sightings")
    made = run_at(study, LOG.assign(confidence=LOG["confidence"].mask(WON, 0.95)), 79, "hindsight")
    first = WON.idxmax()
    assert (
        f"The confidence was raised in {WON.sum()}, of which {WON.sum()} had won" in made.warnings
    )
    assert f"(signals.csv line {first + 2}: {LOG['confidence'][first]} to 0.95)" in made.warnings
    assert made.first_seen["seen"].value_counts().to_dict() == {
        "changed": WON.sum(),
        "ahead": (~WON).sum(),
    }
    pd.testing.assert_frame_equal(made.edge_ahead, edge_of(study, LOG, before=79))


def test_a_log_that_drops_winners_is_not_said_to_hide_its_losers(study):
    run_at(study, LOG, 78, "sightings")
    made = run_at(study, LOG[~WON], 79, "hindsight")
    (answer,) = revision_answers(made.revisions, made.hindsight)
    assert answer.details[0].startswith(f"0 of the {WON.sum()} removed that have a price")
    assert made.edge_ahead.empty


def knowing_the_past():
    """Always right up to session 40, and always bullish afterwards."""
    right = np.where(WON | (LOG.index >= 80), "BULLISH", "BEARISH")
    return LOG.assign(direction=right)


@pytest.mark.parametrize(("tone", "doubt"), [("good", None), ("unknown", "Rare losses.")])
def test_no_gain_is_a_reason_to_follow_an_altered_log(tone, doubt):
    revised = Answer("revised", "altered", "1 call was removed.", [], "Put it back.", "bad")
    gain = Answer("calls", "positive", "Yes.", [], "Follow them.", tone, doubt=doubt)
    said = in_doubt_if_revised(gain, revised)
    assert (said.tone, said.next_step) == ("unknown", "Put it back.")
    elsewhere = replace(
        gain, verdict="no_evidence", verdicts_elsewhere={"positive"}, besides="Yes."
    )
    assert "altered" in in_doubt_if_revised(elsewhere, revised).besides
    lost = Answer("calls", "negative", "No.", [], "Don't follow them.", "bad")
    assert in_doubt_if_revised(lost, revised) == lost


def test_the_advice_on_an_altered_log_says_so_in_its_table_and_its_alert(study):
    def alerted(made):
        return [each for each in run_conditions(made.results) if each.topic == "advice"]

    log = knowing_the_past()[:100]
    study.set(signals="logged_live = true")
    made = run_at(study, log, 78, "advice")
    assert ([each.title[-6:] for each in alerted(made)], made.advice["altered"].any()) == (
        ["follow"],
        False,
    )
    made = run_at(study, log[:-1], 79, "advice")
    assert made.advice["altered"].all()
    (alert,) = alerted(made)
    assert "follow" not in alert.title and "the log was altered" in alert.text
    assert "Next: Risk no money while a revision stands" in alert.text


def test_calls_that_a_model_may_remember_never_support_following_it(study):
    study.write(CLOSES, knowing_the_past()[:100])
    assert row_of(study.run("advice").advice, source="gpt").action == "promising"

    study.set(signals=f"trained_until = {{ gpt = {DAYS[40]:%F} }}")
    made = study.run("advice", "edge_remembered")
    assert set(made.advice["action"]) == {"wait"}
    pd.testing.assert_frame_equal(made.edge_remembered, edge_of(study, knowing_the_past()[:80]))
    pd.testing.assert_frame_equal(made.edge, edge_of(study, knowing_the_past()[80:100]))
    assert row_of(made.edge_remembered, source="gpt", question="calls").verdict == "positive"


def test_one_date_serves_every_source_and_a_misspelt_source_stops_the_run(study):
    roles = study.set(signals=f"trained_until = {DAYS[3]:%F}").run("edge_calls").edge_calls["role"]
    assert list(roles) == ["remembered"] * 6 + ["takes_part"] * 134
    with pytest.raises(InputError, match='Did you mean "gpt"'):
        study.set(signals="trained_until = { gtp4 = 2021-01-01, gp = 2021-01-01 }").run(
            "edge_calls"
        )
