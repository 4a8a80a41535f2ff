"""What a study is told, where the truth is planted."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from ambang_pipelines import Evaluation
from ambang_pipelines.audit.answer import QUESTIONS
from ambang_pipelines.audit.edge.answers import edge_answers
from ambang_pipelines.audit.edge.tables import EDGE
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.study import load_study
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.audit.edge.books import book, with_earlier
from ambang_pipelines_tests.planted import DAYS, Planted, calls, findings_in, row_of, walks
from ambang_pipelines_tests.studies import CheckingEvaluator

CLOSES = walks(50, np.ones(12), seed=5)


def gained(signals):
    """Each call's return against the benchmark, from its session's open to the next close."""
    ahead = CLOSES.shift(-1) / CLOSES.shift(1)
    ahead = ahead.sub(ahead["SPY"], axis=0).fillna(0).stack()
    keys = [*zip(pd.to_datetime(signals["posted_at"].str[:10]), signals["symbol"], strict=True)]
    return ahead[keys].to_numpy() * np.where(signals["direction"] == "BULLISH", 1, -1)


def answers_of(tmp_path, signals, **settings):
    made = (
        Planted(tmp_path)
        .write(with_earlier(CLOSES, 20, 0.01), signals)
        .set(**settings)
        .run("answers")
    )
    return made, made.answers.fillna({"subject": "all"}).set_index(["question", "subject"])


def test_skill_in_one_model_of_six_is_named_and_the_others_are_not_trusted_for_it(tmp_path):
    signals = book(CLOSES, 3000, seed=1, models=list("abcdef"), first=1)
    skilled = (signals["model"] == "e") & (np.random.default_rng(0).random(3000) < 0.6)
    signals.loc[skilled, "confidence"] = np.where(gained(signals) > 0, 0.9, 0.6)[skilled]
    _, said = answers_of(tmp_path, signals)
    assert list(said.loc["confidence"].index) == ["all", "e"]
    together, own = said.loc["confidence"].itertuples()
    assert own.verdict == "positive"
    assert "from e, size them by confidence" in own.next_step
    assert "Of 6 sources, e has a verdict of its own." in together.text
    assert "from the other sources, size them alike" in together.next_step


def test_a_bolder_model_that_picks_sides_better_is_no_skill_of_confidence(tmp_path):
    signals = book(CLOSES, 3000, seed=2, models=["bold", "meek"], first=1)
    bold = signals["model"] == "bold"
    wiser = bold & (gained(signals) < 0) & (np.random.default_rng(0).random(3000) < 0.4)
    flipped = signals["direction"].map({"BULLISH": "BEARISH", "BEARISH": "BULLISH"})
    signals["direction"] = signals["direction"].mask(wiser, flipped)
    signals["confidence"] = (signals["confidence"] / 2 + 0.4 * bold).round(2)
    made, said = answers_of(tmp_path, signals)

    assert said.loc[("confidence", "all"), "verdict"] == "no_evidence"
    assert said.loc[("calls", "bold"), "verdict"] == "positive"
    assert "differences between sources" in str(findings_in(made, "Rank test"))
    priced = made.markouts.merge(made.signals[["signal_id", "model"]]).dropna(subset="adjusted_bps")
    for model, rows in priced.groupby("model"):
        rho = spearmanr(rows["confidence"], rows["adjusted_bps"]).statistic
        assert row_of(made.strata, split="source", cell=model).spearman == pytest.approx(rho)
        scores = row_of(made.source_calibration, source=model)
        assert (scores.n, scores.hit_rate) == (len(rows), (rows["adjusted_bps"] > 0).mean())
    # meek claims 38% and is right half of the time; bold claims 78%, and 70% are right.
    # A source that is nearly always under a half states a strength, and no probability.
    assert ("calibration", "meek") not in said.index
    assert said.loc[("calibration", "bold"), "verdict"] == "overconfident"


SOME = book(CLOSES, 600, seed=3, first=1)
ODD_LOGS = {
    "unpriced": (SOME.assign(symbol="ZNONE"), {"coverage": "None of 600 calls can be judged"}),
    "benchmark": (SOME.assign(symbol="SPY"), {"coverage": "600 are on SPY, the benchmark"}),
    "one source": (SOME.assign(model="a"), {"calls": "over 49 trading days.$"}),
    "200 sources": (SOME.assign(model=SOME.index % 200), {"calls": "over 49 trading days.$"}),
    "constant": (
        SOME.assign(confidence=0.7),
        {"confidence": "No call was surer, or less sure", "gate": "no calls rated 0.8"},
    ),
    "a week": (
        calls([1, 2, 3, 4], "ZA", 0.9),
        {"calls": "returns on 5 trading days, and a verdict takes 15"},
    ),
}


@pytest.mark.parametrize("name", ODD_LOGS)
def test_an_odd_log_gets_a_plain_statement(tmp_path, name):
    signals, statements = ODD_LOGS[name]
    Planted(tmp_path).write(CLOSES, signals).set()
    result = Evaluation(CheckingEvaluator(load_study(tmp_path)))
    said, screen, report = result.answers, str(result), result.save_report(tmp_path / "report.html")
    for question, statement in statements.items():
        answer = row_of(said, question=question)
        assert re.search(statement, answer.text), answer.text
        assert answer.size in " ".join(screen.split())
    assert set(said["tone"][said["question"].isin(QUESTIONS)]) == {"unknown"}
    assert not re.search(r"\bnan\b", screen + report.read_text())


def told(*rows, **audit):
    """The answer on `calls`, from rows of `edge` that differ from a plain positive one."""
    usual = {"horizon": "1d", "n_calls": 99, "n_sessions": 30, "verdict": "positive"}
    usual |= {"estimate_bps": 30, "low_bps": 12, "high_bps": 48, "mean_bps": 35, "skewed": False}
    usual |= {"n_no_exit": 0, "cautious_low_bps": 12, "n_held": 250}
    edge = EDGE.of_rows(usual | row | {"question": q} for q in QUESTIONS for row in rows)
    return [*edge_answers(edge, Phrases(AuditSettings(**audit)), "1d")][1].row(), edge


def test_a_positive_verdict_is_good_news_only_if_it_clears_the_cost():
    sound, _ = told({}, cost_bps=10)
    assert all(figure in sound["size"] for figure in ("0.30%", "0.10%", "+0.02% to +0.38%"))
    assert (sound["tone"], sound["next_step"][:11]) == ("good", "Paper-trade")
    doubts = {
        "a cost of 0.12%": told({}, cost_bps=12),
        "no lower bound": told({"low_bps": None, "cautious_low_bps": None, "high_bps": None}),
        "an assumed cost of 0.10%": told({"n_no_exit": 1, "cautious_low_bps": 9}),
    }
    for doubt, (answer, _) in doubts.items():
        assert doubt in answer["text"] and "before costs" in answer["short"]
        assert (answer["tone"], answer["next_step"][:13]) == ("unknown", "Risk no money")
    eaten, _ = told({}, cost_bps=50)
    assert (eaten["tone"], "paid" in eaten["short"]) == ("bad", False)


LOSES = {"verdict": "negative", "estimate_bps": -50, "low_bps": -90, "high_bps": -5}
NONE = {"verdict": "no_evidence", "estimate_bps": 2, "low_bps": -12, "high_bps": 16}


def test_horizons_that_disagree_are_no_pass():
    answer, _ = told({}, LOSES | {"horizon": "5d"})
    assert (answer["verdict"], answer["tone"]) == ("mixed", "unknown")
    assert re.search("5 trading days.* lost", answer["besides"])
    assert answer["next_step"].startswith("Risk no money")


@pytest.mark.parametrize(
    ("other", "news"),
    [({}, "paid before costs"), (LOSES, "lost"), ({"verdict": "withheld"}, "can't be trusted")],
)
def test_a_verdict_at_another_horizon_is_told_and_is_not_the_answer(other, news):
    answer, _ = told(NONE, other | {"horizon": "5d", "withheld": "A doubt."})
    assert (answer["verdict"], answer["horizon"], answer["tone"]) == (
        "no_evidence",
        "1d",
        "unknown",
    )
    assert re.search(f"5 trading days.*{news}", answer["besides"])
    assert answer["besides"] in answer["text"] and "%" not in answer["besides"]


def test_no_evidence_gives_the_bounds_of_one_horizon_and_a_verdict_that_was_lost():
    answer, _ = told(NONE | {"first_cleared": DAYS[20]}, NONE | {"horizon": "5d", "high_bps": 60})
    assert re.findall(r"[+−]?[\d.]+%", answer["text"]) == ["0.02%", "0.10%", "−0.22%", "+0.06%"]
    assert all(fact in answer["text"] for fact in ("99 calls", "30 trading days", "2021-02-02"))


def test_calls_with_no_return_at_the_main_horizon_are_answered_where_they_have_one():
    answer, _ = told({"verdict": "too_short", "n_calls": 0, "n_sessions": 0}, {"horizon": "5d"})
    assert (answer["verdict"], answer["horizon"]) == ("positive", "5d")
