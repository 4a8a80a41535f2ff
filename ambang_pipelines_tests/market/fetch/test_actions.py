"""Splits and dividends, from the real SDKs against local servers."""

from datetime import date

import pytest

from ambang_pipelines.market.fetch.actions import download_actions
from ambang_pipelines.market.fetch.vendors.vendor import (
    Action,
    UnusableAction,
)
from ambang_pipelines_tests.market.fetch.downloads import YEAR, every_vendor
from ambang_pipelines_tests.market.fetch.servers import is_for_bars
from ambang_pipelines_tests.market.fetch.studies import (
    DAILY,
    SPLIT_ADJUSTED,
    actions_of,
    run_fetch,
    table_of,
)
from ambang_pipelines_tests.studies import edit


@every_vendor
def test_actions_are_as_paid_and_chosen_by_ex_date(server, connect, name):
    server.page_size = 1
    server.market.splits = [("AAA", "2024-06-10", 4), ("BB", "2024-07-01", 0.1)]
    paid = [("2023-12-20", 0.7), ("2024-02-09", 0.8), ("2024-12-20", 0.25)]
    server.market.dividends = [("AAA", day, cash) for day, cash in paid]
    answers = download_actions(connect(name), ["AAA", "BB"], *YEAR, skip=pytest.fail)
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
    skipped = {}
    assert download_actions(connect("alpaca"), ["AAA", "X1"], *YEAR, skipped.__setitem__) == {
        "AAA": [Action("AAA", date(2024, 6, 10), "split", 4)]
    }
    assert [*skipped] == ["X1"]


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
    doubts = table_of(study, "assumptions")
    (text,) = doubts.loc[doubts["withholds"], "text"]
    assert "a spin-off" in text and "2024-06-10" in text


def test_a_spin_off_is_reported(server, connect):
    kinds = {"spin_offs": [{"source_symbol": "AAA", "ex_date": "2024-04-02"}]}
    server.meddle = lambda *_: (200, {"corporate_actions": kinds})
    assert list(connect("alpaca").actions(["AAA"], *YEAR)) == [
        UnusableAction("AAA", date(2024, 4, 2), "a spin-off")
    ]


def quote_in(server, currency, paid_in=None):
    def meddle(request, page):
        if is_for_bars(request):
            (chart,) = page["chart"]["result"]
            chart["meta"]["currency"] = currency
            for dividend in chart["events"]["dividends"].values() if paid_in else ():
                dividend["currency"] = paid_in

    server.meddle = meddle


@pytest.mark.parametrize(
    ("quoted_in", "paid_in", "cash", "fall", "said"),
    # The price is about 110.
    [
        ("GBp", "USD", 2, 1, "a dividend of 2 USD on a price in GBp"),
        ("GBp", "GBP", 2, 1, "a dividend of 2 GBP on a price in GBp"),
        ("CAD", "USD", 2, 1, "a dividend of 2 USD on a price in CAD"),
        ("GBp", None, 0.02, 1, "a dividend of 0.02 on a price of 1"),
        ("GBP", None, 40, 1, "a dividend of 40 on a price that went from 1"),
        ("GBP", None, 200, 1, "a dividend of 200 on a price of 1"),
        ("GBp", None, 2, 1, None),
        ("GBp", "GBp", 0.02, 1, None),
        ("USD", None, 0.02, 1, None),
        ("USD", None, 40, 0.65, None),
    ],
)
def test_a_dividend_at_yahoo_is_applied_only_if_it_fits_its_price(
    server, connect, quoted_in, paid_in, cash, fall, said
):
    market, ex_date = server.market, date(2024, 6, 10)
    market.dividends, bars = [("AAA", str(ex_date), cash)], market.bars
    market.bars = lambda *how: [
        (at, *(price * (fall if at.date() >= ex_date else 1) for price in prices))
        for at, *prices in bars(*how)
    ]
    quote_in(server, quoted_in, paid_in)
    (action,) = connect("yfinance").actions(["AAA"], date(2024, 6, 3), date(2024, 6, 14))
    if said:
        assert action.description.startswith(said)
    else:
        assert action == Action("AAA", ex_date, "dividend", cash)


def test_dollars_beside_pence_are_questioned_in_the_run(server, make, caplog):
    server.market.dividends = [("AAA", "2024-06-10", 0.02)]
    quote_in(server, "GBp")
    run_fetch(study := make(bars=f"{DAILY}\n{SPLIT_ADJUSTED}", horizons='["5d"]'), "yfinance")
    assert "were not applied: AAA 2024-06-10 (a dividend of 0.02 on a price of" in caplog.text
    assert actions_of(study) == []
    (doubt,) = table_of(study, "price_doubts").itertuples()
    assert (doubt.kind, doubt.symbol, doubt.effect) == ("unapplied", "AAA", "weighed")
