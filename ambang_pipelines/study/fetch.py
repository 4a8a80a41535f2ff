"""`[fetch]`: how bars are downloaded, and whether every run downloads them."""

from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from ambang_pipelines.study.toml import SettingsSection

VendorName = Literal["alpaca", "ccxt", "massive", "yfinance"]
# The environment variables that hold each vendor's keys, and where those are meant to go.
VENDOR_KEYS: dict[str, tuple[str, ...]] = {
    "alpaca": ("APCA_API_KEY_ID", "APCA_API_SECRET_KEY"),
    "massive": ("MASSIVE_API_KEY",),
    "ccxt": (),
    "yfinance": (),
}
VENDOR_ADDRESSES = {"alpaca": "https://data.alpaca.markets", "massive": "https://api.massive.com"}


class FetchSettings(SettingsSection):
    """With a `vendor`, every run fetches first. Keys come from the environment, never from here."""

    vendor: VendorName | None = None
    exchange: str | None = None
    base_url: str | None = None
    requests_per_minute: int | None = Field(None, ge=1)

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.username or parts.password or parts.query or parts.fragment:
            raise ValueError("give the address alone. Keys come from the environment.")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError('write an address such as "http://127.0.0.1:8080".')
        return url.rstrip("/")

    @field_validator("exchange")
    @classmethod
    def _in_lower_case(cls, exchange: str) -> str:
        return exchange.strip().lower()

    @model_validator(mode="after")
    def _exchange_is_ccxts(self) -> Self:
        if self.exchange and self.vendor not in (None, "ccxt"):
            raise ValueError(f'{self.vendor} takes no exchange. Remove it, or set vendor = "ccxt".')
        return self
