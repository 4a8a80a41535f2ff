"""Splits and dividends, from the real SDKs against local servers."""

from datetime import date

from ambang_pipelines.market.fetch.actions import download_actions
from ambang_pipelines.market.fetch.vendors.vendor import (
    Action,
    UnusableAction,
)
from ambang_pipelines_tests.market.fetch.downloads import YEAR, every_vendor
from ambang_pipelines_tests.market.fetch.studies import DAILY, run_fetch
from ambang_pipelines_tests.studies import edit, materialize


@every_vendor
def test_actions_are_as_paid_and_chosen_by_ex_date(server, connect, name):
    server.page_size = 1
    server.market.splits = [("AAA", "2024-06-10", 4), ("BB", "2024-07-01", 0.1)]
    paid = [("2023-12-20", 0.7), ("2024-02-09", 0.8), ("2024-12-20", 0.25)]
    server.market.dividends = [("AAA", day, cash) for day, cash in paid]
    answers = download_actions(connect(name), ["AAA", "BB"], *YEAR)
    assert sorted(answers["AAA"] + answers["BB"], key=lambda action: action.ex_date) == [
        Action("AAA", date(2024, 2, 9), "dividend", 0.8),
        Action("AAA", date(2024, 6, 10), "split", 4),
        Action("BB", date(2024, 7, 1), "split", 0.1),
        Action("AAA", date(2024, 12, 20), "dividend", 0.25),
    ]


def test_alpaca_gives_more_than_a_thousand_actions(server, connect):
    server.page_size = 1000
    server.market.dividends = [("AAA", "2024-02-09", n / 1000) for n in range(1, 1201)]
    assert len(list(connect("alpaca").actions(["AAA"], *YEAR))) == 1200


def test_one_symbol_that_alpaca_rejects_does_not_lose_the_others_actions(server, connect):
    server.market.splits = [("AAA", "2024-06-10", 4)]
    invalid = 400, {"message": "invalid symbol: X1"}
    server.meddle = lambda request, _: invalid if "X1" in request.query["symbols"] else None
    assert download_actions(connect("alpaca"), ["AAA", "X1"], *YEAR) == {
        "AAA": [Action("AAA", date(2024, 6, 10), "split", 4)]
    }


def test_a_split_listed_twice_counts_once_and_foreign_cash_is_set_aside(server, connect):
    server.market.splits = [("AAA", "2024-06-10", 4)] * 2
    server.market.dividends = [("AAA", "2024-02-09", 0.5)]
    server.meddle = lambda _, page: (
        200,
        page | {"results": [r | {"currency": "CAD"} for r in page["results"]]},
    )
    assert list(connect("massive").actions(["AAA"], *YEAR)) == [
        Action("AAA", date(2024, 6, 10), "split", 4),
        UnusableAction("AAA", date(2024, 2, 9), "a dividend of 0.5 CAD"),
    ]


def test_a_short_that_gains_by_a_spin_off_gets_no_yes_in_any_later_run(server, make):
    # The price falls as it would at this split, and the vendor reports the spin-off in its place.
    server.market.splits = [("AAA", "2024-06-10", 1.1)]
    kinds = {"spin_offs": [{"source_symbol": "AAA", "ex_date": "2024-06-10"}]}
    server.meddle = lambda request, _: (
        (200, {"corporate_actions": kinds}) if "actions" in request.path else None
    )
    study = make(bars=DAILY, horizons='["5d"]')
    edit(study.folder / "signals.csv", "buy", "sell")
    run_fetch(study)
    doubts = materialize(study.folder, "assumptions").assumptions
    (text,) = doubts.loc[doubts["withholds"], "text"]
    assert "a spin-off" in text and "2024-06-10" in text


def test_a_spin_off_is_reported(server, connect):
    kinds = {"spin_offs": [{"source_symbol": "AAA", "ex_date": "2024-04-02"}]}
    server.meddle = lambda *_: (200, {"corporate_actions": kinds})
    assert list(connect("alpaca").actions(["AAA"], *YEAR)) == [
        UnusableAction("AAA", date(2024, 4, 2), "a spin-off")
    ]
