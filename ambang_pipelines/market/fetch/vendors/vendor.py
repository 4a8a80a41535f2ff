"""What every vendor gives, and the ways in which it can have nothing to give."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, Protocol

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import FIELDS
from ambang_pipelines.study.bars import PriceBasis

Resolution = Literal["minute", "daily"]
ActionType = Literal["split", "dividend"]


class UnknownSymbol(Exception):
    """The vendor says that it has no such symbol. That is no evidence of a delisting."""


class OutsidePlan(Exception):
    """The vendor will not serve these dates to this account."""


@dataclass(frozen=True)
class Action:
    """`value` is new shares per old, or cash per share as it was paid."""

    symbol: str
    ex_date: date
    type: ActionType
    value: float


@dataclass(frozen=True)
class Actions:
    """`unusable` holds the symbol, ex-date and description of what can't be applied, and
    `unknown` the symbols that the vendor would not answer for."""

    found: list[Action] = field(default_factory=list)
    unusable: list[tuple[str, date, str]] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)


class Vendor(Protocol):
    """A vendor's SDK. A call returns every page of its answer, or raises."""

    def bars(
        self,
        symbol: str,
        start: pd.Timestamp,
        end: pd.Timestamp,
        resolution: Resolution,
        prices: PriceBasis,
    ) -> pd.DataFrame:
        """A `bar_frame` from `start` to just before `end`. A daily bar starts at local midnight."""

    def actions(self, symbols: Sequence[str], since: date, until: date) -> Actions:
        """At least the actions whose ex-dates lie from `since` to `until`."""


def bar_frame(rows: Iterable[Sequence[Any]] = (), *, unit: str | None = None) -> pd.DataFrame:
    """Rows of time, open, high, low, close and volume. Times are ISO 8601, or counted in `unit`."""
    frame = pd.DataFrame(list(rows), columns=["timestamp", *FIELDS])
    spelling = {"unit": unit} if unit else {"format": "ISO8601"}
    times = pd.to_datetime(frame["timestamp"], utc=True, **spelling).dt.as_unit("us")
    return frame[list(FIELDS)].astype(float).assign(timestamp=times)[["timestamp", *FIELDS]]


def lacking(rows: Any, fields: Iterable[str]) -> str | None:
    """What is wrong with a page's `rows`, if they are not a list of records with these fields."""
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        return "a page that holds no list of rows"
    absent = (name for name in fields if any(row.get(name) is None for row in rows))
    return next((f'a row with no "{name}"' for name in absent), None)


@contextmanager
def readable(symbols: str) -> Iterator[None]:
    """A reply of the right shape can still hold a word for a price, or a ratio of zero."""
    try:
        yield
    except (ArithmeticError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The vendor's reply about {symbols} can't be read ({type(error).__name__}: {error}).",
            "What was finished is kept. Fetch again later, or from another vendor.",
        ) from None
