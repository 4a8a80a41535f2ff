"""The New York sessions of 2025, spelt out."""

from datetime import date, timedelta

import numpy as np

_CLOSED = {(1, 1), (1, 9), (1, 20), (2, 17), (4, 18), (5, 26)}
_CLOSED |= {(6, 19), (7, 4), (9, 1), (11, 27), (12, 25)}
_HALF_DAYS = {(7, 3), (11, 28), (12, 24)}
_YEAR = [date(2025, 1, 1) + timedelta(days=n) for n in range(365)]

DAYS = [day for day in _YEAR if day.weekday() < 5 and (day.month, day.day) not in _CLOSED]

# Regular minutes, and one more for the closing auction.
LENGTHS = np.array([211 if (day.month, day.day) in _HALF_DAYS else 391 for day in DAYS])
FIRST_BARS = np.cumsum(LENGTHS) - LENGTHS


def _opens_at(day: date) -> int:
    summer = date(2025, 3, 9) <= day < date(2025, 11, 2)
    return (day - date(1970, 1, 1)).days * 86_400 + (13 if summer else 14) * 3600 + 1800


# The stamp of every bar of the year, in seconds since 1970.
STAMPS = np.concatenate(
    [_opens_at(day) + 60 * np.arange(n) for day, n in zip(DAYS, LENGTHS, strict=True)]
)
