"""Every call as a trade, priced at `own`.

A call that its author closed in parts is priced a part at a time. Its return is that of the parts,
each by its share, and it ends with the last of them.
"""

import json
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.by_symbol import Columns, columns_by_symbol
from ambang_pipelines.audit.markouts.fills import Terms
from ambang_pipelines.audit.markouts.levels import WITH_RANGE
from ambang_pipelines.audit.markouts.own import price_trades
from ambang_pipelines.audit.markouts.statuses import PRICED
from ambang_pipelines.audit.markouts.tables import (
    PART_FIELDS,
    TRADE_PARTS,
    TRADE_VALUE,
    TRADE_WEIGHT,
    TRADES,
)
from ambang_pipelines.audit.markouts.targets import require_markable
from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import MapSymbols
from ambang_pipelines.market.stamps import NO_STAMP, Floats, to_stamps
from ambang_pipelines.market.t0 import calendar_t0
from ambang_pipelines.signals.closes import SHARE, parts_of
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.signals.tables import (
    CLOSED_AT,
    ENTRY_PRICE,
    EXIT_PRICE,
    LIMIT,
    OWN_HORIZON,
    PARTIAL_CLOSES,
    SIZE,
    STOP,
    STOP_PCT,
    TAKE_PROFIT,
    TAKE_PROFIT_PCT,
    WEIGHT,
)
from ambang_pipelines.study.horizons import Horizon

_RETURNS = ["stock_bps", "benchmark_bps", "exit_price"]


def find_trades(
    entries: pd.DataFrame, conventions: Conventions, map_symbols: MapSymbols
) -> pd.DataFrame:
    """Returns the columns of `price_trades` for each of `entries`, in their order.

    Where the log has sizes, weights or closes in parts, the `carried_columns` follow.
    """
    entries = entries.reset_index(drop=True)
    require_markable(conventions.max_hold, conventions, "max_hold")
    for name in entries[OWN_HORIZON].dropna().unique() if OWN_HORIZON in entries else ():
        require_markable(Horizon(name), conventions)
    if _states(entries, PARTIAL_CLOSES):
        parts = parts_of(entries)
        priced = _price(parts, conventions, map_symbols).set_axis(parts.index)
        trades = _whole(priced.assign(share=parts[SHARE]))
    else:
        trades = _price(entries, conventions, map_symbols)
    if TRADE_VALUE in carried_columns(entries):
        values = numbers_of(entries, SIZE) * trades["t0_price_raw"]
        trades[TRADE_VALUE] = values.fillna(pd.Series(numbers_of(entries, WEIGHT)))
    if _states(entries, WEIGHT):
        trades[TRADE_WEIGHT] = trades[TRADE_VALUE]
    return trades


def carried_columns(entries: pd.DataFrame) -> dict[str, str]:
    """Returns the type of each column that these entries' markouts have beyond the usual."""
    carried = {}
    if _states(entries, SIZE) or _states(entries, WEIGHT):
        carried[TRADE_VALUE] = "float64"
    if _states(entries, WEIGHT):
        carried[TRADE_WEIGHT] = "float64"
    if _states(entries, PARTIAL_CLOSES):
        carried[TRADE_PARTS] = "str"
    return carried


def trades_table(
    entries: pd.DataFrame,
    trades: pd.DataFrame,
    signals: pd.DataFrame,
    actions: pd.DataFrame,
    calendar: Calendar,
) -> pd.DataFrame:
    """Returns the `trades` table, from what `find_trades` gave for `entries`."""
    logged = entries[["signal_id", "symbol"]].merge(signals.drop(columns="symbol"), "left")
    side = signs_of(entries["direction"])
    signed_bps = side * trades["stock_bps"] + 0.0
    texts = {name: trades[name].mask(trades[name] == "") for name in ("exit_reason", "unfilled")}
    rows = trades.assign(
        **texts,
        signal_id=entries["signal_id"].array,
        signed_bps=signed_bps,
        r_multiple=signed_bps / trades["risk_bps"],
        logged_bps=side * _logged_bps(logged, Factors.of_splits(actions, calendar)) + 0.0,
    )
    return TRADES.typed(rows[list(TRADES.columns)])


def numbers_of(calls: pd.DataFrame, name: str) -> Floats:
    """Returns a column that the log may lack, which is then NaN."""
    if name not in calls:
        return np.full(len(calls), np.nan)
    return calls[name].to_numpy(float, na_value=np.nan)


def _states(entries: pd.DataFrame, name: str) -> bool:
    return name in entries and bool(entries[name].notna().any())


def _closes_of(calls: pd.DataFrame) -> np.ndarray:
    if not _states(calls, CLOSED_AT):
        return np.full(len(calls), NO_STAMP)
    return to_stamps(calls[CLOSED_AT].clip(upper=pd.Timestamp("2200-01-01", tz="UTC")))


def _price(parts: pd.DataFrame, conventions: Conventions, map_symbols: MapSymbols) -> pd.DataFrame:
    own = parts.get(OWN_HORIZON, pd.Series("", parts.index))
    calendar = conventions.calendar
    posted_at, closed_at = to_stamps(parts["posted_at"]), _closes_of(parts)
    # A close such as 9999-12-31 lies past the calendar, and is never due.
    moments = np.clip(closed_at, posted_at, calendar.opens[-2])
    close_t0, close_session = calendar_t0(moments, calendar, conventions.resolution)
    terms = Terms(
        posted_at=posted_at,
        calendar_t0=to_stamps(parts["calendar_t0"]),
        session=calendar.session_from(parts["session"]),
        side=signs_of(parts["direction"]),
        stop=numbers_of(parts, STOP),
        take_profit=numbers_of(parts, TAKE_PROFIT),
        stop_pct=numbers_of(parts, STOP_PCT),
        take_profit_pct=numbers_of(parts, TAKE_PROFIT_PCT),
        limit=numbers_of(parts, LIMIT),
        is_closed=closed_at != NO_STAMP,
        close_t0=close_t0,
        close_session=close_session,
        horizon=own.fillna("").to_numpy(object),
    )

    def run(work: dict[str, Any]) -> list[Columns]:
        shares = {symbol: Terms(*arrays) for symbol, arrays in work.items()}
        return map_symbols(price_trades, shares, fields=WITH_RANGE)

    return pd.DataFrame(columns_by_symbol(parts, terms, run, conventions))


def _whole(parts: pd.DataFrame) -> pd.DataFrame:
    """Returns a row for each call, from its parts in the order of their closes.

    A part that was closed before a follower could enter is left out, and the others fill its place.
    """
    calls = parts[~parts.index.duplicated(keep="last")].drop(columns="share")
    held = parts[parts["t0_price_raw"].notna()]
    held = held[held.index.duplicated(keep=False)]
    share = held["share"] / held.groupby(level=0)["share"].transform("sum")
    held, by_call = held.assign(share=share), held.groupby(level=0)

    returns = held[_RETURNS].mul(share, axis="index").groupby(level=0).sum(skipna=False)
    calls.loc[returns.index, _RETURNS] = returns
    # An earlier part with no price leaves the whole call without one.
    faults = held["status"].mask(held["status"].isin(PRICED)).groupby(level=0).last().dropna()
    calls.loc[faults.index, "status"] = faults
    calls.loc[returns.index, "ambiguous"] = by_call["ambiguous"].any()

    listed = pd.Series(held[list(PART_FIELDS)].to_numpy(object).tolist(), held.index, dtype=object)
    texts = listed.groupby(level=0).agg(lambda rows: json.dumps(rows.tolist()))
    return calls.assign(**{TRADE_PARTS: texts.astype("str")})


def _logged_bps(calls: pd.DataFrame, splits: dict[str, Factors]) -> Floats:
    """Returns a long position's return between the log's own fills, across any split."""
    posted_at = to_stamps(calls["posted_at"])
    closed_at = np.maximum(_closes_of(calls), posted_at)
    paid = numbers_of(calls, ENTRY_PRICE).copy()
    for symbol, at in calls.groupby("symbol").indices.items():
        if symbol in splits:
            paid[at] *= splits[str(symbol)].between(posted_at[at], closed_at[at])
    return 1e4 * (numbers_of(calls, EXIT_PRICE) / np.where(paid > 0, paid, np.nan) - 1)
