"""Pairs, `ambang compare` and the plan, on synthetic calls."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

from ambang_pipelines.audit.advice.answers import advice_answer, with_larger_edge
from ambang_pipelines.audit.advice.tables import ADVICE
from ambang_pipelines.audit.advice.tempering import with_plan
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.why.answers import pair_sentence
from ambang_pipelines.audit.why.pairs import count_opinions
from ambang_pipelines.audit.why.plan import find_plan
from ambang_pipelines.audit.why.rivals import Gains
from ambang_pipelines.audit.why.tables import PLAN
from ambang_pipelines.audit.why.testing import judge_so_far
from ambang_pipelines.stats.anytime import anytime_bar
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.audit.edge.books import DAILY, book, long_bars
from ambang_pipelines_tests.planted import CALENDAR, DAYS, Planted, calls, row_of, walks
from ambang_pipelines_tests.studies import horizons, of_frames


def sessions_of(gain):
    known = {"source": None, "question": "calls", "exposure": 100.0}
    return pd.DataFrame(known | {"session": DAYS[: len(gain)], "gain": gain})


def paired(signals, closes):
    """The row of `pairs` for the two sources, on closes alone."""
    settings = DAILY | {"horizons": ["1d"]}
    made = of_frames(signals.drop(columns="post_external_id"), long_bars(closes), **settings)[0]
    return row_of(made.pairs, grouping="source")


PHRASES = Phrases(AuditSettings())
CLOSES = walks(190, np.ones(6), seed=5)
NEXT_MOVES = CLOSES.pct_change().sub(CLOSES["SPY"].pct_change(), axis=0).shift(-1)
DAY = np.arange(130, 189)


def knowing(model, symbol="ZA", days=DAY):
    sides = np.where(NEXT_MOVES[symbol].iloc[days] > 0, "BULLISH", "BEARISH")
    return calls(days, symbol, 0.7, sides, model=model)


def test_what_both_shared_cancels_and_the_gap_shows():
    market, own = np.random.default_rng(0).normal(size=(2, 60))
    better = pd.DataFrame({"group": 0, "session": range(60), "gain": market + own, "exposure": 100})
    rows = pd.concat([better, better.assign(group=1, gain=3 * market, exposure=300)[10:]])
    gain, exposure = Gains.of(rows, 2, *horizons("1d")).gaps(0, 1)
    assert (gain, exposure.tolist()) == (
        pytest.approx([0] * 10 + [*own[10:]]),
        [0] * 10 + [100] * 50,
    )
    so_far = judge_so_far(gain, exposure, 0.05)
    assert so_far["t"].iloc[-1] == pytest.approx(ttest_1samp(own[10:], 0).statistic)


def test_sources_and_the_values_of_a_column_get_one_test():
    signals = pd.concat([calls(DAY, "ZA", 0.7, model="a"), knowing("b")])
    signals["prompt"] = signals["model"]
    made = of_frames(
        signals.drop(columns="post_external_id"),
        long_bars(CLOSES),
        **DAILY | {"horizons": ["1d"], "compare": ["prompt"]},
    )[0]
    sources, prompts = (row for _, row in made.pairs.drop(columns="grouping").iterrows())
    pd.testing.assert_series_equal(sources, prompts, check_names=False)
    moves = 1e4 * NEXT_MOVES["ZA"].iloc[DAY]
    assert sources["verdict"] == "negative"
    assert sources["estimate_bps"] == pytest.approx((moves - moves.abs()).mean(), rel=0.1)
    assert sources["low_bps"] < sources["estimate_bps"] < sources["high_bps"] < 0


# ZA earns 20 bps a session over the benchmark, and the loss that pays for it has yet to come.
_PREMIUMS = np.random.default_rng(0).normal(0.002, 0.0005, len(CLOSES))
INSURANCE = CLOSES.assign(ZA=CLOSES["SPY"] * np.cumprod(1 + _PREMIUMS))


@pytest.mark.parametrize(
    ("closes", "side", "said"),
    [
        (INSURANCE, "BULLISH", "lopsided"),
        (INSURANCE, "BEARISH", "lopsided"),
        (INSURANCE[125:180], "BULLISH", "too few to show rare losses"),
    ],
    ids=["sold", "bought", "short history"],
)
def test_insurance_beats_no_equal_source(closes, side, said):
    # The rival hedges each call, and so earns exactly nothing.
    hedged = [calls(DAY, "ZB", 0.7, way, model="b") for way in ("BULLISH", "BEARISH")]
    pair = paired(pd.concat([calls(DAY, "ZA", 0.7, side, model="a"), *hedged]), closes)
    assert abs(pair.t) > pair.bar
    assert (pair.verdict, said in pair_sentence(pair, PHRASES)) == ("withheld", True)
    assert pd.isna(pair.low_bps if side == "BULLISH" else pair.high_bps)


def test_a_gap_that_earlier_swings_could_explain_is_under_the_floor():
    moves = CLOSES["ZA"].pct_change().fillna(0).to_numpy(copy=True)
    moves[:60] *= 12
    signals = pd.concat([knowing("a"), calls(DAY, "ZA", 0.7, model="b")])
    pair = paired(signals, CLOSES.assign(ZA=100 * np.cumprod(1 + moves)))
    assert (pair.verdict, "under the floor" in pair.withheld) == ("withheld", True)
    assert pair.low_bps < 0


def test_a_gap_is_withheld_while_a_price_or_the_winners_exits_are_in_doubt():
    made, evaluator = of_frames(
        pd.concat([knowing("a"), calls(DAY, "ZA", 0.7, model="b")]).drop(
            columns="post_external_id"
        ),
        long_bars(CLOSES),
        **DAILY | {"horizons": ["1d"]},
    )
    step, sessions = evaluator.graph.makers["pairs"], made.edge_sessions

    def verdict(**frames):
        evaluator.frames |= frames
        (pairs,) = evaluator.compute(step).values()
        return pairs["verdict"].item()

    def with_lost_exits(source):
        return sessions.assign(
            n_no_exit=3 * (sessions["source"] == source), cautious_low_bps=-500.0
        )

    assert verdict(edge_sessions=with_lost_exits("a")) == "withheld"
    assert verdict(edge_sessions=with_lost_exits("b")) == "positive"
    doubt = pd.DataFrame({"withholds": [True], "text": "A jump.", "remedy": "List it."})
    assert verdict(assumptions=doubt) == "withheld"


def test_two_that_never_ran_side_by_side_are_told_so():
    pair = paired(pd.concat([knowing("a", days=DAY[:25]), knowing("b", days=DAY[30:])]), CLOSES)
    assert (pair.verdict, "never ran side by side" in pair_sentence(pair, PHRASES)) == (
        "undefined",
        True,
    )


def test_twins_are_one_opinion_and_strangers_one_each():
    one = pd.DataFrame({"session": DAYS[:4], "symbol": "ZA", "direction": "BULLISH"})
    other = one.assign(direction=["BULLISH", "BEARISH"] * 2)

    def opinions(*books):
        calls = pd.concat(rows.assign(source=str(n)) for n, rows in enumerate(books))
        return count_opinions(calls.reset_index())["n_opinions"].tolist()

    assert (opinions(one, one), opinions(one, other), opinions(one)) == ([1], [2], [])


def test_a_planned_edge_is_found_by_the_planned_session_about_four_times_in_five():
    rng, found = np.random.default_rng(1), []
    pilots = [sessions_of(rng.normal(0, 0.4, 40)).assign(horizon=str(n)) for n in range(300)]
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


@pytest.mark.parametrize(
    ("more_sessions", "high_bps", "said"),
    [
        ([100, 20, 0], 30, "would take about 100 more trading days."),
        ([100, 20, 0], 9, "0.10% a call after costs is already ruled out."),
        (
            [3000, 700, 90],
            60,
            "3,000 more trading days. A gain of 0.50% would take about 90 more trading days.",
        ),
        ([3000, 700, 90], 40, "3,000 more trading days. Calls on more symbols would shorten that."),
        ([None, None, 8000], 900, "would take decades. Calls on more symbols would shorten that."),
    ],
)
def test_the_next_step_names_no_edge_that_is_ruled_out(more_sessions, high_bps, said):
    key = {"source": None, "horizon": "1d"}
    plan = PLAN.of_rows(
        key | {"edge_bps": edge, "sessions": more, "more_sessions": more}
        for edge, more in zip((10, 20, 50), more_sessions, strict=True)
    )
    counts = dict.fromkeys(["n_calls", "n_sessions", "n_forward", "skewed", "altered"], 0)
    row = key | counts | {"action": "unproven", "reason": "A reason.", "high_bps": high_bps}
    advice = with_plan(ADVICE.of_rows([row]), plan)
    answer = advice_answer(next(advice.itertuples()), PHRASES)
    assert with_larger_edge(answer, advice, plan, PHRASES).next_step.endswith(said)


@pytest.fixture(scope="module")
def prompts(ambang, tmp_path_factory):
    """The prompt <v2> knows the next move a third of the time. The models differ in nothing."""
    closes, rng = walks(120, np.ones(8), seed=3), np.random.default_rng(4)
    signals = book(closes[:-2], 2500, seed=3, first=65)
    signals["prompt"] = rng.choice(["v1", "<v2>"], len(signals))
    signals["desk"] = "one"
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


@pytest.mark.whole_run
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
        ("a b --by desk", 2, 'only the desk "one", so there is no pair'),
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
