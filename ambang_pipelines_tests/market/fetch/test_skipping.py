"""A symbol that keeps failing is skipped and named. A vendor that is down stops the fetch."""

import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.ingest.downloads import DownloadRecord
from ambang_pipelines_tests.market.fetch.downloads import every_vendor
from ambang_pipelines_tests.market.fetch.offline import Clock
from ambang_pipelines_tests.market.fetch.servers import is_for_bars
from ambang_pipelines_tests.market.fetch.studies import DAILY, SPLIT_ADJUSTED, recorded, run_fetch

BARS = f"{DAILY}\n{SPLIT_ADJUSTED}"
SYMBOLS = ["AAA", "AB", "AC", "AD", "BB"]


@pytest.fixture(autouse=True)
def any_symbol(server):
    server.market.knows_all = True


def reasons(fetched):
    return fetched.downloads.set_index("symbol")["reason"].dropna().to_dict()


@every_vendor
def test_neighbours_that_keep_failing_cost_the_others_nothing(server, make, caplog, name):
    server.fail("AB", "AC", "AD")
    fetched = run_fetch(study := make(SYMBOLS, BARS), name)
    said = f"{fetched.vendor_title} gave HTTP 500, after 5 tries"
    assert reasons(fetched) == dict.fromkeys(["AB", "AC", "AD"], said)
    assert set(recorded(study)) == {"SPY", "AAA", "BB"}
    assert f"Skipped AB, AC and AD: {said}." in caplog.text


def test_a_skipped_symbol_is_asked_for_by_the_next_fetch(server, make):
    server.fail("AB", reply=(400, "no"))
    assert [*reasons(run_fetch(study := make(SYMBOLS, BARS)))] == ["AB"]
    assert [*reasons(run_fetch(study))] == ["AB"]
    server.fail()
    assert reasons(run_fetch(study)) == {}


def test_a_chart_that_yfinance_cannot_read_is_skipped(server, make):
    def meddle(request, page):
        if is_for_bars(request) and "AB" in request.path:
            page["chart"]["result"][0]["events"] = {"splits": {"day": {"date": 0}}}

    server.meddle = meddle
    found = reasons(run_fetch(make(SYMBOLS, BARS), "yfinance"))
    assert [*found] == ["AB"] and "yfinance can't read" in found["AB"]


def test_a_pair_that_an_exchange_refuses_is_skipped(server, coins):
    server.fail("BTC-USD", reply=(400, {"error": "INVALID_ARGUMENT", "message": "delisted"}))
    found = reasons(run_fetch(study := coins(["BTC/USD", "ETH/USD"], bars=DAILY), "ccxt"))
    assert [*found] == ["BTC/USD"] and "delisted" in found["BTC/USD"]
    assert set(recorded(study)) == {"ETH/USD"}


@pytest.mark.parametrize(
    ("benchmark", "n_good", "said"),
    [("SPY", 0, "SPY, the benchmark"), ("SPY", 2, "AAA and SPY"), ("none", 1, "AAA and BB")],
)
def test_a_vendor_that_goes_down_is_not_waited_for_on_every_symbol(
    server, make, benchmark, n_good, said
):
    server.meddle = lambda *_: (503, "") if len(server.requests) > n_good else None
    study, clock = make(SYMBOLS, BARS, f'benchmark = "{benchmark}"'), Clock()
    with pytest.raises(InputError, match=f"{said}: Alpaca gave HTTP 503"):
        run_fetch(study, clock=clock)
    assert clock.waits == [1, 4, 15, 60] * 2


def test_a_rate_limit_that_lasts_is_not_laid_on_a_symbol(server, make):
    server.fail("AB", reply=(429, ""))
    with pytest.raises(InputError, match="Lower requests_per_minute"):
        run_fetch(make(SYMBOLS, BARS), "yfinance")


@every_vendor
def test_a_symbol_that_failed_before_costs_seconds_until_it_has_answered(server, make, name):
    server.fail("AB")
    run_fetch(study := make(["AAA", "AB"], BARS), name)
    assert "after 2 tries" in reasons(run_fetch(study, name, clock=(clock := Clock())))["AB"]
    assert set(clock.waits) == {1}
    server.fail()
    assert reasons(run_fetch(study, name)) == {}
    assert DownloadRecord.load(study.folder, "bars").failed == []
