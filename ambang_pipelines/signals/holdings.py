"""A log of holdings: its words, its rows for cash, and the symbols that a listing leaves out.

A *listing* is a source's rows of one instant. Some logs list the whole book each time, so a symbol
that was sold just stops appearing. Others write a row only when its weight changes. Read the first
kind as the second, and every sale is missed.
"""

from collections.abc import Iterator, Mapping

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading import Column, map_distinct
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.values import symbols
from ambang_pipelines.signals.vocabulary import word_key
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.wording import count

_WORDS = {"long": 1, "short": -1, "flat": 0, "cash": 0}
# The first two are also tickers, which a fetch would price.
_CASH = ["CASH", "USD", "USDT", "USDC"]
_ON_AN_EXCHANGE = r":|[. ]US\b"
# Rows that follow each other more closely are one round of a bot, a symbol at a time.
_LEAST_GAP = pd.Timedelta(minutes=30)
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


def next_listings(times: pd.Series, sources: pd.Series) -> pd.Series:
    """Returns the time of the listing that follows each row's own, or null for the last."""
    rows = pd.DataFrame({"source": sources.fillna(""), "time": times})
    listings = rows.drop_duplicates().sort_values("time")
    listings["next"] = listings.groupby("source")["time"].shift(-1)
    return rows.merge(listings, "left")["next"].set_axis(times.index)


def questions_about_omissions(
    found: Mapping[str, Column], raw: pd.DataFrame, sources: pd.Series, settings: SignalSettings
) -> Iterator[InputError]:
    """Yields an error if most holdings end by being left out, and nothing says what that means.

    `raw` are the rows read, and `sources` has the source of each.
    """
    if settings.means != "weight" or settings.omitted or found.keys() & {"closed_at", "horizon"}:
        return
    sides = raw["direction"].map(DIRECTIONS).astype(float).fillna(0)
    rows = raw[["posted_at", "symbol"]].assign(source=sources, side=sides)
    rows = rows.sort_values("posted_at", kind="stable")
    next_listing = next_listings(rows["posted_at"], rows["source"])
    later = rows.groupby(["source", "symbol"], dropna=False)[["posted_at", "side"]].shift(-1)

    is_held = (rows["side"] != 0) & next_listing.notna()
    is_omitted = is_held & ~(later["posted_at"] <= next_listing)
    is_ended = is_held & later["side"].notna() & (later["side"] != rows["side"])
    are_listings = (next_listing - rows["posted_at"]).median() >= _LEAST_GAP
    if are_listings and is_omitted.sum() > _OMISSIONS_AN_EXIT * is_ended.sum():
        yield found["symbol"].ambiguity(
            is_omitted.idxmax(),
            f"{count(int(is_omitted.sum()), 'holding')} that the next rows leave out",
            'Say whether a symbol that is left out was "sold", or is still "held"',
            omitted="sold",
        )
