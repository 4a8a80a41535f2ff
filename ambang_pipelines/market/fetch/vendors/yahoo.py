"""Yahoo Finance, through yfinance."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from itertools import count
from typing import Any

import pandas as pd
import yfinance
from curl_cffi.requests import Session
from yfinance.exceptions import YFPricesMissingError, YFTzMissingError

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import FIELDS
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.currencies import is_exchange_rate
from ambang_pipelines.market.fetch.vendors import vendor
from ambang_pipelines.market.fetch.vendors.transport import TIMEOUT_SECONDS, BadReply, Transport
from ambang_pipelines.market.fetch.vendors.vendor import AnyAction, OutsidePlan, UnknownSymbol
from ambang_pipelines.market.fetch.vendors.yahoo_days import actions_in, split_adjusted
from ambang_pipelines.market.symbols import screen
from ambang_pipelines.warnings import announce, warn

# yfinance would search for an ISIN, and take whichever listing came first.
_ISIN = re.compile(r"[A-Z]{2}[A-Z0-9]{9}[0-9]")
_INTO_A_DAY = {"open": "first", "high": "max", "low": "min", "close": "last", "volume": "sum"}
# yfinance answers from memory a call whose arguments it has seen, so no two have one timeout.
_TIMEOUTS = count(TIMEOUT_SECONDS, 1e-6)


class Client:
    def __init__(self, transport: Transport, calendar: Calendar) -> None:
        self.transport = transport
        self._session = _Session(transport)
        self._calendar = calendar
        self._named: set[str] = set()
        # The daily history that came with each symbol's actions.
        self._days: dict[str, pd.DataFrame] = {}

    def bars(self, request: vendor.BarRequest) -> pd.DataFrame:
        symbol, start, end, resolution, prices, _ = request
        if resolution == "daily" and is_exchange_rate(symbol):
            return self._days_of_currency(request)
        interval = {"minute": "1m", "daily": "1d"}.get(resolution, resolution)
        history = self._history(symbol, start, end, interval, auto_adjust=prices == "adjusted")
        if history.empty:
            return vendor.bar_frame()
        if resolution == "daily":
            history.index = history.index.tz_localize(None).tz_localize(self._calendar.zone)
        # A day with a dividend and no trade comes as a row with no prices.
        traded = history.rename(columns=str.lower)[list(FIELDS)].dropna()
        if resolution != "daily" and symbol in self._days:
            traded = split_adjusted(traded, self._days[symbol], self._calendar)
        traded.index = traded.index.tz_convert("UTC").as_unit("us")
        return traded.astype(float).reset_index(names="timestamp")

    def actions(self, symbols: Sequence[str], since: date, until: date) -> Iterator[AnyAction]:
        for symbol in symbols:
            if not is_exchange_rate(symbol):
                end = until + timedelta(days=1)
                self._days[symbol] = self._history(symbol, since, end, "1d", auto_adjust=False)
                yield from actions_in(symbol, self._days[symbol], self._session.last_chart)

    def pair_for(self, coin: str) -> str:
        return f"{coin}/USD"

    def _days_of_currency(self, request: vendor.BarRequest) -> pd.DataFrame:
        """Returns UTC days that are made of hourly bars.

        Yahoo's own days of a currency start at midnight in London, and many close at their open.
        """
        now = request.now or request.end
        oldest = self._calendar.dates[vendor.YAHOO_HOURS.first_session(self._calendar, now)]
        start = max(request.start, pd.Timestamp(oldest, tz="UTC"))
        if start > request.start:
            warn(
                f"{request.symbol} has no bars before {oldest}. Yahoo's daily closes of currencies "
                "can't be trusted, and its hourly bars reach no further."
            )
        if start >= request.end:
            return vendor.bar_frame()
        hours = self.bars(request._replace(start=start, resolution="1h"))
        return hours.resample("D", on="timestamp").agg(_INTO_A_DAY).dropna().reset_index()

    def _spelling(self, symbol: str) -> str:
        if _ISIN.fullmatch(symbol):
            raise UnknownSymbol("Yahoo takes a ticker, and this is an ISIN")
        if not self._calendar.is_continuous:
            return symbol.replace(".", "-") if self._calendar.name == "XNYS" else symbol
        if is_exchange_rate(symbol):
            return f"{symbol.removesuffix('=X').replace('/', '')}=X"
        coin, _, quote = (symbol if "/" in symbol else self.pair_for(symbol)).partition("/")
        # A token may go by the name of a metal or a currency.
        if ":" in quote or screen(coin, "XNYS") in ("currency", "commodity"):
            raise UnknownSymbol("Yahoo has no perpetuals, spot metals or currencies against a coin")
        return f"{coin}-{'USD' if quote in vendor.DOLLARS else quote}"

    def _name_coin(self, symbol: str, spelling: str) -> None:
        """Coins share tickers, and Yahoo gives the plain one to whichever came first."""
        if symbol not in self._named:
            self._named.add(symbol)
            name = self._session.last_chart["meta"].get("shortName")
            said = f"{symbol} is priced as Yahoo's {spelling}" + (f", {name}" if name else "")
            if spelling == symbol.replace("/", "-"):
                announce(f"{said}.")
            else:
                warn(f"{said}, in dollars. For the pair's own prices, fetch --from ccxt.")

    def _history(
        self, symbol: str, start: date, end: date, interval: str, *, auto_adjust: bool
    ) -> pd.DataFrame:
        spelling = self._spelling(symbol)
        try:
            with _raising():
                history = yfinance.Ticker(spelling, session=self._session).history(
                    start=start,
                    end=end,
                    interval=interval,
                    prepost=interval == "1m",
                    auto_adjust=auto_adjust,
                    timeout=next(_TIMEOUTS),
                )
        except YFTzMissingError:
            raise UnknownSymbol from None
        except YFPricesMissingError:
            return pd.DataFrame()
        except (InputError, OutsidePlan, UnknownSymbol):
            raise
        except Exception as error:
            # On a chart that it can't make sense of, yfinance raises a bare `Exception` too.
            raise BadReply(
                f"yfinance can't read Yahoo's reply ({type(error).__name__}: {error}).",
                "What was finished is kept. Fetch again later, or upgrade yfinance.",
            ) from None
        if history.empty or is_exchange_rate(symbol):
            return history
        # Without its suffix, a ticker can be another company's, on another exchange.
        moment = history.index[0]
        if moment.utcoffset() != moment.tz_convert(self._calendar.zone).utcoffset():
            raise UnknownSymbol(f"at Yahoo, that ticker trades in {history.index.tz}")
        if "/" in symbol:
            self._name_coin(symbol, spelling)
        return history


@contextmanager
def _raising() -> Iterator[None]:
    """Left alone, yfinance logs a failure and returns no rows."""
    debug, logger = yfinance.config.debug, logging.getLogger("yfinance")
    before = debug.hide_exceptions, logger.disabled
    debug.hide_exceptions, logger.disabled = False, True
    try:
        yield
    finally:
        debug.hide_exceptions, logger.disabled = before


class _Session(Session):
    """Sends the SDK's requests through the transport and, given a base URL, there alone.

    The SDK gets to see one refusal, after which it asks again with a new cookie and crumb. It keeps
    even the text of a 429 as its crumb, so no retry of ours could succeed before that.
    """

    def __init__(self, transport: Transport) -> None:
        super().__init__(impersonate="chrome")
        self._transport = transport
        self._saw_refusal = False
        # As Yahoo sent it. The SDK drops a part, such as the currency of a dividend.
        self.last_chart: dict[str, Any] = {}

    def request(self, method: Any, url: str, **options: Any) -> Any:  # type: ignore[override]
        url, options = self._transport.rerouted(url, options)
        send = partial(super().request, method, url, **options)
        if "/finance/chart/" not in url:
            # A cookie or a crumb, which the SDK can do without.
            self._transport.pace()
            return send()
        is_first, self._saw_refusal = not self._saw_refusal, False
        check = partial(_fault, asked=options.get("params") or {})
        response = self._transport.get(
            send, check, sdk_retries_429=is_first, tries_spent=0 if is_first else 1
        )
        status = response.status_code
        if status == 200:
            (self.last_chart,) = response.json()["chart"]["result"]
            return response
        before_listing = status == 400 and b"exist for startDate" in response.content
        if before_listing or (is_first and status in (401, 403, 429)):
            self._saw_refusal = is_first
            return response
        if status == 404 and b'"chart"' in response.content:
            raise UnknownSymbol
        if status == 422 and b"days worth of" not in response.content:
            raise OutsidePlan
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
    interval = asked["interval"]
    if str(meta.get("dataGranularity", interval)).replace("60m", "1h") != interval:
        return "bars of another length than was asked for"
    return None
