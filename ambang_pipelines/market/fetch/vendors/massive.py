"""Massive (formerly Polygon), through its `massive` package."""

import json
from collections.abc import Sequence
from datetime import date
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import pandas as pd
from massive import RESTClient
from urllib3 import BaseHTTPResponse, PoolManager
from urllib3.exceptions import HTTPError

from ambang_pipelines.market.bars import FIELDS
from ambang_pipelines.market.fetch.vendors.line import TIMEOUT_SECONDS, Line, Reply
from ambang_pipelines.market.fetch.vendors.vendor import (
    Action,
    Actions,
    OutsidePlan,
    Resolution,
    bar_frame,
    lacking,
)
from ambang_pipelines.study.bars import PriceBasis

_BARS_PER_PAGE = 50_000
_ACTIONS_PER_PAGE = 1_000
_FIELDS = {
    "/aggs/": tuple("tohlcv"),
    "/splits": ("ticker", "execution_date", "split_from", "split_to"),
    "/dividends": ("ticker", "ex_dividend_date", "cash_amount"),
}


class Massive:
    def __init__(self, line: Line, base_url: str | None, key: str) -> None:
        self._client = RESTClient(
            key,
            read_timeout=TIMEOUT_SECONDS,
            custom_json=SimpleNamespace(loads=_as_the_sdk_expects),
            # The SDK's own retries are over in a second, and would spend the rate limit.
            connection_pool_kw={"retries": False},
            **({"base": base_url} if base_url else {}),
        )
        self._client.client = self._pool = _Pool(self._client.client, line)

    def bars(
        self,
        symbol: str,
        start: pd.Timestamp,
        end: pd.Timestamp,
        resolution: Resolution,
        prices: PriceBasis,
    ) -> pd.DataFrame:
        self._pool.asked.clear()
        bars = self._client.list_aggs(
            symbol,
            1,
            "minute" if resolution == "minute" else "day",
            int(start.timestamp()) * 1000,
            int(end.timestamp()) * 1000 - 1,
            adjusted=prices != "raw",
            sort="asc",
            limit=_BARS_PER_PAGE,
        )
        return bar_frame(map(attrgetter("timestamp", *FIELDS), bars), unit="ms")

    def actions(self, symbols: Sequence[str], since: date, until: date) -> Actions:
        self._pool.asked.clear()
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
        actions = Actions([Action(s, date.fromisoformat(day), "split", r) for s, day, r in ratios])
        for symbol, day, cash, currency, _ in payments:
            ex_date = date.fromisoformat(day)
            if currency.upper() == "USD":
                actions.found.append(Action(symbol, ex_date, "dividend", cash))
            else:
                actions.unusable.append((symbol, ex_date, f"a dividend of {cash:g} {currency}"))
        return actions


def _as_the_sdk_expects(text: str) -> dict[str, Any]:
    """The SDK stops at a page with no `results`, even before the last, and fails on a null."""
    return {"results": []} | {name: part for name, part in json.loads(text).items() if part}


class _Pool:
    """Sends the SDK's requests down the line. `asked` are the pages asked for in this call."""

    def __init__(self, pool: PoolManager, line: Line) -> None:
        self.pool, self.line = pool, line
        self.asked: set[str] = set()

    def request(self, method: str, url: str, **options: Any) -> BaseHTTPResponse:
        if url in self.asked:
            raise self.line.going_round()
        self.asked.add(url)
        fields = next((names for path, names in _FIELDS.items() if path in url), ())
        adjusted = (options["fields"] or {}).get("adjusted")

        def send() -> Reply[BaseHTTPResponse]:
            got = self.pool.request(method, url, redirect=False, **options)
            return Reply(got, got.status, got.data, got.headers.get("Retry-After"))

        reply = self.line.get(send, lambda page: _fault(page, fields, adjusted), HTTPError)
        if reply.status == 200:
            return reply.response
        # Only a first page says that the dates are refused; a later one would leave half an answer.
        if reply.status == 403 and b"NOT_AUTHORIZED" in reply.body and adjusted is not None:
            raise OutsidePlan
        raise self.line.refusal(reply, "Check MASSIVE_API_KEY and your plan.")


def _fault(page: dict[str, Any], fields: Sequence[str], adjusted: str | None) -> str | None:
    rows = page.get("results") or []
    if page.get("status") not in ("OK", "DELAYED"):
        return "a page whose status is not OK"
    if fault := lacking(rows, fields):
        return fault
    if page.get("resultsCount", len(rows)) != len(rows):
        return "a page with other than the rows that it counts"
    if adjusted and str(page.get("adjusted", adjusted)).lower() != adjusted:
        return "prices in another basis than was asked for"
    return None
