"""A dividend is counted once, or the run says that it can't tell."""

import json

import pytest

from ambang_pipelines_tests.audit.assumptions.doubted import (
    DAYS,
    actions,
    held_into,
    offered,
    stock,
)

EX_DATES = (5, 10, 15, 20, 25, 30)


def paying(*, falls, sessions=EX_DATES, noise=0.002):
    """A stock that pays 2% before these sessions, with a buy that is held across each."""
    bars = stock(dict.fromkeys(sessions, 0.98 if falls else 1), noise=noise)
    paid = actions(*(("XYZ", n, "dividend", 0.02 * bars["close"][n - 1]) for n in sessions))
    return {"bars/a.csv": bars, "actions.csv": paid, "calls.csv": held_into(*sessions)}


@pytest.mark.parametrize("stated", ["", 'prices = "raw"'])
def test_prices_that_do_not_fall_on_their_ex_dates_are_asked_about(study, stated):
    asked = study.question(paying(falls=False), stated)
    assert (asked.count("bars/a.csv"), f"XYZ on {DAYS[5]}" in asked) == (1, True)
    adjusted = study.audit({}, offered(asked, "prices"))
    assert (adjusted.bps, adjusted.kinds) == (pytest.approx([201] * 6), [])
    raw = study.audit({}, offered(asked, "skip_checks"))
    assert raw.bps == pytest.approx([1e4 * (1.0201 / 0.98 - 1)] * 6)


def test_prices_that_fall_need_no_setting_and_cannot_pass_as_adjusted(study):
    audited = study.audit(paying(falls=True))
    assert (audited.bps, audited.kinds) == (pytest.approx([201] * 6), [])
    assert 'Set prices = "raw"' in study.question({}, 'prices = "adjusted"')


def test_dividends_that_no_call_is_held_across_stop_nothing(study):
    assert study.audit(paying(falls=False) | {"calls.csv": held_into(7, 12)}).kinds == []


def test_where_the_prices_cannot_tell_no_yes_rests_on_the_guess(study):
    assert study.audit(paying(falls=False, sessions=[10], noise=0.02)).withheld == ["basis"]
    assert study.audit({}, 'prices = "raw"').kinds == []
    assert study.audit({"calls.csv": held_into(10, side="sell")}).kinds == []


def test_a_small_split_is_checked_against_the_prices(study):
    files = {"actions.csv": actions(("XYZ", 20, "split", 1.15)), "calls.csv": held_into(20)}
    assert "its prices don't show it" in study.question(files | {"bars/a.csv": stock()})
    audited = study.audit({"bars/a.csv": stock({20: 1 / 1.15})})
    assert (audited.bps, audited.kinds) == (pytest.approx([201]), [])


def test_a_dividend_that_only_the_adjusted_close_shows_earns_a_sell_no_yes(study):
    bars = stock({20: 0.98})
    bars["adj_close"] = bars["close"] * ([0.98] * 20 + [1] * 20)
    files = {"bars/a.csv": bars, "calls.csv": held_into(20, side="sell")}
    assert study.audit(files).withheld == ["unlisted"]
    audited = study.audit({}, 'prices = "adjusted"')
    assert (audited.bps, audited.kinds) == (pytest.approx([-201]), [])


@pytest.mark.parametrize(
    ("listed", "said"),
    [
        (actions(("FEED:XYZ", 20, "dividend", 1)), "Spell it XYZ"),
        (actions(("XYZ", 20, "dividend", 1)).assign(currency="CAD"), "It is not applied"),
    ],
)
def test_a_listed_action_that_is_not_applied_is_asked_about(study, listed, said):
    files = {"bars/a.csv": stock(), "actions.csv": listed, "calls.csv": held_into(22)}
    assert study.audit(files).withheld == []
    assert said in study.question({"calls.csv": held_into(20)})


def test_pounds_against_a_price_in_pence_are_asked_about_though_unnamed(study):
    study.calendar = "XLON"
    bars = stock().drop([0, 25])
    files = {"bars/a.csv": bars, "actions.csv": actions(("XYZ", 20, "dividend", 0.03))}
    assert "small enough to be GBP" in study.question(files | {"calls.csv": held_into(21, 20, 19)})


def test_a_dividend_before_a_split_that_may_be_understated_earns_a_sell_no_yes(study):
    listed = actions(("XYZ", 10, "dividend", 0.3), ("XYZ", 20, "split", 4))
    files = {"bars/a.csv": stock({20: 0.25}), "actions.csv": listed, "calls.csv": held_into(10)}
    assert study.audit(files, 'prices = "raw"').kinds == []
    sold = {"calls.csv": held_into(10, side="sell")}
    assert study.audit(sold, 'prices = "raw"').withheld == ["shares"]


def test_a_spin_off_that_a_fetch_met_earns_a_sell_no_yes_until_it_is_listed(study):
    record = {"format": 1, "unapplied": {"XYZ": {DAYS[20]: "a spin-off"}}}
    bars, log = stock({20: 0.9}), held_into(20, side="sell")
    files = {"bars/a.csv": bars, "bars/.downloads.json": json.dumps(record), "calls.csv": log}
    assert study.audit(files, 'prices = "raw"').withheld == ["unapplied"]
    listed = actions(("XYZ", 20, "dividend", 0.1 * bars["close"][19]))
    audited = study.audit({"actions.csv": listed}, 'prices = "raw"')
    assert (audited.bps, audited.kinds) == (pytest.approx([-201]), [])
