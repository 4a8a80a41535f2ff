import shutil

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.audit.preregistration.locks import Lock
from ambang_pipelines.audit.preregistration.verdicts import judge
from ambang_pipelines.study.hypotheses import Hypothesis
from ambang_pipelines_tests.audit.preregistration.claims import (
    LUCKY,
    REAL,
    SESSIONS,
    SPLIT,
    claim,
    lock,
    planted_data,
)
from ambang_pipelines_tests.planted import (
    DAYS,
    Planted,
    calls,
    findings_in,
    row_of,
    sample_of,
    walks,
)
from ambang_pipelines_tests.studies import materialize


@pytest.fixture
def study(tmp_path):
    return Planted(tmp_path).write(*planted_data())


def records(study):
    return {path.name: path.read_bytes() for path in (study.folder / "records").iterdir()}


def test_a_lucky_band_fails_its_holdout_and_a_real_one_holds(study, ambang):
    assert "corrected for 2 hypotheses" in lock(ambang, study.set(more=LUCKY + REAL))
    result = study.run("hypotheses", "cuts")

    band = row_of(result["cuts"], cell="0.7", estimand="mean_bps")
    assert band.label == "significantly_positive"
    lucky, real = result["hypotheses"].itertuples()
    assert (lucky.verdict, real.verdict) == ("not_confirmed", "confirmed")
    assert lucky.earlier_estimate > 80
    assert (lucky.n, lucky.n_earlier, lucky.n_purged) == (120, 279, 1)
    assert (lucky.holdout_from, lucky.level, lucky.post_hoc) == (DAYS[SPLIT + 1], 0.975, False)
    held = result["markouts"].query("confidence == 0.7").tail(120)
    assert lucky.estimate == pytest.approx(held["adjusted_bps"].mean())
    assert result["cuts"].query("not exploratory")["cell"].tolist() == ["0.7", "0.9"]
    assert [each.tone for each in findings_in(result, "Hypothesis")] == ["bad", "good"]

    before = records(study)
    assert "Already locked" in lock(ambang, study)
    study.run("hypotheses", "cuts")
    assert records(study) == before


def test_a_claim_that_holds_through_beta_alone_is_withheld(tmp_path, ambang):
    closes = walks(SESSIONS + 2, [2.5], seed=5, drift=0.003, noise=0.002)
    study = Planted(tmp_path).write(closes, calls(np.arange(1, SESSIONS + 1), "ZA", 0.9))
    lock(ambang, study.set(more=REAL))
    result = study.run("hypotheses")
    row = row_of(result["hypotheses"], verdict="withheld")
    assert row.hedged_estimate == pytest.approx(result["betas"]["beta_adjusted_bps"][-120:].mean())
    (finding,) = findings_in(result, "Hypothesis")
    assert (finding.tone, "Most of it is the market" in finding.detail) == ("unknown", True)


@pytest.mark.whole_run
def test_one_locked_after_a_run_is_post_hoc_even_if_build_was_deleted(study, ambang):
    result = materialize(study.set(more=REAL).folder, "hypotheses")
    assert row_of(result["hypotheses"], state="not_locked", verdict="not_judged").n == 0
    assert "Run `ambang preregister`" in result.warnings

    shutil.rmtree(study.folder / "build")
    assert "It is post hoc" in lock(ambang, study)
    result = study.run("hypotheses", "cuts")
    assert row_of(result["hypotheses"], verdict="post_hoc").post_hoc
    assert result["cuts"]["exploratory"].all()
    assert findings_in(result, "Hypothesis")[0].tone == "unknown"


@pytest.mark.whole_run
def test_markouts_that_a_stopped_run_left_count_as_shown(study, ambang):
    materialize(study.set(more=REAL).folder, "markouts")
    assert "It is post hoc" in lock(ambang, study)


@pytest.mark.parametrize(("seen", "verdict"), [(SPLIT, "confirmed"), (SPLIT + 1, "post_hoc")])
def test_a_holdout_that_was_kept_back_counts_and_one_session_of_it_seen_spoils_it(
    study, ambang, seen, verdict
):
    study.set(f"end = {DAYS[seen].date()}").run("hypotheses")
    lock(ambang, study.set(f"end = {DAYS[seen].date()}", REAL))
    assert study.set(more=REAL).run("hypotheses")["hypotheses"]["verdict"].tolist() == [verdict]


def test_moving_the_end_or_the_filter_to_suit_a_claim_confirms_nothing(study, ambang):
    lock(ambang, study.set(more=LUCKY))
    study.run("hypotheses")
    moved = study.set(f"end = {DAYS[SPLIT].date()}", LUCKY).run("hypotheses")["hypotheses"]
    assert "the data now stop on" in row_of(moved, verdict="post_hoc").note

    where = f"where = \"posted_at < '{DAYS[SPLIT].date()}'\""
    moved = study.set(more=LUCKY, signals=where).run("hypotheses")["hypotheses"]
    assert row_of(moved, verdict="post_hoc").note == "It was locked under other settings: where."


def test_editing_or_dropping_a_hypothesis_or_its_horizon_hides_nothing(study, ambang):
    gated = claim("gated", estimand="gate_mean_bps", horizon="close")
    lock(ambang, study.set(more=LUCKY + REAL + gated, horizons='["1d", "close"]', gate=0.9))
    edited = claim("lucky", "band = [0.7, 0.9]", "cut = { version = 0 }") + REAL.replace(
        "real", "new name"
    )
    assert 'Since dropped, and still judged: "gated"' in lock(
        ambang, study.set(more=edited, gate=0.6)
    )

    table = study.run("hypotheses")["hypotheses"]
    assert table[["name", "state", "verdict", "n"]].to_numpy().tolist() == [
        ["lucky", "edited", "not_confirmed", 120],
        ["new name", "locked", "confirmed", 120],
        ["gated", "dropped", "confirmed", 120],
        ["lucky", "locked", "confirmed", 240],
    ]
    assert table["level"].tolist() == [1 - 0.05 / 4] * 4
    assert study.set().run("hypotheses")["hypotheses"]["state"].tolist() == ["dropped"] * 4


def test_a_lock_whose_column_is_gone_says_so_and_stops_nothing(study, ambang):
    lock(ambang, study.set(more=claim("odd", "cut = { version = 1 }")))
    signals = study.folder / "signals.csv"
    pd.read_csv(signals).drop(columns="version").to_csv(signals, index=False)
    table = study.run("hypotheses", "cuts")["hypotheses"]
    assert "no such column" in row_of(table, verdict="not_judged").note


@pytest.mark.parametrize(
    ("hypotheses", "message"),
    [
        ("", "has no [[hypothesis]]"),
        (REAL + REAL, '2 hypotheses are named "real"'),
        (REAL + claim("x", horizon="9d"), 'Add "9d" to horizons'),
        (claim("x", "cut = { verson = 1 }"), 'Did you mean "version"'),
        (claim("x", 'cut = { symbol = "ZAA" }'), 'Did you mean "ZA"'),
        (claim("x", 'cut = "version"'), "name each column with its value"),
        (claim("x", "band = [7, 9]"), "0 to 1 scale"),
        (claim("x", "min_effect = 5", estimand="spearman"), "never above 1"),
    ],
)
def test_a_slip_locks_nothing(study, ambang, hypotheses, message):
    done = ambang("preregister", study.set(more=hypotheses).folder)
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr
    assert not (study.folder / "records").exists()


def test_every_gate_and_filter_is_counted_once_drafts_included(study):
    assert findings_in(study.set(gate=0.9).run("settings_tried"), "Tried") == []
    study.set(gate=0.8).run("settings_tried")
    (finding,) = findings_in(study.set(gate=0.7).run("settings_tried"), "Tried")
    assert finding.answer == "This is the third threshold tried."
    assert finding.numbers == ("thresholds: 0.9, 0.8 and 0.7",)

    result = study.set("start = 2021-06-01", gate=0.8).run("settings_tried")
    assert [each.answer for each in findings_in(result, "Tried")] == [
        "This is the second threshold tried, of 3.",
        "This is the second filter tried.",
    ]
    assert result["settings_tried"]["in_use"].tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("sessions", "t", "n_tried", "rule", "verdict"),
    [
        (1000, 2.6, 1, {}, "confirmed"),
        (1000, 2.6, 40, {}, "not_confirmed"),
        (1000, 2.6, 1, {"min_effect": 1.5}, "not_confirmed"),
        (1000, 2.6, 1, {"sign": "negative"}, "not_confirmed"),
        (1000, -2.6, 1, {"sign": "negative"}, "confirmed"),
        (1000, 2.6, 1, {"min_rows": 301}, "not_judged"),
        (1000, 2.6, 1, {"estimand": "spearman"}, "not_judged"),
        (200, 9, 1, {}, "too_few_sessions"),
    ],
)
def test_the_acceptance_rule(sessions, t, n_tried, rule, verdict):
    # The holdout's mean is t, and its standard error 1.
    held = sessions * 3 // 10
    noise = np.random.default_rng(0).normal(size=held)
    bps = np.r_[np.zeros(sessions - held), t + (noise - noise.mean()) / noise.std() * held**0.5]
    stated = {"name": "x", "horizon": "1d", "estimand": "mean_bps", "sign": "positive"} | rule
    locked = Lock(Hypothesis(**stated), {}, "", None, None)
    sample = sample_of(np.arange(sessions), 0.9, bps)
    assert judge(locked, sample, np.ones(sessions, bool), n_tried, None)["verdict"] == verdict
