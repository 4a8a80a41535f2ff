"""What each source is advised, where the truth is planted."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines import read_table
from ambang_pipelines.audit.advice.answers import with_advice
from ambang_pipelines.audit.answer import Answer
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.errors import InputError
from ambang_pipelines_tests.audit.advice.desk import desk, of
from ambang_pipelines_tests.audit.edge.books import book, long_bars
from ambang_pipelines_tests.planted import Planted, calls, walks

pytestmark = pytest.mark.usefixtures("foresight_is_no_leak")
CLOSES = walks(80, np.ones(12), seed=8)


def knowing(signals, shares, start=0):
    """These `shares` of the calls take the side that pays by the next close; under 0, the other."""
    ahead = CLOSES.shift(-1) / CLOSES.shift(start)
    ahead = ahead.sub(ahead["SPY"], axis=0).fillna(0).stack()
    days = pd.to_datetime(signals["posted_at"].str[:10])
    rises = ahead[[*zip(days, signals["symbol"], strict=True)]] > 0
    side = np.where(rises.to_numpy() == (shares > 0), "BULLISH", "BEARISH")
    told = np.random.default_rng(0).random(len(signals)) < abs(shares)
    return signals.assign(direction=np.where(told, side, signals["direction"]))


def four_sources(start=0):
    signals = book(CLOSES, 3000, seed=1, models=["sure", "wrong", "coin"], first=1)
    young = book(CLOSES[:10], 40, seed=2, models=["young"], first=1)
    signals = pd.concat([signals, young], ignore_index=True).assign(post_external_id=range(3040))
    sure = (signals["model"] == "sure") & (signals["confidence"] >= 0.8)
    return knowing(signals, 0.7 * sure - 0.7 * (signals["model"] == "wrong"), start)


@pytest.fixture(scope="module")
def made():
    return desk(four_sources(), long_bars(CLOSES), cost_bps=2)


def test_each_source_gets_the_first_advice_that_applies(made):
    advice = made.advice.set_index("source")
    assert advice["action"].dropna()[1:].to_dict() == {
        "coin": "unproven",
        "sure": "follow",
        "wrong": "avoid",
        "young": "wait",
    }
    assert advice["obstacle"].dropna().to_dict() == {"young": "too_short"}
    assert advice["gate"].dropna().to_dict() == {"sure": 0.8}
    assert advice.loc["young", "reason"].endswith("9 trading days, and advice takes 6 more.")
    assert "at most" in advice.loc["coin", "reason"]


def test_the_two_rules_share_the_alpha_of_each_source(made):
    assert set(of(made.following)["alpha"]) == {0.05 / 2}
    assert set(of(made.following, "coin")["alpha"]) == {0.05 / 2 / 4}


def test_a_cost_above_the_edge_turns_follow_into_avoid(made):
    costly = desk(four_sources(), long_bars(CLOSES), cost_bps=102)
    assert of(costly.advice, "sure")["action"].item() == "avoid"
    cheap, dear = (of(each.following, "sure", rule="flat").iloc[0] for each in (made, costly))
    assert dear["low_bps"] == pytest.approx(cheap["low_bps"] - 100)


def test_an_unproven_source_is_told_the_plan():
    signals = knowing(book(CLOSES, 1600, seed=3, models=["a"]), np.array(0.14)).assign(confidence=1)
    early = desk(signals, long_bars(CLOSES[:25]))
    (row,) = of(early.advice).itertuples()
    assert (row.action, row.net_bps > 0) == ("unproven", True)
    planned = of(early.plan).set_index("edge_bps")["more_sessions"]
    assert row.more_sessions == planned[10] > planned[20]
    assert "more trading days" in early.answers.query("question == 'advice'")["next_step"].iloc[0]


def test_among_very_many_tests_the_wait_is_for_a_bar_that_can_be_cleared(monkeypatch):
    monkeypatch.setattr("ambang_pipelines.audit.advice.following.ALPHA", 0.05 / 1000)
    (row,) = desk(calls(range(15), "ZA", 0.7), long_bars(CLOSES)).advice.itertuples()
    # At α = 0.05 / 2 / 1000, q is 0.222 for n = 15 and 0.243 for 16; k is 0.25 and 0.238.
    assert (row.action, row.n_sessions, row.more_sessions) == ("wait", 15, 1)


def test_no_answer_says_to_follow_what_the_advice_does_not(made):
    paid = [
        Answer("calls", "positive", "The calls paid.", [], "Paper-trade.", "good", subject=name)
        for name in ("sure", "coin")
    ]
    sure, coin, together, own = with_advice(paid, made.advice, "", Phrases.of(made.study))
    assert (sure.next_step, sure.tone) == (own.next_step, "good")
    assert (coin.next_step, coin.tone, "on paper" in coin.short) == (
        "Paper-trade.",
        "unknown",
        True,
    )
    assert (together.short, own.subject) == ("Yes: sure.", "sure")


@pytest.mark.whole_run
def test_a_run_says_whom_to_follow_at_what_gate_and_size(ambang, tmp_path):
    Planted(tmp_path).write(CLOSES, four_sources(start=1)).set(
        "cost_bps = 2", signals="logged_live = true"
    )
    said = " ".join(ambang("run", tmp_path, "--draft").stdout.split())
    assert "rated 0.8 or more from sure, held for a day and sized by confidence, if" in said
    with pytest.warns(UserWarning, match="draft"):
        advice, portfolio = (read_table(tmp_path, name) for name in ("advice", "portfolio"))
    assert advice.dropna(subset="source").set_index("source")["sizing"].to_dict() == {
        "coin": "flat",
        "sure": "by_confidence",
        "wrong": "flat",
        "young": "flat",
    }
    sharpe = of(portfolio, "sure").set_index("rule")["sharpe"]
    assert sharpe["flat"] < min(sharpe["gate"], sharpe["confidence"])
    page = (tmp_path / "build" / "report.html").read_text()
    assert all(part in page for part in ("An account that", "Every threshold", "Brier score was"))


def test_a_negative_cost_is_refused(ambang, tmp_path):
    Planted(tmp_path).write(CLOSES, calls([1], "ZA", 0.7)).set("cost_bps = -2")
    result = ambang("run", tmp_path, "--draft")
    assert result.exit_code == 2
    assert "cost_bps" in result.stderr
    assert "For a rebate" in result.stderr


@pytest.mark.parametrize("cost_bps", [0.001, 0.1])
def test_a_cost_that_is_a_fraction_or_a_percentage_is_refused(cost_bps):
    with pytest.raises(InputError, match=r"cost_bps = 0\.\d+ .*\s.*write 10 for 0\.10%"):
        _ = desk(calls([1], "ZA", 0.7), long_bars(CLOSES), cost_bps=cost_bps).advice


def test_nobody_on_a_real_desk_is_told_to_follow(real):
    signals = pd.read_csv(real / "llm-desk" / "decisions.csv")
    signals = signals.assign(confidence=signals["confidence"] / 10, id=signals.index)
    closes = pd.read_csv(real / "llm-desk-daily" / "closes.csv")
    made = desk(signals, closes, timezone="UTC")
    assert (len(made.advice), set(made.advice["action"])) == (7, {"unproven"})
    assert of(made.thresholds, "gpt", gate=0.8)["mean_bps"].item() == pytest.approx(27, abs=0.5)
