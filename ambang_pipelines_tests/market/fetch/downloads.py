"""Asking one vendor directly, through the fixture `downloader`."""

from datetime import date

import pytest

every_vendor = pytest.mark.parametrize("name", ["alpaca", "massive", "yfinance"])
paged_vendors = pytest.mark.parametrize("name", ["alpaca", "massive"])
# Four sessions across the change to summer time, of eleven bars each.
DAYS = ["2024-03-07", "2024-03-08", "2024-03-11", "2024-03-12"]
YEAR = date(2024, 1, 1), date(2024, 12, 31)


def download(source, symbol="AAA", first=DAYS[0], last=DAYS[-1]):
    """The bars, and the dates vouched for."""
    start, end = source.calendar.session_from([first, last])
    bars, whole = source.download(symbol, range(start, end + 1))
    return bars, [str(source.calendar.dates[session]) for session in sorted(whole)]
