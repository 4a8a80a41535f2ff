"""Vendors' layouts: how each is recognized, and what it says that its files leave unsaid."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ambang_pipelines.market.ingest import file_symbols
from ambang_pipelines.market.pairs import pair_of
from ambang_pipelines.reading import FileHead, name_key
from ambang_pipelines.study.bars import PriceBasis, Stamp

RAW: PriceBasis = "raw"
SPLITS: PriceBasis = "split_adjusted"
BOTH: PriceBasis = "adjusted"
NEW_YORK = "America/New_York"

# Each field's names, best first. Case, spaces and punctuation don't count.
NAMES = {
    "symbol": "symbol ticker sym stock code instrument tckr_symb",
    "timestamp": "timestamp datetime window_start ts_event timestamp_utc datetime_utc time_utc "
    "date time t ts dt bar_time start_time open_time trade_date session day data datum "
    "date1 trad_dt snapped_at",
    "open": "open o open_price 1_open otwarcie opn_pric",
    "high": "high h high_price 2_high najwyzszy hgh_pric",
    "low": "low l low_price 3_low najnizszy lw_pric",
    "close": "close c close_price close_last closing_price 4_close zamkniecie cls_pric "
    "px_last last price",
    "volume": "volume vol v 5_volume wolumen ttl_trd_qnty tottrdqty ttl_tradg_vol",
    "adj_close": "adj_close adjusted_close close_adj adjusted",
    "dividend": "dividends dividend dividend_amount div_cash",
    "capital_gain": "capital_gains",
    "split": "stock_splits split_coefficient split_factor split_ratio",
}
KEYS = {field: [name_key(name) for name in names.split()] for field, names in NAMES.items()}
TIME_OF_DAY = "time tod time_of_day minute"
_TRADINGVIEW = r"[A-Z]+_[\w.]+, \d+[DWM]?[^/]*$"
_OHLCV = "timestamp open high low close volume"


@dataclass(frozen=True)
class VendorLayout:
    """A file is in the first layout whose `header` names it has and whose `path` it matches.

    prices: the bases its prices can be in, likeliest first. `minute_prices` if those differ.
    order: the fields of a file with no header.
    zone: that of times with no offset.
    scale: what whole-number prices are divided by.
    dividends: the basis of the dividends that it carries.
    levels: its header names a field and a ticker for each column.
    of_pairs: the file's name must be a pair's.
    stamp: the end of its bar that a time marks, or None where the vendor is not known.
    """

    name: str
    header: str = ""
    path: str = ""
    prices: tuple[PriceBasis, ...] = ()
    minute_prices: tuple[PriceBasis, ...] = ()
    order: str = ""
    zone: str | None = None
    date_order: str | None = None
    scale: int = 1
    dividends: Literal["as_paid", "split_adjusted"] | None = None
    levels: bool = False
    of_pairs: bool = False
    stamp: Stamp | None = "open"


def _firstrate(suffix: str, *prices: PriceBasis) -> VendorLayout:
    path = rf"_(full|year|month|week|day)_1(min|day){suffix}[^/]*$"
    return VendorLayout("firstrate", path=path, prices=prices, order=_OHLCV, zone=NEW_YORK)


def _lean(name: str, path: str) -> VendorLayout:
    return VendorLayout(name, path=path, prices=(RAW,), order=_OHLCV, zone=NEW_YORK, scale=10**4)


def _of_pairs(name: str, path: str, zone: str | None = "UTC") -> VendorLayout:
    return VendorLayout(name, path=path, prices=(RAW,), order=_OHLCV, zone=zone, of_pairs=True)


def _yfinance(header: str = "", *, levels: bool = False) -> VendorLayout:
    """With no Adj Close, it was applied. Whether minute bars ever get it is unconfirmed."""
    prices, minute_prices = (BOTH,), (SPLITS, BOTH)
    return VendorLayout(
        "yfinance", header, "", prices, minute_prices, dividends="split_adjusted", levels=levels
    )


LEAN_MINUTE = _lean("lean", r"(^|/)\d{8}_([^/]+_minute_trade\.csv|trade\.zip)$")
LEAN_DAILY = _lean("lean_daily", r"(^|/)usa/daily/[^/]+$")
LEAN_CRYPTO_MINUTE = _of_pairs("lean_crypto", LEAN_MINUTE.path)
PLAIN = VendorLayout("plain", stamp=None)

LAYOUTS = (
    LEAN_CRYPTO_MINUTE,
    _of_pairs("lean_crypto", file_symbols.LEAN_CRYPTO),
    _of_pairs("binance", file_symbols.BINANCE),
    _of_pairs("freqtrade", file_symbols.FREQTRADE),
    # Its times are on the broker's clock, which no file names.
    _of_pairs("metatrader", file_symbols.METATRADER_4, zone=None),
    VendorLayout("metatrader", "tickvol spread", prices=(RAW,)),
    LEAN_MINUTE,
    LEAN_DAILY,
    _firstrate("_unadjusted", RAW),
    _firstrate("_adjsplitdiv", BOTH),
    _firstrate("_adjsplit", SPLITS),
    _firstrate("", BOTH, SPLITS, RAW),
    VendorLayout("massive_flat", "ticker window_start", prices=(RAW,)),
    VendorLayout("massive", "vwap transactions timestamp", prices=(SPLITS, RAW)),
    VendorLayout("alpaca", "trade_count vwap", prices=(RAW,)),
    VendorLayout("databento", "ts_event", prices=(RAW,), scale=10**9),
    VendorLayout("interactive_brokers", "bar_count", prices=(SPLITS, BOTH)),
    VendorLayout("alpha_vantage", "split_coefficient", prices=(RAW,), dividends="as_paid"),
    VendorLayout("alpha_vantage", "last_refreshed", prices=(RAW,), minute_prices=(BOTH, RAW)),
    VendorLayout("alpha_vantage", path=r"intraday_1min_[^/]+$", prices=(BOTH, RAW), zone=NEW_YORK),
    VendorLayout("tiingo", "div_cash split_factor", prices=(RAW,), dividends="as_paid"),
    VendorLayout("yfinance", "close adj_close", prices=(SPLITS,), dividends="split_adjusted"),
    _yfinance("dividends stock_splits"),
    _yfinance(levels=True),
    VendorLayout("nasdaq", "close_last", prices=(SPLITS, BOTH, RAW), date_order="mdy"),
    VendorLayout("stooq", "ticker per openint", prices=(BOTH, SPLITS)),
    VendorLayout("stooq", path=r"_us_d\.csv$", prices=(BOTH, SPLITS)),
    VendorLayout("tradingview", "time", _TRADINGVIEW, prices=(RAW,), of_pairs=True),
    VendorLayout("tradingview", "time", _TRADINGVIEW, prices=(SPLITS, BOTH)),
    # Each row is the price at its time, which is the midnight that ends a day.
    VendorLayout("coingecko", "snapped_at price", prices=(RAW,), stamp="close"),
    VendorLayout("headerless", order=_OHLCV, stamp=None),
    PLAIN,
)

# What vendors put beside their bars.
_NO_BARS = re.compile(
    r"(^|/)(readme|licen[cs]e|notice|copying|_success|thumbs\.db|desktop\.ini)(\.(txt|md))?$"
    r"|\.(md|rst|toml|ya?ml|py|ipynb|log|pdf|png|html?|crc|sh)$"
    r"|(^|/)(map_files|fundamental|shortable)/|_quote\.(zip|csv)$"
    r"|(^|/)(usa/hour|second|tick)/.*\.zip$|(^|/)(condition|manifest|metadata|symbology)\.json$"
    r"|\.zip\.checksum$|_[A-Z]+-(\w+-(mark|index|premiumindex|funding_rate)|trades)\.[a-z.]+$"
    r"|(^|/)leverage_tiers_\w+\.json$|(^|/)symbology\.csv(\.zst)?$",
    re.IGNORECASE,
)


def holds_no_bars(name: str) -> bool:
    return _NO_BARS.search(name) is not None


def has_utc_days(name: str, head: FileHead, layout: VendorLayout) -> bool:
    """Of Databento's daily bars, only those of EQUS.SUMMARY, its publisher 90, are sessions."""
    publisher = head.first_row.get("publisher_id")
    return layout.name == "databento" and publisher != "90" and "equs-summary" not in name


def recognize(name: str, columns: Iterable[str], *, has_header: bool, levels: bool) -> VendorLayout:
    """`levels` says that the header names a field and a ticker for each column."""
    keys = set(map(name_key, columns))
    return next(
        layout
        for layout in LAYOUTS
        if set(map(name_key, layout.header.split())) <= keys
        and re.search(layout.path, name, re.IGNORECASE)
        and (not layout.of_pairs or pair_of(file_symbols.symbol_by_position(name) or ""))
        and (levels or not layout.levels)
        # Some of a vendor's files have a header, but LEAN's never do.
        and (not layout.name.startswith(("lean", "headerless")) if has_header else layout.order)
    )
