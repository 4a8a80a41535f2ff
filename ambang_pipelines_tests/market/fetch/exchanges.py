"""Stand-ins for Binance, Coinbase and Kraken, and Yahoo's coins, over one synthetic market.

The routes and shapes are those that ccxt asks for and reads. Like the real ones, each exchange
sends the bar that is still forming.
"""

import math
from dataclasses import dataclass, field
from datetime import datetime

_COINBASE_SIZES = {
    "ONE_MINUTE": 1,
    "FIVE_MINUTE": 5,
    "FIFTEEN_MINUTE": 15,
    "ONE_HOUR": 60,
    "ONE_DAY": 1440,
}
_KRAKEN_NAMES = {"BTC": "XXBT", "ETH": "XETH", "USD": "ZUSD"}


def seconds(time):
    return int(datetime.fromisoformat(f"{time}+00:00").timestamp())


def coin_price(pair, second):
    """The price at an instant: a bar opens at that of its start, and closes at that of its end."""
    return round(sum(map(ord, pair)) * (1 + math.sin(second / 40_000) / 50), 4)


@dataclass
class Coins:
    """`trades(pair, second)` says whether a bar that starts then has a trade."""

    pairs: tuple = ("BTC/USD", "BTC/USDT", "ETH/USD", "ETH/USDT", "SOL/USDT")
    now: int = seconds("2024-07-01T12:00:30")
    trades: object = field(default=lambda pair, second: True)

    def bars(self, pair, minutes, first, last):
        """(start, open, high, low, close, volume) from `first` to `last`, both included."""
        step = 60 * minutes
        for at in range(-(-first // step) * step, min(last, self.now) + 1, step):
            ends = coin_price(pair, at), coin_price(pair, min(at + step, self.now))
            if self.trades(pair, at):
                yield at, *map(str, (ends[0], max(ends), min(ends), ends[1], 2.5))

    def named(self, spell):
        """Each pair's base and quote, by an exchange's name for it."""
        return {spell(*pair.split("/")): pair.split("/") for pair in self.pairs}


def _binance_markets(server, _):
    return 200, {
        "symbols": [
            {"symbol": name, "status": "TRADING", "baseAsset": base, "quoteAsset": quote}
            for name, (base, quote) in server.coins.named("{}{}".format).items()
        ]
    }


def _binance_bars(server, query):
    """The first `limit` bars from `startTime`, however much later they start."""
    pair = "/".join(server.coins.named("{}{}".format)[query["symbol"]])
    minutes = int(query["interval"][:-1]) * {"m": 1, "h": 60, "d": 1440}[query["interval"][-1]]
    bars = server.coins.bars(pair, minutes, int(query["startTime"]) // 1000, server.coins.now)
    limit = min(int(query["limit"]), 1000, server.page_size)
    return 200, [
        [at * 1000, *values, (at + 60 * minutes) * 1000 - 1, "9.0", 7, "1.0", "4.0", "0"]
        for _, (at, *values) in zip(range(limit), bars, strict=False)
    ]


def _coinbase_markets(server, query):
    spot = {} if "product_type" in query else server.coins.named("{}-{}".format)
    common = {"product_type": "SPOT", "trading_disabled": False}
    return 200, {
        "products": [
            {"product_id": name, "base_currency_id": base, "quote_currency_id": quote, **common}
            for name, (base, quote) in spot.items()
        ]
    }


def _coinbase_bars(server, query, name):
    """The bars of a window, newest first."""
    minutes, first, last = (
        _COINBASE_SIZES[query["granularity"]],
        *map(int, (query["start"], query["end"])),
    )
    if last - first > 350 * 60 * minutes:
        return 400, {"error": "INVALID_ARGUMENT", "message": "too many candles"}
    names = "start", "open", "high", "low", "close", "volume"
    bars = server.coins.bars(name.replace("-", "/"), minutes, first, last)
    return 200, {"candles": [dict(zip(names, map(str, bar), strict=True)) for bar in bars][::-1]}


def _kraken_pairs(server):
    return server.coins.named(lambda *both: "".join(_KRAKEN_NAMES.get(x, x) for x in both))


def _kraken_assets(*_):
    short = {name: {"altname": name[1:], "decimals": 8} for name in _KRAKEN_NAMES.values()}
    return 200, {"error": [], "result": short}


def _kraken_markets(server, _):
    common = {"status": "online", "pair_decimals": 1, "lot_decimals": 8}
    pairs = {
        name: {"altname": base + quote, **common}
        | {"base": _KRAKEN_NAMES.get(base, base), "quote": _KRAKEN_NAMES.get(quote, quote)}
        for name, (base, quote) in _kraken_pairs(server).items()
    }
    return 200, {"error": [], "result": pairs}


def _kraken_bars(server, query):
    """The latest 720 bars at most, however early `since` is."""
    coins, name, minutes = server.coins, query["pair"], int(query["interval"])
    first = max(int(query["since"]), coins.now - 720 * 60 * minutes) + 1
    bars = coins.bars("/".join(_kraken_pairs(server)[name]), minutes, first, coins.now)
    rows = [[*prices, prices[-1], volume, 7] for *prices, volume in bars]
    return 200, {"error": [], "result": {name: rows, "last": coins.now}}


def yahoo_coin(server, query, coin):
    minutes = int(query["interval"][:-1]) * {"m": 1, "h": 60, "d": 1440}[query["interval"][-1]]
    first, last = (int(query.get(name, 0)) for name in ("period1", "period2"))
    bars = [*server.coins.bars(f"{coin}/USD", minutes, first, last - 1)]
    names = "open", "high", "low", "close", "volume"
    quote = {name: [float(bar[n]) for bar in bars] for n, name in enumerate(names, 1) if bars}
    meta = {"currency": "USD", "instrumentType": "CRYPTOCURRENCY", "exchangeTimezoneName": "UTC"}
    result = {"meta": meta | {"shortName": f"Made-up {coin}"}, "indicators": {"quote": [quote]}}
    result |= {"timestamp": [bar[0] for bar in bars]} if bars else {}
    return 200, {"chart": {"result": [result], "error": None}}


def _yahoo_currency(server, query, name):
    """Hours from Sunday night to Friday night, with no volume. A day closes at its open."""
    is_daily, pair = query["interval"] == "1d", f"{name[:-3] or 'USD'}/{name[-3:]}"
    first, last = (int(query.get(key, 0)) for key in ("period1", "period2"))
    if not is_daily and first < server.coins.now - 730 * 86_400:
        return 422, {"chart": {"error": {"description": "It must be within the last 730 days."}}}
    since_sunday_night = seconds("2024-06-02T23:00")
    bars = [
        bar
        for bar in server.coins.bars(pair, 1440 if is_daily else 60, first, last - 1)
        if (bar[0] - since_sunday_night) % (7 * 86_400) < 118 * 3600
    ]
    columns = {"open": 1, "high": 2, "low": 3, "close": 1 if is_daily else 4}
    quote = {key: [float(bar[n]) for bar in bars] for key, n in columns.items()}
    meta = {"currency": name[-3:], "instrumentType": "CURRENCY"}
    result = {"meta": meta | {"exchangeTimezoneName": "Europe/London"}}
    result["indicators"] = {"quote": [quote | {"volume": [0] * len(bars)} if bars else {}]}
    result |= {"timestamp": [bar[0] for bar in bars]} if bars else {}
    return 200, {"chart": {"result": [result], "error": None}}


ROUTES = {
    r"/api/v3/exchangeInfo": _binance_markets,
    r"/[fd]api/v1/exchangeInfo": lambda *_: (200, {"symbols": []}),
    r"/api/v3/klines": _binance_bars,
    r"/v2/(?:currencies|currencies/crypto|exchange-rates)": lambda *_: (200, {"data": []}),
    r"/api/v3/brokerage/market/products": _coinbase_markets,
    r"/api/v3/brokerage/market/products/([^/]+)/candles": _coinbase_bars,
    r"/0/public/Assets": _kraken_assets,
    r"/0/public/AssetPairs": _kraken_markets,
    r"/0/public/OHLC": _kraken_bars,
    r"/v8/finance/chart/([A-Z]+)-USD": yahoo_coin,
    r"/v8/finance/chart/([A-Z]+)(?:=|%3D)X": _yahoo_currency,
}
