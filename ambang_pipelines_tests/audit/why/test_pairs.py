"""Pairs, `ambang compare` and the plan, on synthetic calls."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

from ambang_pipelines.audit.why.answers import pair_sentence
from ambang_pipelines.audit.why.pairs import count_opinions, find_pairs
from ambang_pipelines.audit.why.plan import find_plan
from ambang_pipelines.stats.anytime import anytime_bar
from ambang_pipelines_tests.audit.edge.books import book
from ambang_pipelines_tests.planted import CALENDAR, DAYS, Planted, row_of, walks
from ambang_pipelines_tests.studies import horizons


def sessions_of(source, gain, exposure=100.0, first=0, **columns):
    known = {"source": source, "question": "calls", "horizon": "1d", "n_no_exit": 0}
    known |= {"low_bps": 0.0, "cautious_low_bps": 0.0} | columns
    days = DAYS[first : first + len(gain)]
    return pd.DataFrame(known | {"session": days, "gain": gain, "exposure": exposure})


def pair_of(*sessions, in_doubt=False):
    rows = pd.concat(sessions, ignore_index=True)
    (pair,) = find_pairs(rows, ["a", "b"], "source", horizons("1d"), in_doubt=in_doubt).itertuples()
    return pair


MARKET, OWN = np.random.default_rng(0).normal(size=(2, 60))
BETTER, WORSE = MARKET + 0.1 + 0.1 * OWN, 3 * MARKET


def test_what_both_shared_cancels_and_the_gap_shows():
    pair = pair_of(sessions_of("a", BETTER), sessions_of("b", WORSE, 300.0))
    gap = BETTER - MARKET
    assert pair.t == pytest.approx(ttest_1samp(gap, 0).statistic)
    assert (pair.estimate_bps, pair.verdict) == (pytest.approx(100 * gap.mean()), "positive")
    assert pair_of(sessions_of("b", BETTER), sessions_of("a", WORSE, 300.0)).verdict == "negative"


def test_a_gap_is_withheld_while_a_price_or_the_winners_exits_are_in_doubt():
    better, worse = sessions_of("a", BETTER), sessions_of("b", WORSE, 300.0)
    lost = {"n_no_exit": 3, "cautious_low_bps": -50.0}
    assert pair_of(better, worse, in_doubt=True).verdict == "withheld"
    assert pair_of(better.assign(**lost), worse).verdict == "withheld"
    assert pair_of(better, worse.assign(**lost)).verdict == "positive"


def test_two_that_never_ran_side_by_side_are_told_so():
    pair = pair_of(sessions_of("a", BETTER), sessions_of("b", WORSE, first=60))
    assert (pair.verdict, "never ran side by side" in pair_sentence(pair)) == ("undefined", True)


def test_twins_are_one_opinion_and_strangers_one_each():
    one = pd.DataFrame({"session": DAYS[:4], "symbol": "ZA", "direction": "BULLISH"})
    other = one.assign(direction=["BULLISH", "BEARISH"] * 2)

    def opinions(*books):
        calls = pd.concat(rows.assign(source=str(n)) for n, rows in enumerate(books))
        return count_opinions(calls.reset_index())["n_opinions"].tolist()

    assert (opinions(one, one), opinions(one, other), opinions(one)) == ([1], [2], [])


def test_a_planned_edge_is_found_by_the_planned_session_about_four_times_in_five():
    rng, found = np.random.default_rng(1), []
    pilots = [sessions_of(None, rng.normal(0, 0.4, 40)).assign(horizon=str(n)) for n in range(300)]
    plan = find_plan(pd.concat(pilots), 1, CALENDAR).query("edge_bps == 10")
    for n in plan["sessions"]:
        # Ten bps on an exposure of 100 is a gain of 0.1 a session.
        gain, seen = rng.normal(0.1, 0.4, n), np.arange(1.0, n + 1)
        mean = gain.cumsum() / seen
        t = mean * np.sqrt((seen - 1) / np.maximum((gain**2).cumsum() / seen - mean**2, 1e-12))
        found.append((t > anytime_bar(seen, 0.025))[14:].any())
    assert 0.75 < np.mean(found) < 0.92
    first = plan.iloc[0]
    assert first["date"] == DAYS[first["sessions"] - 1]


@pytest.fixture(scope="module")
def prompts(ambang, tmp_path_factory):
    """The prompt <v2> knows the next move a third of the time. The models differ in nothing."""
    closes, rng = walks(120, np.ones(8), seed=3), np.random.default_rng(4)
    signals = book(closes[:-2], 2500, seed=3, first=65)
    signals["prompt"] = rng.choice(["v1", "<v2>"], len(signals))
    day = DAYS.get_indexer(pd.to_datetime(signals["posted_at"].str[:10]))
    ahead = closes.shift(-1) / closes.shift()
    rises = ahead.gt(ahead["SPY"], axis=0).to_numpy()[
        day, closes.columns.get_indexer(signals["symbol"])
    ]
    knows = (signals["prompt"] == "<v2>") & (rng.random(len(signals)) < 1 / 3)
    signals["direction"] = signals["direction"].mask(knows, np.where(rises, "BULLISH", "BEARISH"))
    folder = Planted(tmp_path_factory.mktemp("prompts")).write(closes, signals).set().folder
    assert ambang("run", folder, "--draft", "--quick").exit_code == 0
    return folder


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        ("<v2> v1 --by prompt --require better", 0, "<v2> is better than v1"),
        ("v1 <v2> --by prompt", 1, "v1 is worse than <v2>"),
        ("v1 <v2> --by prompt --markdown", 1, r"**v1 is worse than \<v2\>.**"),
        ("a b", 0, "not shown"),
        ("a b --require better", 1, "UNVERIFIED"),
        ("a c", 2, 'No priced call has the source "c"'),
        ("a a", 2, "both"),
        ("v1 v2 --by promt", 2, "prompt"),
    ],
)
def test_compare_serves_as_a_check(ambang, prompts, words, code, said):
    result = ambang("compare", prompts, *words.split())
    assert (result.exit_code, said in result.output) == (code, True), result.output


def test_compare_prints_json(ambang, prompts):
    told = json.loads(ambang("compare", prompts, "b", "a", "--json").stdout)
    assert (told["passed"], told["verified"]) == (True, False)
    assert row_of(pd.DataFrame(told["pairs"]), first="a", second="b").verdict == "no_evidence"
