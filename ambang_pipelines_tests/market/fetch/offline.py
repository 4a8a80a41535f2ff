"""Keeps the vendors' SDKs on this machine. A test module that can fetch imports
`local_server`.

Each SDK's HTTP library is wrapped, so that a request to anything but the test's own server fails
before a name is looked up.
"""

import os
from functools import partial

import curl_cffi.requests
import pytest
import requests
import urllib3
import yfinance

from ambang_pipelines.study.fetch import FetchSettings
from ambang_pipelines_tests.market.fetch.servers import KEYS, Server

_SENDERS = (
    (requests.Session, "request"),
    (urllib3.PoolManager, "urlopen"),
    (curl_cffi.requests.Session, "request"),
)


def confine(patch, url, cache, also=()):
    """Allow requests to `url` and `also` alone, with made-up keys and yfinance's own `cache`."""

    def confined(send):
        def checked(self, method, url_asked=None, *args, **options):
            url_asked = url_asked or options.pop("url")
            if not url_asked.startswith((f"{url}/", *also)):
                pytest.fail(f"a request was about to go to {url_asked}")
            return send(self, method, url_asked, *args, **options)

        return checked

    for owner, name in _SENDERS:
        patch.setattr(owner, name, confined(getattr(owner, name)))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        patch.delenv(name)
    for name, key in KEYS.items():
        patch.setenv(name, key)
    patch.setenv("AMBANG_TRUST", "1")
    yfinance.set_tz_cache_location(str(cache))


@pytest.fixture(name="server", autouse=True)
def local_server(monkeypatch, tmp_path_factory):
    started = Server()
    confine(monkeypatch, started.url, tmp_path_factory.getbasetemp() / "yfinance")
    yield started
    started.close()


@pytest.fixture
def yahoo(server, monkeypatch):
    """Yahoo as of today, with any symbol, for studies that name no `base_url`.

    Import it with `local_server`. Prices are those of `servers.price_of`.
    """
    server.be_yahoo_today()
    local = partial(FetchSettings, base_url=server.url, requests_per_minute=100_000)
    monkeypatch.setattr("ambang_pipelines.market.fetch.download.FetchSettings", local)
    return server


@pytest.fixture
def new_yfinance(monkeypatch):
    """yfinance as in a new process, with no cookie or crumb."""
    monkeypatch.setattr(yfinance.data.SingletonMeta, "_instances", {})


class Clock:
    """Time that passes only when someone sleeps."""

    def __init__(self):
        self.waits = []

    def sleep(self, seconds):
        self.waits.append(seconds)

    def __call__(self):
        return sum(self.waits)
