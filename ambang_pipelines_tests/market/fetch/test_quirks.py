"""What each vendor does in a way of its own, and what a fetch says before it starts."""

import itertools
from datetime import UTC, date, datetime

import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.fetch.held import open_folders
from ambang_pipelines.market.fetch.needs import Needs
from ambang_pipelines.market.fetch.updater import FolderUpdater
from ambang_pipelines.market.fetch.vendors.vendor import VENDORS
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.market.fetch.servers import (
    KEYS,
    price_of,
    yahoo_error,
)
from ambang_pipelines_tests.market.fetch.studies import (
    DAILY,
    SPLIT_ADJUSTED,
    actions_of,
    closes_of,
    recorded,
    run_fetch,
)
from ambang_pipelines_tests.studies import edit

FROM_YAHOO = f"{DAILY}\n{SPLIT_ADJUSTED}"
SPAN = ["2024-03-12", "2024-06-17"]


@pytest.mark.parametrize("day", [date(2024, 6, 11), date(2024, 6, 17)])
def test_a_close_that_yahoo_fills_in_later_is_fetched_then(server, make, caplog, day):
    server.leave_null("AAA", day)
    run_fetch(study := make(bars=FROM_YAHOO), "yfinance", now="2024-06-18T12:00")
    assert "AAA: Yahoo has no bars as yet" in caplog.text
    server.meddle = lambda *_: None
    run_fetch(study, "yfinance", now="2024-06-18T18:00")
    assert closes_of(study, "AAA")[day] == price_of("AAA", day, 390)
    assert recorded(study)["AAA"] == [SPAN]


def test_a_close_that_stays_null_is_given_up_on(server, make):
    server.leave_null("AAA", date(2024, 6, 11))
    run_fetch(study := make(bars=FROM_YAHOO), "yfinance", now="2024-06-18T12:00")
    run_fetch(study, "yfinance", now="2024-07-01T12:00")
    assert recorded(study)["AAA"] == [SPAN]


def test_yahoo_is_asked_for_a_week_at_most_across_shanghais_new_year(make):
    study, calendar = make(bars=SPLIT_ADJUSTED), get_calendar("XSHG")
    sessions = range(*calendar.session_from(["2024-02-01", "2024-02-27"]))
    needs = Needs("AAA", ("AAA",), {}, sessions, sessions)
    ((held,), _), now = open_folders(study, calendar, map), datetime(2024, 2, 28, tzinfo=UTC)
    runs = [*FolderUpdater(*held, needs, VENDORS["yfinance"], None, now).gaps("AAA")]
    assert [*itertools.chain(*runs)] == [*sessions]
    assert [(str(calendar.dates[run[0]]), str(calendar.dates[run[-1]])) for run in runs] == [
        ("2024-02-01", "2024-02-07"),
        ("2024-02-08", "2024-02-08"),
        ("2024-02-19", "2024-02-23"),
        ("2024-02-26", "2024-02-26"),
    ]


def test_a_span_that_yahoo_finds_too_long_is_no_unknown_symbol(server, make):
    too_long = 422, yahoo_error("Only 5 days worth of 1m granularity data are allowed")
    server.meddle = lambda request, _: too_long if request.query.get("interval") == "1m" else None
    with pytest.raises(InputError, match="Only 5 days"):
        run_fetch(make(bars=SPLIT_ADJUSTED), "yfinance", now="2024-06-18T12:00")


def test_yfinance_gets_to_try_its_second_cookie_and_no_more(server, make):
    refusal = 401, {"finance": {"error": {"description": "Invalid Crumb"}}}
    server.spoil(refusal, refusal)
    with pytest.raises(InputError, match="HTTP 401"):
        run_fetch(study := make(bars=FROM_YAHOO), "yfinance")
    server.spoil(refusal, None, refusal)
    run_fetch(study, "yfinance")
    assert recorded(study)["AAA"] == [SPAN]


@pytest.fixture
def renamed(server):
    """SQ becomes XYZ, and then LAST. Another company had XYZ before."""
    market = server.market
    market.renames = [("SQ", "2024-06-07", "XYZ"), ("XYZ", "2024-06-12", "LAST")]
    market.listed = {"SQ": ("", "2024-06-06"), "XYZ": ("2024-06-07", "2024-06-11")}
    market.listed["LAST"] = ("2024-06-12", "9999")
    market.dividends = [("XYZ", "2024-04-01", 9), ("XYZ", "2024-06-10", 1)]
    market.dividends += [("LAST", "2024-06-13", 2)]


@pytest.mark.parametrize("stopped_first", [False, True])
def test_alpacas_renames_are_followed(server, make, renamed, caplog, stopped_first):
    study = make(["SQ"], DAILY)
    if stopped_first:
        server.spoil((401, "no"), after=2)
        with pytest.raises(InputError, match="HTTP 401"):
            run_fetch(study)
    run_fetch(study)
    closes = closes_of(study, "SQ")
    for ticker, day in (("SQ", 6), ("XYZ", 7), ("LAST", 14)):
        assert closes[date(2024, 6, day)] == price_of(ticker, date(2024, 6, day), 390)
    assert actions_of(study) == [
        ("SQ", "2024-06-10", "dividend", 1),
        ("SQ", "2024-06-13", "dividend", 2),
    ]
    assert "SQ became XYZ on 2024-06-07" in caplog.text


def test_a_rename_is_not_followed_where_the_old_ticker_trades_again(server, make, renamed, caplog):
    server.market.listed["SQ"] = ("", "9999")
    run_fetch(study := make(["SQ"], DAILY))
    assert closes_of(study, "SQ")[date(2024, 6, 14)] == price_of("SQ", date(2024, 6, 14), 390)
    assert actions_of(study) == []
    assert "may be another company's" in caplog.text


@pytest.mark.parametrize(("no_proxy", "proxied"), [("", True), ("127.0.0.1", False)])
def test_massive_goes_through_the_proxy(server, make, monkeypatch, no_proxy, proxied):
    # The server is its own proxy, and tells the two kinds of request apart.
    monkeypatch.setenv("HTTP_PROXY", server.url)
    monkeypatch.setenv("NO_PROXY", no_proxy)
    run_fetch(make(bars=DAILY), "massive")
    assert {request.proxied for request in server.requests} == {proxied}


def test_a_socks_proxy_for_massive_is_explained(server, make, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", server.url.replace("http", "socks5"))
    with pytest.raises(InputError, match="SOCKS"):
        run_fetch(make(bars=DAILY), "massive")


def test_the_key_its_host_and_the_wait_are_told_before_the_first_request(server, make, caplog):
    folder, told = make(["AAA", "BB"]).folder, []
    edit(folder / "ambang.toml", "requests_per_minute = 10000\n", "")
    server.meddle = lambda *_: told.append(caplog.text)
    run_fetch(load_study(folder), "massive")
    assert f"go to {server.url}, the base_url under [fetch], with MASSIVE_API_KEY" in told[0]
    # One for the actions, and two runs of sessions for each of three symbols.
    assert "at least 1 minute: 7 requests or more to Massive, at 5 a minute" in told[0]
    assert KEYS["MASSIVE_API_KEY"] not in caplog.text

    caplog.clear()
    run_fetch(load_study(folder), "massive")
    assert caplog.text == ""
