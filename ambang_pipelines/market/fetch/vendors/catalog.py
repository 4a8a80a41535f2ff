"""The vendors: what each can give, and how it is opened."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.fetch.vendors.line import Line
from ambang_pipelines.market.fetch.vendors.vendor import Resolution, Vendor
from ambang_pipelines.study.bars import BarSettings, PriceBasis
from ambang_pipelines.study.fetch import FetchSettings


@dataclass(frozen=True)
class Offer:
    """What a vendor gives. `name` is also that of its extra, and the rate is its free plan's."""

    name: str
    title: str
    keys: tuple[str, ...]
    requests_per_minute: int
    bases: Mapping[Resolution, tuple[PriceBasis, ...]]
    us_only: bool = True
    # Sessions of minute bars in one download. Fifty, with extended hours, fit Massive's page.
    minute_sessions: int = 50
    minute_days: int | None = None
    symbols_per_request: int = 50


_EVERY_BASIS: tuple[PriceBasis, ...] = ("raw", "split_adjusted", "adjusted")
OFFERS = {
    offer.name: offer
    for offer in (
        Offer(
            "alpaca",
            "Alpaca",
            keys=("APCA_API_KEY_ID", "APCA_API_SECRET_KEY"),
            requests_per_minute=200,
            bases={"minute": _EVERY_BASIS, "daily": _EVERY_BASIS},
        ),
        Offer(
            "massive",
            "Massive",
            keys=("MASSIVE_API_KEY",),
            requests_per_minute=5,
            bases={"minute": _EVERY_BASIS[:2], "daily": _EVERY_BASIS[:2]},
        ),
        Offer(
            "yfinance",
            "Yahoo",
            keys=(),
            requests_per_minute=60,
            bases={"minute": ("split_adjusted",), "daily": _EVERY_BASIS[1:]},
            us_only=False,
            # A request spans at most 8 days, holidays and a weekend included.
            minute_sessions=4,
            minute_days=29,
            symbols_per_request=1,
        ),
    )
}


def offer_of(name: str) -> Offer:
    if name.lower() not in OFFERS:
        raise InputError(f'--from: there is no vendor "{name}".', suggest(name, OFFERS))
    return OFFERS[name.lower()]


def require_offered(offer: Offer, kind: str, bars: BarSettings, calendar: Calendar) -> None:
    """Stop unless the vendor has the bars that the section `kind` describes."""
    if offer.us_only and calendar.name != "XNYS":
        raise InputError(
            f"{offer.title} has US listings only, and the study's calendar is {calendar.name}.",
            "Fetch from yfinance instead.",
        )
    if bars.prices not in (bases := offer.bases[bars.resolution]):
        others = [
            each.name for each in OFFERS.values() if bars.prices in each.bases[bars.resolution]
        ]
        raise InputError(
            f'ambang.toml: [{kind}] has prices = "{bars.prices}", and {offer.title} has no such '
            f"{bars.resolution} bars.",
            f'If the study has no bars yet, set prices = "{bases[0]}" under [{kind}]. '
            f"Otherwise fetch from {' or '.join(others)}.",
        )


def open_vendor(
    offer: Offer,
    settings: FetchSettings,
    calendar: Calendar,
    sleep: Callable[[float], None] = time.sleep,
    clock: Callable[[], float] = time.monotonic,
) -> Vendor:
    """The vendor's SDK, with its keys from the environment. No request is made yet."""
    keys = [_key(name, offer) for name in offer.keys]
    rate = settings.requests_per_minute or offer.requests_per_minute
    line = Line(offer.title, rate, keys, sleep, clock)
    try:
        if offer.name == "alpaca":
            from ambang_pipelines.market.fetch.vendors.alpaca import Alpaca

            return Alpaca(line, settings.base_url, *keys)
        if offer.name == "massive":
            from ambang_pipelines.market.fetch.vendors.massive import Massive

            return Massive(line, settings.base_url, *keys)
        from ambang_pipelines.market.fetch.vendors.yahoo import Yahoo

        return Yahoo(line, settings.base_url, calendar)
    except ImportError:
        raise InputError(
            f"Fetching from {offer.title} needs the {offer.name} extra.",
            f'Install it: pip install ".[{offer.name}]" in a checkout of Ambang.',
        ) from None


def _key(name: str, offer: Offer) -> str:
    key = os.environ.get(name, "").strip()
    # An HTTP library would quote a key that it can't send in its error.
    if not (key and key.isascii() and key.isprintable()):
        state = "holds characters that no key has" if key else "is not set"
        raise InputError(
            f"{offer.title} needs a key, and {name} {state}.",
            f"Set {' and '.join(offer.keys)} in the environment. Ambang never stores a key.",
        )
    return key
