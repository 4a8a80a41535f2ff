"""A log of holdings: its words, its rows for cash, and the symbols that a listing leaves out.

Some logs list the whole book each time, so a symbol that was sold just stops appearing. Others
write a row only when its weight changes. Read the first as the second, and every sale is missed.

A bot may stamp each symbol as it comes to it. So a *listing* is a source's rows up to a pause of
half an hour, or until a symbol comes again. No later row changes when it began.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading import Column, map_distinct
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.signals.values import symbols
from ambang_pipelines.signals.vocabulary import word_key
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.wording import count

_WORDS = {"long": 1, "short": -1, "flat": 0, "cash": 0}
# The first two are also tickers, which a fetch would price.
_CASH = ["CASH", "USD", "USDT", "USDC"]
_ON_AN_EXCHANGE = r":|[. ]US\b"
# Rows that are closer than this may be one listing.
_PAUSE = pd.Timedelta(minutes=30)
# A log that writes down its exits leaves out about one symbol for each.
_OMISSIONS_AN_EXIT = 2


def worded_weights(column: Column) -> pd.Series:
    """Returns the weight of each cell that says long, short or flat, and NaN for any other."""
    return map_distinct(column.text, lambda cell: _WORDS.get(word_key(cell)), "float64")


def is_cash(column: Column) -> pd.Series:
    return symbols(column).isin(_CASH) & ~column.text.str.contains(_ON_AN_EXCHANGE)


def cash_warnings(found: Mapping[str, Column], settings: SignalSettings) -> Iterator[str]:
    if settings.means != "weight":
        return
    cash = found["symbol"].text[is_cash(found["symbol"])]
    if len(cash):
        yield (
            f'"{cash.iloc[0]}" is taken as cash in {count(len(cash), "row")}, and is no call. If '
            "it is a stock, write its exchange too, as in NASDAQ:CASH."
        )


def listing_starts(rows: pd.DataFrame) -> pd.Series:
    """Returns when each row's listing began, from its `source`, `symbol` and `posted_at`."""
    rows = rows.assign(source=rows["source"].fillna("")).sort_values("posted_at", kind="stable")
    last_seen = rows.groupby(["source", "symbol"], dropna=False)["posted_at"].shift()
    instants = last_seen.groupby([rows["source"], rows["posted_at"]]).max()
    times = instants.index.to_frame()["posted_at"]
    goes_on = times.groupby(level="source").diff() < _PAUSE
    starts: list[pd.Timestamp] = []
    for time, is_soon, seen_at in zip(times, goes_on, instants, strict=True):
        is_same_listing = is_soon and not seen_at >= starts[-1]
        starts.append(starts[-1] if is_same_listing else time)
    found = pd.Series(starts, instants.index, times.dtype, name="start")
    return rows.join(found, on=["source", "posted_at"])["start"].sort_index()


def next_listings(sources: pd.Series, starts: pd.Series) -> pd.Series:
    """Returns when the listing after each row's own began, or null for the last."""
    rows = pd.DataFrame({"source": sources.fillna(""), "start": starts})
    listings = rows.drop_duplicates().sort_values("start")
    listings["next"] = listings.groupby("source")["start"].shift(-1)
    return rows.merge(listings, "left")["next"].set_axis(rows.index)


def questions_about_omissions(
    found: Mapping[str, Column], raw: pd.DataFrame, sources: pd.Series, settings: SignalSettings
) -> Iterator[InputError]:
    """Yields an error if most holdings end by being left out, and nothing says what that means.

    `raw` are the rows read, and `sources` has the source of each.
    """
    is_said = settings.omitted or found.keys() & {"closed_at", "horizon"}
    if settings.means != "weight" or is_said or raw.empty:
        return
    sides = np.nan_to_num(signs_of(raw["direction"]))
    rows = raw[["posted_at", "symbol"]].assign(source=sources, side=sides)
    rows = rows.sort_values("posted_at", kind="stable")
    rows["start"] = listing_starts(rows)
    next_listing = next_listings(rows["source"], rows["start"])
    later = rows.groupby(["source", "symbol"], dropna=False)[["start", "side"]].shift(-1)

    is_held = (rows["side"] != 0) & next_listing.notna()
    is_omitted = is_held & ~(later["start"] <= next_listing)
    is_ended = is_held & later["side"].notna() & (later["side"] != rows["side"])
    if is_omitted.sum() > _OMISSIONS_AN_EXIT * is_ended.sum():
        yield found["symbol"].ambiguity(
            is_omitted.idxmax(),
            f"{count(int(is_omitted.sum()), 'holding')} that the next rows leave out",
            'Say whether a symbol that is left out was "sold", or is still "held"',
            omitted="sold",
        )
