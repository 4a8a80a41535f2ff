"""Stand-ins for Alpaca, Massive and Yahoo on 127.0.0.1, over one synthetic market.

A stock's price is `price_of`: a formula of the day and the minute, so that a test can work out
any return without the code under test.
"""

import json
import math
import re
import threading
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit
from zoneinfo import ZoneInfo

import exchange_calendars

from ambang_pipelines_tests.market.fetch import exchanges

NEW_YORK = ZoneInfo("America/New_York")
KEYS = {
    "APCA_API_KEY_ID": "made-up-id",
    "APCA_API_SECRET_KEY": "made-up-secret",
    "MASSIVE_API_KEY": "made-up-key",
}


@cache
def closes():
    """Each session's date and its close."""
    calendar = exchange_calendars.get_calendar("XNYS", start="2023-01-01", end="2030-12-31")
    return {day.date(): at.to_pydatetime() for day, at in calendar.closes.items()}


@cache
def _days():
    return [*closes()], [day.isoformat() for day in closes()]


def sessions(first, last):
    days, names = _days()
    return days[bisect_left(names, first) : bisect_right(names, last)]


def price_of(symbol, day, minute):
    """The close of the bar `minute` minutes after 09:30, before splits. It opens a cent lower."""
    return round(
        80 + 10 * len(symbol) + 4 * math.sin(day.toordinal() / len(symbol)) + minute / 200, 2
    )


@dataclass
class Market:
    """`listed` maps a symbol to its first and last day. Actions are (symbol, day, value)."""

    listed: dict = field(default_factory=dict)
    splits: list = field(default_factory=list)
    dividends: list = field(default_factory=list)
    renames: list = field(default_factory=list)
    first: str = "2023-01-01"
    last: str = "2025-12-31"
    # Minutes from 09:30, and from the close. Few bars keep the tests quick.
    after_open: tuple = (-30, 0, 1, 2, 31, 32, 91)
    after_close: tuple = (-2, -1, 0, 239)

    knows_all: bool = False
    # Whether Yahoo's intraday bars allow for later splits, as its daily ones do.
    adjusts_intraday: bool = True

    def knows(self, symbol):
        return self.knows_all or symbol in self.listed or symbol in ("SPY", "AAA", "BB")

    def ratio(self, symbol, after, until="9999"):
        return math.prod(x for s, day, x in self.splits if s == symbol and after < day <= until)

    def bars(self, symbol, start, end, daily, adjusted):
        """(time, open, close) from `start` to `end`, both included."""
        first, last = self.listed.get(symbol, ("", "9999"))
        rows = []
        first = max(first, self.first, str(start.date() - timedelta(days=1)))
        for day in sessions(first, min(last, self.last, str(end.date()))) * self.knows(symbol):
            opening = datetime.combine(day, time(9, 30), NEW_YORK)
            length = int((closes()[day] - opening).total_seconds()) // 60
            scale = self.ratio(symbol, "", "9999" if adjusted else day.isoformat())
            for minute in (
                [0] if daily else [*self.after_open, *(length + m for m in self.after_close)]
            ):
                at = (
                    opening.replace(hour=0, minute=0)
                    if daily
                    else opening + timedelta(minutes=minute)
                )
                close = price_of(symbol, day, length if daily else minute)
                if start <= at <= end:
                    rows.append((at, (price_of(symbol, day, minute) - 0.01) / scale, close / scale))
        return rows

    def long_bars(self, symbol, start, end, minutes, adjusted, extended=False):
        """Like `bars`, with every bar of that length: from the open, or from 04:00 to 20:00."""
        rows = []
        for midnight, *_ in self.bars(symbol, start - timedelta(days=1), end, True, adjusted):
            day, opening = midnight.date(), midnight.replace(hour=9, minute=30)
            length = int((closes()[day] - opening).total_seconds()) // 60
            scale = self.ratio(symbol, "", "9999" if adjusted else day.isoformat())
            first, stop = (-330, length + 240) if extended else (0, length)
            for minute in range(first, stop, minutes):
                if start <= (at := opening + timedelta(minutes=minute)) <= end:
                    close = price_of(symbol, day, min(minute + minutes, stop) - 1)
                    rows.append((at, (price_of(symbol, day, minute) - 0.01) / scale, close / scale))
        return rows

    def sized(self, symbol, start, end, minutes, adjusted, extended=False):
        """Bars of `minutes`, where none are daily."""
        if minutes > 1:
            return self.long_bars(symbol, start, end, minutes, adjusted, extended)
        return self.bars(symbol, start, end, not minutes, adjusted)


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    proxied: bool


class Server:
    """`meddle(request, page)` may return a status, a body and optional headers to send instead."""

    def __init__(self):
        self.market, self.requests, self.page_size = Market(), [], 10_000
        self.meddle = lambda request, page: None
        self.coins = exchanges.Coins()
        # Once this is set, Yahoo refuses intraday bars that are too old.
        self.now = None
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.http.owner = self
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=(0.002,), daemon=True).start()

    def close(self):
        self.http.shutdown()
        self.http.server_close()

    def be_yahoo_today(self):
        """Have every symbol up to the real today, for a command that reads the clock."""
        self.now = datetime.now(NEW_YORK)
        self.market.knows_all, self.market.last = True, str(self.now.date())
        self.coins.now = int(self.now.timestamp())

    def asked_for_bars(self):
        return [each for each in self.requests if is_for_bars(each)]

    def spoil(self, *replies, after=0):
        """Let `after` requests for bars through, then give these replies, one each."""
        queue = [None] * after + list(replies)

        def meddle(request, page):
            reply = queue.pop(0) if queue and is_for_bars(request) else None
            return (200, reply(page)) if callable(reply) else reply

        self.meddle = meddle

    def fail(self, *symbols, reply=(500, "oops")):
        """Give this reply to every request that names one of the symbols."""

        def meddle(request, _):
            words = re.split("[/,]", ",".join([request.path, *request.query.values()]))
            return reply if set(symbols) & set(words) else None

        self.meddle = meddle

    def leave_null(self, symbol, day):
        """Have Yahoo's daily bars lack the close of this day."""

        def meddle(request, page):
            if (
                is_for_bars(request)
                and symbol in request.path
                and request.query["interval"] == "1d"
            ):
                (chart,) = page["chart"]["result"]
                for n, at in enumerate(chart.get("timestamp", [])):
                    if datetime.fromtimestamp(at, NEW_YORK).date() == day:
                        chart["indicators"]["quote"][0]["close"][n] = None
                        chart["indicators"]["adjclose"][0]["adjclose"][n] = None

        self.meddle = meddle

    def limit_yahoo(self, n):
        """Answer the next `n` requests with 429, and any that has its text for a crumb."""
        until, text, meddle = len(self.requests) + n, "Too Many Requests", self.meddle
        self.meddle = lambda request, page: (
            (429, text)
            if len(self.requests) <= until or request.query.get("crumb") == text
            else meddle(request, page)
        )

    def answer(self, request):
        for pattern, route in _ROUTES.items():
            if match := re.fullmatch(pattern, request.path):
                status, page = route(self, request.query, *match.groups())
                return self.meddle(request, page) or (status, page)
        return 404, ""

    def page(self, rows, token):
        start = int(token or 0)
        more = start + self.page_size < len(rows)
        return rows[start : start + self.page_size], str(start + self.page_size) if more else None


def is_for_bars(request):
    return (
        bool(re.search("/bars|/aggs/|/klines|/candles|/OHLC", request.path))
        or "period1" in request.query
    )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = urlsplit(self.path)
        request = Request(
            parts.path, dict(parse_qsl(parts.query)), dict(self.headers), bool(parts.netloc)
        )
        self.server.owner.requests.append(request)
        status, body, *headers = self.server.owner.answer(request)
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(data)} | dict(*headers)).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _prices(opening, close):
    return {"o": opening, "h": max(opening, close), "l": min(opening, close), "c": close, "v": 500}


def _minutes(size):
    """Of 5Min, 1Hour or 1h. A day has none."""
    n, unit = re.fullmatch(r"(\d+)(.).*", size.lower()).groups()
    return int(n) * {"m": 1, "h": 60, "d": 0}[unit]


def _alpaca_bars(server, query):
    start, end = (datetime.fromisoformat(query[name]) for name in ("start", "end"))
    how = _minutes(query["timeframe"]), query.get("adjustment", "raw") != "raw", True
    symbol = query["symbols"]
    rows = server.market.sized(symbol, start, end, *how)
    # As of a date, a ticker has the bars of its earlier tickers. "-" is before every date.
    for old, day, new in reversed(server.market.renames):
        if new == symbol and day <= query["asof"]:
            symbol, rows = old, server.market.sized(old, start, end, *how) + rows
    rows, token = server.page(rows, query.get("page_token"))
    bars = [{"t": f"{at.astimezone(UTC):%FT%TZ}", **_prices(*x)} for at, *x in rows]
    return 200, {"bars": {query["symbols"]: bars} if bars else {}, "next_page_token": token}


def _alpaca_actions(server, query):
    """Selected by the day they are processed: for a dividend, a month after its ex-date."""
    market = server.market
    rows = [
        ("forward_splits", s, d, 0, {"new_rate": x, "old_rate": 1}) for s, d, x in market.splits
    ]
    rows += [("cash_dividends", s, d, 30, {"rate": x}) for s, d, x in market.dividends]
    rows = [
        (kind, {"symbol": symbol, "ex_date": day, **fields})
        for kind, symbol, day, later, fields in rows
        if symbol in query["symbols"].split(",")
        and query["start"] <= str(date.fromisoformat(day) + timedelta(days=later)) <= query["end"]
    ]
    rows += [
        ("name_changes", {"old_symbol": old, "new_symbol": new, "process_date": day})
        for old, day, new in market.renames
        if {old, new} & {*query["symbols"].split(",")} and query["start"] <= day <= query["end"]
    ]
    rows, token = server.page(rows, query.get("page_token"))
    kinds = {kind: [row for its, row in rows if its == kind] for kind, _ in rows}
    return 200, {"corporate_actions": kinds, "next_page_token": token}


def _massive_page(server, path, query, rows):
    rows, token = server.page(rows, query.get("cursor"))
    page = {"status": "OK"} | ({"results": rows} if rows else {})
    if token:
        page["next_url"] = f"{server.url}{path}?{urlencode(query | {'cursor': token})}"
    return page


def _massive_bars(server, query, path, symbol, n, span, *ends):
    start, end = (datetime.fromtimestamp(int(ms) / 1000, NEW_YORK) for ms in ends)
    adjusted = query.get("adjusted") != "false"
    rows = server.market.sized(symbol, start, end, _minutes(n + span), adjusted, True)
    bars = [{"t": int(at.timestamp()) * 1000, **_prices(*x)} for at, *x in rows]
    page = _massive_page(server, path, query, bars)
    return 200, page | {"adjusted": adjusted, "resultsCount": len(page.get("results", []))}


def _massive_actions(server, query, path, kind):
    name = "execution_date" if kind == "splits" else "ex_dividend_date"
    rows = [
        {"ticker": symbol, name: day}
        | ({"split_from": 1, "split_to": x} if kind == "splits" else {"cash_amount": x})
        for symbol, day, x in getattr(server.market, kind)
        if symbol in query["ticker.any_of"].split(",")
        and query[f"{name}.gte"] <= day <= query[f"{name}.lte"]
    ]
    return 200, _massive_page(server, path, query, rows)


def yahoo_error(description):
    return {"chart": {"result": None, "error": {"code": "Error", "description": description}}}


def _yahoo_chart(server, query, spelling):
    market, symbol = server.market, spelling.replace("-", ".")
    if not market.knows(symbol) or "." in spelling:
        return 404, yahoo_error("No data found, symbol may be delisted")
    meta = {"currency": "USD", "instrumentType": "EQUITY", "dataGranularity": query["interval"]}
    result = {"meta": meta | {"exchangeTimezoneName": "America/New_York"}}
    start, end = (
        datetime.fromtimestamp(int(query.get(p, 0)), NEW_YORK) for p in ("period1", "period2")
    )
    minutes = _minutes(query["interval"])
    daily, kept = not minutes, {1: 30, 60: 730}.get(minutes, 60)
    if minutes == 1 and end - start > timedelta(days=8):
        return 422, yahoo_error("Only 8 days worth of 1m granularity data are allowed")
    if minutes and server.now and server.now - start > timedelta(days=kept):
        return 422, yahoo_error(f"The requested range must be within the last {kept} days.")
    is_adjusted = daily or market.adjusts_intraday
    rows = market.sized(symbol, start, end - timedelta(seconds=1), minutes, is_adjusted)
    if not rows:
        return 200, {"chart": {"result": [result | {"indicators": {"quote": [{}]}}], "error": None}}

    def opening(day):
        return int(datetime.combine(date.fromisoformat(day), time(9, 30), NEW_YORK).timestamp())

    def events(actions):
        days = str(start.date()), str(end.date())
        return [(day, x) for s, day, x in actions if s == symbol and days[0] <= day < days[1]]

    names = {"open": "o", "high": "h", "low": "l", "close": "c", "volume": "v"}
    prices = [_prices(*row[1:]) for row in rows]
    quote = {name: [bar[key] for bar in prices] for name, key in names.items()}
    result["timestamp"] = [
        opening(str(at.date())) if daily else int(at.timestamp()) for at, *_ in rows
    ]
    result["indicators"] = {"quote": [quote]}
    if daily:
        # One percent for each later dividend: enough to tell adjusted prices from the others.
        later = [
            sum(s == symbol and d > str(at.date()) for s, d, _ in market.dividends)
            for at, *_ in rows
        ]
        adjusted = [close * 0.99**n for close, n in zip(quote["close"], later, strict=True)]
        result["indicators"]["adjclose"] = [{"adjclose": adjusted}]
    result["events"] = {
        "dividends": {
            day: {"date": opening(day), "amount": x / market.ratio(symbol, day)}
            for day, x in events(market.dividends)
        },
        "splits": {
            day: {"date": opening(day), "numerator": x, "denominator": 1}
            for day, x in events(market.splits)
        },
    }
    return 200, {"chart": {"result": [result], "error": None}}


_ROUTES = exchanges.ROUTES | {
    r"/v2/stocks/bars": _alpaca_bars,
    r"/v1/corporate-actions": _alpaca_actions,
    r"(/v2/aggs/ticker/([^/]+)/range/(\d+)/(minute|day)/(\d+)/(\d+))": _massive_bars,
    r"(/stocks/v1/(splits|dividends))": _massive_actions,
    r"/v8/finance/chart/([^/]+)": _yahoo_chart,
    r"/v1/test/getcrumb": lambda *_: (200, "crumb"),
}
