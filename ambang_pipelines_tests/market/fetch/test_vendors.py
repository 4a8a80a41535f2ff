"""The real SDKs against local servers: a failed or truncated page never looks complete."""

from datetime import date, timedelta

import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.fetch.vendors.vendor import (
    BarRequest,
    UnknownSymbol,
)
from ambang_pipelines_tests.market.fetch.downloads import (
    DAYS,
    YEAR,
    download,
    every_vendor,
    paged_vendors,
)
from ambang_pipelines_tests.market.fetch.servers import is_for_bars, price_of, yahoo_error


@every_vendor
def test_minute_bars_come_start_stamped_in_utc_with_the_whole_last_day(downloader, name):
    bars, whole = download(downloader(name))
    closes = bars.set_index("timestamp")["close"]
    assert (len(bars), whole) == (44, DAYS)
    assert closes["2024-03-08T14:30Z"] == price_of("AAA", date(2024, 3, 8), 0)
    assert closes["2024-03-11T13:30Z"] == price_of("AAA", date(2024, 3, 11), 0)
    assert closes.index[-1] == pd.Timestamp("2024-03-12T23:59Z")


@every_vendor
def test_daily_bars_keep_their_dates(downloader, name):
    bars, _ = download(downloader(name, "daily"))
    assert list(bars["timestamp"].dt.tz_convert("America/New_York").dt.strftime("%F")) == DAYS
    assert bars["close"][0] == price_of("AAA", date(2024, 3, 7), 390)


@pytest.mark.parametrize(
    ("name", "prices", "factor"),
    [
        ("alpaca", "raw", 1),
        ("alpaca", "split_adjusted", 1 / 4),
        ("massive", "raw", 1),
        ("massive", "split_adjusted", 1 / 4),
        ("yfinance", "split_adjusted", 1 / 4),
        ("yfinance", "adjusted", 0.99 / 4),
    ],
)
def test_prices_are_in_the_basis_asked_for(server, downloader, name, prices, factor):
    server.market.splits = [("AAA", "2024-06-10", 4)]
    server.market.dividends = [("AAA", "2024-05-10", 1)]
    bars, _ = download(downloader(name, "daily", prices))
    assert bars["close"][0] == pytest.approx(price_of("AAA", date(2024, 3, 7), 390) * factor)


@paged_vendors
def test_every_page_is_read(server, downloader, name):
    server.page_size = 10
    assert len(download(downloader(name))[0]) == 44
    assert len(server.asked_for_bars()) == 5


@paged_vendors
def test_a_last_page_that_comes_too_soon_is_followed_up(server, downloader, name):
    server.page_size = 40
    server.spoil(lambda page: {k: v for k, v in page.items() if not k.startswith("next_")})
    bars, whole = download(downloader(name))
    assert (len(bars), whole) == (44, DAYS)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda page: {"status": "OK", "next_url": page["next_url"], "resultsCount": 10},
        lambda page: page | {"results": page["results"][:4]},
        lambda page: page | {"results": [{"t": row["t"]} for row in page["results"]]},
        lambda page: page | {"status": "ERROR"},
        lambda page: page | {"adjusted": True},
    ],
)
def test_massive_pages_that_contradict_themselves_are_not_taken(server, downloader, clock, spoil):
    server.page_size = 10
    server.spoil(spoil)
    bars, _ = download(downloader("massive"))
    assert (len(bars), bars["close"].isna().sum(), clock.waits) == (44, 0, [1])


def test_massive_goes_on_past_an_empty_page_and_stops_at_a_null_link(server, connect):
    server.market.dividends = [("AAA", "2024-02-09", 0.25)]

    def meddle(request, page):
        if "dividends" in request.path and "cursor" not in request.query:
            link = f"{server.url}{request.path}?cursor=0&" + "&".join(
                map("=".join, request.query.items())
            )
            return 200, {"status": "OK", "next_url": link}
        return 200, page | {"next_url": None}

    server.meddle = meddle
    assert [each.value for each in connect("massive").actions(["AAA"], *YEAR)] == [0.25]


def test_massive_refusing_a_later_page_is_no_short_answer(server, downloader):
    server.page_size = 10
    server.spoil((403, {"status": "NOT_AUTHORIZED"}), after=1)
    with pytest.raises(InputError, match="HTTP 403"):
        download(downloader("massive"))


@pytest.mark.parametrize(("name", "link"), [("alpaca", "next_page_token"), ("massive", "next_url")])
def test_pages_that_go_round_stop(server, downloader, name, link):
    server.page_size, links = 10, []
    server.meddle = lambda _, page: links.append(page[link]) or (200, page | {link: links[0]})
    with pytest.raises(InputError, match="sent already"):
        download(downloader(name))


def test_a_word_for_a_price_is_an_error_and_no_traceback(server, downloader):
    server.spoil(lambda page: page | {"results": [row | {"c": "n/a"} for row in page["results"]]})
    with pytest.raises(InputError, match="AAA can't be read"):
        download(downloader("massive"))


def test_alpaca_may_answer_null_for_no_bars(server, downloader):
    server.meddle = lambda _, page: (200, page | {"bars": page["bars"] or None})
    bars, whole = download(downloader("alpaca"), "NOPE")
    assert (len(bars), whole) == (0, DAYS)


def test_alpaca_is_asked_for_the_whole_tape_under_that_days_ticker(server, downloader):
    download(downloader("alpaca", now="2024-03-13T00:31"))
    query = server.asked_for_bars()[0].query
    assert (query["feed"], query["asof"]) == ("sip", "-")
    assert pd.Timestamp(query["end"]) < pd.Timestamp("2024-03-13T00:16Z")


@every_vendor
def test_silence_counts_when_the_benchmark_traded_on(server, downloader, name):
    server.market.listed["XYZ"] = (DAYS[1], DAYS[2])
    bars, whole = download(downloader(name), "XYZ")
    assert (len(bars), whole) == (22, DAYS)


@every_vendor
def test_one_empty_answer_is_not_taken_for_a_delisting(server, downloader, name):
    chart = {"meta": {}, "indicators": {"quote": [{}]}}
    empty = {"bars": {}, "status": "OK", "chart": {"result": [chart], "error": None}}
    server.spoil((200, empty))
    assert len(download(downloader(name))[0]) == 44


@every_vendor
def test_a_range_cut_silently_at_either_end_is_not_vouched_for(server, downloader, name):
    server.market.first, server.market.last = DAYS[1], DAYS[2]
    source = downloader(name)
    assert download(source)[1] == DAYS[1:3]
    server.requests.clear()
    assert download(source, "BB")[1] == DAYS[1:3]
    assert download(source, "BB", DAYS[3], DAYS[3])[1] == []
    assert len(server.asked_for_bars()) <= 2


def test_a_session_that_the_vendor_has_half_of_is_left_for_later(server, downloader):
    def until_noon(_, page):
        bars = {
            s: [b for b in rows if b["t"] < "2024-03-12T16"] for s, rows in page["bars"].items()
        }
        return 200, page | {"bars": bars}

    server.meddle = until_noon
    bars, whole = download(downloader("alpaca"))
    assert (len(bars), whole) == (33, DAYS[:3])


def test_dates_outside_the_plan_are_found_once_and_the_rest_is_fetched(server, downloader):
    def plan(request, _):
        start, end = (int(ms) for ms in request.path.split("/")[-2:])
        first, last = (
            pd.Timestamp(day, tz="UTC").value // 10**6 for day in (DAYS[1], "2024-03-13")
        )
        return (403, {"status": "NOT_AUTHORIZED"}) if start < first or end > last else None

    server.meddle = plan
    source = downloader("massive", "daily")
    assert download(source, first="2024-01-02")[1] == DAYS[1:3]
    server.requests.clear()
    assert download(source, "BB", first="2024-01-02")[1] == DAYS[1:3]
    assert len(server.requests) <= 2


def test_a_symbol_outside_the_plan_costs_the_others_nothing(server, downloader):
    server.meddle = lambda request, _: (403, "NOT_AUTHORIZED") if "/BB/" in request.path else None
    source = downloader("massive")
    with pytest.raises(UnknownSymbol):
        download(source, "BB")
    assert download(source)[1] == DAYS


def test_yahoo_not_knowing_a_symbol_is_no_empty_download(downloader):
    with pytest.raises(UnknownSymbol):
        download(downloader("yfinance"), "GONE")


def test_yahoo_spells_a_class_of_shares_with_a_dash(server, downloader):
    server.market.listed["BRK.B"] = ("", "9999")
    assert len(download(downloader("yfinance"), "BRK.B")[0]) == 44


def test_yahoo_bars_from_another_exchange_are_refused(connect):
    start = pd.Timestamp(DAYS[0], tz="Europe/London")
    with pytest.raises(UnknownSymbol):
        connect("yfinance", calendar="XLON").bars(
            BarRequest("AAA", start, start + timedelta(3), resolution="daily", prices="adjusted")
        )


def test_yahoo_has_no_bars_before_a_listing(server, downloader):
    refusal = 400, yahoo_error("Data doesn't exist for startDate = 1, endDate = 2")
    server.meddle = lambda request, _: (
        refusal if is_for_bars(request) and "AAA" in request.path else None
    )
    bars, whole = download(downloader("yfinance", "daily"))
    assert (len(bars), whole) == (0, DAYS)
