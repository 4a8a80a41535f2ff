"""Massive (formerly Polygon), through its `massive` package."""

import json
from collections.abc import Iterator, Sequence
from datetime import date
from operator import attrgetter
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import pandas as pd
from massive import RESTClient
from urllib3 import BaseHTTPResponse, PoolManager
from urllib3.exceptions import HTTPError

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import FIELDS
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.fetch.vendors import vendor
from ambang_pipelines.market.fetch.vendors.transport import TIMEOUT_SECONDS, Transport, rows_fault
from ambang_pipelines.market.fetch.vendors.vendor import Action, AnyAction, UnusableAction
from ambang_pipelines.study.bars import bar_minutes

_BARS_PER_PAGE = 50_000
_ACTIONS_PER_PAGE = 1_000
_FIELDS = {
    "/aggs/": tuple("tohlcv"),
    "/splits": ("ticker", "execution_date", "split_from", "split_to"),
    "/dividends": ("ticker", "ex_dividend_date", "cash_amount"),
}


class Client:
    def __init__(self, transport: Transport, calendar: Calendar) -> None:
        self.transport = transport
        url = transport.base_url or vendor.VENDORS["massive"].address
        self._client = RESTClient(
            *transport.keys,
            base=url,
            proxy=_proxy_for(url),
            read_timeout=TIMEOUT_SECONDS,
            custom_json=SimpleNamespace(loads=_as_the_sdk_expects),
            # The SDK's own retries are over in a second, and would spend the rate limit.
            connection_pool_kw={"retries": False},
        )
        self._client.client = _PoolManager(self._client.client, transport)

    def bars(self, request: vendor.BarRequest) -> pd.DataFrame:
        bars = self._client.list_aggs(
            request.symbol,
            bar_minutes(request.resolution) or 1,
            "day" if request.resolution == "daily" else "minute",
            int(request.start.timestamp()) * 1000,
            int(request.end.timestamp()) * 1000 - 1,
            adjusted=request.prices != "raw",
            sort="asc",
            limit=_BARS_PER_PAGE,
        )
        return vendor.bar_frame(map(attrgetter("timestamp", *FIELDS), bars), unit="ms")

    def actions(self, symbols: Sequence[str], since: date, until: date) -> Iterator[AnyAction]:
        which = {"ticker_any_of": ",".join(symbols), "limit": _ACTIONS_PER_PAGE}
        splits = self._client.list_stocks_splits(
            execution_date_gte=since, execution_date_lte=until, **which
        )
        dividends = self._client.list_stocks_dividends(
            ex_dividend_date_gte=since, ex_dividend_date_lte=until, **which
        )
        # Sets, because an action can be listed twice under two ids.
        ratios = {(s.ticker, s.execution_date, s.split_to / s.split_from) for s in splits}
        payments = {
            (d.ticker, d.ex_dividend_date, d.cash_amount, d.currency or "USD", d.distribution_type)
            for d in dividends
        }
        yield from (Action(s, date.fromisoformat(day), "split", ratio) for s, day, ratio in ratios)
        for symbol, day, cash, currency, _ in payments:
            ex_date = date.fromisoformat(day)
            if currency.upper() == "USD":
                yield Action(symbol, ex_date, "dividend", cash)
            else:
                yield UnusableAction(symbol, ex_date, f"a dividend of {cash:g} {currency}")


def _proxy_for(url: str) -> str | None:
    """Returns the system's proxy, which the other SDKs find by themselves."""
    address, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(address.netloc):
        return None
    if proxy.startswith("socks"):
        raise InputError(
            "Massive's SDK can't use a SOCKS proxy.",
            f"Set HTTPS_PROXY to an HTTP proxy, or add {address.hostname} to NO_PROXY.",
        )
    return proxy if "://" in proxy else f"http://{proxy}"


def _as_the_sdk_expects(text: str) -> dict[str, Any]:
    """Returns the page with `results` and no null. Otherwise the SDK stops early, or fails."""
    return {"results": []} | {name: part for name, part in json.loads(text).items() if part}


class _PoolManager:
    """Sends the SDK's requests through the transport."""

    def __init__(self, pool: PoolManager, transport: Transport) -> None:
        self._pool, self._transport = pool, transport

    def request(self, method: str, url: str, **options: Any) -> BaseHTTPResponse:
        # A later page's query is part of its address.
        query = options["fields"] or {}
        self._transport.require_new_page(None if query else url)
        fields = next((names for path, names in _FIELDS.items() if path in url), ())
        adjusted = query.get("adjusted")

        def send() -> SimpleNamespace:
            r = self._pool.request(method, url, redirect=False, **options)
            return SimpleNamespace(raw=r, status_code=r.status, content=r.data, headers=r.headers)

        response = self._transport.get(send, lambda page: _fault(page, fields, adjusted), HTTPError)
        if response.status_code == 200:
            return response.raw
        # Only a first page says that the dates are refused; a later one would leave half an answer.
        if response.status_code == 403 and b"NOT_AUTHORIZED" in response.content and adjusted:
            raise vendor.OutsidePlan
        raise self._transport.refusal(response, "Check MASSIVE_API_KEY and your plan.")


def _fault(page: dict[str, Any], fields: Sequence[str], adjusted: str | None) -> str | None:
    rows = page.get("results") or []
    if page.get("status") not in ("OK", "DELAYED"):
        return "a page whose status is not OK"
    fault = rows_fault(rows, fields)
    if fault:
        return fault
    if page.get("resultsCount", len(rows)) != len(rows):
        return "a page with other than the rows that it counts"
    if adjusted and str(page.get("adjusted", adjusted)).lower() != adjusted:
        return "prices in another basis than was asked for"
    return None
