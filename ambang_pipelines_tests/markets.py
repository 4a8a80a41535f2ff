"""Tiny markets for tests. Times are wall-clock times on the exchange."""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.entries import find_entries
from ambang_pipelines.audit.markouts.marking import find_markouts
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.market.bars import Bars, BarsInMemory
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.market import Market
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon

NEW_YORK = "America/New_York"


def at(text, zone=NEW_YORK):
    return pd.Timestamp(text, tz=zone).tz_convert("UTC")


def bars_of(symbol, prices, zone=NEW_YORK):
    """`prices` maps a time to a price, or to an open and a close."""
    times = sorted(prices)
    pairs = np.array([np.broadcast_to(prices[time], 2) for time in times], float).reshape(-1, 2)
    stamps = np.array([at(time, zone).value for time in times], dtype=np.int64)
    return Bars(symbol, stamps, close=pairs[:, 1], open=pairs[:, 0])


def flat(first, last, price=100.0):
    """One price in every minute from 09:30 to 16:00 of each weekday."""
    days = pd.bdate_range(first, last).strftime("%Y-%m-%d")
    minutes = pd.date_range("09:30", "16:00", freq="min").strftime("%H:%M")
    return {f"{day} {minute}": price for day in days for minute in minutes}


def daily(prices):
    """Daily bars are held by their session's open."""
    return {f"{day} 09:30": price for day, price in prices.items()}


def mark(
    signals,
    prices,
    horizons,
    actions=(),
    *,
    resolution="minute",
    basis="raw",
    official=None,
    official_basis="raw",
    zone=NEW_YORK,
    **audit,
):
    """The markouts of (symbol, time, direction) signals against each symbol's `prices`."""

    def source(tables, *how):
        return BarsInMemory({s: bars_of(s, p, zone) for s, p in tables.items()}, *how)

    bars = source(prices, resolution, basis)
    conventions = Conventions.of(AuditSettings(**audit), bars)
    market = Market(
        bars, conventions, daily_bars=official and source(official, "daily", official_basis)
    )
    listed = pd.DataFrame(list(actions), columns=["symbol", "ex_date", "type", "value"])
    listed["ex_date"] = pd.to_datetime(listed["ex_date"])
    market = market.adjusted_by(market.adjustments(listed), listed)

    frame = pd.DataFrame(list(signals), columns=["symbol", "posted_at", "direction"], dtype="str")
    frame["posted_at"] = pd.to_datetime([at(time, zone) for time in frame["posted_at"]], utc=True)
    frame = frame.assign(signal_id=[f"{n:04}" for n in range(len(frame))], confidence=0.5)
    entries = find_entries(frame, conventions.calendar, resolution)
    return MARKOUTS.conform(
        find_markouts(entries, [*map(Horizon, horizons)], conventions, market.map_symbols)
    )


def mark_one(posted_at, stock, benchmark, horizon, actions=(), direction="BULLISH", **options):
    """The one markout of a call on XYZ. Another symbol keeps the cutoff at the benchmark's end."""
    prices = {"XYZ": stock, "SPY": benchmark, "OTHER": {max(benchmark): 1.0}}
    return mark([("XYZ", posted_at, direction)], prices, [horizon], actions, **options).iloc[0]
