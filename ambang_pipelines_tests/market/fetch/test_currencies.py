"""Exchange rates from Yahoo, on the 24/7 calendar."""

import pandas as pd
import pytest

from ambang_pipelines_tests.market.fetch.exchanges import coin_price, seconds
from ambang_pipelines_tests.market.fetch.studies import (
    DAILY,
    SPLIT_ADJUSTED,
    closes_of,
    recorded,
    run_fetch,
    table_of,
)

HOURLY = f'resolution = "1h"\n{SPLIT_ADJUSTED}'
POSTED = "2024-06-05T14:00:30Z"


def test_a_currency_is_fetched_and_priced_and_its_weekends_are_not_awaited(coins, caplog):
    study = coins(["EURUSD=X", "USD/JPY", "MXN=X"], None, bars=HOURLY, posted=[POSTED])
    fetched = run_fetch(study, "yfinance", "2024-06-13T12:00")
    assert fetched.downloads["n_missing"].sum() == 0
    assert set(recorded(study)) == {"EUR/USD", "USD/JPY", "MXN=X"}
    assert "priced as" not in caplog.text
    marked = table_of(study, "markouts").set_index("symbol")["signed_bps"]
    times = [seconds(time) for time in ("2024-06-05T15:00", "2024-06-07T00:00")]
    for symbol, pair in {"EUR/USD": "EUR/USD", "USD/JPY": "USD/JPY", "MXN=X": "USD/MXN"}.items():
        bought, sold = (coin_price(pair, time) for time in times)
        assert marked[symbol] == pytest.approx(1e4 * (sold / bought - 1))


def test_a_currencys_days_are_made_of_its_hours_as_far_as_those_reach(coins, caplog):
    posted = ["2022-08-04T14:00:30Z"]
    study = coins(["EURUSD=X"], None, bars=f"{DAILY}\n{SPLIT_ADJUSTED}", posted=posted)
    run_fetch(study, "yfinance")
    closes = closes_of(study, "EUR%2FUSD")
    closes.index = pd.to_datetime(closes.index)
    assert closes["2022-08-04"] == coin_price("EUR/USD", seconds("2022-08-05T00:00"))
    assert closes["2022-08-05"] == coin_price("EUR/USD", seconds("2022-08-05T21:00"))
    assert closes.index[0] == pd.Timestamp("2022-07-03")
    assert "EUR/USD has no bars before 2022-07-03" in caplog.text
