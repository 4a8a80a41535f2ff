"""Which rows have the prices of a bar, and what those are in money.

A row is no bar if its close, or any price of a minute, is zero, negative, unreadable or far outside
its range. A daily bar with a bad open can end a return, but not start one. If over a quarter of the
bars open or close outside their own range, the columns are mixed up.
"""

import numpy as np

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import PRICE_FIELDS
from ambang_pipelines.market.ingest.account import RowFilter
from ambang_pipelines.market.ingest.chunks import SourceTable
from ambang_pipelines.market.ingest.series import OTHER_UNITS
from ambang_pipelines.market.ingest.times import WrongSetting
from ambang_pipelines.market.stamps import Flags, Floats, Stamps
from ambang_pipelines.reading import under
from ambang_pipelines.study.bars import bar_minutes

# Feeds often put an open a little outside the day's range. This far out, the row is broken.
_OUTSIDE = 1.25
# By scale. Databento writes either dollars or billionths, and only their size tells which.
_SCALED_FROM = {10**4: 0, 10**9: 5e6}


def is_empty(values: dict[str, Floats]) -> Flags:
    return np.isnan(values["close"]) & np.isnan(values.get("open", values["close"]))


def filter_prices(
    values: dict[str, Floats], at: Stamps, rows: RowFilter, source: SourceTable
) -> None:
    if "open" not in values and bar_minutes(source.settings.resolution) and rows.kept.any():
        times = np.unique(at[rows.kept])
        polled = len(times) > 1.5 * len(np.unique(source.calendar.local_dates(times)))
        likely = "quotes" if polled else "daily"
        raise WrongSetting(
            f"{source.name} has no column for open, and a signal is entered at a bar's open.",
            f'Name it: columns = {{ open = "..." }}{under(source.section)}. '
            f"If {'each price was seen at its time' if polled else 'these are daily closes'}, "
            f'set resolution = "{likely}" there.',
            "resolution",
            likely,
        )
    daily = source.settings.resolution == "daily"
    rescaled = ["adj_close"] if source.settings.stated_prices == "adjusted" else []
    for name in (name for name in (*PRICE_FIELDS, *rescaled) if name in values):
        prices = values[name]
        if 0 < prices.min() <= prices.max() < np.inf:
            continue
        if daily and name in PRICE_FIELDS[:3]:
            values[name] = np.where((prices > 0) & (prices < np.inf), prices, np.nan)
            continue
        if name == "close":
            source.account.n_negative += int(np.count_nonzero(prices[rows.kept] < 0))
        rows.reject(prices <= 0, f"the {name} is {{:g}}, and a price is positive", prices)
        rows.reject(prices == np.inf, f'the {name} "inf" is not a number')
        if name not in ("high", "low"):
            rows.reject(np.isnan(prices), f"the {name} is blank")
    bad_open = _filter_ranges(values, rows, source)
    if not daily:
        rows.reject(bad_open, "the open is far from the bar's other prices")
    elif "open" in values and (bad := (bad_open | np.isnan(values["open"])) & rows.kept).any():
        # The next minute can stand in for a minute, but nothing can for a day's close.
        values["open"] = np.where(bad, np.nan, values["open"])
        account = source.account
        account.n_bad_opens += int(bad.sum())
        place = f"{source.name}, line {rows.lines[bad.argmax()]}"
        account.first_bad_open = account.first_bad_open or place


def _filter_ranges(values: dict[str, Floats], rows: RowFilter, source: SourceTable) -> Flags:
    """Rejects a close that its own bar contradicts. Returns where an open is contradicted."""
    close = values["close"]
    opened = values.get("open", close)
    with np.errstate(all="ignore"):
        ratio = opened / close
        apart = (ratio > OTHER_UNITS) | (ratio < 1 / OTHER_UNITS)
        if "high" not in values or "low" not in values:
            return apart
        high, low = values["high"], values["low"]
        outside = np.maximum(np.fmax(close, opened) / high, low / np.fmin(close, opened))
        odd = (outside > 1.0001) & rows.kept
        if odd.sum() > max(5, rows.kept.sum() / 4):
            raise InputError(
                f"{source.name}: {odd.sum():,} bars open or close outside their own low and high "
                f"(the first on line {rows.lines[odd.argmax()]}).",
                "Its columns are mixed up, or not adjusted alike. "
                f"Set columns{under(source.section)}.",
            )
        far = outside > _OUTSIDE
        if far.any():
            closes_far = np.maximum(close / high, low / close) > _OUTSIDE
            rows.reject(closes_far, "the close is far outside the low and high")
    return apart | far


def in_dollars(
    values: dict[str, Floats], rows: RowFilter, source: SourceTable
) -> dict[str, Floats]:
    prices = {name: values[name] for name in PRICE_FIELDS if name in values}
    scale = source.mapping.layout.scale
    if scale > 1:
        closes = values["close"][rows.kept]
        if closes.max(initial=0) >= _SCALED_FROM[scale] and not (closes % 1).any():
            prices = {name: x / scale for name, x in prices.items()}
    if "adj_close" in values and source.settings.stated_prices == "adjusted":
        with np.errstate(all="ignore"):
            factor = values["adj_close"] / values["close"]
        prices = {name: x * factor for name, x in prices.items()} | {"close": values["adj_close"]}
    volume = values.get("volume")
    if volume is None:
        return prices
    return prices | {"volume": np.where((volume >= 0) & (volume < np.inf), volume, np.nan)}
