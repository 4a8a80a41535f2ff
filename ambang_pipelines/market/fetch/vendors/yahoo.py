"""Yahoo Finance, through yfinance."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from itertools import accumulate
from operator import mul
from typing import Any

import pandas as pd
import yfinance
from curl_cffi.requests import Session
from yfinance.data import YfData
from yfinance.exceptions import YFPricesMissingError, YFTzMissingError
from yfinance.utils import is_isin

from ambang_pipelines.market.bars import FIELDS
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.fetch.vendors import vendor
from ambang_pipelines.market.fetch.vendors.transport import TIMEOUT_SECONDS, Transport
from ambang_pipelines.market.fetch.vendors.vendor import (
    Action,
    AnyAction,
    UnknownSymbol,
    UnusableAction,
)
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.market.symbols import screen
from ambang_pipelines.warnings import announce, warn


class Client:
    def __init__(self, transport: Transport, calendar: Calendar) -> None:
        self.transport = transport
        self._session = _Session(transport)
        self._calendar = calendar
        self._named: set[str] = set()
        # The daily history that came with each symbol's actions.
        self._days: dict[str, pd.DataFrame] = {}

    def bars(self, request: vendor.BarRequest) -> pd.DataFrame:
        symbol, start, end, resolution, prices = request
        interval = {"minute": "1m", "daily": "1d"}.get(resolution, resolution)
        history = self._history(symbol, start, end, interval, auto_adjust=prices == "adjusted")
        if history.empty:
            return vendor.bar_frame()
        if resolution == "daily":
            history.index = history.index.tz_localize(None).tz_localize(self._calendar.zone)
        # A day with a dividend and no trade comes as a row with no prices.
        traded = history.rename(columns=str.lower)[list(FIELDS)].dropna()
        if resolution != "daily" and symbol in self._days:
            traded = _split_adjusted(traded, self._days[symbol], self._calendar)
        return vendor.bar_frame(traded.itertuples())

    def actions(self, symbols: Sequence[str], since: date, until: date) -> Iterator[AnyAction]:
        for symbol in symbols:
            days = self._history(symbol, since, until + timedelta(days=1), "1d", auto_adjust=False)
            self._days[symbol] = days
            splits = _events(days, "Stock Splits")
            yield from (Action(symbol, day, "split", ratio) for day, ratio in splits)
            for day, cash in _events(days, "Dividends"):
                # Yahoo gives a dividend per share of today.
                paid = cash * math.prod(ratio for later, ratio in splits if later > day)
                yield Action(symbol, day, "dividend", paid)
            for day, cash in _events(days, "Capital Gains"):
                yield UnusableAction(symbol, day, f"a capital gain of {cash:g}")

    def pair_for(self, coin: str) -> str:
        return f"{coin}/USD"

    def _spelling(self, symbol: str) -> str:
        if not self._calendar.is_continuous:
            return symbol.replace(".", "-") if self._calendar.name == "XNYS" else symbol
        coin, _, quote = (symbol if "/" in symbol else self.pair_for(symbol)).partition("/")
        # Yahoo has no contracts, and a token may go by the name of a metal or a currency.
        if ":" in quote or screen(coin, "XNYS") in ("currency", "commodity"):
            raise UnknownSymbol
        return f"{coin}-{'USD' if quote in vendor.DOLLARS else quote}"

    def _name_coin(self, symbol: str, spelling: str, name: str | None) -> None:
        """Coins share tickers, and Yahoo gives the plain one to whichever came first."""
        if symbol not in self._named:
            self._named.add(symbol)
            said = f"{symbol} is priced as Yahoo's {spelling}" + (f", {name}" if name else "")
            if spelling == symbol.replace("/", "-"):
                announce(f"{said}.")
            else:
                warn(f"{said}, in dollars. For the pair's own prices, fetch --from ccxt.")

    def _history(
        self, symbol: str, start: date, end: date, interval: str, *, auto_adjust: bool
    ) -> pd.DataFrame:
        if is_isin(symbol):
            raise UnknownSymbol
        spelling = self._spelling(symbol)
        with _raising_uncached():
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
        if moment and "/" in symbol:
            self._name_coin(symbol, spelling, self._session.last_name)
        return history


def _split_adjusted(bars: pd.DataFrame, days: pd.DataFrame, calendar: Calendar) -> pd.DataFrame:
    """Return intraday `bars` in the shares of today, as Yahoo's daily history `days` is.

    Yahoo may leave a split out of its intraday bars. So each session before a split is divided by
    those of the later splits that bring its last price nearest to that day's close.
    """
    splits = _events(days, "Stock Splits")
    if not splits:
        return bars
    daily_closes = dict(_events(days, "Close"))
    regular = bars["close"][calendar.is_regular(to_stamps(bars.index))]
    ratios = {}
    for day, last in regular.groupby(regular.index.date).last().items():
        later = [ratio for ex_date, ratio in splits if ex_date > day]
        if later and day in daily_closes and last > 0:
            lacked = {1.0, *accumulate(later, mul), *accumulate(reversed(later), mul)}
            misfits = {abs(math.log(last / ratio / daily_closes[day])): ratio for ratio in lacked}
            ratios[day] = misfits[min(misfits)]
    ratio = pd.Series([ratios.get(day, 1.0) for day in bars.index.date], index=bars.index)
    return bars.div(ratio, axis="index").assign(volume=bars["volume"] * ratio)


def _events(days: pd.DataFrame, column: str) -> list[tuple[date, float]]:
    """Zero stands for no event."""
    values = days.get(column, pd.Series())
    return [(time.date(), float(value)) for time, value in values[values > 0].items()]


@contextmanager
def _raising_uncached() -> Iterator[None]:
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
    """Sends the SDK's requests through the transport and, given a base URL, there alone."""

    def __init__(self, transport: Transport) -> None:
        super().__init__(impersonate="chrome")
        self._transport = transport
        self._was_refused = False
        self.last_name: str | None = None

    def request(self, method: Any, url: str, **options: Any) -> Any:  # type: ignore[override]
        url, options = self._transport.rerouted(url, options)
        send = partial(super().request, method, url, **options)
        if "/finance/chart/" not in url:
            # A cookie or a crumb, which the SDK can do without.
            self._transport.pace()
            return send()
        response = self._transport.get(send, lambda page: _fault(page, options.get("params") or {}))
        status = response.status_code
        if status == 200:
            self.last_name = response.json()["chart"]["result"][0]["meta"].get("shortName")
        # After one refusal the SDK tries again, with another kind of cookie.
        self._was_refused = status in (401, 403) and not self._was_refused
        before_listing = status == 400 and b"exist for startDate" in response.content
        if status == 200 or before_listing or self._was_refused:
            return response
        if status == 404 and b'"chart"' in response.content:
            raise UnknownSymbol
        if status == 422 and b"days worth of" not in response.content:
            raise vendor.OutsidePlan
        raise self._transport.refusal(response, "Try again later, or upgrade yfinance.")


def _fault(page: dict[str, Any], asked: dict[str, Any]) -> str | None:
    try:
        (result,) = page["chart"]["result"]
        meta, (quote,) = result["meta"], result["indicators"]["quote"]
        lengths = {len(result.get("timestamp", [])), *(len(quote.get(x, [])) for x in FIELDS)}
    except (AttributeError, KeyError, TypeError, ValueError):
        return "a page with no chart"
    if len(lengths) > 1:
        return "a chart whose columns differ in length"
    if (
        str(meta.get("dataGranularity", asked["interval"])).replace("60m", "1h")
        != asked["interval"]
    ):
        return "bars of another length than was asked for"
    return None
