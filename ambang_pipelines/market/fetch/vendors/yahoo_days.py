"""What Yahoo's daily history tells: its actions, and the shares that intraday bars belong in."""

import math
from collections.abc import Iterator
from datetime import date
from itertools import accumulate
from operator import mul
from typing import Any

import pandas as pd

from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.currencies import LEAST_YIELD
from ambang_pipelines.market.fetch.vendors.vendor import Action, AnyAction, UnusableAction
from ambang_pipelines.market.stamps import to_stamps

# Yahoo's names for pence, cents and agorot.
_HUNDREDTHS = ("GBp", "ZAc", "ILA")
# A dividend above this share of the price must show in its fall.
_LARGE_YIELD = 0.1


def actions_in(symbol: str, days: pd.DataFrame, chart: dict[str, Any]) -> Iterator[AnyAction]:
    """Returns the actions in the daily history `days`, which the SDK made of this `chart`."""
    if days.empty:
        return
    splits = _events(days, "Stock Splits")
    yield from (Action(symbol, day, "split", ratio) for day, ratio in splits)
    paid_in = {
        pd.Timestamp(event["date"], unit="s", tz=days.index.tz).date(): event.get("currency")
        for event in chart.get("events", {}).get("dividends", {}).values()
    }
    closes = _events(days, "Close")
    for day, cash in _events(days, "Dividends"):
        misfit = _misfit(day, cash, paid_in.get(day), chart["meta"]["currency"], closes)
        if misfit:
            yield UnusableAction(symbol, day, f"a dividend of {cash:g} {misfit}")
        else:
            # Yahoo gives a dividend per share of today.
            paid = cash * math.prod(ratio for later, ratio in splits if later > day)
            yield Action(symbol, day, "dividend", paid)
    for day, cash in _events(days, "Capital Gains"):
        yield UnusableAction(symbol, day, f"a capital gain of {cash:g}")


def _misfit(
    day: date, cash: float, paid_in: str | None, quoted_in: str, closes: list[tuple[date, float]]
) -> str | None:
    """Returns why a dividend can't be in the unit of its prices, or None. Most name no currency."""
    if paid_in and paid_in != quoted_in:
        return f"{paid_in} on a price in {quoted_in}"
    before = next((close for date_, close in reversed(closes) if date_ < day), None)
    if before is None:
        return None
    after = next((close for date_, close in closes if date_ >= day), before)
    is_tiny = not paid_in and quoted_in in _HUNDREDTHS and cash < LEAST_YIELD * before
    if is_tiny or cash >= before:
        return f"on a price of {before:g} {quoted_in}"
    if cash > _LARGE_YIELD * before and before - after < cash / 2:
        return f"on a price that went from {before:g} to {after:g} {quoted_in}"
    return None


def split_adjusted(bars: pd.DataFrame, days: pd.DataFrame, calendar: Calendar) -> pd.DataFrame:
    """Returns intraday `bars` in the shares of today, as Yahoo's daily history `days` is.

    Yahoo may leave a split out of its intraday bars. So each session before a split is divided by
    those of the later splits that bring its last price nearest to that day's close. For a day with
    no close, the nearest one serves.
    """
    splits, closes = _events(days, "Stock Splits"), dict(_events(days, "Close"))
    if not (splits and closes):
        return bars
    dates = bars.index.date
    regular = bars["close"].where(calendar.is_regular(to_stamps(bars.index)))
    lasts = regular.groupby(dates).last().fillna(bars["close"].groupby(dates).last())
    ratios = {}
    for day, last in lasts[lasts > 0].items():
        later = [ratio for ex_date, ratio in splits if ex_date > day]
        close = closes.get(day) or closes[min((abs(near - day), near) for near in closes)[1]]
        lacked = {1.0, *accumulate(later, mul), *accumulate(reversed(later), mul)}
        ratios[day] = min((abs(math.log(last / ratio / close)), ratio) for ratio in lacked)[1]
    ratio = pd.Series([ratios.get(day, 1.0) for day in dates], index=bars.index)
    return bars.div(ratio, axis="index").assign(volume=bars["volume"] * ratio)


def _events(days: pd.DataFrame, column: str) -> list[tuple[date, float]]:
    """Returns the days on which this column is above zero, which stands for no event."""
    values = days.get(column, pd.Series())
    return [(time.date(), float(value)) for time, value in values[values > 0].items()]
