"""Alpaca, through alpaca-py."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from operator import itemgetter
from typing import Any

import pandas as pd
from alpaca.data.enums import Adjustment, DataFeed
from alpaca.data.historical import StockHistoricalDataClient
from alpaca.data.historical.corporate_actions import CorporateActionsClient
from alpaca.data.requests import CorporateActionsRequest, StockBarsRequest
from alpaca.data.timeframe import TimeFrame
from requests import Response, Session

from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.fetch.vendors import vendor
from ambang_pipelines.market.fetch.vendors.transport import TIMEOUT_SECONDS, Transport, rows_fault
from ambang_pipelines.market.fetch.vendors.vendor import Action, AnyAction, UnusableAction

_ADJUSTMENTS = {"raw": "raw", "split_adjusted": "split", "adjusted": "all"}
_BAR_FIELDS = "tohlcv"
_SPLIT_FIELDS = ("symbol", "ex_date", "new_rate", "old_rate")
_ACTION_FIELDS = {
    "forward_splits": _SPLIT_FIELDS,
    "reverse_splits": _SPLIT_FIELDS,
    "cash_dividends": ("symbol", "ex_date", "rate"),
}
# These move a price too, but their rows don't say beyond doubt by how much.
_UNUSABLE = {
    "stock_dividends": "a stock dividend",
    "spin_offs": "a spin-off",
    "unit_splits": "a unit split",
    "rights_distributions": "a rights distribution",
}
# Alpaca selects actions by the day it processes them, which can be months from the ex-date.
_PROCESSING = timedelta(days=180)


class Client:
    def __init__(self, transport: Transport, calendar: Calendar) -> None:
        (key, secret), url = transport.keys, transport.base_url
        self._bars = StockHistoricalDataClient(key, secret, raw_data=True, url_override=url)
        self._actions = CorporateActionsClient(key, secret, raw_data=True, url_override=url)
        # The clients take no session, set no timeout and can't be paced in any other way.
        self._bars._session = self._actions._session = _Session(transport)

    def bars(self, request: vendor.BarRequest) -> pd.DataFrame:
        query = StockBarsRequest(
            symbol_or_symbols=request.symbol,
            timeframe=TimeFrame.Minute if request.minute else TimeFrame.Day,
            start=request.start.to_pydatetime(),
            end=request.end.to_pydatetime() - timedelta(seconds=1),
            adjustment=Adjustment(_ADJUSTMENTS[request.prices]),
            feed=DataFeed.SIP,
            # A signal names the ticker of its day, not the company that has that ticker now.
            asof="-",
        )
        found: Any = self._bars.get_stock_bars(query)
        return vendor.bar_frame(map(itemgetter(*_BAR_FIELDS), found.get(request.symbol, [])))

    def actions(self, symbols: Sequence[str], since: date, until: date) -> Iterator[AnyAction]:
        # The default limit caps the total, and drops the rest without a word.
        request = CorporateActionsRequest(
            symbols=list(symbols), start=since - _PROCESSING, end=until + _PROCESSING, limit=None
        )
        kinds: Any = self._actions.get_corporate_actions(request)
        # Sets, because an action can be listed twice.
        yield from {
            Action(row["symbol"], _ex_date(row), "split", row["new_rate"] / row["old_rate"])
            for row in (*kinds.get("forward_splits", []), *kinds.get("reverse_splits", []))
        }
        dividends = {
            (Action(row["symbol"], _ex_date(row), "dividend", row["rate"]), row.get("special"))
            for row in kinds.get("cash_dividends", [])
        }
        yield from (action for action, _ in dividends)
        for kind, what in _UNUSABLE.items():
            for row in kinds.get(kind, []):
                symbol = row.get("source_symbol") or row.get("old_symbol") or row["symbol"]
                yield UnusableAction(symbol, _ex_date(row), what)


def _ex_date(row: dict[str, Any]) -> date:
    return date.fromisoformat(row.get("ex_date") or row["effective_date"])


class _Session(Session):
    """Sends the SDK's requests through the transport."""

    def __init__(self, transport: Transport) -> None:
        super().__init__()
        self._transport = transport

    def request(self, method: Any, url: Any, *args: Any, **options: Any) -> Response:
        self._transport.require_new_page(options["params"].get("page_token"))
        key = "bars" if url.endswith("/bars") else "corporate_actions"
        send = partial(super().request, method, url, timeout=TIMEOUT_SECONDS, **options)
        response = self._transport.get(send, lambda page: _fault(page, key))
        if (status := response.status_code) == 200:
            # An empty answer may come as null, on which the SDK fails.
            page = response.json()
            response.json = lambda **_: page | {key: page[key] or {}}
            return response
        if status in (400, 422) and b"invalid symbol" in response.content.lower():
            raise vendor.UnknownSymbol
        if status in (403, 422) and b"subscription" in response.content.lower() and key == "bars":
            raise vendor.OutsidePlan
        mend = "Check APCA_API_KEY_ID, APCA_API_SECRET_KEY and your plan."
        raise self._transport.refusal(response, mend)


def _fault(page: dict[str, Any], key: str) -> str | None:
    if key not in page or not isinstance(groups := page[key] or {}, dict):
        return f'a page with no "{key}"'
    faults = (
        rows_fault(rows, _BAR_FIELDS if key == "bars" else _ACTION_FIELDS.get(name, ()))
        for name, rows in groups.items()
    )
    return next(filter(None, faults), None)
