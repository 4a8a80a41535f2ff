"""Which rows have the prices of a bar, and what those are in money."""

import numpy as np

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import FIELDS
from ambang_pipelines.market.ingest.account import RowFilter
from ambang_pipelines.market.ingest.chunks import SourceTable
from ambang_pipelines.market.stamps import Flags, Floats
from ambang_pipelines.reading import under

PRICES = FIELDS[:4]
# Feeds often put an open a little outside the day's range. This far out, the row is broken.
_OUTSIDE = 1.25
# By scale. Databento writes either dollars or billionths, and only their size tells which.
_SCALED_FROM = {10**4: 0, 10**9: 5e6}


def is_empty(values: dict[str, Floats], source: SourceTable) -> Flags:
    empty = np.isnan(values["close"]) & np.isnan(values.get("open", values["close"]))
    if source.mapping.layout.fillers and {"volume", "high", "low"} <= values.keys():
        empty |= (values["volume"] == 0) & (values["high"] == values["low"])
    return empty


def filter_prices(values: dict[str, Floats], rows: RowFilter, source: SourceTable) -> None:
    if "open" not in values and source.settings.resolution == "minute" and rows.kept.any():
        raise InputError(
            f"{source.name} has no column for open, and a signal is entered at a minute's open.",
            f'Name it: columns = {{ open = "..." }}{under(source.section)}.',
        )
    rescaled = ["adj_close"] if source.settings.stated_prices == "adjusted" else []
    for name in (name for name in (*PRICES, *rescaled) if name in values):
        prices = values[name]
        if not 0 < prices.min() <= prices.max() < np.inf:
            rows.reject(prices <= 0, f"the {name} is {{:g}}, and a price is positive", prices)
            rows.reject(prices == np.inf, f'the {name} "inf" is not a number')
            if name not in ("high", "low"):
                rows.reject(np.isnan(prices), f"the {name} is blank")
    if "high" not in values or "low" not in values:
        return
    ends = values["close"], values.get("open", values["close"])
    with np.errstate(all="ignore"):
        outside = np.maximum(np.maximum(*ends) / values["high"], values["low"] / np.minimum(*ends))
    odd = (outside > 1.0001) & rows.kept
    if odd.sum() > max(5, rows.kept.sum() / 4):
        raise InputError(
            f"{source.name}: {odd.sum():,} bars open or close outside their own low and high "
            f"(the first on line {rows.lines[odd.argmax()]}).",
            f"Its columns are mixed up, or not adjusted alike. Set columns{under(source.section)}.",
        )
    rows.reject(outside > _OUTSIDE, "the open or close is far outside the low and high")


def in_dollars(
    values: dict[str, Floats], rows: RowFilter, source: SourceTable
) -> dict[str, Floats]:
    prices = {name: values[name] for name in PRICES if name in values}
    if (scale := source.mapping.layout.scale) > 1:
        closes = values["close"][rows.kept]
        if closes.max(initial=0) >= _SCALED_FROM[scale] and not (closes % 1).any():
            prices = {name: x / scale for name, x in prices.items()}
    if "adj_close" in values and source.settings.stated_prices == "adjusted":
        with np.errstate(all="ignore"):
            factor = values["adj_close"] / values["close"]
        prices = {name: x * factor for name, x in prices.items()} | {"close": values["adj_close"]}
    if (volume := values.get("volume")) is None:
        return prices
    return prices | {"volume": np.where((volume >= 0) & (volume < np.inf), volume, np.nan)}
