"""A crypto exchange, through ccxt. Only public data is asked for, so there is no key."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cached_property, partial
from typing import Any

import ccxt
import pandas as pd
from requests import Response

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.fetch.vendors import vendor
from ambang_pipelines.market.fetch.vendors.transport import (
    TIMEOUT_SECONDS,
    BadReply,
    SessionWithoutNetrc,
    Transport,
)
from ambang_pipelines.study.bars import bar_minutes, resolution_of
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing

_DAY_MINUTES = 24 * 60
_MINUTE_MS = 60_000
# For an exchange whose page ccxt does not know. None is known to allow fewer.
_SMALLEST_PAGE = 100
_SESSIONS_PER_FILE = 30
_ANOTHER = 'Name another exchange under [fetch], as in exchange = "kraken", or fetch from yfinance.'


def described(template: vendor.Vendor, name: str) -> vendor.Vendor:
    """Returns the vendor that ccxt says this exchange is. No request is made."""
    if name not in ccxt.exchanges:
        raise InputError(
            f'ambang.toml: ccxt knows no exchange "{name}", under [fetch].',
            suggest(name, ccxt.exchanges),
        )
    exchange = getattr(ccxt, name)()
    sizes = _timeframes(exchange)
    if not sizes:
        raise InputError(f"ccxt has no bars from {exchange.name}.", _ANOTHER)
    daily = vendor.BarSupply(vendor.EVERY_BASIS, bars_per_page=_page_size(exchange))
    intraday = replace(daily, sessions_per_request=_SESSIONS_PER_FILE)
    return replace(
        template,
        title=exchange.name,
        address=f"{exchange.name}'s public API",
        exchange=name,
        requests_per_minute=_own_rate(exchange),
        supplies={size: daily if size == "daily" else intraday for size in sizes},
    )


class Client:
    def __init__(self, transport: Transport, calendar: Calendar, exchange: str) -> None:
        self.transport = transport
        self._session = _Session(transport)
        self._exchange = self._session.exchange = getattr(ccxt, exchange)(
            {"session": self._session, "timeout": TIMEOUT_SECONDS * 1000}
        )
        self._exchange.throttle = self._throttle
        transport.weight = None

    def bars(self, request: vendor.BarRequest) -> pd.DataFrame:
        symbol, start, end, resolution, *_ = request
        symbol = symbol if "/" in symbol else self.pair_for(symbol)
        if symbol not in self._markets:
            coin = symbol.partition("/")[0]
            others = [pair for pair, market in self._markets.items() if market["base"] == coin]
            if others:
                warn(f"{self.transport.vendor} has no {symbol}. It has {listing(sorted(others))}.")
            raise vendor.UnknownSymbol
        step = (bar_minutes(resolution) or _DAY_MINUTES) * _MINUTE_MS
        first, stop = (int(time.timestamp()) * 1000 for time in (start, end))
        with self._reporting_errors():
            rows = [
                *self._pages(symbol, _timeframes(self._exchange)[resolution], first, stop, step)
            ]
        if resolution == "daily" and any(row[0] % step for row in rows):
            raise InputError(
                f"The daily bars of {self.transport.vendor} don't start at midnight UTC.",
                'Set resolution = "1h" under [bars], or another exchange under [fetch].',
            )
        # An exchange's last bar is still forming.
        return vendor.bar_frame((row[:6] for row in rows if row[0] + step <= stop), unit="ms")

    def actions(self, symbols: Sequence[str], since: date, until: date) -> Iterator[vendor.Action]:
        return iter(())

    def pair_for(self, coin: str) -> str:
        """Returns the coin's pair with the kind of dollar that the exchange lists most coins in."""
        listed = Counter(m["quote"] for m in self._markets.values() if m["active"] is not False)
        pairs = [f"{coin}/{quote}" for quote in sorted(vendor.DOLLARS, key=lambda q: -listed[q])]
        return next((pair for pair in pairs if pair in self._markets), pairs[0])

    @cached_property
    def _markets(self) -> dict[str, Any]:
        with self._reporting_errors(), vendor.reporting_bad_values("its markets"):
            markets = self._exchange.load_markets()
        self._session.wants_bars = True
        return markets

    def _throttle(self, cost: float | None = None) -> None:
        """Space the requests out, since exchanges count them by the second.

        Against ccxt's own rate a request has a `cost`, which is 3 for Coinbase's bars. A rate that
        the user states counts each as one.
        """
        is_own_rate = self.transport.requests_per_minute == _own_rate(self._exchange)
        weight = max(cost or 1, 1) if is_own_rate else 1
        if self._session.wants_bars:
            self.transport.learn_weight(weight)
        self.transport.space_out(weight)

    def _pages(self, symbol: str, frame: str, since: int, stop: int, step: int) -> Iterator[Any]:
        """Yields the bars. A short or empty page is not the last: quiet bars may be
        absent.
        """
        while since < stop:
            limit = min(_page_size(self._exchange), math.ceil((stop - since) / step))
            page = self._exchange.fetch_ohlcv(symbol, frame, since, limit)
            yield from page
            since = max(page[-1][0], since) + step if page else since + limit * step

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except ccxt.BadSymbol:
            raise vendor.UnknownSymbol from None
        except ccxt.BaseError as error:
            raise BadReply(
                f"{self.transport.vendor} refused a request: {str(error)[:200]}",
                f"If the bars are too old for it, set a longer resolution under [bars]. {_ANOTHER}",
            ) from None


def _timeframes(exchange: Any) -> dict[str, str]:
    """ccxt's name for each resolution that the exchange has, of those that divide a day."""
    offered = exchange.timeframes if exchange.has.get("fetchOHLCV") else None
    seconds = {
        exchange.parse_timeframe(k): k for k, v in (offered or {}).items() if v and k[-1] in "mhd"
    }
    return {
        resolution_of(length // 60): name
        for length, name in sorted(seconds.items())
        if _DAY_MINUTES * 60 % length == 0
    }


def _own_rate(exchange: Any) -> int:
    """Returns how many requests of the least cost ccxt allows in a minute."""
    return math.ceil(_MINUTE_MS / exchange.rateLimit)


def _page_size(exchange: Any) -> int:
    spot = (exchange.features or {}).get("spot") or {}
    return (spot.get("fetchOHLCV") or {}).get("limit") or _SMALLEST_PAGE


class _Session(SessionWithoutNetrc):
    """Sends ccxt's requests through the transport and, given a base URL, there alone."""

    exchange: Any

    def __init__(self, transport: Transport) -> None:
        super().__init__()
        self._transport = transport
        self.wants_bars = False

    def request(self, method: Any, url: Any, *args: Any, **options: Any) -> Response:
        url, options = self._transport.rerouted(url, options)
        send = partial(super().request, method, url, **options)
        response = self._transport.get(send, partial(self._fault, url, method), shape=object)
        if response.status_code in (403, 451):
            raise self._transport.refusal(response, f"It may not serve your country. {_ANOTHER}")
        if response.is_redirect:
            raise self._transport.refusal(response, "Check base_url under [fetch].")
        return response

    def _fault(self, url: str, method: str, page: Any) -> str | None:
        """Returns a page's fault. An exchange may say that it is busy with HTTP 200."""
        text = json.dumps(page)
        try:
            self.exchange.handle_errors(200, "OK", url, method, {}, text, page, {}, None)
        except ccxt.NetworkError as error:
            return f"a page that says it is busy ({type(error).__name__})"
        except ccxt.BaseError:
            return None
        # ccxt would take it for a stretch with no trade.
        return "a page with no list of bars" if self.wants_bars and "[" not in text else None
