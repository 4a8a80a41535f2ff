"""`[bars]` and `[daily_bars]`."""

from typing import Literal

from ambang_pipelines.study.inputs import InputSettings

PriceBasis = Literal["raw", "split_adjusted", "adjusted"]


class BarSettings(InputSettings):
    """Where the bars are, and what their stamps and prices mean."""

    resolution: Literal["minute", "daily"] = "minute"
    stamp: Literal["open", "close"] = "open"
    prices: PriceBasis = "raw"


class DailyBarSettings(BarSettings):
    """Daily bars beside minute bars, for `session_close = "official"`."""

    resolution: Literal["daily"] = "daily"
