"""`[bars]` and `[daily_bars]`."""

from typing import Literal, Self

from pydantic import model_validator

from ambang_pipelines.study.inputs import InputSettings

PriceBasis = Literal["raw", "split_adjusted", "adjusted"]
BarCheck = Literal["timezone", "stamp", "resolution", "splits", "currency"]


class BarSettings(InputSettings):
    """Where the bars are, and what their stamps and prices mean."""

    resolution: Literal["minute", "daily"] = "minute"
    stamp: Literal["open", "close"] = "open"
    prices: PriceBasis = "raw"
    ignore_offsets: bool = False
    skip_checks: tuple[BarCheck, ...] = ()

    @property
    def stated_prices(self) -> PriceBasis | None:
        """`prices` if the user set it. Otherwise a vendor's layout may know better than "raw"."""
        return self.prices if "prices" in self.model_fields_set else None

    @model_validator(mode="after")
    def _zone_replaces_offsets(self) -> Self:
        if self.ignore_offsets and not self.timezone:
            raise ValueError(
                "ignore_offsets needs timezone: the zone that the times are really in."
            )
        return self


class DailyBarSettings(BarSettings):
    """Daily bars beside minute bars, for `session_close = "official"`."""

    resolution: Literal["daily"] = "daily"
