"""JSON documents that a known program saves, whose table is not where a general reader looks."""

import re
from typing import Any

from ambang_pipelines.reading.nested import Object, is_object

_NUMBER = re.compile(r"^\d+[a-z]?\. ")
# Some trading arenas rename Alpha Vantage's first and fourth fields.
_RENAMED = {"buy price": "open", "sell price": "close"}


def known_rows(document: Any) -> Any:
    """Returns the rows of a document in a known layout, and any other document as it is."""
    if not is_object(document):
        return document
    if document and all(
        is_object(run) and "backtest_start_time" in run for run in document.values()
    ):
        # freqtrade keeps such a file beside each result.
        return []
    trades = _backtest_trades(document)
    return (_alpha_vantage_bars(document) or document) if trades is None else trades


def _backtest_trades(document: Object) -> list[Object] | None:
    """Returns the trades of freqtrade's backtest result, each with its strategy's name.

    The totals around them describe no one trade, and are left out.
    """
    strategies = document.get("strategy")
    if not isinstance(strategies, dict):
        return None
    rows = []
    for name, result in strategies.items():
        trades = result.get("trades") if is_object(result) else None
        if not isinstance(trades, list):
            return None
        if not all(is_object(trade) and "open_rate" in trade for trade in trades):
            return None
        rows += [{"strategy": name} | trade for trade in trades]
    return rows if strategies else None


def _alpha_vantage_bars(document: Object) -> list[Object] | None:
    """Returns the bars of one reply of Alpha Vantage, each time with the zone that it names."""
    series = next((bars for key, bars in document.items() if key.startswith("Time Series")), None)
    if not (is_object(document.get("Meta Data")) and isinstance(series, dict)):
        return None
    about = _plainly_named(document["Meta Data"])
    if "symbol" not in about or not all(map(is_object, series.values())):
        return None
    shared = {"symbol": about["symbol"], "last refreshed": about.get("last refreshed")}
    zone = about.get("time zone", "")
    return [
        shared | {"timestamp": f"{time} {zone}" if ":" in time else time} | _plainly_named(bar)
        for time, bar in series.items()
    ]


def _plainly_named(fields: Object) -> Object:
    """Returns the fields with names such as `open` for `1. open`."""
    names = (_NUMBER.sub("", name).lower() for name in fields)
    return dict(zip((_RENAMED.get(name, name) for name in names), fields.values(), strict=True))
