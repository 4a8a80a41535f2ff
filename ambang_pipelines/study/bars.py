"""`[bars]` and `[daily_bars]`."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

from pydantic import field_validator, model_validator

from ambang_pipelines.study.inputs import InputSettings

PriceBasis = Literal["raw", "split_adjusted", "adjusted"]
Stamp = Literal["open", "close"]
BarCheck = Literal[
    "timezone",
    "stamp",
    "resolution",
    "splits",
    "currency",
    "dividends",
    "moves",
    "quotes",
    "levels",
    "averages",
    "opens",
]

_REAL_MOVE = re.compile(r"\S.* \d{4}-\d\d-\d\d")
_SIZE = re.compile(r"([1-9][0-9]{0,3})([mh])")
# Tickers over a row with a date alone. With no opens, it can't be intraday bars.
_TABLE_OF_CLOSES = re.compile(
    rb'(?!.*(OPE?N|OTWARCIE|\bO\b))(\xef\xbb\xbf)?("?(?i:date))?'
    rb'([,;\t" ]++[-A-Z\d.^=/]++)+[,;\t" ]*+[\r\n]++'
    rb'"?\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"? ?[,;\t]'
)


def bar_minutes(resolution: str) -> int:
    """Returns how long an intraday bar is.

    Quotes have no length, and a daily bar has its session's.
    """
    size = _SIZE.fullmatch(resolution)
    if size:
        return int(size[1]) * (60 if size[2] == "h" else 1)
    return int(resolution == "minute")


def resolution_of(minutes: int) -> str:
    """Returns the one spelling of a bar's size."""
    if minutes in (1, 24 * 60):
        return "minute" if minutes == 1 else "daily"
    return f"{minutes}m" if minutes % 60 else f"{minutes // 60}h"


class BarSettings(InputSettings):
    """Where the bars are, and what their stamps and prices mean."""

    resolution: str = "minute"
    stamp: Stamp = "open"
    prices: PriceBasis = "raw"
    ignore_offsets: bool = False
    skip_checks: tuple[BarCheck, ...] = ()
    real_moves: tuple[str, ...] = ()

    @property
    def stated_stamp(self) -> Stamp | None:
        """`stamp` if the user set it. Otherwise "open" is only a guess."""
        return self.stamp if "stamp" in self.model_fields_set else None

    @property
    def stated_prices(self) -> PriceBasis | None:
        """`prices` if the user set it. Otherwise a vendor's layout may know better than "raw"."""
        return self.prices if "prices" in self.model_fields_set else None

    def fitted_to(self, folder: Path) -> Self:
        """A file like `date,AAPL,SPY` needs no `resolution`: it can only be daily.

        That can't wait for ingest, as the default horizons follow from it.
        """
        file = folder / self.path
        is_plain = {"resolution", "columns"}.isdisjoint(self.model_fields_set)
        # Ingest says what is wrong with a file that can't be opened.
        with suppress(OSError):
            if is_plain and file.is_file():
                with file.open("rb") as start:
                    if _TABLE_OF_CLOSES.match(start.read(2**16)):
                        return self.model_copy(update={"resolution": "daily"})
        return self

    @field_validator("real_moves")
    @classmethod
    def _symbols_and_dates(cls, moves: tuple[str, ...]) -> tuple[str, ...]:
        for move in moves:
            if not _REAL_MOVE.fullmatch(move):
                raise ValueError(f'"{move}" should be a symbol and a date, like "XYZ 2024-03-07".')
        return moves

    @field_validator("resolution")
    @classmethod
    def _known_resolution(cls, resolution: str) -> str:
        if resolution in ("daily", "quotes"):
            return resolution
        minutes = bar_minutes(resolution)
        if not 0 < minutes <= 24 * 60:
            raise ValueError(
                f'"{resolution}" is no size of bar. Write "minute", "daily", one like "5m" or '
                '"4h", or "quotes" for prices that were polled.'
            )
        return resolution_of(minutes)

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
