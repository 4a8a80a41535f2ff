"""`local_server` is autouse: it confines every test in this folder to 127.0.0.1."""

import pandas as pd
import pytest

from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.fetch.vendors.downloader import Downloader
from ambang_pipelines.market.fetch.vendors.vendor import VENDORS, open_client
from ambang_pipelines.study import load_study
from ambang_pipelines.study.fetch import FetchSettings
from ambang_pipelines_tests.market.fetch.offline import (  # noqa: F401
    Clock,
    local_server,
    new_yfinance,
    yahoo,
)
from ambang_pipelines_tests.market.fetch.studies import POSTED


@pytest.fixture(autouse=True)
def few_earlier_sessions(monkeypatch):
    """These tests ask for 60 sessions before the first call, which keeps their downloads small."""
    monkeypatch.setattr("ambang_pipelines.audit.bars_needed.EARLIER_SESSIONS", 60)


@pytest.fixture
def make(server, tmp_path):
    def make(symbols=("AAA",), bars="", more="", horizons='["1d"]', posted=(POSTED,), path="bars"):
        rows = [f"{symbol},{time},buy,0.7\n" for symbol in symbols for time in posted]
        (tmp_path / "signals.csv").write_text(
            "symbol,posted_at,direction,confidence\n" + "".join(rows)
        )
        (tmp_path / "ambang.toml").write_text(
            f'[signals]\npath = "signals.csv"\n[bars]\npath = "{path}"\n{bars}\n'
            f'[fetch]\nbase_url = "{server.url}"\nrequests_per_minute = 10000\n'
            f"[audit]\nresamples = 100\nhorizons = {horizons}\n{more}\n"
        )
        return load_study(tmp_path)

    return make


@pytest.fixture
def coins(make):
    def coins(symbols=("ETH/USD",), exchange="coinbase", more="", **options):
        file = make(symbols, more=f'calendar = "24/7"\n{more}', **options).folder / "ambang.toml"
        fetch = f'[fetch]\nexchange = "{exchange}"' if exchange else "[fetch]"
        file.write_text(file.read_text().replace("[fetch]", fetch).replace("10000", "1000000"))
        return load_study(file)

    return coins


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def connect(server, clock):
    def connect(name, rate=1000, calendar="XNYS"):
        settings = FetchSettings(base_url=server.url, requests_per_minute=rate)
        return open_client(VENDORS[name], settings, get_calendar(calendar), clock.sleep, clock)

    return connect


@pytest.fixture
def downloader(connect):
    def downloader(name, resolution="minute", prices=None, now="2025-01-01", **options):
        prices = prices or VENDORS[name].supplies[resolution].prices[0]
        vendor, calendar = connect(name, **options), get_calendar("XNYS")
        return Downloader(
            vendor, calendar, resolution, prices, ["SPY"], pd.Timestamp(now, tz="UTC")
        )

    return downloader
