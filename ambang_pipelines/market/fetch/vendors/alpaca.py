"""Alpaca, through alpaca-py."""

from collections.abc import Sequence
from datetime import date, timedelta
from operator import itemgetter
from typing import Any

import pandas as pd
from alpaca.data.enums import Adjustment, DataFeed
from alpaca.data.historical import StockHistoricalDataClient
from alpaca.data.historical.corporate_actions import CorporateActionsClient
from alpaca.data.requests import CorporateActionsRequest, StockBarsRequest
from alpaca.data.timeframe import TimeFrame
from requests import Response, Session

from ambang_pipelines.market.fetch.vendors.line import TIMEOUT_SECONDS, Line, Reply
from ambang_pipelines.market.fetch.vendors.vendor import (
    Action,
    Actions,
    OutsidePlan,
    Resolution,
    UnknownSymbol,
    bar_frame,
    lacking,
)
from ambang_pipelines.study.bars import PriceBasis

_ADJUSTMENTS = {
    "raw": Adjustment.RAW,
    "split_adjusted": Adjustment.SPLIT,
    "adjusted": Adjustment.ALL,
}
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


class Alpaca:
    def __init__(self, line: Line, base_url: str | None, key: str, secret: str) -> None:
        self._session = _Session(line)
        self._bars = StockHistoricalDataClient(key, secret, raw_data=True, url_override=base_url)
        self._actions = CorporateActionsClient(key, secret, raw_data=True, url_override=base_url)
        # The clients take no session, set no timeout and can't be paced in any other way.
        self._bars._session = self._actions._session = self._session

    def bars(
        self,
        symbol: str,
        start: pd.Timestamp,
        end: pd.Timestamp,
        resolution: Resolution,
        prices: PriceBasis,
    ) -> pd.DataFrame:
        request = StockBarsRequest(
            symbol_or_symbols=symbol,
            timeframe=TimeFrame.Minute if resolution == "minute" else TimeFrame.Day,
            start=start.to_pydatetime(),
            end=end.to_pydatetime() - timedelta(seconds=1),
            adjustment=_ADJUSTMENTS[prices],
            feed=DataFeed.SIP,
            # A signal names the ticker of its day, not the company that has that ticker now.
            asof="-",
        )
        self._session.tokens.clear()
        found: Any = self._bars.get_stock_bars(request)
        return bar_frame(map(itemgetter(*_BAR_FIELDS), found.get(symbol, [])))

    def actions(self, symbols: Sequence[str], since: date, until: date) -> Actions:
        # The default limit caps the total, and drops the rest without a word.
        request = CorporateActionsRequest(
            symbols=list(symbols), start=since - _PROCESSING, end=until + _PROCESSING, limit=None
        )
        self._session.tokens.clear()
        kinds: Any = self._actions.get_corporate_actions(request)
        splits = {
            Action(row["symbol"], _ex_date(row), "split", row["new_rate"] / row["old_rate"])
            for row in (*kinds.get("forward_splits", []), *kinds.get("reverse_splits", []))
        }
        dividends = {
            (Action(row["symbol"], _ex_date(row), "dividend", row["rate"]), row.get("special"))
            for row in kinds.get("cash_dividends", [])
        }
        unusable = [
            (
                row.get("source_symbol") or row.get("old_symbol") or row["symbol"],
                _ex_date(row),
                what,
            )
            for kind, what in _UNUSABLE.items()
            for row in kinds.get(kind, [])
        ]
        return Actions([*splits, *(action for action, _ in dividends)], unusable)


def _ex_date(row: dict[str, Any]) -> date:
    return date.fromisoformat(row.get("ex_date") or row["effective_date"])


class _Session(Session):
    """Sends the SDK's requests down the line. `tokens` are the pages asked for in this call."""

    def __init__(self, line: Line) -> None:
        super().__init__()
        self.line = line
        self.tokens: set[str | None] = set()

    def request(self, method: Any, url: Any, *args: Any, **options: Any) -> Response:
        if (token := options["params"].get("page_token")) in self.tokens:
            raise self.line.going_round()
        self.tokens.add(token)
        key = "bars" if url.endswith("/bars") else "corporate_actions"

        def send() -> Reply[Response]:
            got = Session.request(self, method, url, timeout=TIMEOUT_SECONDS, **options)
            return Reply(got, got.status_code, got.content, got.headers.get("Retry-After"))

        reply = self.line.get(send, lambda page: _fault(page, key))
        if reply.status == 200:
            # An empty answer may come as null, on which the SDK fails.
            page = reply.response.json()
            reply.response.json = lambda **_: page | {key: page[key] or {}}  # type: ignore[method-assign]
            return reply.response
        if reply.status in (400, 422) and b"invalid symbol" in reply.body.lower():
            raise UnknownSymbol
        if reply.status in (403, 422) and b"subscription" in reply.body.lower() and key == "bars":
            raise OutsidePlan
        raise self.line.refusal(reply, "Check APCA_API_KEY_ID, APCA_API_SECRET_KEY and your plan.")


def _fault(page: dict[str, Any], key: str) -> str | None:
    if key not in page or not isinstance(groups := page[key] or {}, dict):
        return f'a page with no "{key}"'
    faults = (
        lacking(rows, _BAR_FIELDS if key == "bars" else _ACTION_FIELDS.get(name, ()))
        for name, rows in groups.items()
    )
    return next(filter(None, faults), None)
