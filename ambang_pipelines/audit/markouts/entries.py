"""The calendar T0: the first moment at which each signal could have been traded."""

import pandas as pd

from ambang_pipelines.market.bars import Resolution
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import to_stamps, to_times
from ambang_pipelines.market.symbols import screen
from ambang_pipelines.market.t0 import calendar_t0
from ambang_pipelines.wording import count, listing

SIGNAL_COLUMNS = ["signal_id", "symbol", "posted_at", "direction", "confidence"]


def find_entries(
    equities: pd.DataFrame, calendar: Calendar, resolution: Resolution
) -> pd.DataFrame:
    """The `entries` table of these equity signals, in time order."""
    entries = equities[SIGNAL_COLUMNS].sort_values(["posted_at", "signal_id"], ignore_index=True)
    t0, session = calendar_t0(to_stamps(entries["posted_at"]), calendar, resolution)
    reasons = {symbol: screen(symbol, calendar.name) for symbol in entries["symbol"].unique()}
    return entries.assign(
        calendar_t0=to_times(t0),
        session=calendar.dates[session].astype("datetime64[us]"),
        screen=entries["symbol"].map(reasons),
    )


def screen_warnings(entries: pd.DataFrame) -> list[str]:
    """The symbols that can't be listed equities."""
    flagged = entries.dropna(subset="screen")
    if flagged.empty:
        return []
    symbols = flagged.drop_duplicates("symbol").sort_values("symbol")
    named = listing(symbols["symbol"] + " (" + symbols["screen"] + ")")
    return [
        f"Symbols that are no listed equity on this calendar appear in "
        f"{count(len(flagged), 'signal')}: {named}. "
        "They stay in every count; a foreign listing is never priced."
    ]
