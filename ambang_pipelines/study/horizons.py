"""Horizons: how long after T0 a signal is marked."""

import re
from collections.abc import Collection, Iterable
from typing import Annotated, Self

from pydantic import GetPydanticSchema
from pydantic_core import core_schema

_SPELLING = re.compile(r"([1-9][0-9]{0,3})([mhd])")

OWN = "own"
USUAL_MAX_HOLD = 60


class Horizon(str):
    """`minutes` after T0 or, where that is None, the close `sessions` sessions after T0's.

    It is also its own name, so it serves as a partition's key and compares with a table's column.

    `own` holds each call as its author said, so it has no length. Its `sessions` are the most that
    a trade can last: `max_hold` in a study's own horizons, and otherwise the default.
    """

    minutes: int | None = None
    sessions: int = 0

    def __new__(cls, text: str) -> Self:
        """Read `close`, `30m`, `1h`, `5d` or `own`."""
        horizon = super().__new__(cls, text.strip().lower())
        if horizon == "close":
            return horizon
        if horizon == OWN:
            horizon.sessions = USUAL_MAX_HOLD
            return horizon
        match = _SPELLING.fullmatch(horizon)
        if not match:
            raise ValueError(
                f'"{text}" is not a horizon. Write one like 30m, 1h, close or 5d, or else own.'
            )
        length, unit = int(match[1]), match[2]
        if unit == "d":
            horizon.sessions = length
        else:
            horizon.minutes = length * (60 if unit == "h" else 1)
        return horizon

    @property
    def is_own(self) -> bool:
        return self == OWN

    def held_up_to(self, max_hold: "Horizon") -> "Horizon":
        """Returns `own` with the `sessions` of this `max_hold`, and any other horizon as it is."""
        if not self.is_own:
            return self
        own = Horizon(OWN)
        own.sessions = max(max_hold.window, 1)
        return own

    @property
    def window(self) -> int:
        """How many whole sessions it lasts beyond T0's. Only on 24/7 can minutes add up to one."""
        return self.sessions or (self.minutes or 0) // (24 * 60)

    def in_sessions(self) -> "Horizon":
        """`24h` is another spelling of `1d`, except with intraday bars on 24/7."""
        return Horizon("1d") if self == "24h" else self

    def among(self, horizons: Collection[str]) -> "Horizon":
        """Returns what a user means by it, in a study that marks `horizons`."""
        return self if self in horizons else self.in_sessions()

    @property
    def order(self) -> tuple[int, float]:
        """A sort key, `own` first and then the shortest."""
        return -1 if self.is_own else self.window, self.minutes or float("inf")


def fixed(horizons: Iterable[Horizon]) -> list[Horizon]:
    """Returns the horizons that have one length for every call: all but `own`."""
    return [horizon for horizon in horizons if not horizon.is_own]


# As text, a bare number is told how a horizon is written.
_TEXT = core_schema.str_schema(coerce_numbers_to_str=True)
_FROM_TEXT = core_schema.no_info_after_validator_function(Horizon, _TEXT)
HorizonSetting = Annotated[Horizon, GetPydanticSchema(lambda *_: _FROM_TEXT)]
