"""A few seeded studies for the rank test."""

import pandas as pd
import pytest

from ambang_pipelines_tests.benchmarks.validity.rank_tables import report
from ambang_pipelines_tests.benchmarks.validity.ranks import judge, judge_study


def judged(scenario, sessions, studies):
    return pd.concat(judge_study(scenario, sessions, number) for number in range(studies))


@pytest.mark.parametrize("scenario", ["those five together", "long high beta, rising market"])
def test_what_fools_the_textbook_does_not_fool_the_headline(scenario):
    studies = judged(scenario, 250, 12).groupby("number")[["textbook", "headline"]].any().sum()
    assert studies["textbook"] >= 6
    assert studies["headline"] <= 1


@pytest.mark.whole_run
def test_planted_skill_is_found():
    at_5d = judged("those five together, at 5d", 580, 6).query("horizon == '5d'")
    assert at_5d["rho"].mean() == pytest.approx(0.15, abs=0.05)
    assert (at_5d["headline"] == 1).sum() >= 4


@pytest.mark.whole_run
def test_the_report_has_every_scenario():
    assert report(pd.concat(judge(None, 0))).count("| trend following") == 3
