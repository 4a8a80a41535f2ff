"""The calendar T0: the first moment at which each signal could have been traded."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ambang_pipelines.market.bars import Resolution
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.conventions import benchmark_of
from ambang_pipelines.market.pairs import held_as, pair_of
from ambang_pipelines.market.stamps import to_stamps, to_times
from ambang_pipelines.market.symbols import screen
from ambang_pipelines.market.t0 import calendar_t0
from ambang_pipelines.signals.tables import OWN_HORIZON, TRADE_COLUMNS
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.wording import count, listing

SIGNAL_COLUMNS = ["signal_id", "symbol", "posted_at", "direction", "confidence"]


def find_entries(
    equities: pd.DataFrame, calendar: Calendar, resolution: Resolution, held: Collection[str] = ()
) -> pd.DataFrame:
    """Returns the `entries` table, in time order. `held` are the symbols with bars."""
    terms = [name for name in TRADE_COLUMNS if name in equities]
    # A term that can't be followed is told by its place in the log.
    place = ["source_file", "source_line"] if terms else []
    entries = equities.filter([*SIGNAL_COLUMNS, OWN_HORIZON, *terms, *place])
    entries = in_time_order(entries, "posted_at")
    if calendar.is_continuous:
        pairs = {symbol: held_as(symbol, held) for symbol in entries["symbol"].unique()}
        entries["symbol"] = entries["symbol"].map(pairs).astype("str")
    t0, session = calendar_t0(to_stamps(entries["posted_at"]), calendar, resolution)
    reasons = {symbol: screen(symbol, calendar.name) for symbol in entries["symbol"].unique()}
    return entries.assign(
        calendar_t0=to_times(t0),
        session=calendar.dates[session].astype("datetime64[us]"),
        screen=entries["symbol"].map(reasons),
    )


def in_time_order(rows: pd.DataFrame, time: str) -> pd.DataFrame:
    """Returns the rows by this column and then by `signal_id`, with a new index."""
    # pandas would first rank every id, where only those that share a time need comparing.
    keys = pa.table({name: rows[name] for name in (time, "signal_id")})
    order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names])
    return rows.take(np.asarray(order, dtype=np.intp)).reset_index(drop=True)


def on_benchmark(entries: pd.DataFrame, audit: AuditSettings) -> pd.Series:
    """Returns which of these entries, or markouts, are calls on the benchmark itself."""
    return entries["symbol"] == benchmark_of(audit, set(entries["symbol"].unique()))


def screen_warnings(entries: pd.DataFrame) -> list[str]:
    """Returns a warning for the symbols that can't be listed equities, if there are any."""
    flagged = entries.dropna(subset="screen")
    if flagged.empty:
        return []
    symbols = flagged.drop_duplicates("symbol").sort_values("symbol")
    named = listing(symbols["symbol"] + " (" + symbols["screen"] + ")")
    warning = (
        f"Symbols that are no listed equity on this calendar appear in "
        f"{count(len(flagged), 'call')}: {named}. "
        "They stay in every count; a foreign listing is never priced."
    )
    if any(map(pair_of, symbols["symbol"])):
        warning += ' Pairs belong in a study of their own, with calendar = "24/7" under [audit].'
    return [warning]
