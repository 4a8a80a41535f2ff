from datetime import date

import pytest
from pytest import approx

from ambang_pipelines.errors import InputError
from ambang_pipelines_tests.markets import flat, mark_one

SPY = flat("2026-06-08", "2026-06-11")
POSTED = "2026-06-08 09:59:30"
EX_DATE = "2026-06-09"


def across(before, after, actions, evening=None, **options):
    stock = {"2026-06-08 10:00": before, "2026-06-08 16:00": before, f"{EX_DATE} 16:00": after}
    stock |= {"2026-06-08 19:59": evening, f"{EX_DATE} 04:00": 1} if evening else {}
    listed = [("XYZ", EX_DATE, kind, value) for kind, value in actions]
    return mark_one(POSTED, stock, SPY, "1d", listed, **options)


def test_a_split_is_no_move():
    row = across(400, 101, [("split", 4)])
    assert (row.t0_price_raw, row.t0_price, row.signed_bps) == approx((400, 100, 100))


def test_a_dividend_is_measured_against_the_last_price_of_the_evening_before():
    assert across(100, 99, [("dividend", 2)], evening=80).t0_price == approx(100 * (1 - 2 / 80))


def test_two_dividends_on_one_day_add_up():
    assert across(100, 97, [("dividend", 1), ("dividend", 2)]).signed_bps == approx(0, abs=1e-9)


def test_a_dividend_on_a_splits_day_is_per_new_share():
    row = across(100, 49, [("dividend", 1), ("split", 2)])
    assert (row.t0_price, row.signed_bps) == approx((49, 0), abs=1e-9)


def test_the_benchmark_is_adjusted_alike():
    benchmark = SPY | flat(EX_DATE, "2026-06-11", 98)
    row = mark_one(POSTED, SPY, benchmark, "1d", [("SPY", EX_DATE, "dividend", 2)])
    assert row.adjusted_bps == approx(0, abs=1e-9)


def test_adjusted_prices_are_not_adjusted_again():
    actions = [("split", 4), ("dividend", 1)]
    assert across(100, 100, actions, basis="adjusted").signed_bps == 0
    assert across(100, 99, actions, basis="split_adjusted").signed_bps == approx(0, abs=1e-9)


def test_a_dividend_as_paid_shrinks_with_later_splits_for_split_adjusted_prices():
    actions = [("XYZ", EX_DATE, "dividend", 0.82), ("XYZ", "2027-01-04", "split", 4)]
    prices = flat("2026-06-08", "2026-06-11", 114)
    row = mark_one(POSTED, prices, SPY, "1d", actions, basis="split_adjusted")
    assert row.signed_bps == approx(18, abs=0.1)


def test_an_action_past_the_cutoff_is_ignored():
    split = [("XYZ", "2026-06-11", "split", 2)]
    assert mark_one(POSTED, SPY, SPY, "1d", split).t0_price == 50
    assert mark_one(POSTED, SPY, SPY, "1d", split, cutoff=date(2026, 6, 10)).t0_price == 100


def test_nothing_after_the_exit_moves_a_return_by_a_single_bit():
    stock = {"2026-06-08 10:00": 101.37, "2026-06-08 16:00": 99.13, f"{EX_DATE} 16:00": 97.71}
    inside = [("XYZ", EX_DATE, "dividend", 0.37)]
    later = [("XYZ", "2026-06-10", "dividend", 0.11), ("XYZ", "2026-06-11", "split", 7)]
    before = mark_one(POSTED, stock, SPY, "1d", inside)
    after = mark_one(POSTED, stock | {"2026-06-10 10:00": 3}, SPY, "1d", inside + later)
    assert after.adjusted_bps == before.adjusted_bps
    assert after.t0_price != before.t0_price


def test_a_dividend_larger_than_the_price_is_refused():
    with pytest.raises(InputError, match="XYZ pays 82 a share on 2026-06-09"):
        across(50, 50, [("dividend", 82)])
