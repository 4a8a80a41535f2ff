"""Horizons: how long after T0 a signal is marked."""

import re
from dataclasses import dataclass

_SPELLING = re.compile(r"([1-9]\d{0,3})([mhd])")


@dataclass(frozen=True)
class Horizon:
    """`minutes` after T0 or, where that is None, the close `sessions` sessions after T0's."""

    name: str
    minutes: int | None = None
    sessions: int = 0

    @classmethod
    def parse(cls, text: str) -> "Horizon":
        """Read `close`, `30m`, `1h` or `5d`. `24h` is another spelling of `1d`."""
        name = text.strip().lower()
        name = "1d" if name == "24h" else name
        if name == "close":
            return cls(name)
        if not (match := _SPELLING.fullmatch(name)):
            raise ValueError(f'"{text}" is not a horizon. Write one like 30m, 1h, close or 5d.')
        length, unit = int(match[1]), match[2]
        if unit == "d":
            return cls(name, sessions=length)
        return cls(name, minutes=length * (60 if unit == "h" else 1))

    @property
    def order(self) -> tuple[int, float]:
        """A sort key, shortest first."""
        return self.sessions, self.minutes or float("inf")
