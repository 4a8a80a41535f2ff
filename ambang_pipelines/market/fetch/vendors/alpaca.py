"""Alpaca, through alpaca-py."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import pandas as pd
from alpaca.data.enums import Adjustment, DataFeed
from alpaca.data.historical import StockHistoricalDataClient
from alpaca.data.historical.corporate_actions import CorporateActionsClient
from alpaca.data.requests import CorporateActionsRequest, StockBarsRequest
from alpaca.data.timeframe import TimeFrame, TimeFrameUnit
from requests import Response

from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.fetch.vendors import vendor
from ambang_pipelines.market.fetch.vendors.transport import (
    TIMEOUT_SECONDS,
    SessionWithoutNetrc,
    Transport,
    rows_fault,
)
from ambang_pipelines.market.fetch.vendors.vendor import Action, AnyAction, UnusableAction
from ambang_pipelines.study.bars import bar_minutes
from ambang_pipelines.warnings import warn

_ADJUSTMENTS = {"raw": "raw", "split_adjusted": "split", "adjusted": "all"}
_BAR_FIELDS = "tohlcv"
_SPLIT_FIELDS = ("symbol", "ex_date", "new_rate", "old_rate")
_ACTION_FIELDS = {
    "forward_splits": _SPLIT_FIELDS,
    "reverse_splits": _SPLIT_FIELDS,
    "cash_dividends": ("symbol", "ex_date", "rate"),
    "name_changes": ("old_symbol", "new_symbol", "process_date"),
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
# Bars under an old ticker this long after its rename are another company's.
_REUSED_AFTER = timedelta(days=7)


class _Rename(NamedTuple):
    day: date
    new_symbol: str


class Client:
    """A symbol's bars follow the renames that were seen among its actions."""

    def __init__(self, transport: Transport, calendar: Calendar) -> None:
        self.transport = transport
        self._renames: dict[str, _Rename] = {}
        (key, secret), url = transport.keys, transport.base_url
        self._bars = StockHistoricalDataClient(key, secret, raw_data=True, url_override=url)
        self._actions = CorporateActionsClient(key, secret, raw_data=True, url_override=url)
        # The clients take no session, set no timeout and can't be paced in any other way.
        self._bars._session = self._actions._session = _Session(transport)

    def bars(self, request: vendor.BarRequest) -> pd.DataFrame:
        rename = self._renames.get(request.symbol)
        symbol = rename.new_symbol if rename else request.symbol
        query = StockBarsRequest(
            symbol_or_symbols=symbol,
            timeframe=_timeframe(request.resolution),
            start=request.start.to_pydatetime(),
            end=request.end.to_pydatetime() - timedelta(seconds=1),
            adjustment=Adjustment(_ADJUSTMENTS[request.prices]),
            feed=DataFeed.SIP,
            # A signal names the ticker of its day, not the company that has that ticker now.
            # As of a date, a ticker has the bars of its company's earlier tickers too.
            asof=str(rename.day) if rename else "-",
        )
        found: Any = self._bars.get_stock_bars(query)
        return vendor.bar_frame(map(itemgetter(*_BAR_FIELDS), found.get(symbol, [])))

    def actions(self, symbols: Sequence[str], since: date, until: date) -> Iterator[AnyAction]:
        kinds = self._ask_for_actions(symbols, since, until)
        found = [*_actions_in(kinds)]
        for symbol in symbols:
            self._renames.pop(symbol, None)
            rename = _next_rename(kinds, symbol, date.min, until)
            if rename and not self._is_reused(symbol, rename, until):
                # One that is listed under both tickers counts once.
                found += [
                    action for action in self._follow(symbol, rename, until) if action not in found
                ]
        return iter(found)

    def _follow(self, symbol: str, rename: _Rename | None, until: date) -> Iterator[AnyAction]:
        """Yields the actions under each later ticker, as the symbol's own."""
        while rename:
            day, ticker = self._renames[symbol] = rename
            warn(f"{symbol} became {ticker} on {day}. Its bars and actions go on as {symbol}.")
            kinds = self._ask_for_actions([ticker], day, until)
            rename = _next_rename(kinds, ticker, day, until)
            end = rename.day if rename else date.max
            for action in _actions_in(kinds):
                if action.symbol == ticker and day <= action.ex_date < end:
                    yield action._replace(symbol=symbol)

    def _is_reused(self, symbol: str, rename: _Rename, until: date) -> bool:
        start, end = (pd.Timestamp(day, tz="UTC") for day in (rename.day + _REUSED_AFTER, until))
        # Free plans refuse the last quarter of an hour.
        request = vendor.BarRequest(symbol, start, end - timedelta(days=1), "daily", "raw")
        reused = request.start < request.end and not self.bars(request).empty
        if reused:
            warn(
                f"{symbol} became {rename.new_symbol} on {rename.day}, and the ticker has traded "
                f"since, so its later bars may be another company's. Write {rename.new_symbol} in "
                "the signals that mean the first."
            )
        return reused

    def _ask_for_actions(self, symbols: Sequence[str], since: date, until: date) -> Any:
        # The default limit caps the total, and drops the rest without a word.
        request = CorporateActionsRequest(
            symbols=list(symbols), start=since - _PROCESSING, end=until + _PROCESSING, limit=None
        )
        return self._actions.get_corporate_actions(request)


def _timeframe(resolution: str) -> TimeFrame:
    named = {"daily": TimeFrame.Day, "1h": TimeFrame.Hour}
    return named.get(resolution) or TimeFrame(bar_minutes(resolution), TimeFrameUnit.Minute)


def _actions_in(kinds: dict[str, Any]) -> Iterator[AnyAction]:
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


def _next_rename(kinds: dict[str, Any], symbol: str, after: date, until: date) -> _Rename | None:
    renames = (
        _Rename(date.fromisoformat(row["process_date"]), row["new_symbol"])
        for row in kinds.get("name_changes", [])
        if row["old_symbol"] == symbol != row["new_symbol"]
    )
    return min((rename for rename in renames if after < rename.day <= until), default=None)


def _ex_date(row: dict[str, Any]) -> date:
    return date.fromisoformat(row.get("ex_date") or row["effective_date"])


class _Session(SessionWithoutNetrc):
    """Sends the SDK's requests through the transport."""

    def __init__(self, transport: Transport) -> None:
        super().__init__()
        self._transport = transport

    def request(self, method: Any, url: Any, *args: Any, **options: Any) -> Response:
        self._transport.require_new_page(options["params"].get("page_token"))
        key = "bars" if url.endswith("/bars") else "corporate_actions"
        send = partial(super().request, method, url, timeout=TIMEOUT_SECONDS, **options)
        response = self._transport.get(send, lambda page: _fault(page, key))
        status = response.status_code
        if status == 200:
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
    groups = page.get(key) or {}
    if key not in page or not isinstance(groups, dict):
        return f'a page with no "{key}"'
    faults = (
        rows_fault(rows, _BAR_FIELDS if key == "bars" else _ACTION_FIELDS.get(name, ()))
        for name, rows in groups.items()
    )
    return next(filter(None, faults), None)
