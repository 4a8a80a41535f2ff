"""The vendors: what each one has, what its client must give, and how that is opened."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from importlib import import_module
from types import ModuleType
from typing import Any, Literal, NamedTuple, Protocol

import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.market.bars import FIELDS
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.fetch.vendors.transport import BadReply, Transport
from ambang_pipelines.study.audit import CONTINUOUS
from ambang_pipelines.study.bars import PriceBasis, resolution_of
from ambang_pipelines.study.fetch import VENDOR_ADDRESSES, VENDOR_KEYS, FetchSettings
from ambang_pipelines.wording import listing


class UnknownSymbol(Exception):
    """The vendor has no such symbol. That is no evidence of a delisting. Any message says why."""


class OutsidePlan(Exception):
    """The vendor will not serve these dates to this account."""


class BarRequest(NamedTuple):
    """Asks for the bars from `start` to just before `end`, at the time `now`."""

    symbol: str
    start: pd.Timestamp
    end: pd.Timestamp
    resolution: str
    prices: PriceBasis
    now: pd.Timestamp | None = None


class Action(NamedTuple):
    """`value` is new shares per old, or cash per share as it was paid."""

    symbol: str
    ex_date: date
    type: Literal["split", "dividend"]
    value: float


class UnusableAction(NamedTuple):
    """An action that moves a price by an amount that the vendor does not make plain."""

    symbol: str
    ex_date: date
    description: str


AnyAction = Action | UnusableAction


class VendorClient(Protocol):
    """Wraps a vendor's SDK. A call gives every page of its answer, or raises."""

    transport: Transport

    def bars(self, request: BarRequest) -> pd.DataFrame:
        """A `bar_frame`. A daily bar starts at local midnight."""

    def actions(self, symbols: Sequence[str], since: date, until: date) -> Iterator[AnyAction]:
        """Returns at least the actions whose ex-dates lie from `since` to `until`."""


class CoinClient(VendorClient, Protocol):
    """The client of a vendor that has the 24/7 market. Its `bars` takes a bare coin too."""

    def pair_for(self, coin: str) -> str:
        """Returns the pair that prices a coin which is named alone."""


@dataclass(frozen=True)
class BarSupply:
    """What a vendor has of one size of bar. The first of `prices` is the least adjusted."""

    prices: tuple[PriceBasis, ...]
    history_days: int | None = None
    days_per_request: int | None = None
    sessions_per_request: int | None = None
    bars_per_page: int | None = None

    def first_session(self, calendar: Calendar, now: datetime) -> int:
        """Returns the first session that the vendor still keeps."""
        if self.history_days is None:
            return 0
        today = pd.Timestamp(now).tz_convert(calendar.zone).date()
        return int(calendar.session_from(today - timedelta(self.history_days)))


@dataclass(frozen=True)
class Vendor:
    """`name` is also that of its extra, and the rate is its free plan's.

    `supplies` is by resolution. Its `VendorClient` is the class `Client` in its `module` here.
    """

    name: str
    title: str
    module: str
    address: str
    requests_per_minute: int
    supplies: Mapping[str, BarSupply]
    # The one calendar that it has symbols of, if it has not all.
    calendar: str | None = "XNYS"
    symbols_per_request: int = 50
    # A session that it lacks may still be filled in, for this many days.
    late_bar_days: int = 0
    # Its client learns of renames from the actions, so those are asked for before any bars.
    lists_renames: bool = False
    # Which of ccxt's it is. How far back an exchange keeps its bars is learnt by asking.
    exchange: str | None = None

    @property
    def key_variables(self) -> tuple[str, ...]:
        return VENDOR_KEYS[self.name]

    @property
    def source(self) -> str:
        """Whose prices they are."""
        return f"{self.name}:{self.exchange}" if self.exchange else self.name

    def require_market(self, calendar: Calendar) -> None:
        if self.calendar not in (None, calendar.name):
            market = "coins" if self.calendar == CONTINUOUS else "US listings"
            mend = f', or set calendar = "{CONTINUOUS}" under [audit]' if market == "coins" else ""
            others = "yfinance or ccxt" if calendar.is_continuous else "yfinance"
            raise InputError(
                f"{self.title} has {market} only, and the study's calendar is {calendar.name}.",
                f"Fetch from {others} instead{mend}.",
            )


EVERY_BASIS: tuple[PriceBasis, ...] = ("raw", "split_adjusted", "adjusted")
DOLLARS = ("USD", "USDT", "USDC")
_DEFAULT_EXCHANGE = "coinbase"
YAHOO_HOURS = BarSupply(("split_adjusted",), history_days=729)
_YAHOO_MINUTES = BarSupply(("split_adjusted",), history_days=59)


def _with_extended_hours(prices: tuple[PriceBasis, ...]) -> dict[str, BarSupply]:
    """Returns the sizes that divide an hour. Others would run past the close into late trading."""
    # Fifty sessions of minutes fit Massive's page, which counts minutes whatever the size.
    intraday = BarSupply(prices, sessions_per_request=50)
    sizes = (resolution_of(minutes) for minutes in range(1, 61) if 60 % minutes == 0)
    return dict.fromkeys(sizes, intraday) | {"daily": BarSupply(prices)}


VENDORS = {
    "alpaca": Vendor(
        "alpaca",
        "Alpaca",
        "alpaca",
        VENDOR_ADDRESSES["alpaca"],
        requests_per_minute=200,
        supplies=_with_extended_hours(EVERY_BASIS),
        lists_renames=True,
    ),
    "massive": Vendor(
        "massive",
        "Massive",
        "massive",
        VENDOR_ADDRESSES["massive"],
        requests_per_minute=5,
        supplies=_with_extended_hours(EVERY_BASIS[:2]),
    ),
    "yfinance": Vendor(
        "yfinance",
        "Yahoo",
        "yahoo",
        "yahoo.com",
        requests_per_minute=60,
        # Each limit is a day under Yahoo's own, since a request starts at midnight.
        supplies={
            "minute": BarSupply(("split_adjusted",), history_days=29, days_per_request=7),
            **dict.fromkeys(["2m", "5m", "15m", "30m", "90m"], _YAHOO_MINUTES),
            "1h": YAHOO_HOURS,
            "daily": BarSupply(EVERY_BASIS[1:]),
        },
        calendar=None,
        symbols_per_request=1,
        late_bar_days=14,
    ),
    # The rest depends on the exchange, and `vendor_named` fills it in.
    "ccxt": Vendor("ccxt", "an exchange", "exchange", "", 1, {}, calendar=CONTINUOUS),
}


def vendor_named(name: str, settings: FetchSettings) -> Vendor:
    if name.lower() not in VENDORS:
        raise InputError(f'--from: there is no vendor "{name}".', suggest(name, VENDORS))
    vendor = VENDORS[name.lower()]
    if vendor.name == "ccxt":
        return _module(vendor).described(vendor, settings.exchange or _DEFAULT_EXCHANGE)
    return vendor


def _module(vendor: Vendor) -> ModuleType:
    try:
        return import_module(f"{__package__}.{vendor.module}")
    except ImportError:
        raise InputError(
            f"Fetching from {vendor.title} needs the {vendor.name} extra.",
            f'Install it: pip install ".[{vendor.name}]" in a checkout of Ambang.',
        ) from None


def open_client(
    vendor: Vendor,
    settings: FetchSettings,
    calendar: Calendar,
    sleep: Callable[[float], None],
    clock: Callable[[], float],
) -> VendorClient:
    """Returns the vendor's SDK, with its keys from the environment. No request is made yet."""
    if settings.vendor not in (None, vendor.name):
        if settings.base_url:
            raise InputError(
                f"ambang.toml: base_url under [fetch] is an address for {settings.vendor}, and "
                f"the requests of {vendor.name} don't belong there.",
                f'Set vendor = "{vendor.name}" under [fetch], or remove base_url.',
            )
        # The rate is that of the other vendor's plan.
        settings = FetchSettings()
    keys = [_key(name, vendor) for name in vendor.key_variables]
    rate = settings.requests_per_minute or vendor.requests_per_minute
    where = f"{settings.base_url}, the base_url under [fetch]," if settings.base_url else None
    sent = listing(vendor.key_variables) or "no key"
    announcement = f"Requests go to {where or vendor.address} with {sent}."
    transport = Transport(vendor.title, settings.base_url, rate, keys, sleep, clock, announcement)
    which = {"exchange": vendor.exchange} if vendor.exchange else {}
    return _module(vendor).Client(transport, calendar, **which)


def bar_frame(rows: Iterable[Sequence[Any]] = (), *, unit: str | None = None) -> pd.DataFrame:
    """Rows of time, open, high, low, close and volume. Times are ISO 8601, or counted in `unit`."""
    frame = pd.DataFrame(list(rows), columns=["timestamp", *FIELDS])
    spelling = {"unit": unit} if unit else {"format": "ISO8601"}
    times = pd.to_datetime(frame["timestamp"], utc=True, **spelling).dt.as_unit("us")
    return frame[list(FIELDS)].astype(float).assign(timestamp=times)[["timestamp", *FIELDS]]


@contextmanager
def reporting_bad_values(symbols: str) -> Iterator[None]:
    """Turns a bad value in a reply, such as a word for a price, into a `BadReply`."""
    try:
        yield
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise BadReply(
            f"The vendor's reply about {symbols} can't be read ({type(error).__name__}: {error}).",
            "What was finished is kept. Fetch again later, or from another vendor.",
        ) from None


def _key(name: str, vendor: Vendor) -> str:
    key = os.environ.get(name, "").strip()
    # An HTTP library would quote a key that it can't send in its error.
    if not (key and key.isascii() and key.isprintable()):
        state = "holds characters that no key has" if key else "is not set"
        raise InputError(
            f"{vendor.title} needs a key, and {name} {state}.",
            f"Set {' and '.join(vendor.key_variables)} in the environment. "
            "Ambang never stores a key.",
        )
    return key
