"""A call's markout at `own`, as columns of its one row in the edge test.

The pieces of a trade are cut from what its markout says, so no level is searched for twice, and a
markout that stands on record decides where its pieces end.
"""

import json
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from ambang_pipelines.audit.ids import each_signal_once, places_of
from ambang_pipelines.audit.markouts.tables import CARRIED, PART_FIELDS, TRADE_PARTS, TRADE_VALUE
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import NO_STAMP, Floats, Indices, Stamps, to_stamps
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.study.horizons import OWN

_OF_MARKOUT = ("t0", "session", "t0_price_raw", "status", "exit_at", "signed_bps", "benchmark_bps")
OF_TRADES = (*(f"own_{name}" for name in _OF_MARKOUT), *CARRIED)


class Legs(NamedTuple):
    """A row for each trade that was entered, or for each part of one that was closed in parts.

    `call` is its place among the calls. `exit_at` is `NO_STAMP` while it is open, and the returns,
    which are a long position's, are NaN unless it left at a price.
    """

    call: Indices
    t0: Stamps
    session: Indices
    price: Floats
    share: Floats
    exit_at: Stamps
    stock_bps: Floats
    benchmark_bps: Floats

    def take(self, rows: Indices) -> "Legs":
        return Legs(*(cast(Any, values[rows]) for values in self))


def one_row_each(markouts: pd.DataFrame) -> pd.DataFrame:
    """Returns a markout of each call, with `only_horizon`, and with `OF_TRADES` if any is at `own`.

    That markout is at a fixed horizon, if the call has one. `only_horizon` is null where it has
    several. `own` judges every call, whatever that column says.
    """
    is_own = markouts["horizon"] == OWN
    if not is_own.any():
        calls = each_signal_once(markouts).drop(columns=list(CARRIED), errors="ignore")
        n_horizons = np.bincount(places_of(markouts["signal_id"], calls["signal_id"]))
        return calls.assign(only_horizon=calls["horizon"].where(n_horizons == 1))
    own, others = markouts[is_own], one_row_each(markouts[~is_own])
    only_own = own[~own["signal_id"].isin(others["signal_id"])].assign(only_horizon=OWN)
    calls = pd.concat([others, only_own[others.columns]])
    trades = own.filter(["signal_id", *_OF_MARKOUT, *CARRIED])
    trades = trades.rename(columns={name: f"own_{name}" for name in _OF_MARKOUT})
    return calls.merge(trades, "left", "signal_id")


def legs_of(calls: pd.DataFrame, calendar: Calendar) -> Legs:
    """Returns the legs of rows of `one_row_each`. A call's last leg is the one held longest."""
    if calls.empty or calls["own_t0_price_raw"].isna().all():
        whole, real = np.empty(0, dtype=np.int64), np.empty(0)
        return Legs(whole, whole, whole, real, real, whole, real, real)
    call = np.flatnonzero(calls["own_t0_price_raw"].notna())
    entered = calls.iloc[call]
    legs = pd.DataFrame(
        {
            "row": np.arange(len(call)),
            "share": 1.0,
            "status": entered["own_status"].to_numpy(),
            "exit_at": to_stamps(entered["own_exit_at"]),
            "stock_bps": signs_of(entered["direction"]) * entered["own_signed_bps"].to_numpy(),
            "benchmark_bps": entered["own_benchmark_bps"].to_numpy(),
        }
    )
    if TRADE_PARTS in calls and entered[TRADE_PARTS].notna().any():
        texts = entered[TRADE_PARTS].reset_index(drop=True).dropna()
        parts = [(row, *part) for row, text in texts.items() for part in json.loads(text)]
        in_parts = pd.DataFrame(parts, columns=["row", *PART_FIELDS])
        legs = pd.concat([legs.drop(texts.index), in_parts]).sort_values("row", kind="stable")

    row, is_ok = legs["row"].to_numpy(), (legs["status"] == "ok").to_numpy()
    # A symbol's last print is not what its holders received.
    is_open = legs["status"].isin(["pending", "terminal_print"])
    return Legs(
        call=call[row],
        t0=to_stamps(entered["own_t0"])[row],
        session=calendar.session_from(entered["own_session"])[row],
        price=entered["own_t0_price_raw"].to_numpy(float)[row],
        share=legs["share"].to_numpy(float),
        exit_at=np.where(is_open, NO_STAMP, legs["exit_at"]),
        stock_bps=np.where(is_ok, legs["stock_bps"], np.nan),
        benchmark_bps=np.where(is_ok, legs["benchmark_bps"], np.nan),
    )


def relative_sizes(calls: pd.DataFrame) -> Floats:
    """Returns each trade's value over the mean of its source's so far, or 1 if it has none.

    The mean counts the trades that were entered by then, this one included. So trades worth 100,
    300 and 200 on three days have the sizes 1, 1.5 and 1.
    """
    if TRADE_VALUE not in calls or calls.empty:
        return np.ones(len(calls))
    values = calls[TRADE_VALUE].where(calls["own_t0_price_raw"].notna())
    source = calls.get("source", pd.Series("", calls.index)).fillna("")
    together = values.groupby([source, to_stamps(calls["own_t0"])])
    so_far = together.agg(["sum", "count"]).groupby(level=0).cumsum()
    usual = (so_far["sum"] / so_far["count"]).to_numpy()[together.ngroup()]
    return (values / usual).fillna(1.0).to_numpy(float)
