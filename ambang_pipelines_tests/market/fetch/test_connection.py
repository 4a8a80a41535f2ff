"""Reaching a vendor: retries, pacing, keys and extras."""

import sys

import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines_tests.market.fetch.downloads import (
    DAYS,
    download,
    every_vendor,
    paged_vendors,
)
from ambang_pipelines_tests.market.fetch.servers import KEYS, yahoo_error


@every_vendor
@pytest.mark.parametrize(
    ("reply", "wait"),
    [
        ((429, "slow down"), 61),
        ((429, "slow down", {"Retry-After": "7"}), 7),
        ((500, "oops"), 1),
        ((200, "<html>Will be right back</html>"), 1),
        ((200, ""), 1),
        ((200, "[]"), 1),
        ((200, {"message": "try later"}), 1),
        ((200, '{"results": [', {"Content-Length": 999}), 1),
    ],
)
def test_a_bad_page_is_asked_for_again(server, downloader, clock, name, reply, wait):
    server.page_size = 10
    server.spoil(reply, after=0 if name == "yfinance" else 2)
    bars, whole = download(downloader(name))
    assert (len(bars), whole, clock.waits) == (44, DAYS, [wait])


@every_vendor
@pytest.mark.parametrize(
    ("reply", "said"), [((429, ""), "HTTP 429"), ((500, ""), "HTTP 500"), ((200, "<"), "not JSON")]
)
def test_a_page_that_stays_bad_stops_the_download(server, downloader, name, reply, said):
    server.page_size = 10
    server.spoil(*[reply] * 5, after=0 if name == "yfinance" else 2)
    with pytest.raises(InputError, match=f"{said}, after 5 tries"):
        download(downloader(name))


def test_waits_grow_and_a_retry_is_paced_like_any_request(server, downloader, clock):
    server.spoil(*[(500, "")] * 3, (429, "", {"Retry-After": "99999"}))
    download(downloader("alpaca", rate=3))
    assert clock.waits == [1, 4, 15, 61 - 20, 900]


def test_the_fifth_try_is_the_last_and_no_wait_follows_it(server, downloader, clock):
    server.spoil(*[(500, "")] * 6)
    with pytest.raises(InputError, match="HTTP 500"):
        download(downloader("alpaca"))
    assert (len(server.requests), clock.waits) == (5, [1, 4, 15, 60])


@every_vendor
def test_a_vendor_that_cannot_be_reached_is_given_up_within_seconds(
    server, downloader, clock, name
):
    unreached = downloader(name)
    server.close()
    with pytest.raises(InputError, match=r"(?s)can't be reached.*Check this machine's network"):
        download(unreached)
    assert clock.waits == [1, 4]


def test_a_vendor_that_has_answered_gets_every_try(server, downloader, clock):
    reached = downloader("alpaca")
    download(reached)
    server.close()
    with pytest.raises(InputError, match=r"no reply .* after 5 tries"):
        download(reached)
    assert clock.waits == [1, 4, 15, 60]


@paged_vendors
def test_every_page_is_paced(server, downloader, clock, name):
    server.page_size, sent = 4, []
    server.meddle = lambda *_: sent.append(clock())
    download(downloader(name, rate=5))
    assert sent == [0] * 5 + [61] * 5 + [122]


@paged_vendors
def test_keys_are_sent_and_never_shown(server, downloader, name):
    server.meddle = lambda request, _: (
        401,
        [x for x in request.headers.values() if "made-up" in x],
    )
    with pytest.raises(InputError, match=r"HTTP 401 .*\[key\]") as stop:
        download(downloader(name))
    assert not any(key in str(stop.value) for key in KEYS.values())


@pytest.mark.parametrize(("key", "said"), [("", "is not set"), ("a\nb", "holds characters")])
def test_a_missing_key_names_its_variable(connect, monkeypatch, key, said):
    monkeypatch.setenv("MASSIVE_API_KEY", key)
    with pytest.raises(InputError, match=f"MASSIVE_API_KEY {said}"):
        connect("massive")


@pytest.mark.parametrize(
    ("name", "ours", "sdk"),
    [
        ("alpaca", "alpaca", "alpaca.data.enums"),
        ("massive",) * 3,
    ],
)
def test_a_missing_extra_says_how_to_install_it(connect, monkeypatch, name, ours, sdk):
    monkeypatch.delitem(sys.modules, f"ambang_pipelines.market.fetch.vendors.{ours}", raising=False)
    monkeypatch.setitem(sys.modules, sdk, None)
    with pytest.raises(InputError, match=rf'pip install "\.\[{name}\]"'):
        connect(name)


def test_yahoos_cookie_and_crumb_go_to_the_base_url_too(server, downloader):
    server.spoil((400, yahoo_error("Data doesn't exist for startDate = 1")))
    download(downloader("yfinance"))
    assert {"/", "/consent", "/v1/test/getcrumb"} <= {each.path for each in server.requests}


# The third request is for the crumb.
@pytest.mark.parametrize(("n_limited", "n_waits"), [(3, 1), (7, 3)])
def test_yfinance_sees_a_429_and_so_drops_the_crumb_that_it_made_of_one(
    server, downloader, clock, new_yfinance, n_limited, n_waits
):
    server.limit_yahoo(n_limited)
    source = downloader("yfinance")
    assert [download(source, symbol)[1] for symbol in ("AAA", "BB")] == [DAYS, DAYS]
    assert 1 <= len(clock.waits) <= n_waits and set(clock.waits) == {61}
    assert server.requests[-1].query["crumb"] == "crumb"


def test_yahoo_is_asked_again_for_what_yfinance_would_remember(server, downloader):
    source = downloader("yfinance", "daily")
    before = download(source)[0]["close"]
    server.market.splits = [("AAA", "2024-06-10", 4)]
    assert download(source)[0]["close"].tolist() == (before / 4).tolist()


def test_a_refusal_after_an_empty_answer_is_no_empty_answer(server, downloader):
    server.spoil((400, yahoo_error("Data doesn't exist for startDate = 1")), (401, yahoo_error("")))
    with pytest.raises(InputError, match="HTTP 401"):
        download(downloader("yfinance"))
