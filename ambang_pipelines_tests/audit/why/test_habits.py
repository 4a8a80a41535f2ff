"""Habits, paths and leaks, on synthetic calls whose habit is planted."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines import evaluate
from ambang_pipelines.alerts.conditions import run_conditions
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.why.answers import leak_answer, why_answer
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.audit.edge.books import DAILY, book, long_bars
from ambang_pipelines_tests.planted import DAYS, calls, row_of, walks
from ambang_pipelines_tests.studies import of_frames

CLOSES = walks(90, np.ones(10), seed=2)
EXCESS = CLOSES.pct_change().sub(CLOSES["SPY"].pct_change(), axis=0)
SOME = book(CLOSES[:68], 900, seed=1, first=25)
DAY = DAYS.get_indexer(pd.to_datetime(SOME["posted_at"].str[:10]))


def moved(lag):
    """Each call's symbol against the benchmark, so many sessions from that of its entry."""
    return EXCESS.to_numpy()[DAY + lag, EXCESS.columns.get_indexer(SOME["symbol"])]


PHRASES = Phrases(AuditSettings())


def sided_by(move):
    return SOME.assign(direction=np.where(move > 0, "BULLISH", "BEARISH"))


def tables_of(signals, closes=CLOSES):
    """On closes alone, a call that is posted before the open enters at that day's close."""
    return of_frames(signals, long_bars(closes), horizons=["1d"], **DAILY)[0]


def claims(habits):
    pooled = habits[habits["source"].isna() & habits["verdict"].isin(["positive", "negative"])]
    return {(row.subject, row.lookback): row.verdict for row in pooled.itertuples()}


def test_chasers_are_told_so_and_by_how_much():
    made = tables_of(sided_by(moved(0)))
    assert claims(made.habits)["side", "run_up"] == "positive"
    size = 1e4 * np.abs(moved(0)).mean()
    assert made.habits["estimate_bps"].iloc[0] == pytest.approx(size, rel=0.03)
    (answer,) = why_answer(made.habits, PHRASES)
    assert "chase" in answer.short and "can't show" in answer.details[0]
    assert not list(leak_answer(made.early_gains))
    assert "forward" not in set(made.answers["question"])

    pooled = made.baselines[made.baselines["source"].isna()].set_index("rule")
    assert pooled.loc[["follow_run_up", "fade_run_up"], "agreement"].tolist() == [1, 0]
    side = np.sign(moved(0))
    assert pooled.loc["always_long", "mean_bps"] == pytest.approx(1e4 * moved(1).mean())
    path = made.paths[made.paths["source"].isna()].set_index("lag")["mean_bps"] / 1e4
    assert path[0] == 0
    assert path[-3] == pytest.approx(-(side * (moved(0) + moved(-1) + moved(-2))).mean())
    assert path[20] == pytest.approx((side * sum(map(moved, range(1, 21)))).mean())


def test_a_weekly_reversal_and_a_confidence_that_chases_are_told_apart():
    signals = sided_by(-sum(map(moved, range(-5, 0))))
    agrees = (signals["direction"] == "BULLISH") == (moved(0) > 0)
    habits = tables_of(signals.assign(confidence=np.where(agrees, 0.9, 0.6))).habits
    assert claims(habits) == {("side", "week"): "negative", ("confidence", "run_up"): "positive"}
    (answer,) = why_answer(habits, PHRASES)
    assert "reversal" in answer.short and "confidence rises" in answer.details[1]
    (alone,) = why_answer(habits[habits["subject"] == "confidence"], PHRASES)
    assert "% further the call's way" in alone.details[0]


def test_calls_that_ignore_prices_have_no_habit_and_no_leak():
    made = tables_of(SOME)
    assert not claims(made.habits)
    assert not [*why_answer(made.habits, PHRASES), *leak_answer(made.early_gains)]


def test_a_log_whose_times_are_a_day_early_looks_like_a_leak():
    noise = np.random.default_rng(0).normal(0, 0.01, len(SOME))
    made = tables_of(sided_by(moved(1) + moved(0) + noise))
    (answer,) = leak_answer(made.early_gains)
    assert "leak" in answer.short
    # Neither a habit nor this warning is news to wake anyone for.
    assert {"why", "leak"} <= set(made.answers["question"])
    assert {"why", "leak"}.isdisjoint(each.topic for each in run_conditions(made.results))


def test_bars_with_no_history_give_no_habit_and_the_report_says_so(tmp_path):
    result = evaluate(calls([0] * 3, ["ZA", "ZB", "ZC"], 0.7), long_bars(CLOSES[:3]), bars=DAILY)
    assert set(result.table("habits")["verdict"]) == {"undefined"}
    assert "no history before the calls" in result.save_report(tmp_path / "a.html").read_text()


def test_a_reversal_is_the_other_side_from_the_same_source_within_a_day():
    sides = ["BULLISH", "BEARISH", "BEARISH", "BULLISH", "BULLISH"]
    signals = calls([1, 2, 3, 10, 2], "ZA", 0.7, sides, model=[*"aaaa", "b"])
    assert tables_of(signals).reversals["n_reversed"].tolist() == [1, 1, 0]


def test_the_real_desk_chases(real):
    result = evaluate(
        real / "llm-desk/decisions.csv",
        real / "llm-desk-daily/closes.csv",
        timezone="UTC",
        horizons=["1d"],
        bars={"prices": "adjusted"},
    )
    sides = result.table("habits").query("subject == 'side'").fillna({"source": "all"})
    reference = {
        ("all", "run_up"): (38, 7.25, 3.70, 82.8),
        ("all", "week"): (42, -2.23, 3.66, -35.8),
        ("all", "month"): (52, -0.25, 3.60, -5.5),
        ("gpt", "run_up"): (36, 6.09, 4.48, 103.9),
    }
    for (source, lookback), figures in reference.items():
        row = row_of(sides, source=source, lookback=lookback)
        assert (
            row.n_sessions,
            round(row.t, 2),
            round(row.bar, 2),
            round(row.estimate_bps, 1),
        ) == figures
    assert result.settings["audit"]["compare"] == ("prompt_version",)
    assert "chase" in str(result) and "0.83%" in str(result)


def test_with_minute_bars_the_real_desks_run_up_came_before_its_calls(desk):
    assert "and that came before the call" in " ".join(desk.with_suffix(".out").read_text().split())
