"""Equity curves: a strong one, a modest one and a losing one, and an index to compare them with.

They go on after 2025, up to yesterday, as a live system's would. A day's mark never changes.
"""

from collections.abc import Sequence
from datetime import date

import numpy as np

from ambang_pipelines.cli.demo.noise import Integers, bell
from ambang_pipelines.cli.demo.prices import dollars
from ambang_pipelines.cli.demo.sessions import DAYS
from ambang_pipelines.market.calendar import get_calendar

# The mean daily return and its deviation, in parts per million. `steady` adds those to the index.
CURVES = {
    "steady": (0, 2_000),
    "modest": (500, 8_000),
    "broken": (-1_700, 8_000),
    "index": (400, 5_000),
}
# The edge of `steady` is that it cuts its losses against the index here. One that gained on most
# days would look like sold insurance, and its gate would wait for three years.
STEADY_FLOOR = -1_000
# `modest` repeats its first two years, so that chance never settles it either way.
MODEST_CYCLE = 501


def curve_csv(name: str) -> str:
    return _csv(_lines(name, DAYS))


def later_csv(name: str, today: date) -> str:
    """Returns the marks after 2025, and before `today`."""
    later = [day for day in get_calendar("XNYS").dates.tolist() if DAYS[-1] < day < today]
    return _csv(_lines(name, [*DAYS, *later])[len(DAYS) :])


def _lines(name: str, days: Sequence[date]) -> list[str]:
    returns = _returns(name, len(days))
    if name == "steady":
        returns = returns.clip(min=STEADY_FLOOR) + _returns("index", len(days))
    if name == "modest":
        returns = np.resize(returns[:MODEST_CYCLE], len(days))
    cents, lines = 10_000_000, []
    for day, change in zip(days, returns.tolist(), strict=True):
        lines.append(f"{day},{dollars(cents)}\n")
        cents += cents * change // 1_000_000
    return lines


def _returns(name: str, n: int) -> Integers:
    mean, deviation = CURVES[name]
    return mean + bell(f"{name} curve", n, deviation)


def _csv(lines: Sequence[str]) -> str:
    return "date,equity\n" + "".join(lines)
