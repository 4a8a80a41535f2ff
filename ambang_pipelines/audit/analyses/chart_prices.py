"""Chart prices: few enough of each called symbol's closes for the report to draw."""

from functools import partial

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis
from ambang_pipelines.market.history import History
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import DAY, Floats, Stamps, to_stamps, to_times
from ambang_pipelines.store.table import Table, instant, number, text

MOST_SYMBOLS = 500
MOST_PRICES = 40_000
MOST_FOR_ONE = 2_000
_BEFORE, _AFTER = 3 * DAY, 10 * DAY

CHART_PRICES = Table(
    "chart_prices",
    f"One row per price that the report draws: closes of the {MOST_SYMBOLS} most called symbols "
    "around their calls, evenly thinned. No estimate uses them.",
    {
        "symbol": text("The ticker, as the calls have it."),
        "time": instant("The stamp of a minute bar or a quote, or the end of a longer bar."),
        "price": number("Its close times every later factor, as t0_price is.", low=0),
    },
    key=("symbol", "time"),
    method=4,
)


def chart_prices(entries: pd.DataFrame, market: Market) -> pd.DataFrame:
    calls = entries.groupby("symbol")["calendar_t0"].agg(["size", "min", "max"])
    calls = calls.nlargest(MOST_SYMBOLS, "size").sort_index()
    if calls.empty:
        return CHART_PRICES.empty()
    spans = zip(to_stamps(calls["min"]) - _BEFORE, to_stamps(calls["max"]) + _AFTER, strict=True)
    thinned = partial(_closes, most=min(MOST_FOR_ONE, MOST_PRICES // len(calls)))
    found = market.map_symbols(
        thinned, dict(zip(calls.index, spans, strict=True)), fields=["close"]
    )
    stamps, prices = zip(*found, strict=True)
    columns = {
        "symbol": calls.index.repeat([len(its) for its in stamps]),
        "time": to_times(np.concatenate(stamps)),
        "price": np.concatenate(prices),
    }
    return CHART_PRICES.typed(pd.DataFrame(columns))


def _closes(span: tuple[int, int], stock: History, _: History, most: int) -> tuple[Stamps, Floats]:
    """Returns the stamps and the adjusted prices of at most `most` closes within the span."""
    closes = stock.closes
    first, end = np.searchsorted(closes.at, span)
    kept = np.linspace(first, end - 1, min(end - first, most)).round().astype(int)
    return closes.at[kept], closes.price[kept] * stock.factors.at(stock.bars.at[kept])


ANALYSIS = Analysis(chart_prices, [CHART_PRICES], sections=lambda _: (), scopes=())
