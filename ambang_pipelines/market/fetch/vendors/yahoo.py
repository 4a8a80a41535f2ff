"""Yahoo Finance, through yfinance."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from typing import Any
from urllib.parse import urlsplit

import pandas as pd
import yfinance
from curl_cffi.requests import Session
from yfinance.data import YfData
from yfinance.exceptions import YFPricesMissingError, YFTzMissingError
from yfinance.utils import is_isin

from ambang_pipelines.market.bars import FIELDS
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.fetch.vendors.line import TIMEOUT_SECONDS, Line, Reply
from ambang_pipelines.market.fetch.vendors.vendor import (
    Action,
    Actions,
    OutsidePlan,
    Resolution,
    UnknownSymbol,
    bar_frame,
)
from ambang_pipelines.study.bars import PriceBasis


class Yahoo:
    def __init__(self, line: Line, base_url: str | None, calendar: Calendar) -> None:
        self._session = _Session(line, base_url)
        self._calendar = calendar

    def bars(
        self,
        symbol: str,
        start: pd.Timestamp,
        end: pd.Timestamp,
        resolution: Resolution,
        prices: PriceBasis,
    ) -> pd.DataFrame:
        interval = "1m" if resolution == "minute" else "1d"
        history = self._history(symbol, start, end, interval, auto_adjust=prices == "adjusted")
        if history.empty:
            return bar_frame()
        if resolution == "daily":
            history.index = history.index.tz_localize(None).tz_localize(self._calendar.zone)
        # A day with a dividend and no trade comes as a row with no prices.
        traded = history.rename(columns=str.lower)[list(FIELDS)].dropna()
        return bar_frame(traded.itertuples())

    def actions(self, symbols: Sequence[str], since: date, until: date) -> Actions:
        actions = Actions()
        for symbol in symbols:
            days = self._history(symbol, since, until + timedelta(days=1), "1d", auto_adjust=False)
            splits = _events(days, "Stock Splits")
            actions.found.extend(Action(symbol, day, "split", ratio) for day, ratio in splits)
            for day, cash in _events(days, "Dividends"):
                # Yahoo gives a dividend per share of today.
                paid = cash * math.prod(ratio for later, ratio in splits if later > day)
                actions.found.append(Action(symbol, day, "dividend", paid))
            gains = _events(days, "Capital Gains")
            actions.unusable.extend((symbol, day, f"a capital gain of {x:g}") for day, x in gains)
        return actions

    def _history(
        self, symbol: str, start: date, end: date, interval: str, *, auto_adjust: bool
    ) -> pd.DataFrame:
        if is_isin(symbol):
            raise UnknownSymbol
        spelling = symbol.replace(".", "-") if self._calendar.name == "XNYS" else symbol
        with _raising():
            try:
                history = yfinance.Ticker(spelling, session=self._session).history(
                    start=start,
                    end=end,
                    interval=interval,
                    prepost=interval == "1m",
                    auto_adjust=auto_adjust,
                    timeout=TIMEOUT_SECONDS,
                )
            except YFTzMissingError:
                raise UnknownSymbol from None
            except YFPricesMissingError:
                return pd.DataFrame()
        # Without its suffix, a ticker can be another company's, on another exchange.
        moment = history.index[0] if len(history) else None
        if moment and moment.utcoffset() != moment.tz_convert(self._calendar.zone).utcoffset():
            raise UnknownSymbol
        return history


def _events(days: pd.DataFrame, column: str) -> list[tuple[date, float]]:
    """Zero stands for no event."""
    values = days.get(column, pd.Series())
    return [(time.date(), float(value)) for time, value in values[values > 0].items()]


@contextmanager
def _raising() -> Iterator[None]:
    """Left alone, yfinance logs a failure and returns no rows, and repeats its earlier replies."""
    debug, logger = yfinance.config.debug, logging.getLogger("yfinance")
    before = debug.hide_exceptions, logger.disabled
    debug.hide_exceptions, logger.disabled = False, True
    YfData.cache_get.cache_clear()
    try:
        yield
    finally:
        debug.hide_exceptions, logger.disabled = before


class _Session(Session):
    """Sends the SDK's requests down the line and, given a `base_url`, there and nowhere else."""

    def __init__(self, line: Line, base_url: str | None) -> None:
        super().__init__(impersonate="chrome")
        self.line, self.only_to = line, base_url

    def request(self, method: Any, url: str, **options: Any) -> Any:  # type: ignore[override]
        parts = urlsplit(url)
        if self.only_to:
            url = self.only_to + (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            options["allow_redirects"] = False

        def send() -> Reply[Any]:
            got = Session.request(self, method, url, **options)
            return Reply(got, got.status_code, got.content, got.headers.get("Retry-After"))

        if "/finance/chart/" not in parts.path:
            # A cookie or a crumb, which the SDK can do without.
            self.line.pace()
            return send().response
        reply = self.line.get(send, lambda page: _fault(page, options.get("params") or {}))
        before_listing = reply.status == 400 and b"exist for startDate" in reply.body
        if reply.status == 200 or before_listing:
            return reply.response
        if reply.status == 404 and b'"chart"' in reply.body:
            raise UnknownSymbol
        if reply.status == 422:
            raise OutsidePlan
        raise self.line.refusal(reply, "Try again later, or upgrade yfinance.")


def _fault(page: dict[str, Any], asked: dict[str, Any]) -> str | None:
    try:
        (result,) = page["chart"]["result"]
        meta, (quote,) = result["meta"], result["indicators"]["quote"]
        lengths = {len(result.get("timestamp", [])), *(len(quote.get(x, [])) for x in FIELDS)}
    except (AttributeError, KeyError, TypeError, ValueError):
        return "a page with no chart"
    if len(lengths) > 1:
        return "a chart whose columns differ in length"
    if meta.get("dataGranularity", asked["interval"]) != asked["interval"]:
        return "bars of another length than was asked for"
    return None
