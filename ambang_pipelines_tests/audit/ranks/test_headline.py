import numpy as np
import pandas as pd
import pytest
from pytest import approx

from ambang_pipelines.audit.ranks.tables import HEADLINE
from ambang_pipelines.store.table import SchemaError
from ambang_pipelines_tests.audit.ranks.headlines import horizon, judge

FLAT = [horizon(name, 0.0) for name in ("1h", "close", "5d")]


def headline(*horizons):
    return judge(*horizons)[0].iloc[0]


@pytest.mark.parametrize(
    ("value", "options", "alone", "among_four"),
    [
        (0.1, {}, "skill", "skill"),
        (-0.1, {}, "reverse_skill", "reverse_skill"),
        # 1.5, 2.25 and 2.6 of the wider standard error: the bars are 1.96 alone and 2.50 of four.
        (0.03, {}, "no_evidence", "no_evidence"),
        (0.045, {}, "skill", "no_evidence"),
        (0.052, {}, "skill", "skill"),
        (0.1, {"p_value": 0.3}, "no_evidence", "no_evidence"),
        (0.1, {"p_value": 0.02}, "skill", "no_evidence"),
        (0.1, {"overlap_p_value": 0.02}, "skill", "no_evidence"),
        (0.1, {"placebo_mean": 0.2}, "no_evidence", "no_evidence"),
        (-0.1, {"placebo_mean": -0.2}, "no_evidence", "no_evidence"),
        (0.1, {"n_shifts": 79, "p_value": 1 / 80}, "skill", "skill"),
        (0.1, {"n_shifts": 78, "p_value": 1 / 79}, "skill", "no_placebo"),
        (0.1, {"n_shifts": 19, "p_value": 1 / 20}, "no_placebo", "no_placebo"),
        (0.1, {"sessions": 99}, "too_short", "too_short"),
        (np.nan, {}, "undefined", "undefined"),
    ],
)
def test_a_claim_takes_both_intervals_and_the_placebo(value, options, alone, among_four):
    one = horizon("1d", value, **options)
    assert headline(one).verdict == alone
    assert judge(one, *FLAT)[1].verdict[0] == among_four


def test_the_headline_shows_the_clearest_claim():
    found = headline(horizon("1h", 0.06), horizon("1d", 0.09), horizon("5d", 0.15, error=0.05))
    assert (found.verdict, found.horizon, found.n_horizons) == ("skill", "1d", 3)
    assert found.level == approx(1 - 0.05 / 3)


def test_claims_that_disagree_are_mixed():
    assert headline(horizon("1h", 0.1), horizon("5d", -0.1)).verdict == "mixed"


def test_the_gate_is_no_part_of_the_headline():
    found, tests = judge(horizon("1h", 0.0, gate=0.2))
    assert (found.verdict[0], tests.verdict[1]) == ("no_evidence", "skill")


def test_with_no_claim_it_says_what_could_have_been_detected():
    short = horizon("2d", 0.3, error=0.001, sessions=20)
    found = headline(short, horizon("1h", 0, error=0.05), horizon("1d", 0), horizon("5d", np.nan))
    assert (found.verdict, found.horizon) == ("no_evidence", "1d")
    assert found.detectable == approx((2.498 + 0.842) * 0.02, rel=0.01)
    assert np.isnan(headline(short).detectable)

    wide_placebo = horizon("1d", 0, placebo_sd=0.1, independent_shifts=10**6)
    assert headline(wide_placebo).detectable == approx((1.960 + 0.842) * 0.1, rel=0.01)


def test_a_study_has_one_headline():
    found, _ = judge(*FLAT)
    with pytest.raises(SchemaError, match="one headline"):
        HEADLINE.conform(pd.concat([found, found.assign(horizon="9d")]))
