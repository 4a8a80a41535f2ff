"""A fetch asks for what is needed, once, and stores it where a run reads it."""

from datetime import date

import pandas as pd
import pytest

from ambang_pipelines.downloads.needs import require_something_to_fetch
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.fetch.folder import folder_name
from ambang_pipelines_tests.market.fetch.servers import (
    KEYS,
    price_of,
    sessions,
)
from ambang_pipelines_tests.market.fetch.studies import (
    DAILY,
    SPAN,
    SPLIT_ADJUSTED,
    contents,
    days_asked,
    recorded,
    run_fetch,
    table_of,
)


@pytest.mark.parametrize(
    ("vendor", "bars"),
    [
        ("alpaca", ""),
        ("massive", SPLIT_ADJUSTED),
        ("yfinance", SPLIT_ADJUSTED),
        ("yfinance", f"{SPLIT_ADJUSTED}\n{DAILY}"),
        ("massive", DAILY),
    ],
)
def test_a_return_across_a_dividend_and_a_split_is_right(server, make, vendor, bars):
    server.market.splits = [("AAA", "2024-06-07", 4), ("AAA", "2024-06-24", 2)]
    server.market.dividends = [("AAA", "2024-06-10", 0.5)]
    study = make(bars=bars, horizons='["2d"]', posted=["2024-06-06T12:00:00Z"])
    run_fetch(study, vendor)

    entry = price_of("AAA", date(2024, 6, 6), 0) - 0.01
    before = price_of("AAA", date(2024, 6, 7), 390 if DAILY in bars else 390 + 239) / 4
    expected = price_of("AAA", date(2024, 6, 10), 390) / (entry * (1 - 0.5 / before)) - 1
    assert table_of(study, "markouts")["signed_bps"].item() == pytest.approx(
        1e4 * expected, abs=1e-6
    )


def test_only_what_is_needed_is_fetched_and_only_once(server, make, caplog):
    study = make(["AAA", "EUR", "BARC.L", "../../X"])
    fetched = run_fetch(study)
    assert recorded(study) == {"SPY": [SPAN], "AAA": [SPAN]}
    assert fetched.n_bars == 2 * 11 * len(sessions(*SPAN))
    assert {s for each in server.requests for s in each.query["symbols"].split(",")} == {
        "SPY",
        "AAA",
    }
    assert "BARC.L: not asked for: foreign listing" in caplog.text

    file = study.folder / "bars" / "AAA" / "2024-03-11_2024-05-20.parquet"
    columns = pd.read_parquet(file).dtypes.astype(str).to_dict()
    assert list(columns) == ["symbol", "timestamp", "open", "high", "low", "close", "volume"]
    assert columns["timestamp"] == "datetime64[us, UTC]"

    before = contents(study.folder / "bars")
    server.requests.clear()
    again = run_fetch(study)
    assert (server.requests, contents(study.folder / "bars")) == ([], before)
    pd.testing.assert_frame_equal(again.downloads, fetched.downloads)
    everything = b"".join(contents(study.folder).values()) + caplog.text.encode()
    assert not any(key.encode() in everything for key in KEYS.values())


def test_a_longer_horizon_fetches_the_rest_and_a_pinned_cutoff_ends_it(server, make):
    run_fetch(make(bars=DAILY))
    server.requests.clear()
    study = make(bars=DAILY, horizons='["3d"]', more="cutoff = 2024-06-18")
    run_fetch(study)
    # The placebo needs a longer span, too.
    earlier, later = days_asked(server, "AAA")
    assert (earlier[1], later) == ("2024-03-11", ("2024-06-18", "2024-06-18"))


@pytest.mark.parametrize(
    ("now", "last"), [("2024-06-10T21:00", "2024-06-07"), ("2024-06-11T00:31", "2024-06-10")]
)
def test_a_session_is_left_until_its_late_trading_is_over(make, now, last):
    run_fetch(study := make(), now=now)
    assert recorded(study)["AAA"] == [[SPAN[0], last]]


def test_yahoos_minutes_reach_back_a_month(make, caplog):
    study = make(bars=SPLIT_ADJUSTED)
    with pytest.raises(InputError, match='resolution = "1h"'):
        run_fetch(study, "yfinance", now="2024-09-01")
    run_fetch(study, "yfinance")
    assert recorded(study)["AAA"] == [["2024-06-03", SPAN[1]]]
    assert "only from 2024-06-03. That covers every signal" in caplog.text


@pytest.mark.parametrize(
    ("options", "vendor", "mend"),
    [
        ({}, "yfinance", SPLIT_ADJUSTED),
        ({"bars": 'prices = "adjusted"'}, "yfinance", SPLIT_ADJUSTED),
        ({"bars": 'prices = "adjusted"'}, "massive", 'prices = "raw"'),
        ({"more": 'calendar = "XLON"'}, "alpaca", "yfinance"),
        ({"bars": 'stamp = "close"'}, "alpaca", "Remove stamp"),
        ({"bars": 'columns = { close = "px" }'}, "alpaca", "Remove columns"),
        ({"path": "bars.csv"}, "alpaca", "folder of their own"),
        ({"path": "bars/*.csv"}, "alpaca", "folder of their own"),
        ({"path": "."}, "alpaca", "folder of their own"),
        ({"more": "end = 2020-01-01"}, "alpaca", "nothing to fetch"),
    ],
)
def test_what_cannot_work_stops_before_any_request(server, make, options, vendor, mend):
    with pytest.raises(InputError, match=mend):
        run_fetch(make(**options), vendor)
    assert server.requests == []


def test_official_closes_are_fetched_beside_the_minutes(make):
    run_fetch(study := make(more='session_close = "official"\n[daily_bars]\npath = "daily"'))
    assert recorded(study, "daily") == recorded(study) == {"SPY": [SPAN], "AAA": [SPAN]}
    daily = pd.read_parquet(study.folder / "daily" / "AAA")
    assert list(daily["timestamp"]) == sessions(*SPAN)
    assert table_of(study, "markouts")["status"].item() == "ok"


@pytest.mark.parametrize("symbol", ["../up", "..", ".", "a/b", "a\\b", "C:x", "PRN", "nul.x", "X."])
def test_a_symbols_folder_is_one_plain_name(symbol):
    name = folder_name(symbol)
    assert not set(name) & set("/\\:")
    assert name.strip(".") == name
    assert name.upper().split(".")[0] not in ("PRN", "NUL")


def test_the_sessions_fetched_are_enough_for_the_placebo(make):
    times = ["2024-05-01T14:00:30Z", "2024-03-05T14:00:30Z"]
    study = make(bars=DAILY, horizons='["20d"]', posted=times, more="gate = 0.5")
    run_fetch(study)
    tests = table_of(study, "headline_tests")
    gate = tests[tests["estimand"].str.startswith("gate")].iloc[0]
    assert 0 <= gate["n_shifts"] - gate["shifts_needed"] <= 2 * 20


def test_a_study_with_no_log_or_watchlist_has_nothing_to_fetch_for(make):
    study = make()
    require_something_to_fetch(study)
    with pytest.raises(InputError, match="names nothing to fetch"):
        require_something_to_fetch(study.model_copy(update={"signals": None}))


def test_with_no_benchmark_one_symbols_history_limits_no_other(server, make):
    server.market.listed["AAA"] = ("2024-05-01", "2024-06-07")
    study = make(["AAA", "AAA", "BB"], DAILY, 'benchmark = "none"')
    assert run_fetch(study).downloads["n_missing"].tolist() == [0, 0]
    assert set(recorded(study)) == {"AAA", "BB"}
