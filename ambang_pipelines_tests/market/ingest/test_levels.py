"""Closes that are no prices, and prices that only resemble them. All are synthetic."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines import InputError, evaluate
from ambang_pipelines_tests.planted import DAYS

RNG = np.random.default_rng(3)
RETURNS = pd.DataFrame(RNG.normal(0, 0.015, (60, 3)), DAYS[:60], ["SPY", "AAA", "BBB"])
PRICES = (1 + RETURNS).cumprod() * [400, 150, 30]
QUIET = (1 + RETURNS / 5).cumprod()
CALL = pd.DataFrame({"time": [f"{DAYS[30]:%F}T12:00Z"], "symbol": "AAA", "side": "buy"})


def gain(closes, **keywords):
    return (
        evaluate(CALL, closes, horizons=["1d"], **keywords).table("markouts")["signed_bps"].item()
    )


def expected(closes):
    return pytest.approx(1e4 * (closes["AAA"].iloc[31] / closes["AAA"].iloc[30] - 1))


@pytest.mark.parametrize(
    ("closes", "said"),
    [
        (1 + RETURNS, "look like gross returns"),
        ((1 + RETURNS).round(4), "look like gross returns"),
        (np.log(PRICES), "look like logarithms"),
        (np.log(PRICES).astype("float32").astype(float), "look like logarithms"),
    ],
)
def test_what_is_no_price_is_asked_about_until_the_check_is_skipped(closes, said):
    with pytest.raises(InputError, match=rf'(?s){said}.*skip_checks = \["levels"\]'):
        gain(closes)
    assert gain(closes, skip_checks=["levels"]) == expected(closes)


@pytest.mark.parametrize(
    "closes",
    [
        PRICES / PRICES.iloc[0],
        PRICES / [50, 30, 8],
        (10 * QUIET).round(2),
        (7.2 * QUIET).round(4),
        1.1 * QUIET,
        1 + RETURNS / 50,
        PRICES.assign(AAA=1 + RETURNS["AAA"]),
    ],
    ids=["rebased", "cheap", "bond funds", "yuan", "euros", "pegged", "one that hovers"],
)
def test_small_or_quiet_prices_are_prices(closes):
    assert gain(closes) == expected(closes)
